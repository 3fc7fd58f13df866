"""Scales and steps releases: fields, sizes, digests, paths and configs."""

import os
import shutil
import unittest

from harness import FIXTURES, Case
from releases import (WIDTHS, change, checkpoint, copy, editing, flip, floats, minimal_config, replace,
                      scales_release, sha256, steps_release, write)


class Scales(Case):
    def setUp(self):
        super().setUp()
        scales_release(self.root)

    def declare(self, **fields):
        with editing(self.manifest) as manifest:
            manifest["models"]["base"].update(fields)

    def undeclare(self, *keys):
        with editing(self.manifest) as manifest:
            for key in keys:
                del manifest["models"]["base"][key]

    def line_of(self, finding):
        location = finding["location"]
        return (self.top / location["file"]).read_text().splitlines()[location["line"] - 1]


class Files(Scales):
    def test_good_release(self):
        run = self.verify("--strict").is_clean()
        self.assertEqual(list(run.entries), list(WIDTHS))
        self.assertEqual(run.report["manifest"],
                         {"path": "release/manifest.json", "dialect": "scales", "root": "release"})
        self.assertEqual(len(run.files), 8)
        for path, file in run.files.items():
            self.assertEqual({file["sha256"], file["expected_sha256"]}, {sha256(self.root / path)})
        self.assertEqual({check["status"] for entry in run.entries.values() for check in entry["checks"]}, {"pass"})
        self.assertEqual([run.entries["base"][key] for key in ("step", "epoch", "elements")], [10000, 110, 152])

    def test_fixtures_are_as_their_readme_says(self):
        self.verify("--strict", "--complete", path=FIXTURES / "release").is_clean()
        run = self.verify(path=FIXTURES / "broken").only_in("base", "large", "huge")
        run.finds("size-mismatch", "tensor-nan", "checkpoint-step-mismatch")

    def test_every_way_to_name_the_release(self):
        (self.top / "link").symlink_to("release")
        for path in ("release/", "./release/.", "release/manifest.json", self.root, "link", "release/base/.."):
            with self.subTest(path):
                self.verify("--complete", "--exclude", "README.md", path=path).is_clean()
        self.json("verify", cwd=self.root).is_clean()
        self.verify(path="manifest.json", cwd=self.root).is_clean()

    def test_verify_writes_nothing(self):
        def state():
            return {path: path.stat().st_mtime_ns for path in self.top.rglob("*")}

        before = state()
        self.verify().is_clean()
        self.assertEqual(state(), before)

    def test_one_flipped_bit(self):
        declared = sha256(self.root / "base/model.pt")
        flip(self.root / "base/model.pt", floats(8, 8).data)
        run = self.verify().fails("digest-mismatch", path="base/model.pt", expected=declared,
                                  found=sha256(self.root / "base/model.pt")).only_in("base")
        self.assertIn(declared, self.line_of(run.findings[0]))
        self.assertEqual([run.check("base", name)["status"] for name in ("digest", "contents", "weights")],
                         ["fail", "skipped", "skipped"])

    def test_every_fault_is_reported_once(self):
        (self.root / "small/model.pt").unlink()
        change(self.root / "large/model.pt", lambda data: data[:-100])
        change(self.root / "huge/config.yaml", lambda data: data + b"step: [\n")
        run = self.verify().only_in("small", "large", "huge").finds("file-missing", "size-mismatch", "digest-mismatch")
        self.assertEqual(run.files["large/model.pt"]["sha256"], sha256(self.root / "large/model.pt"))

    def test_sizes_are_exact(self):
        size = (self.root / "base/model.pt").stat().st_size
        for declared in (size + 2**32, 2**53 + 1):
            self.declare(checkpoint_bytes=declared)
            run = self.verify().fails("size-mismatch").says("correct the size")
            self.assertEqual(run.files["base/model.pt"]["expected_bytes"], declared)

    def test_further_files(self):
        notes = write(self.root / "base/tokenizer.json", "{}")
        self.declare(files=[{"path": "base/tokenizer.json", "bytes": 2, "sha256": sha256(notes)}], mine={"a": 1})
        self.assertEqual(self.verify().is_clean().files["base/tokenizer.json"]["role"], "companion")
        write(notes, "[]")
        self.verify().fails("digest-mismatch", path="base/tokenizer.json")

    def test_what_is_no_regular_file(self):
        model = self.root / "base/model.pt"
        model.unlink()
        for make, remove in ((os.mkfifo, os.unlink), (os.mkdir, os.rmdir), (lambda p: p.symlink_to(p.name), os.unlink)):
            make(model)
            self.verify().fails("file-unreadable", path="base/model.pt")
            remove(model)

    @unittest.skipIf(os.geteuid() == 0, "root may read anything")
    def test_file_without_permission(self):
        (self.root / "base/model.pt").chmod(0)
        self.verify().fails("file-unreadable").says("permission")

    def test_paths_out_of_the_release(self):
        outside = copy(self.root / "base/model.pt", self.top / "model.pt")
        (self.root / "base/model.pt").unlink()
        for path in ("../model.pt", "base/../../model.pt", "..\\model.pt", str(outside), "C:\\models\\model.pt"):
            with self.subTest(path):
                self.declare(checkpoint=path)
                for options in ((), ("--follow-symlinks",), ("--manifest-only",)):
                    run = self.verify(*options).fails("path-unsafe").only_in("base")
                    self.assertIsNone(run.entries["base"]["files"][0]["sha256"])

    def test_link_within_the_release(self):
        (self.root / "base/model.pt").rename(self.root / "base/last.pt")
        for target in ("last.pt", "../base/last.pt", self.root / "base/last.pt"):
            (self.root / "base/model.pt").symlink_to(target)
            self.verify("--complete", "--exclude", "README.md").is_clean()
            (self.root / "base/model.pt").unlink()

    def test_link_out_of_the_release(self):
        (self.root / "base").rename(self.top / "base")
        (self.root / "base").symlink_to("../base")
        run = self.verify().only_in("base").finds("symlink-outside", "symlink-outside").says("--follow-symlinks")
        self.assertIsNone(run.files["base/model.pt"]["sha256"])
        self.verify("--follow-symlinks").is_clean()

    def test_unlisted_files(self):
        for name in ("LICENSE", "train.py", ".git/lfs/model.pt", "base/notes.txt"):
            write(self.root / name, "text\n")
        self.verify().is_clean()
        for name in ("base/model-old.pt", "xl/model.safetensors", "base/model.pt.part", "other.pt.crdownload"):
            with self.subTest(name):
                stray = copy(self.root / "base/model.pt", self.root / name)
                self.verify().warns("file-unlisted", path=name)
                self.verify("--strict").exits(1)
                self.verify("--exclude", name).is_clean()
                stray.unlink()

    def test_two_scales_with_one_file(self):
        content = {"model": checkpoint("base")["model"]}
        with editing(self.manifest) as manifest:
            del manifest["checkpoint_schema"]
            for scale in ("base", "large"):
                del manifest["models"][scale]["epoch"], manifest["models"][scale]["state_tensor_elements"]
        replace(self.root, "base/model.pt", content)
        replace(self.root, "large/model.pt", content)
        for options in ((), ("--quick",), ("--manifest-only",)):
            self.verify(*options).warns("duplicate-checkpoint").says("base.*large")


