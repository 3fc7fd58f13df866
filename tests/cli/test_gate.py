"""Gating an upload: baselines, Git LFS pointers, completeness, and the severity of rules."""

import math
import shutil

from harness import Case
from releases import (WIDTHS, change, checkpoint, copy, editing, floats, lfs_pointer, poked, replace, save_json,
                      save_model, scales_release, sha256, sharded_model, steps_release, with_weight, write, write_sums)


class Gate(Case):
    def setUp(self):
        super().setUp()
        scales_release(self.root)
        self.published = copy(self.manifest, self.top / "published.json")

    def make_pointers(self, pattern="*/model.pt"):
        for path in self.root.glob(pattern):
            write(path, lfs_pointer(path))


class Baseline(Gate):
    def compare(self, *options):
        return self.verify("--baseline", "published.json", *options)

    def test_unchanged(self):
        run = self.compare("--strict").is_clean()
        self.assertEqual(run.report["baseline"], {"path": "published.json", "new": []})
        self.assertEqual(run.check("base", "baseline")["status"], "pass")

    def test_model_saved_again(self):
        replace(self.root, "base/model.pt", checkpoint("base", note="saved again"))
        for options in ((), ("--quick",), ("--manifest-only",)):
            self.compare(*options).fails("baseline-changed", path="base/model.pt").only_in("base")
        self.compare("--only", "small").is_clean(skipping="--only")
        self.make_pointers()
        self.compare("--lfs-pointers").fails("baseline-changed")
        shutil.rmtree(self.root / "base")
        self.compare("--ignore-missing", "--lfs-pointers").fails("baseline-changed")

    def test_published_path_handed_to_another_entry(self):
        copy(self.root / "base/model.pt", self.root / "base/old.pt")
        with editing(self.manifest) as manifest:
            models = manifest["models"]
            models["base2"] = models["base"] | {"scale": "base"}
            models["base"]["checkpoint"] = "base/old.pt"
        replace(self.root, "base/model.pt", checkpoint("base", note="saved again"))
        self.compare().fails("baseline-changed", path="base/model.pt").only_in("base2")

    def test_steps_manifest_on_either_side(self):
        self.clear()
        steps_release(self.root, "checkpoints")
        model = self.root / "checkpoints/step_100/model.safetensors"
        write(self.published, f"{'1' * 64}  {model.relative_to(self.root)}\n").rename(self.top / "SHA256SUMS")
        self.verify("--baseline", "SHA256SUMS").fails("baseline-changed").only_in("step_100")
        self.manifest.rename(self.published)
        save_model(model)
        self.create().is_clean()
        self.compare().exits(1).only_in("checkpoints/step_100").finding("baseline-changed")

    def test_config_edited_or_dropped(self):
        replace(self.root, "base/config.yaml", "step: 10000\n")
        self.compare().fails("baseline-changed", path="base/config.yaml")
        with editing(self.manifest) as manifest:
            del manifest["models"]["base"]["config_sha256"]
        self.compare().fails("baseline-changed", path="base/config.yaml")

    def test_model_moved(self):
        (self.root / "base/model.pt").rename(self.root / "base/weights.pt")
        change(self.manifest, lambda data: data.replace(b"base/model.pt", b"base/weights.pt"))
        self.compare().is_clean()

    def test_damaged_file_is_one_finding(self):
        write(self.root / "base/model.pt", "")
        self.compare().fails("size-mismatch")

    def test_entry_removed(self):
        shutil.rmtree(self.root / "huge")
        with editing(self.manifest) as manifest:
            del manifest["models"]["huge"]
        location = self.compare().warns("baseline-removed", entry="huge").findings[0]["location"]
        self.assertEqual(location["file"], "published.json")
        self.compare("--strict", "--allow", "baseline-removed:huge").is_clean()

    def test_new_name_does_not_hide_new_bytes(self):
        replace(self.root, "base/model.pt", checkpoint("base", note="saved again"))
        with editing(self.manifest) as manifest:
            manifest["models"]["base-v2"] = manifest["models"].pop("base") | {"scale": "base"}
        self.compare().finds("baseline-removed", "baseline-changed").only_in("base-v2")

    def test_entry_added(self):
        with editing(self.published) as manifest:
            del manifest["models"]["huge"]
        self.assertEqual(self.compare().is_clean().report["baseline"]["new"], ["huge"])
        for kind in ("text", "markdown", "github", "html"):
            self.assertRegex(self.text("--baseline", self.published, "--format", kind).out, "(?is)new since.*huge")

    def test_baseline_that_cannot_be_trusted(self):
        self.verify("--baseline", "absent.json").refuses("absent.json")
        with editing(self.published) as manifest:
            manifest["models"]["base"]["checkpoint_sha256"] = "abc"
        self.compare().refuses("published.json")
        write(self.published, "{")
        self.compare().refuses("published.json")

    def test_baseline_that_is_empty(self):
        for name, content in (("SHA256SUMS", ""), ("SHA256SUMS", "# none\n"), ("old.json", '{"models": {}}')):
            self.verify("--baseline", write(self.top / name, content)).refuses("baseline cannot be used")

    def test_each_baseline_applies(self):
        with editing(copy(self.published, self.top / "older.json")) as manifest:
            manifest["models"]["base"]["checkpoint_sha256"] = "ab" * 32
            del manifest["models"]["huge"]
        for names in (["older.json", "published.json"], ["published.json", "older.json"]):
            run = self.verify(*(f"--baseline={name}" for name in names))
            run.fails("baseline-changed", entry="base").says("older.json")
            self.assertEqual(run.report["baseline"], {"path": names[1], "paths": names, "new": []})

    def test_entries_that_cannot_be_compared(self):
        files = {name: self.root / name / "model.pt" for name in WIDTHS}
        save_json(self.published, [
            {"path": f"{name}/model.pt", "bytes": path.stat().st_size, "sha256": sha256(path) if name == "huge" else ""}
            for name, path in files.items()])
        run = self.compare().is_clean(skipping="baseline declares no digest")
        self.assertEqual([run.check(name, "baseline")["status"] for name in WIDTHS], ["skipped"] * 3 + ["pass"])
        replace(self.root, "large/model.pt", checkpoint("large", note="long enough to change the size" * 9))
        self.compare().fails("baseline-changed", entry="large").says(r"\d bytes")

    def test_entry_renamed_with_its_paths_intact(self):
        with editing(self.manifest) as manifest:
            manifest["models"]["base-v2"] = manifest["models"].pop("base") | {"scale": "base"}
        run = self.compare("--strict").is_clean()
        self.assertEqual((run.check("base-v2", "baseline")["status"], run.report["baseline"]["new"]), ("pass", []))
        with editing(self.manifest) as manifest:
            del manifest["models"]["base-v2"]["config"], manifest["models"]["base-v2"]["config_sha256"]
        self.compare().warns("baseline-removed", entry="base")

    def test_steps(self):
        self.clear()
        steps_release(self.root)
        copy(self.manifest, self.published)
        self.compare().is_clean()
        steps_release(self.root, same_model=True)
        self.compare("--allow", "duplicate-checkpoint").finds(*["baseline-changed"] * 3)

    def test_baseline_of_another_dialect(self):
        write_sums(self.root, *self.root.glob("*/model.pt"))
        (self.root / "SHA256SUMS").rename(self.published)
        self.assertEqual(self.compare().is_clean().report["baseline"]["new"], [])
        replace(self.root, "base/model.pt", checkpoint("base", note="saved again"))
        self.compare().fails("baseline-changed", path="base/model.pt")


