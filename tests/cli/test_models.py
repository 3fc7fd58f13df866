"""A model is checked as one, whichever entries list its files, and whichever folders hold them."""

import shutil

from harness import FIXTURES, Case
from releases import (change, copy, copy_fixture, editing, floats, load_json, save_model, save_safetensors, save_torch,
                      sharded_model, write, write_sums)

NO_CONFIG = "config: "


class Models(Case):
    def sums(self):
        (self.root / "SHA256SUMS").unlink(missing_ok=True)
        write_sums(self.root, *sorted(path for path in self.root.rglob("*") if path.is_file()))

    def sealed(self, *options):
        self.create(*options).is_clean(skipping=NO_CONFIG)
        return load_json(self.manifest)["models"]

    def fails_every_way(self, rule, pattern):
        """Under create, with no manifest, and under a list of single files."""
        self.create().fails(rule).says(pattern)
        self.assertFalse(self.manifest.exists())
        self.verify("--no-manifest").fails(rule).says(pattern)
        self.sums()
        self.verify().fails(rule).says(pattern)
        self.verify("--quick").fails(rule)
        (self.root / "SHA256SUMS").unlink()


class AcrossEntries(Models):
    def test_a_shard_keeps_its_digest_when_only_the_index_is_selected(self):
        sharded_model(self.root)
        self.sums()
        run = self.verify("--only", "model.safetensors.index.json").is_clean(skipping="--only")
        self.assertEqual(run.report["summary"]["digests_matched"], 3)
        change(self.root / "model-00002-of-00002.safetensors", lambda data: data[:-4] + bytes(4))
        self.verify("--only", "model.safetensors.index.json").fails("digest-mismatch")

    def test_ignore_missing_excuses_all_of_the_shards_but_not_some(self):
        sharded_model(self.root)
        self.sums()
        (self.root / "model-00002-of-00002.safetensors").unlink()
        self.verify("--ignore-missing").fails("file-missing", path="model-00002-of-00002.safetensors")
        (self.root / "model-00001-of-00002.safetensors").unlink()
        self.verify("--ignore-missing").exits(0).finds()

    def test_a_trainer_state_speaks_for_the_model_beside_it(self):
        copy_fixture("trainer/run", self.root)
        (self.root / "checkpoint-5").rename(self.root / "checkpoint-500")
        self.sums()
        self.verify().fails("config-step-mismatch").only_in("checkpoint-500/model.safetensors")

    def test_a_numbered_file_that_is_neither_there_nor_listed(self):
        for number in (1, 3):
            save_model(self.root / f"model-0000{number}-of-00003.safetensors")
        self.fails_every_way("file-missing", "model-00002-of-00003.safetensors is missing: 2 of the 3")

    def test_a_numbered_file_that_is_there_but_not_listed_is_not_missing(self):
        shards = [save_model(self.root / f"model-0000{number}-of-00002.safetensors") for number in (1, 2)]
        write_sums(self.root, shards[0])
        self.verify().warns("file-unlisted")

    def test_an_absurd_count_of_files_takes_no_time(self):
        save_model(self.root / "model-00001-of-0999999999999999999.safetensors")
        self.create().fails("file-missing")

    def test_numbered_files_are_counted_together(self):
        for number in (1, 2):
            save_safetensors(self.root / f"model-0000{number}-of-00002.safetensors", {f"w{number}": floats(2, number)})
        self.assertEqual(self.sealed()["model"]["state_tensor_elements"], 6)

    def test_transformers_shards_need_their_index(self):
        sharded_model(self.root)
        write(self.root / "config.json", '{"architectures": ["Homegrown"]}')
        (self.root / "model.safetensors.index.json").unlink()
        self.create().warns("part-missing", path="model.safetensors.index.json")

    def test_a_config_beside_the_weights_must_parse_though_nothing_lists_it(self):
        write_sums(self.root, save_model(self.root / "model.safetensors"))
        write(self.root / "config.json", '{"hidden_size": ')
        self.verify().fails("config-invalid", path="config.json")
        self.verify("--exclude", "config.json").is_clean()

    def test_a_torch_file_may_have_a_config_with_comments(self):
        write_sums(self.root, save_model(self.root / "model.pth"), write(self.root / "config.json", "{ // mine\n}"))
        self.verify().is_clean(skipping=NO_CONFIG)


