"""Files as people save, copy and download them, and the cause that is given when one is wrong."""

import json
import re
import unicodedata

from harness import Case
from releases import (HTML, change, checkpoint, copy, editing, lfs_pointer, mlagents_run, replace, reseal, save_json,
                      save_model, save_torch, scales_release, sha256, sharded_model, steps_release, swap, tensor_table,
                      write)

ENCODINGS = {
    "Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "blank lines": lambda text: f"\n\n{text}\n\n",
}
WRAPPINGS = {
    "fence": lambda text: f"```json\n{text}```\n",
    "title": lambda text: f"exported/agent_manifest.json\n\n{text}",
    "title and fence": lambda text: f"## The manifest\r\n\r\n```\r\n{text}```",
    "bars": lambda text: "".join(f"| {line.strip()} |\n" for line in text.splitlines()),
}


class EveryDialect(Case):
    def manifests(self):
        def home_made(root):
            save_json(root / "manifest.json", [{"path": "a.pt", "sha256": sha256(save_model(root / "a.pt"))}])

        for build in (scales_release, steps_release, mlagents_run, tensor_table, sharded_model, home_made):
            self.clear()
            path = build(self.root) or self.manifest
            yield build.__name__, path, path.read_text()

    def test_encodings(self):
        for dialect, path, text in self.manifests():
            for name, how in ENCODINGS.items():
                with self.subTest(dialect=dialect, saved=name):
                    write(path, how(text))
                    self.verify().is_clean(skipping="no digest")

    def test_wrappings(self):
        for dialect, path, text in self.manifests():
            for name, how in WRAPPINGS.items():
                with self.subTest(dialect=dialect, wrapping=name):
                    write(path, how(text))
                    self.verify().warns("manifest-wrapped")

    def test_numbers_as_text_or_with_a_point(self):
        for dialect, path, text in self.manifests():
            for form in (r': "\1"', r": \1.0"):
                with self.subTest(dialect=dialect, form=form):
                    write(path, re.sub(r": (\d+)(?=,?\n)", form, text))
                    self.verify().is_clean(skipping="no digest")

    def test_slips_are_named_with_their_line(self):
        for dialect, path, text in self.manifests():
            first, rest = text.split("\n", 1)
            last = text.count("\n")
            for damaged, pattern in (
                (f"{first}\n<<<<<<< HEAD\n{rest}=======\n>>>>>>> main\n", ":2:.*conflict"),
                (f"{first}\n// mine\n{rest}", ":2:.*comment"),
                (f"{first}\n/* mine */\n{rest}", ":2:.*comment"),
                (f"{text[:-3]},{text[-3:]}", f":({last - 1}|{last}):.*comma"),
                (text[:len(text) // 2], r":\d+:.*(end|cut|closed)"),
            ):
                with self.subTest(dialect=dialect, pattern=pattern):
                    write(path, damaged)
                    self.verify().refuses(re.escape(path.name) + pattern)


class Release(Case):
    def setUp(self):
        super().setUp()
        scales_release(self.root)
        self.model = self.root / "base/model.pt"
        self.config = self.root / "base/config.yaml"


class Saved(Release):
    def test_other_spellings_of_paths_and_digests(self):
        with editing(self.manifest) as manifest:
            base = manifest["models"]["base"]
            base.update(checkpoint=".\\base\\model.pt", checkpoint_sha256=base["checkpoint_sha256"].upper(),
                        config="./base//config.yaml", config_sha256="SHA256:" + base["config_sha256"])
            manifest["best_loss"] = float("nan")
        run = self.verify().is_clean()
        self.assertEqual(run.files["base/model.pt"]["expected_sha256"], sha256(self.model))
        self.assertIn("base/config.yaml", run.files)

    def test_something_else_for_a_manifest(self):
        for content, pattern in ((HTML, "web page"), (lfs_pointer(self.model), "git lfs pull"), ("", "empty"),
                                 ("{'models': {}}", "quot")):
            write(self.manifest, content)
            self.verify().refuses(pattern)

    def test_configs_as_trainers_write_them(self):
        forms = {
            "markers": "---\nscale: Base\nstep: STEP\n...\n",
            "merge key": "defaults: &d\n  step: STEP\ntraining:\n  <<: *d\n",
            "overridden merge": "defaults: &d\n  step: 1\ntraining:\n  step: STEP\n  <<: [*d]\n",
            "alias": "done: &n STEP\nstep: *n\n",
            "tags": "!!python/object:argparse.Namespace\nbetas: !!python/tuple [0.9, 0.95]\nstep: STEP\n",
            "documents": "name: first\n---\nstep: STEP\n",
            "JSON": '{\n\t"loss": NaN,\n\t"step": STEP\n}',
            "flow": "{step: STEP, scale: base}\n",
        }
        for name, form in forms.items():
            with self.subTest(name):
                self.reads_step(lambda step: form.replace("STEP", step))

    def test_config_encodings(self):
        for name, how in ENCODINGS.items():
            with self.subTest(name):
                self.reads_step(lambda step: how(f"# caf\u00e9\nstep: {step}\n"))

    def reads_step(self, config_at):
        replace(self.root, "base/config.yaml", config_at("10000"))
        self.verify("--only", "base").is_clean(skipping="--only")
        replace(self.root, "base/config.yaml", config_at("9000"))
        self.verify("--only", "base").fails("config-step-mismatch")

    def test_config_in_a_fence(self):
        replace(self.root, "base/config.yaml", WRAPPINGS["fence"](json.dumps({"step": 10000}) + "\n"))
        self.verify().warns("manifest-wrapped", path="base/config.yaml")

    def test_config_with_merge_markers(self):
        replace(self.root, "base/config.yaml", "a: 1\n<<<<<<< HEAD\nstep: 10000\n=======\nstep: 9\n>>>>>>> main\n")
        self.assertEqual(self.verify().fails("config-invalid").says("conflict").findings[0]["location"]["line"], 2)

    def test_names_spelt_otherwise_on_disk(self):
        with editing(self.manifest) as manifest:
            manifest["models"]["base"]["checkpoint"] = "base/mod\u00e8le.pt"
        for name in (unicodedata.normalize("NFD", "mod\u00e8le.pt"), "MOD\u00c8LE.PT"):
            self.model = self.model.rename(self.model.with_name(name))
            self.verify().warns("path-spelling")

    def test_folder_in_other_letter_case(self):
        (self.root / "base").rename(self.root / "Base")
        run = self.verify().exits(0)
        self.assertEqual({finding["rule"] for finding in run.findings}, {"path-spelling"})
        self.assertEqual(run.report["summary"]["digests_matched"], 8)

    def test_hugging_face_cache(self):
        scales_release(snapshot := self.top / "models--example--model/snapshots" / ("1f" * 20))
        (blobs := snapshot.parents[1] / "blobs").mkdir()
        for path in [path for path in snapshot.rglob("*") if path.is_file()]:
            blob = path.rename(blobs / sha256(path))
            path.symlink_to("../" * (len(path.relative_to(snapshot).parts) + 1) + f"blobs/{blob.name}")
        self.verify("--complete", "--exclude", "README.md", path=snapshot).is_clean()
        self.verify(path=snapshot / "manifest.json").is_clean()
        model = snapshot / "base/model.pt"
        model.resolve().unlink()
        self.verify(path=snapshot).fails("file-missing", cause="dangling-link")
        model.unlink()
        model.symlink_to("../../../blobs/../../release/base/model.pt")
        self.verify(path=snapshot).fails("symlink-outside")


class Causes(Release):
    def test_what_downloads_leave(self):
        data = self.model.read_bytes()
        for rule in ("size-mismatch", "digest-mismatch"):
            write(self.model, data)
            for cause, content, remedy in (("lfs-pointer", lfs_pointer(self.model), "to the declared.*git lfs pull"),
                                           ("lfs-pointer", lfs_pointer(self.model).replace("\n", "\r\n"), "lfs pull"),
                                           ("lfs-pointer", lfs_pointer(self.config), "stale"),
                                           ("html-page", HTML, "login"), ("html-page", b"\n<html>\n<body>", "login"),
                                           ("empty", b"", "fetch"), ("truncated", data[:700], "resume")):
                with self.subTest(rule=rule, cause=cause):
                    write(self.model, content)
                    self.verify().fails(rule, cause=cause).says(remedy).only_in("base")
            with editing(self.manifest) as manifest:
                manifest["models"]["base"].pop("checkpoint_bytes", None)

    def test_line_ends_in_either_direction(self):
        change(self.config, lambda data: data.replace(b"\n", b"\r\n"))
        self.verify().fails("digest-mismatch", cause="line-endings").says("has CRLF.*gitattributes")
        reseal(self.root)
        change(self.config, lambda data: data.replace(b"\r\n", b"\n"))
        self.verify().fails("digest-mismatch", cause="line-endings").says("has LF")

    def test_two_files_swapped(self):
        for name, rule in (("model.pt", "size-mismatch"), ("config.yaml", "digest-mismatch")):
            scales_release(self.root)
            swap(self.root / "base" / name, self.root / "large" / name)
            run = self.verify().finds(rule, rule)
            self.assertIn(f"large/{name}", run.finding(rule, cause="swapped", entry="base")["message"])
            self.assertIn(f"base/{name}", run.finding(rule, cause="swapped", entry="large")["message"])

    def test_one_file_copied_over_another(self):
        copy(self.root / "large/model.pt", self.model)
        self.verify().fails("size-mismatch", cause="swapped").says("large/model.pt").only_in("base")

    def test_saved_again_is_not_called_truncated(self):
        save_torch(self.model, checkpoint("base", config={}))
        self.verify().fails("size-mismatch", cause=None).says("will not help")

    def test_present_under_another_name(self):
        self.model.rename(self.root / "base/model (1).pt")
        self.verify().fails("file-missing", cause="renamed").says(r"model \(1\)\.pt")

    def test_folder_under_another_name(self):
        (self.root / "base").rename(self.root / "base-v2")
        self.verify().fails("file-missing", cause="renamed").says("base-v2/model.pt")

    def test_unfinished_download(self):
        write(self.root / "base/model.pt.crdownload", self.model.read_bytes()[:500])
        self.model.unlink()
        self.verify().fails("file-missing", cause="partial-download")

    def test_dangling_link(self):
        self.model.unlink()
        self.model.symlink_to("last.pt")
        self.verify().fails("file-missing", cause="dangling-link").says("last.pt")