class Pointers(Gate):
    def test_pointers_stand_for_the_weights(self):
        self.make_pointers()
        run = self.verify("--lfs-pointers", "--strict").is_clean(skipping="LFS pointer")
        self.assertEqual(run.report["mode"], "lfs-pointers")
        self.assertEqual([run.check("base", name)["status"] for name in ("digest", "config", "contents", "weights")],
                         ["pass", "pass", "skipped", "skipped"])
        file = run.files["base/model.pt"]
        self.assertEqual(file["lfs_pointer"], {"bytes": file["expected_bytes"], "sha256": file["expected_sha256"]})
        self.assertRegex(self.text("--lfs-pointers").out.splitlines()[-1], "(?i)pointer")
        self.verify().finds(*["size-mismatch"] * len(WIDTHS))

    def test_pointer_to_another_file(self):
        change(self.root / "base/model.pt", lambda data: data[::-1])
        self.make_pointers()
        self.verify("--lfs-pointers").fails("digest-mismatch", cause="lfs-pointer").only_in("base")

    def test_pointer_with_another_size(self):
        self.make_pointers()
        change(self.root / "base/model.pt", lambda data: data.replace(b"size ", b"size 1"))
        self.verify("--lfs-pointers").fails("size-mismatch", cause="lfs-pointer")

    def test_configs_and_real_files_are_checked_in_full(self):
        replace(self.root, "small/config.yaml", "step: 9000\n")
        replace(self.root, "base/model.pt", with_weight(poked(floats(8, 8), 0, math.nan)))
        self.make_pointers("small/model.pt")
        self.verify("--lfs-pointers").finds("config-step-mismatch", "tensor-nan")

    def test_sharded_model(self):
        self.clear()
        sharded_model(self.root / "base")
        self.create().is_clean()
        self.make_pointers("base/*.safetensors")
        self.verify("--lfs-pointers", "--strict", "--complete").is_clean(skipping="LFS pointer")