class Fields(Scales):
    def test_fields_that_cannot_be_right(self):
        for key, value in (("checkpoint_sha256", "a" * 63), ("checkpoint_sha256", "g" * 64), ("config_sha256", 12),
                           ("checkpoint_sha256", None), ("checkpoint_sha256", ""), ("checkpoint_bytes", -1),
                           ("checkpoint_bytes", 12.5), ("checkpoint_bytes", "big"), ("step", -5), ("step", [1]),
                           ("epoch", "last"), ("state_tensor_elements", 1.5), ("files", "base/x.pt")):
            with self.subTest(key=key, value=value):
                scales_release(self.root)
                self.declare(**{key: value})
                run = self.verify().fails("manifest-invalid", entry="base").only_in("base").says(key)
                if value is not None:
                    self.assertIn(f'"{key}"', self.line_of(run.findings[0]))

    def test_misspelt_digest_key(self):
        change(self.manifest, lambda data: data.replace(b"checkpoint_sha256", b"checkpoint_sha265", 1))
        self.verify().fails("manifest-invalid", entry="base").says("checkpoint_sha256")

    def test_entry_that_is_no_record(self):
        with editing(self.manifest) as manifest:
            manifest["models"]["tiny"] = "soon"
        self.verify().exits(1).only_in("tiny").finding("manifest-invalid")

    def test_optional_keys(self):
        self.undeclare("checkpoint_bytes", "config", "config_sha256", "epoch", "step", "state_tensor_elements")
        base = self.verify("--strict").is_clean().entries["base"]
        self.assertEqual([base[key] for key in ("step", "epoch", "elements")], [10000, 110, 152])

    def test_config_without_a_digest(self):
        self.undeclare("config_sha256")
        summary = self.verify("--strict").is_clean(skipping="no digest").notes("digest-undeclared").report["summary"]
        self.assertEqual([summary[key] for key in ("files", "digests_declared", "digests_matched")], [8, 7, 7])
        self.verify("--deny", "digest-undeclared").fails("digest-undeclared")

    def test_scale_key_of_an_entry(self):
        with editing(self.manifest) as manifest:
            manifest["models"]["base-v2"] = manifest["models"].pop("base") | {"scale": "base"}
        self.verify().is_clean()

    def test_no_models(self):
        write(self.manifest, '{"models": {}}')
        self.verify("--exclude", "*").fails("nothing-verified")
        self.verify("--manifest-only").fails("nothing-verified")

    def test_unknown_format_version(self):
        with editing(self.manifest) as manifest:
            manifest["format_version"] = 7
        self.verify().refuses(r"manifest\.json:\d+.*format_version 7")

    def test_repeated_key(self):
        change(self.manifest, lambda data: data.replace(b'"step": 10000', b'"step": 10000, "step": 9000', 1))
        self.verify().refuses(r"manifest\.json:\d+.*(duplicate|twice)")


