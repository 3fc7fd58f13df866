"""create in a clone that has only Git LFS pointers, and the options that create shares with verify."""

import re
import shutil

from harness import Case
from releases import (change, checkpoint, copy, copy_fixture, editing, floats, lfs_pointer, load_json, save_onnx,
                      save_safetensors, save_torch, scales_release, sharded_model, write)

LARGE_FILES = ("*.pt", "*.pth", "*.bin", "*.safetensors", "*.onnx", "*.data", "*.distcp", "*.model", "*.png", "*.blob")


class Clone(Case):
    def make_pointers(self, root=None):
        for path in [path for pattern in LARGE_FILES for path in (root or self.root).rglob(pattern)]:
            write(path, lfs_pointer(path))

    def add_in_clone(self, *options):
        return self.create("--force", "--lfs-pointers", *options)

    def assert_same_as_with_the_weights(self, add):
        """What the clone writes is what the machine with every file would."""
        self.create("--force").exits(0)
        whole = shutil.copytree(self.root, self.top / "whole/release")
        add(whole)
        self.create("--force", path=whole).exits(0)
        self.make_pointers()
        add(self.root)
        run = self.add_in_clone().exits(0)
        self.assertEqual(self.manifest.read_text(), (whole / "manifest.json").read_text())
        self.verify("--lfs-pointers").exits(0)
        return run

    def test_a_scale_is_added(self):
        scales_release(self.root)
        with editing(self.manifest) as manifest:
            manifest["models"]["base"]["licence"] = "MIT"
        run = self.assert_same_as_with_the_weights(
            lambda root: save_safetensors(root / "xl/model.safetensors", {"w": floats(99, 99)}))
        self.assertEqual(run.report["changes"], ["added xl"])
        self.assertEqual([run.check(name, "weights")["status"] for name in ("base", "xl")], ["skipped", "pass"])

    def test_beside_shards_and_shared_pointers(self):
        sharded_model(self.root / "small")
        write(self.root / "tokenizer.model", bytes(range(200)))
        write(self.root / "small/plot.png", b"\x89PNG")
        self.assert_same_as_with_the_weights(lambda root: sharded_model(root / "tall", seed=5))

    def test_beside_a_trainer_run(self):
        copy_fixture("trainer/run", self.root)
        self.assert_same_as_with_the_weights(lambda root: write(root / "checkpoint-5/notes.txt", "text"))

    def test_beside_other_layouts(self):
        copy_fixture("distributed/dcp", self.root / "one")
        save_onnx(self.root / "two/model.onnx", 1)
        save_torch(self.root / "three/weights.blob", {"w": floats(4, 4)})
        write(self.root / "three/config.yaml", "width: 4\n")
        self.assert_same_as_with_the_weights(lambda root: save_torch(root / "zed/model.pt", {"w": floats(5, 5)}))

    def test_files_side_by_side(self):
        save_torch(self.root / "small.pt", checkpoint("small"))
        write(self.root / "small.yaml", "scale: small\n")
        self.assert_same_as_with_the_weights(lambda root: save_torch(root / "base.pt", checkpoint("base")))

    def test_a_large_file_keeps_its_pieces(self):
        scales_release(self.root)
        self.create("--force")
        with editing(self.manifest) as manifest:
            manifest["models"]["base"]["checkpoint_pieces"] = {"bytes": 64, "states": "AAAA"}
        before = load_json(self.manifest)
        self.make_pointers()
        self.add_in_clone().exits(0)
        self.assertEqual(load_json(self.manifest), before)