class Complete(Gate):
    def test_every_file_counts(self):
        for name in (".git/config", "base/.env", "logs/deep/a.log", "__pycache__/a.pyc"):
            write(self.root / name, "")
        (self.root / "empty").mkdir()
        run = self.verify("--complete").exits(1)
        self.assertCountEqual([(f["rule"], f["path"]) for f in run.findings], [
            ("file-unlisted", path) for path in ("README.md", "base/.env", "logs/deep/a.log", "__pycache__/a.pyc")])

    def test_globs(self):
        (self.root / "README.md").unlink()
        write(self.root / "logs/deep/a.log", "")
        for glob in ("*.log", "a.log", "logs", "logs/", "logs/*", "logs/**", "**/*.log", "./logs/deep/a.l?g"):
            with self.subTest(glob):
                self.verify("--complete", "--exclude", glob).is_clean()
        for glob in ("*.lo", "log", "base/*", "deep/a"):
            with self.subTest(glob):
                self.verify("--complete", "--exclude", glob).fails("file-unlisted")

    def test_exclude_does_not_hide_a_listed_file(self):
        write(self.root / "base/model.pt", "")
        self.verify("--complete", "--exclude", "*").fails("size-mismatch")

    def test_unlisted_link(self):
        (self.root / "data").symlink_to(self.top)
        self.verify("--complete", "--exclude", "README.md").fails("file-unlisted", path="data")

    def test_followed_folder_is_searched_too(self):
        (self.root / "base").rename(self.top / "base")
        (self.root / "base").symlink_to("../base")
        write(self.top / "base/.env", "")
        options = ("--complete", "--exclude", "README.md", "--follow-symlinks")
        self.verify(*options).fails("file-unlisted", path="base/.env")
        for name, target in (("again", "."), ("up", ".."), ("back", "../release")):
            (self.top / "base" / name).symlink_to(target)
        self.assertCountEqual([finding["path"] for finding in self.verify(*options).findings],
                              ["base/.env", "base/again", "base/up", "base/back"])

    def test_cannot_be_partial(self):
        self.verify("--complete", "--only", "base").refuses("--complete.*--only")
        self.verify("--complete", "--manifest-only").refuses("--complete.*--manifest-only")


class Severity(Gate):
    def setUp(self):
        super().setUp()
        copy(self.root / "base/model.pt", self.root / "base/old.pt")

    def test_deny(self):
        self.verify("--deny", "file-unlisted").fails("file-unlisted", allowed=False)

    def test_allow(self):
        for value in ("file-unlisted", "file-unlisted:base/*", "file-unlisted:old.pt"):
            self.verify("--strict", "--allow", value).is_clean().notes("file-unlisted", allowed=True)
        self.verify("--strict", "--allow", "file-unlisted:huge/*").exits(1)
        self.assertRegex(self.text("--allow", "file-unlisted").out, r"note.*file-unlisted")

    def test_allow_outranks_deny(self):
        self.verify("--allow", "file-unlisted:base/*", "--deny", "file-unlisted").is_clean()
        self.verify("--deny", "file-unlisted", "--allow", "file-unlisted:huge/*").fails("file-unlisted")

    def test_allowed_finding_hides_no_later_check(self):
        replace(self.root, "base/model.pt", with_weight(poked(floats(8, 8), 0, math.nan)))
        copy(self.published, self.manifest)
        self.verify("--exclude", "old.pt", "--allow", "digest-mismatch").fails("tensor-nan").notes("digest-mismatch")

    def test_allowing_every_fault_verifies_nothing(self):
        for scale in WIDTHS:
            shutil.rmtree(self.root / scale)
        self.verify("--allow", "file-missing").fails("nothing-verified")
        self.verify("--allow", "nothing-verified").refuses("cannot be allowed")

    def test_unknown_rule(self):
        self.verify("--allow", "file-unlistd").refuses("file-unlistd.*file-unlisted")
        self.verify("--deny", "tensor_nan").refuses("tensor_nan.*tensor-nan")
        self.verify("--deny", "tensor-inf:base/*").refuses("glob")
