"""Writing a manifest."""

import math
import os
import shutil

from harness import Case
from releases import (HTML, SAMPLES, WIDTHS, change, checkpoint, copy, copy_fixture, editing, floats, lfs_pointer,
                      load_json, mlagents_run, poked, save_model, save_torch, scales_release, sha256,
                      sharded_model, with_weight, write)


class Creating(Case):
    def models(self, *options):
        """Create a manifest that verifies strictly, and return its entries."""
        created = self.create(*options).is_clean(skipping="final: config")
        self.assertEqual(created.report["written"], "release/manifest.json")
        self.verify("--strict").is_clean(skipping="final: config")
        return load_json(self.manifest)["models"]

    def seals_nothing(self, rule, *options):
        run = self.create(*options).exits(1)
        run.finding(rule)
        self.assertIsNone(run.report["written"])
        self.assertEqual(list(self.root.glob("*manifest*")), [])
        return run

    @staticmethod
    def further(entry):
        return {file["path"]: file["role"] for file in entry.get("files", [])}


class Scales(Creating):
    def setUp(self):
        super().setUp()
        scales_release(self.root)
        self.published = self.manifest.rename(self.top / "published.json")

    def test_recovers_every_field(self):
        models = self.models()
        for scale, entry in load_json(self.published)["models"].items():
            self.assertRegex(models[scale].pop("weights_sha256"), "^[0-9a-f]{64}$")
            self.assertEqual(models[scale], entry | {"config_bytes": (self.root / entry["config"]).stat().st_size})
        self.verify("--baseline", self.published).is_clean()

    def test_a_tokenizer_at_the_top_serves_every_scale(self):
        write(self.root / "tokenizer.json", "{}")
        for entry in self.models().values():
            self.assertEqual(self.further(entry), {"tokenizer.json": "companion"})
        shutil.rmtree(self.root / "huge")
        self.verify("--ignore-missing").is_clean(skipping="--ignore-missing")
        self.verify().fails("file-missing").only_in("huge")

    def test_a_name_that_no_manifest_can_hold_is_refused(self):
        write(self.root / "base/notes\\old.txt", "notes")
        self.create().refuses("backslash")
        self.models("--exclude", "notes*")

    def test_force_does_not_turn_a_config_into_a_manifest(self):
        before = (self.root / "base/config.yaml").read_bytes()
        self.create("--force", "-o", "release/base/config.yaml").refuses("not shaped like")
        self.assertEqual((self.root / "base/config.yaml").read_bytes(), before)

    def test_is_deterministic(self):
        self.models()
        first = self.manifest.read_bytes()
        self.assertEqual(self.create("--force", "-j1", path=self.root).is_clean().report["changes"], [])
        self.assertIn("No entry has changed", self.program("create", "release", "--force").exits(0).out)
        self.assertEqual(self.manifest.read_bytes(), first)
        self.assertCountEqual(os.listdir(self.root), [*WIDTHS, "README.md", "manifest.json"])

    def test_replaces_only_with_force(self):
        copy(self.published, self.manifest)
        self.create().refuses("--force")
        self.assertEqual(self.manifest.read_bytes(), self.published.read_bytes())

    def test_force_keeps_other_keys_and_says_what_changed(self):
        mine = {"tokens": 2**63 + 1, "lr": 1e-07, "note": "caf\u00e9 \"x\"\n", "tags": [None, True, {}]}
        with editing(copy(self.published, self.manifest)) as manifest:
            manifest["models"]["base"]["mine"] = mine
        save_torch(self.root / "base/model.pt", checkpoint("base", epoch=111))
        (self.root / "huge").rename(self.top / "huge")
        out = self.program("create", "release", "--force").exits(0).out
        self.assertRegex(out, r"(?s)Changes.*base.*epoch.*110.*111")
        self.assertRegex(out, r"(?s)Changes.*huge")
        manifest = load_json(self.manifest)
        self.assertEqual((manifest["repository"], manifest["models"]["base"]["mine"]), ("example/model", mine))
        self.assertNotIn("huge", manifest["models"])

    def test_failure_keeps_the_old_manifest(self):
        copy(self.published, self.manifest)
        write(self.root / "base/model.pt", HTML)
        self.create("--force").fails("not-a-checkpoint")
        self.assertEqual(self.manifest.read_bytes(), self.published.read_bytes())

    def test_manifest_that_cannot_be_parsed_is_not_replaced(self):
        write(self.manifest, '{"notes": "mine",}')
        self.create("--force").refuses("comma")
        self.assertEqual(self.manifest.read_text(), '{"notes": "mine",}')

    def test_output_elsewhere(self):
        self.create("-o", "out.json").is_clean()
        self.assertFalse(self.manifest.exists())
        self.verify("--root", "release", path="out.json").is_clean()
        self.create("-o", "out.json").refuses("--force")
        self.create("-o", "absent/out.json").refuses("absent/out.json")

    def test_output_never_replaces_a_checkpoint_or_a_folder(self):
        for path in (self.root / "base/model.pt", self.root / "base"):
            self.create("--force", "-o", path).exits(2)
        self.verify("--root", "release", path=self.published).is_clean()

    def test_seals_no_broken_checkpoint(self):
        model = self.root / "base/model.pt"
        for rule, content in (("checkpoint-corrupt", model.read_bytes()[:-40]), ("not-a-checkpoint", b"junk"),
                              ("not-a-checkpoint", lfs_pointer(model)), ("not-a-checkpoint", b"")):
            write(model, content)
            self.seals_nothing(rule).finds(rule)
        save_torch(model, with_weight(poked(floats(8, 8), 0, math.nan)))
        self.seals_nothing("tensor-nan")
        self.create("--allow", "tensor-nan:base/*").is_clean().notes("tensor-nan", allowed=True)

    def test_seals_no_weights_in_the_wrong_folder(self):
        (self.root / "base/config.yaml").unlink()
        save_torch(self.root / "base/model.pt", checkpoint("large", note="copied by mistake"))
        self.seals_nothing("checkpoint-scale-mismatch").only_in("base")
        (self.root / "base").rename(self.root / "7b")
        self.seals_nothing("checkpoint-scale-mismatch").only_in("7b")

    def test_seals_no_config_of_another_step(self):
        write(self.root / "base/config.yaml", "step: 9000\n")
        self.seals_nothing("config-step-mismatch")

    def test_seals_no_link_out_of_the_release(self):
        (self.root / "base").rename(self.top / "base")
        (self.root / "base").symlink_to("../base")
        self.seals_nothing("symlink-outside")
        self.assertIn("base/config.yaml", self.create("--follow-symlinks").is_clean().files)
        self.verify("--follow-symlinks").is_clean()

    def test_gate_options(self):
        self.seals_nothing("expectation-unmet", "--expect", "small,xl")
        self.seals_nothing("expectation-unmet", "--expect-step", "5")
        save_torch(self.root / "base/model.pt", with_weight(poked(floats(8, 8), 0, math.inf)))
        self.seals_nothing("tensor-inf", "--strict")
        self.seals_nothing("tensor-inf", "--deny", "tensor-inf")
        self.create("--expect", "small,huge", "--expect-step", "10000").warns("tensor-inf")

    def test_what_is_left_out(self):
        for name in ("LICENSE", ".gitattributes", "base/.DS_Store", "base/train.log", "base/tokenizer.json"):
            write(self.root / name, "{}")
        models = self.models("--exclude", "*.log")
        self.assertEqual(self.further(models["base"]), {"base/tokenizer.json": "companion"})

    def test_excluded_folder(self):
        for glob in ("huge", "huge/", "huge/*", "./huge"):
            with self.subTest(glob):
                self.assertEqual(list(self.create("--force", "--exclude", glob).is_clean().entries), list(WIDTHS)[:3])

    def test_hidden_folders_are_left_out(self):
        for name in ("base/.ipynb_checkpoints/notes.txt", ".cache/huggingface/download/model.pt.metadata",
                     "base/.secrets/token"):
            write(self.root / name, "text")
        self.assertEqual([self.further(entry) for entry in self.models().values()], [{}] * 4)