class Configs(Scales):
    def config(self, text, *options):
        replace(self.root, "base/config.yaml", text)
        return self.verify("--only", "base", *options)

    def test_each_place_that_states_a_scale(self):
        for key in ("scale", "size", "model_scale", "model_size", "variant"):
            for form in ("{}: {}\n", "model:\n  {}: {}\n"):
                with self.subTest(key=key, form=form):
                    self.config(form.format(key, "large")).fails("config-scale-mismatch").says("fits the entry large")
                    self.assertEqual(self.config(form.format(key, "BASE")).check("base", "config")["status"], "pass")

    def test_each_place_that_states_a_step(self):
        for key in ("step", "global_step"):
            for parent in ("", "checkpoint:\n  ", "training:\n  ", "train:\n  ", "trainer:\n  "):
                with self.subTest(parent + key):
                    self.config(f"{parent}{key}: 9000\n").fails("config-step-mismatch", expected="10,000").says("9,000")

    def test_each_place_that_states_an_epoch(self):
        for text in ("epoch: 109\n", "checkpoint:\n  epoch: 110.5\n"):
            self.config(text).fails("config-epoch-mismatch")
        self.assertEqual(self.config("train:\n  epoch: 110\n").check("base", "config")["status"], "pass")

    def test_spellings_of_a_step(self):
        for step in ("10000", "10_000", '"10000"', "1e4", "10000.0", "1.0e+4"):
            with self.subTest(step):
                run = self.config(f"step: {step}\n").is_clean(skipping="--only")
                self.assertEqual(run.check("base", "config")["status"], "pass")

    def test_what_states_nothing(self):
        for text in ("scale: 0.5", "scale: 1e-4", "size: medium", "variant: fp16", "scale: null", "scale: true",
                     "scale: ${size}", "max_steps: 5", "warmup_steps: 5", "scheduler: {step: 30}", "step: ~",
                     "step: false", "step: ${resume.step}", "train: {epoch: 300}", "epochs: 300"):
            with self.subTest(text):
                run = self.config(text + "\n", "--strict")
                run.is_clean(skipping="--only|config: not stated").notes("config-unconfirmed")
                self.assertEqual(run.check("base", "config"),
                                 {"check": "config", "status": "skipped", "detail": "not stated"})

    def test_all_places_must_agree(self):
        self.config("step: 10000\ntrainer:\n  global_step: 9000\n").fails("config-step-mismatch")

    def test_given_keys(self):
        text = "run:\n  done: 9000\n  last: 10000\n  kind: large\n  name: base\n"
        self.config(text, "--step-key", "run.last", "--scale-key", "run.name").is_clean(skipping="--only")
        self.config(text, "--step-key", "run.done").fails("config-step-mismatch")
        self.config(text, "--scale-key", "run.kind").fails("config-scale-mismatch")
        self.config(text, "--step-key", "run.dome").fails("expectation-unmet").says(r"run\.dome")
        self.config(text, "--scale-key", "run.kin").fails("expectation-unmet").says(r"run\.kin")

    def test_given_key_replaces_the_usual_places(self):
        self.config("step: 5\nrun:\n  last: 10000\n", "--step-key", "run.last").is_clean(skipping="--only")

    def test_config_that_does_not_parse(self):
        for text in ("model:\n  width: [8\n", "model:\n\twidth: 8\n", '{"step": 10000', "just some words\n"):
            with self.subTest(text):
                self.config(text).fails("config-invalid", path="base/config.yaml")
        location = self.config("a: 1\nb: 2\n  c: 3\n").finding("config-invalid")["location"]
        self.assertEqual(location, {"file": "release/base/config.yaml", "line": 3})

    def test_config_against_the_embedded_one(self):
        self.config(minimal_config("base") + "extra: 1\n", "--strict").is_clean(skipping="--only")
        text = minimal_config("large").replace("size: 10", "size: 12")
        self.config(text).fails("checkpoint-config-mismatch").says(r"model\.width.*vocab\.size")

    def test_values_that_are_equal_or_not_compared(self):
        embedded = {"betas": (0.9, 0.95), "lr": 1e-4, "width": 8, "name": "x", "resume": None}
        replace(self.root, "base/model.pt", checkpoint("base", config=embedded))
        run = self.config("betas: [0.9, 0.95]\nlr: 1e-4\nwidth: 8.0\nname: ${run}\nresume: last.pt\n")
        run.is_clean(skipping="--only")
        self.config("betas: [0.9, 0.99]\n").fails("checkpoint-config-mismatch").says("betas")


