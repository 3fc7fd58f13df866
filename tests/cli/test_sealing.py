"""What create seals and leaves out, and the same checks with no manifest."""

import math
import shutil

from harness import Case
from releases import copy, copy_fixture, floats, load_json, poked, save_model, save_torch, write

QUIET = "config: |no digest"


class Sealing(Case):
    def sealed(self, *options):
        self.left_out = self.create(*options).is_clean(skipping=QUIET).report["left_out"]
        return load_json(self.manifest)["models"]

    def test_every_file_is_sealed_or_named(self):
        copy_fixture("trainer/run", self.root)
        kept = ["eval/results.json", "modeling.py", "checkpoint-5/notes/README.md", "assets/a/b.png"]
        dropped = [".gitattributes", "LICENSE", "README.md", "latest", "model.sig", "train.log"]
        for name in [*kept, *dropped, "runs/a/events.out.tfevents.1.host", "wandb/config.yaml", ".cache/huggingface/x"]:
            write(self.root / name, "{}")
        self.sealed()
        self.assertCountEqual(self.left_out, [*dropped, "runs/", "wandb/", ".cache/"])
        run = self.verify("--complete")
        self.assertLessEqual(set(kept), set(run.files))
        self.assertCountEqual([finding["path"] for finding in run.findings if finding["rule"] == "file-unlisted"],
                              ["LICENSE", "README.md", "train.log", "runs/a/events.out.tfevents.1.host",
                               "wandb/config.yaml"])
        self.assertRegex(self.program("create", "release", "--force").out, r"(?s)Left out.*README.md.*runs/")

    def test_include_adds_and_exclude_outranks_it(self):
        save_model(self.root / "model.pt")
        for name in ("README.md", ".hidden/key.txt", "a.log", "b.log"):
            write(self.root / name, "text")
        self.sealed("--include", "README.md", "--include", ".hidden", "--include", "*.log", "--exclude", "b.log")
        self.assertEqual(self.left_out, ["b.log"])

    def test_checkpoints_in_a_folder_that_is_named_for_logs(self):
        copy_fixture("releases/lightning", self.root)
        models = self.sealed()
        self.assertEqual((len(models), self.left_out), (4, []))
        for entry in models.values():
            self.assertEqual([file["path"] for file in entry["files"]], ["lightning_logs/version_0/hparams.yaml"])

    def test_a_checkpoint_under_any_name(self):
        for name in ("scorer.tar", "checkpoint", "latest", "net"):
            with self.subTest(name):
                self.clear()
                save_torch(self.root / name, {"w": poked(floats(2, 2), 0, math.nan)})
                self.create().fails("tensor-nan", path=name)

    def test_the_manifest_grows_with_the_files_and_no_faster(self):
        for step in range(100, 2100, 100):
            save_model(self.root / f"model_{step:06}.pt")
            for name in (f"optim_{step:06}_rank0.pt", f"optim_rank100_{step}.pt", f"rng_state_{step + 1}.pth"):
                save_torch(self.root / name, {"state": {}})
        models = self.sealed()
        self.assertEqual(sum(1 + len(entry["files"]) for entry in models.values()), 80)
        self.assertEqual([file["path"] for file in models["model_000200"]["files"]],
                         ["optim_000200_rank0.pt", "optim_rank100_200.pt"])

    def test_a_file_of_the_whole_release_says_nothing_of_the_entry_that_lists_it(self):
        copy_fixture("trainer/run", self.root)
        for name in ("model.safetensors", "config.json", "generation_config.json"):
            (self.root / name).unlink(missing_ok=True)
        copy(self.root / "checkpoint-10/trainer_state.json", self.root / "trainer_state.json")
        self.assertEqual([entry["step"] for entry in self.sealed().values()], [5, 10])
        shutil.rmtree(self.root / "checkpoint-10")
        self.verify("--ignore-missing").exits(0).finds()
        write(self.root / "trainer_state.json", "{}")
        self.verify("--ignore-missing").fails("size-mismatch")

    def test_force_keeps_the_old_manifest_true_as_a_baseline(self):
        save_model(self.root / "base/model.pt")
        write(self.root / "base/train.log", "text")
        self.sealed("--include", "*.log")
        published = copy(self.manifest, self.top / "published.json")
        save_model(self.root / "base/model.safetensors")
        self.assertEqual(self.create("--force").exits(0).entries["base"]["files"][0]["path"], "base/model.pt")
        self.verify("--baseline", published).exits(0)


class NoManifest(Case):
    def test_finds_faults_and_writes_nothing(self):
        copy_fixture("trainer/run", self.root)
        before = sorted(self.root.rglob("*"))
        self.verify().refuses("--no-manifest")
        run = self.verify("--no-manifest", "--strict").is_clean(skipping=QUIET)
        self.assertEqual([entry["step"] for entry in run.entries.values()], [5, 10, None])
        self.assertEqual(run.check("final", "digest")["status"], "skipped")
        self.assertIn("no manifest", self.text("--no-manifest").out)
        self.assertEqual(sorted(self.root.rglob("*")), before)
        (self.root / "checkpoint-5").rename(self.root / "checkpoint-500")
        self.verify("--no-manifest").fails("config-step-mismatch")
        self.verify("--no-manifest", "--quick").fails("config-step-mismatch")
        self.verify("--no-manifest", "--only", "final").exits(0)

    def test_one_checkpoint(self):
        save_torch(self.root / "bad.pt", {"w": poked(floats(2, 2), 0, math.nan)})
        good = save_model(self.root / "good.pt")
        self.assertEqual(list(self.verify("--no-manifest", path=good).is_clean(skipping=QUIET).files), ["good.pt"])
        self.verify("--no-manifest", path="release/bad.pt").fails("tensor-nan")
        self.verify("--no-manifest", path=write(self.root / "notes.txt", "notes")).exits(1).finding("nothing-verified")

    def test_refusals(self):
        self.verify("--no-manifest").refuses("no checkpoint was found")
        self.verify("--no-manifest", path="absent").refuses("absent")
        self.verify("--no-manifest", "--complete").refuses("cannot be combined")