class Layouts(Creating):
    def test_nothing_to_seal(self):
        write(self.root / "notes.txt", "notes")
        self.seals_nothing("nothing-verified")
        self.create(path="absent").refuses("absent")
        self.create(path="release/notes.txt").refuses("notes.txt")

    def test_invents_nothing(self):
        save_model(self.root / "checkpoint-500/model.safetensors")
        self.assertCountEqual(self.models()["checkpoint-500"],
                              ["checkpoint", "checkpoint_bytes", "checkpoint_sha256", "state_tensor_elements",
                               "weights_sha256"])

    def test_flat_files(self):
        for scale in ("small", "base"):
            save_torch(self.root / f"{scale}.pt", checkpoint(scale))
            write(self.root / f"{scale}.yaml", f"scale: {scale}\n")
        self.assertEqual({name: entry["config"] for name, entry in self.models().items()},
                         {"small": "small.yaml", "base": "base.yaml"})
        self.manifest.unlink()
        save_torch(self.root / "huge.pt", checkpoint("large"))
        self.seals_nothing("checkpoint-scale-mismatch")

    def test_flat_steps(self):
        for step in (900, 10000):
            save_torch(self.root / f"step_{step}.pt", checkpoint("base", step=step, model={"w": floats(2, seed=step)}))
        self.assertEqual([(entry["step"], entry["scale"]) for entry in self.models().values()],
                         [(900, "base"), (10000, "base")])

    def test_steps_beneath_scales(self):
        for scale in ("small", "base"):
            for step in (5, 10):
                saved = checkpoint(scale, step=step, model={"w": floats(WIDTHS[scale], seed=step)})
                save_torch(self.root / f"{scale}/checkpoint-{step}/model.pt", saved)
        self.assertEqual(len(self.models()), 4)

    def test_names_that_need_escaping(self):
        for name in ('a "quoted" run', "caf\u00e9", "tab\there"):
            save_model(self.root / name / "model.pt")
        self.assertEqual(len(self.models()), 3)

    def test_sharded_models(self):
        sharded_model(self.root / "small")
        sharded_model(self.root / "base", "pytorch_model", "bin", seed=2)
        sharded_model(self.root / "large", seed=1)
        models = self.models()
        self.assertEqual(models["base"]["checkpoint"], "base/pytorch_model.bin.index.json")
        for entry in models.values():
            self.assertEqual((entry["state_tensor_elements"], list(self.further(entry).values())), (32, ["shard"] * 2))
        self.verify("--complete").is_clean()
        sharded_model(self.root / "large")
        self.verify().finds("digest-mismatch", "digest-mismatch").only_in("large")
        self.create("--force").warns("duplicate-checkpoint")

    def test_sharded_model_alone(self):
        sharded_model(self.root)
        self.assertEqual([entry["checkpoint"] for entry in self.models().values()], ["model.safetensors.index.json"])
        self.manifest.unlink()
        (self.root / "model-00002-of-00002.safetensors").unlink()
        self.seals_nothing("file-missing").finds("file-missing")

    def test_onnx_with_external_data(self):
        copy(SAMPLES / "onnx/external.onnx", self.root / "base/model.onnx")
        self.seals_nothing("file-missing")
        data = copy(SAMPLES / "onnx/external.data", self.root / "base/external.data")
        self.assertEqual([file["sha256"] for file in self.models()["base"]["files"]], [sha256(data)])
        change(data, lambda old: b"\0\0\0\0" + old[4:])
        self.verify().fails("digest-mismatch", path="base/external.data")

    def test_mlagents_run(self):
        mlagents_run(self.root)
        models = self.models()
        self.assertEqual([entry["step"] for entry in models.values() if "step" in entry], [500, 1000, 1500])
        listed = self.verify().files
        for path in [*self.root.rglob("*.onnx"), *self.root.rglob("*.pt")]:
            self.assertEqual(listed[str(path.relative_to(self.root))]["expected_sha256"], sha256(path))
        self.manifest.unlink()
        copy(self.root / "Walker/Walker-500.pt", self.root / "Walker/Walker-1000.pt")
        self.seals_nothing("checkpoint-step-mismatch")

    def test_trainer_output(self):
        copy_fixture("trainer/run", self.root)
        models = self.models()
        self.assertEqual(list(models), ["checkpoint-5", "checkpoint-10", "final"])
        self.assertEqual([models["checkpoint-5"][key] for key in ("step", "epoch", "state_tensor_elements")],
                         [5, 0.625, 348])
        self.assertNotIn("step", models["final"])
        self.assertEqual(len(self.verify("--complete").is_clean(skipping="final: config").files), 20)
        shutil.copyfile(self.root / "checkpoint-10/optimizer.pt", self.root / "checkpoint-5/optimizer.pt")
        self.verify().fails("digest-mismatch", path="checkpoint-5/optimizer.pt").only_in("checkpoint-5")

    def test_trainer_folder_named_for_another_step(self):
        copy_fixture("trainer/run", self.root)
        (self.root / "checkpoint-5").rename(self.root / "checkpoint-500")
        self.seals_nothing("config-step-mismatch").only_in("checkpoint-500")

    def test_trainer_steps_with_one_model(self):
        copy_fixture("trainer/run", self.root)
        copy(self.root / "checkpoint-10/model.safetensors", self.root / "checkpoint-5/model.safetensors")
        self.create().warns("duplicate-checkpoint").says("checkpoint-5.*checkpoint-10")

    def test_trainer_that_saved_its_best_model_last(self):
        copy_fixture("trainer/run", self.root)
        copy(self.root / "checkpoint-5/model.safetensors", self.root / "model.safetensors")
        with editing(copy(self.root / "checkpoint-10/trainer_state.json", self.root / "trainer_state.json")) as state:
            state["best_model_checkpoint"] = "out/checkpoint-5"
        self.assertNotIn("step", self.models()["final"])
        self.verify("--only", "final", "--expect-step", 10).fails("expectation-unmet")

    def test_copies_of_the_best_and_the_last(self):
        for original, name in (("epoch_9.pth.tar", "model_best.pth.tar"), ("epoch_9.pt", "best_model.pt"),
                               ("epoch_9.pt", "checkpoint.pt")):
            with self.subTest(name):
                self.clear()
                copy(save_model(self.root / original), self.root / name)
                self.assertEqual(len(self.models()), 2)

    def test_step_from_the_same_model_in_another_format(self):
        save_model(self.root / "base/model.safetensors")
        save_torch(self.root / "base/model.pt", checkpoint("base"))
        save_torch(self.root / "base/best.pt", checkpoint("base", step=8000))
        self.assertEqual(self.models()["base"]["step"], 10000)

    def test_shards_without_an_index_must_all_be_there(self):
        for number in (1, 3):
            save_model(self.root / f"model-0000{number}-of-00003.safetensors")
        self.seals_nothing("file-missing").says("model-00002-of-00003")
        save_model(self.root / "model-00002-of-00003.safetensors")
        self.assertEqual(len(self.models()), 1)

    def test_shards_counted_from_zero(self):
        for number in (0, 1):
            save_model(self.root / f"model-0000{number}-of-00002.safetensors")
        self.assertEqual(len(self.models()), 1)

    def test_shared_config_must_parse(self):
        for scale in ("small", "base"):
            save_torch(self.root / f"{scale}.pt", checkpoint(scale))
        write(self.root / "config.yaml", "model: [\n")
        self.seals_nothing("config-invalid")
        write(self.root / "config.yaml", "scale: huge\nstep: 1\n")
        self.assertEqual([entry["step"] for entry in self.models().values()], [10000, 10000])

    def test_model_whose_name_starts_like_a_companion(self):
        save_model(self.root / "base/model.pt")
        save_model(self.root / "large/sampler_model.pt")
        self.assertEqual(list(self.models()), ["base", "large"])

    def test_manifest_in_another_letter_case(self):
        save_model(self.root / "model.pt")
        write(self.root / "Manifest.json", "{}")
        self.create().refuses("Manifest.json is here")
        self.assertFalse(self.manifest.exists())

    def test_names_that_fit_their_contents(self):
        for path, contents in (("0.007m/base", {"scale": "0.007m"}), ("0.007m", {"scale": "0.0067m"}),
                               ("base", {"scale": "vit_base"}),
                               ("checkpoint-3", {"epoch": 2, "step": 300}), ("m", {"step": 200, "global_step": 3200})):
            with self.subTest(path):
                self.clear()
                save_torch(self.root / path / "model.pt", {"model": {"w": floats(67, 100)}} | contents)
                self.assertEqual(self.models()[path].get("scale"), contents.get("scale"))

    def test_folder_and_file_named_for_different_steps(self):
        save_torch(self.root / "checkpoint-500/model_step_1000.pt", checkpoint("base", step=1000))
        self.seals_nothing("checkpoint-step-mismatch")

    def test_each_optimizer_goes_with_its_own_step(self):
        for step in (100, 200):
            save_model(self.root / f"model_step_{step}.pt")
            save_model(self.root / f"optimizer_step_{step}.pt")
        self.assertEqual(self.further(self.models()["model_step_200"]), {"optimizer_step_200.pt": "companion"})

    def test_shared_config_is_listed_in_every_entry(self):
        for scale in ("small", "base"):
            save_torch(self.root / f"{scale}.pt", checkpoint(scale))
        write(self.root / "config.yaml", "vocab: 10\n")
        self.assertEqual([self.further(entry) for entry in self.models().values()], [{"config.yaml": "other"}] * 2)
        (self.root / "base.pt").unlink()
        self.verify("--ignore-missing").is_clean(skipping="--ignore-missing")

    def test_which_names_are_shards(self):
        save_model(self.root / "model-epoch-3-of-10.pt")
        self.create("-o", "elsewhere.json").is_clean()
        self.clear()
        save_model(self.root / "base/model.safetensors")
        save_model(self.root / "base/text_encoder-00001-of-00003.safetensors")
        self.seals_nothing("file-missing").says("text_encoder-00002")

    def test_steps_that_share_only_a_frozen_shard(self):
        for step in (100, 200):
            save_torch(self.root / f"step_{step}/model-00001-of-00002.bin", {"embed": floats(30, 30)})
            save_torch(self.root / f"step_{step}/model-00002-of-00002.bin", {"head": floats(2, 2, seed=step)})
        self.assertEqual(len(self.models()), 2)