class Selection(Scales):
    def test_only(self):
        (self.root / "huge/model.pt").unlink()
        run = self.verify("--only", "small", "--only", "base").is_clean(skipping="--only")
        self.assertEqual([name for name, entry in run.entries.items() if entry["verdict"] == "pass"], ["small", "base"])
        self.assertEqual(run.report["summary"]["digests_matched"], 4)
        self.verify("--only", "tiny").refuses("tiny.*small.*base.*large.*huge")

    def test_scale_not_downloaded(self):
        shutil.rmtree(self.root / "huge")
        self.verify().fails("file-missing", entry="huge").says("--ignore-missing.*--only")
        run = self.verify("--ignore-missing").is_clean(skipping="huge: ")
        self.assertEqual(run.entries["huge"]["verdict"], "skipped")
        self.verify("--ignore-missing", "--expect", "huge").fails("file-missing", entry="huge")
        (self.root / "base/model.pt").unlink()
        self.verify("--ignore-missing").fails("file-missing", entry="base")

    def test_nothing_downloaded(self):
        for scale in WIDTHS:
            shutil.rmtree(self.root / scale)
        self.verify("--ignore-missing").fails("nothing-verified")
        run = self.verify("--manifest-only").is_clean(skipping="--manifest-only")
        self.assertEqual(run.report["mode"], "manifest-only")
        self.assertEqual({(file["bytes"], file["sha256"]) for file in run.files.values()}, {(None, None)})

    def test_expect(self):
        self.verify("--expect", "small,base", "--expect", "large, huge", "--expect-step", "10000").is_clean()
        self.verify("--expect", "small,xl").fails("expectation-unmet").says("xl")
        self.verify("--expect-step", "20000", "--only", "base").fails("expectation-unmet", found="10,000")

    def test_expected_entry_is_never_skipped(self):
        (self.root / "huge/model.pt").unlink()
        self.verify("--only", "small", "--expect", "huge").fails("file-missing", entry="huge")

    def test_expected_step_is_read_from_the_checkpoint(self):
        self.undeclare("step")
        self.verify("--expect-step", "10000").is_clean()

    def test_root(self):
        self.manifest.rename(self.top / "published.json")
        self.verify(path="published.json").exits(1).says("start at release, .*--root")
        run = self.verify("--root", "release", path="published.json").is_clean()
        self.assertEqual(run.report["manifest"]["root"], "release")
        self.verify("--root", "nowhere", path="published.json").refuses("nowhere")