class Changes(Case):
    make_pointers, add_in_clone = Clone.make_pointers, Clone.add_in_clone

    def setUp(self):
        super().setUp()
        scales_release(self.root)
        write(self.root / "base/notes.txt", "old")
        self.create("--force")
        self.before = self.manifest.read_text()
        self.make_pointers()

    def refused(self, rule, **fields):
        run = self.add_in_clone().fails(rule, **fields)
        self.assertEqual(self.manifest.read_text(), self.before)
        return run

    def test_without_the_option_the_hint_offers_it(self):
        self.create("--force").exits(1).says("--lfs-pointers")
        self.create("--lfs-pointers").refuses("--force")

    def test_a_pointer_to_another_file(self):
        copy(self.root / "small/model.pt", self.root / "base/model.pt")
        self.refused("size-mismatch", path="base/model.pt").says("git lfs pull")

    def test_a_pointer_that_the_manifest_lacks(self):
        for path in ("xl/model.pt", "base/plot.png"):
            write(self.root / path, lfs_pointer(self.manifest))
            self.refused("not-a-checkpoint", path=path, cause="lfs-pointer")
            (self.root / path).unlink()

    def test_a_config_cannot_change_without_its_weights(self):
        change(self.root / "base/config.yaml", lambda text: text.replace(b"0.1", b"0.2"))
        self.refused("digest-mismatch", path="base/config.yaml")

    def test_another_file_can(self):
        write(self.root / "base/notes.txt", "newer")
        self.assertRegex(self.add_in_clone().exits(0).report["changes"][0], "base/notes.txt: bytes from 3 to 5")
        self.verify("--lfs-pointers").exits(0)

    def test_a_file_is_dropped_only_when_asked(self):
        (self.root / "base/notes.txt").unlink()
        self.refused("file-missing").says("--exclude")
        self.assertEqual(self.add_in_clone("--exclude", "notes.txt").report["changes"],
                         ["changed base: removed base/notes.txt"])

    def test_a_scale_that_is_here_is_checked_again(self):
        save_torch(self.root / "base/model.pt", checkpoint("base", step=5))
        self.add_in_clone().exits(1).only_in("base")
        save_torch(self.root / "base/model.pt", checkpoint("base", note="again"))
        self.assertRegex(str(self.add_in_clone().exits(0).report["changes"]), "base: checkpoint_sha256")

    def test_a_scale_that_is_gone(self):
        shutil.rmtree(self.root / "small")
        self.add_in_clone("--baseline", self.manifest, "--strict").exits(1).finds("baseline-removed")
        self.assertEqual(self.add_in_clone().report["changes"], ["removed small"])

    def test_a_name_that_a_person_gave_stays(self):
        with editing(self.manifest) as manifest:
            manifest["models"]["ours"] = manifest["models"].pop("base") | {"scale": "base"}
        self.assertEqual(self.add_in_clone().exits(0).report["changes"], [])

    def test_written_elsewhere(self):
        self.create("--lfs-pointers", "-o", "new.json").exits(0)
        self.assertEqual((self.top / "new.json").read_text(), self.before)


class OptionsOfVerify(Case):
    def test_each_option_in_a_remedy(self):
        """Case.create holds the hints of every run to the same."""
        usage = self.program("create", "--help").out
        for rule in re.findall(r"(?m)^  ([a-z-]+) ", self.program("explain").out):
            remedy = self.program("explain", rule).out.partition("Remedy:")[2]
            for option in re.findall(r"--[a-z-]+", remedy) if not rule.startswith("signature-") else ():
                self.assertRegex(usage, rf"(?m)^  (-\w, )?{option} ", rule)

    def test_scale_key_and_step_key(self):
        save_safetensors(self.root / "ours/model.safetensors", {"w": floats(3, 3)})
        write(self.root / "ours/config.yaml", "run: {how_big: wide, how_far: 70}\n")
        keys = "--scale-key", "run.how_big", "--step-key", "run.how_far"
        self.create("--strict", *keys).exits(0)
        entry = load_json(self.manifest)["models"]["ours"]
        self.assertEqual((entry["scale"], entry["step"]), ("wide", 70))
        self.verify("--strict", *keys).is_clean()
        self.create("--force", "--step-key", "absent").fails("expectation-unmet")

    def test_baseline(self):
        scales_release(self.root)
        before = self.manifest.read_text()
        save_torch(self.root / "base/model.pt", checkpoint("base", note="again"))
        self.create("--force", "--baseline", self.manifest).fails("baseline-changed")
        self.assertEqual(self.manifest.read_text(), before)
        self.create("--force", "--baseline", "absent.json").refuses("baseline")

    def test_a_baseline_in_another_algorithm(self):
        save_torch(self.root / "base/model.pt", checkpoint("base"))
        write(self.top / "MD5SUMS", f"{'1f' * 16}  base/model.pt\n")
        self.create("--baseline", "MD5SUMS").fails("baseline-changed")

    def test_output(self):
        save_torch(self.root / "base/model.pt", checkpoint("base"))
        run = self.create("--output", "json=report.json")
        self.assertEqual(load_json(self.top / "report.json"), run.report)
        self.program("create", "release", "--force", "--output", "html=release/manifest.json").exits(2)
        self.verify().is_clean()