class Pipelines(Models):
    def setUp(self):
        super().setUp()
        copy_fixture("releases/diffusers", self.root)

    def test_is_one_entry_with_every_file(self):
        files = {str(path.relative_to(self.root)) for path in self.root.rglob("*") if path.is_file()}
        [(name, entry)] = self.sealed().items()
        self.assertEqual((name, entry["checkpoint"]), ("model", "unet/diffusion_pytorch_model.safetensors"))
        self.assertEqual(set(self.verify("--strict", "--complete").is_clean(skipping=NO_CONFIG).files), files)

    def test_counts_each_component_once(self):
        parts = [self.inspect(path).report["total_elements"] for path in self.root.glob("*/*model.safetensors")]
        self.assertEqual((len(parts), self.sealed()["model"]["state_tensor_elements"]), (3, sum(parts)))

    def test_each_missing_part_is_named(self):
        for glob, pattern in (("vae", "component vae"), ("scheduler/*", "scheduler is empty"),
                              ("unet/config.json", "unet/config.json is missing"),
                              ("vae/*.safetensors", "vae has a config and no weights")):
            with self.subTest(glob):
                copy_fixture("releases/diffusers", self.root)
                for path in list(self.root.glob(glob)):
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
                self.fails_every_way("part-missing", pattern)

    def test_a_part_that_is_listed_is_reported_once(self):
        self.sealed()
        shutil.rmtree(self.root / "scheduler")
        self.verify().fails("file-missing", path="scheduler/scheduler_config.json")

    def test_a_partial_manifest_misses_nothing_that_is_there(self):
        write_sums(self.root, self.root / "model_index.json", *self.root.glob("unet/*"))
        self.verify("--allow", "file-unlisted").is_clean(skipping=NO_CONFIG)

    def test_a_component_cannot_lie_outside(self):
        with editing(self.root / "model_index.json") as index:
            index["../elsewhere"] = index["vae"]
        self.create().fails("path-unsafe")

    def test_pipelines_may_share_a_frozen_component_but_not_all(self):
        self.clear()
        for scale in ("small", "large"):
            copy_fixture("releases/diffusers", self.root / scale)
        self.create().warns("duplicate-checkpoint")
        for path in (self.root / "large/unet").glob("*.fp16.*"):
            path.unlink()
        change(self.root / "large/unet/diffusion_pytorch_model.safetensors", lambda data: data[:-4] + b"\0\0\0\x3f")
        self.assertEqual(list(self.sealed("--force")), ["large", "small"])

    def test_a_component_stands_for_its_entry(self):
        self.sealed("--expect", "unet,vae")
        self.verify("--expect", "text_encoder", "--only", "unet").is_clean(skipping=NO_CONFIG)
        self.verify("--expect", "controlnet").fails("expectation-unmet")


class FirstReleaseManifests(Models):
    """It made an entry of each component."""

    def test_they_verify_and_hold_as_baselines(self):
        for name in ("diffusers", "sentence-transformer"):
            with self.subTest(name):
                self.clear()
                copy_fixture(f"releases/{name}", self.root)
                published = FIXTURES / f"stored/manifest-v1-{name}.json"
                copy(published, self.manifest)
                self.verify("--strict").is_clean(skipping=NO_CONFIG)
                self.assertEqual(len(self.sealed("--force")), 1)
                self.verify("--strict", "--baseline", published).exits(0).finds()


class SentenceTransformers(Models):
    def setUp(self):
        super().setUp()
        copy_fixture("releases/sentence-transformer", self.root)

    def test_counts_every_module_and_needs_no_folder_to_normalise(self):
        parts = [self.inspect(path).report["total_elements"] for path in self.root.rglob("*.safetensors")]
        [entry] = self.sealed().values()
        self.assertEqual((entry["checkpoint"], entry["state_tensor_elements"]), ("model.safetensors", sum(parts)))

    def test_missing_module(self):
        shutil.rmtree(self.root / "1_Pooling")
        self.fails_every_way("part-missing", "1_Pooling")

    def test_module_without_its_weights(self):
        (self.root / "2_Dense/model.safetensors").unlink()
        self.fails_every_way("part-missing", "2_Dense has a config and no weights")


class Variants(Models):
    def test_the_plain_model_is_the_checkpoint(self):
        copy_fixture("releases/sharded-variants", self.root)
        [entry] = self.sealed().values()
        self.assertEqual(entry["checkpoint"], "diffusion_pytorch_model.safetensors.index.json")
        self.manifest.unlink()
        (self.root / "diffusion_pytorch_model.fp16-00002-of-00002.safetensors").unlink()
        self.fails_every_way("file-missing", "fp16-00002-of-00002.safetensors is missing")


class SplitGguf(Models):
    def setUp(self):
        super().setUp()
        copy_fixture("releases/gguf-split", self.root)
        self.parts = sorted(self.root.iterdir())

    def test_is_one_model(self):
        [entry] = self.sealed("--strict").values()
        tensors = [tensor for path in self.parts for tensor in self.inspect(path).report["tensors"]]
        self.assertEqual(entry["state_tensor_elements"], sum(tensor["elements"] for tensor in tensors))
        self.verify("--no-manifest", path=self.parts[0]).is_clean(skipping="no digest|config")

    def test_missing_part(self):
        self.parts[2].unlink()
        self.fails_every_way("part-missing", "00003-of-00004.gguf is missing")

    def test_part_copied_over_another(self):
        copy(self.parts[1], self.parts[2])
        self.fails_every_way("index-mismatch", "00003-of-00004.gguf says that it is part 2 of 4")

    def test_part_under_a_name_of_its_own(self):
        self.parts[1].rename(self.top / "part.gguf")
        self.clear()
        (self.top / "part.gguf").rename(self.root / "model.gguf")
        self.fails_every_way("part-missing", "one of 4 parts")


class Weightless(Models):
    def setUp(self):
        super().setUp()
        for scale in ("small", "base"):
            save_torch(self.root / scale / "model.pt", {"w": floats(2, 2, seed=scale)})
            write(self.root / scale / "config.json", "{}")

    def test_a_scale_that_lost_its_weights(self):
        (self.root / "base/model.pt").unlink()
        self.create().warns("part-missing", path="base").says("base has a config.json and no weights")
        self.verify("--complete").warns("part-missing", path="base")

    def test_a_folder_of_configs_has_lost_nothing(self):
        for scale in ("small", "base", "large"):
            write(self.root / "configs" / scale / "config.json", "{}")
        self.assertEqual(list(self.sealed("--strict")), ["base", "small"])