class Steps(Case):
    def test_good_release(self):
        for folder in ("", "checkpoints"):
            self.clear()
            steps_release(self.root, folder)
            run = self.verify("--strict", "--complete").is_clean()
            self.assertEqual([(n, e["step"]) for n, e in run.entries.items() if n.startswith("step_")],
                             [("step_100", 100), ("step_200", 200), ("step_1000", 1000)])
            self.assertEqual(run.report["summary"]["digests_matched"], 7)
            self.assertIn("policy_digest", run.report["not_checked"][0]["what"])
        self.assertIn("policy_digest", self.text().out)

    def test_spellings_of_a_label(self):
        for label in ("step_1_000", "step_001000", "ckpt_001000", "step1000"):
            with self.subTest(label):
                self.clear()
                steps_release(self.root)
                (self.root / "step_1000").rename(self.root / label)
                change(self.manifest, lambda text: text.replace(b"step_1000", label.encode()))
                self.assertEqual(self.verify().is_clean().entries[label]["step"], 1000)

    def test_one_model_for_every_step(self):
        steps_release(self.root, same_model=True)
        self.verify().warns("duplicate-checkpoint").says("step_100.*step_200.*step_1000")
        self.verify("--manifest-only").warns("duplicate-checkpoint")

    def test_stale_config(self):
        steps_release(self.root, config_steps={200: 100})
        self.verify().fails("config-step-mismatch").only_in("step_200")

    def test_edited_evaluation_source(self):
        steps_release(self.root)
        write(self.root / "evaluation/eval.py", "print('changed')\n")
        self.verify().fails("digest-mismatch", path="evaluation/eval.py")

    def test_absent_step(self):
        steps_release(self.root)
        shutil.rmtree(self.root / "step_200")
        self.verify().fails("file-missing", entry="step_200")
        self.verify("--ignore-missing").is_clean(skipping="--ignore-missing")

    def test_files_are_found_by_size_and_digest(self):
        steps_release(self.root)
        (self.root / "step_200/model.safetensors").rename(self.root / "step_200/policy.safetensors")
        (self.root / "step_200/config.json").rename(self.root / "step_200/settings.json")
        write(self.root / "step_200/metrics.json", "{}")
        self.assertLessEqual({"step_200/policy.safetensors", "step_200/settings.json"},
                             set(self.verify().is_clean().files))

    def test_ambiguous_model(self):
        steps_release(self.root)
        model = self.root / "step_200/model.safetensors"
        for name, other in (("a", "step_100"), ("b", "step_1000")):
            copy(self.root / other / model.name, model.with_name(f"{name}.safetensors"))
        model.unlink()
        self.verify().only_in("step_200").says("ambiguous.*a.safetensors.*b.safetensors")

    def test_manifest_pasted_from_a_table(self):
        steps_release(self.root)
        lines = [f"| {line.strip()} |\n" for line in self.manifest.read_text().splitlines()]
        write(self.manifest, "".join(lines))
        self.assertEqual(self.verify().warns("manifest-wrapped").report["summary"]["digests_matched"], 7)
