"""What a model made of models must hold, and the steps of a run that have lost their weights."""

import shutil

from releases import change, copy, copy_fixture, editing, floats, save_json, save_onnx, save_safetensors, write
from test_models import NO_CONFIG, Models


class Pipelines(Models):
    def setUp(self):
        super().setUp()
        copy_fixture("releases/diffusers", self.root)

    def test_a_folder_of_leftovers_is_empty(self):
        shutil.rmtree(self.root / "vae")
        write(self.root / "vae/.gitkeep", "")
        self.fails_every_way("part-missing", "vae is empty")

    def test_a_tokenizer_needs_a_vocabulary(self):
        (self.root / "tokenizer/tokenizer.json").unlink()
        self.fails_every_way("part-missing", "tokenizer has no tokenizer.json")
        with editing(self.root / "model_index.json") as index:
            index["tokenizer"][1] = "ByT5Tokenizer"
        self.sealed()

    def test_a_table_of_tokens_needs_its_merges(self):
        with editing(self.root / "model_index.json") as index:
            index["tokenizer"][1] = "CLIPTokenizer"
        (self.root / "tokenizer/tokenizer.json").unlink()
        save_json(self.root / "tokenizer/vocab.json", {"a": 0})
        self.fails_every_way("part-missing", "merges.txt is missing")

    def test_a_listed_vocabulary_is_reported_once(self):
        self.sealed()
        (self.root / "tokenizer/tokenizer.json").unlink()
        self.verify().fails("file-missing")

    def test_settings_must_parse(self):
        for name in ("model_index.json", "scheduler/scheduler_config.json"):
            for length in (0, 20):
                with self.subTest(name, length=length):
                    copy_fixture("releases/diffusers", self.root)
                    change(self.root / name, lambda data: data[:length])
                    self.fails_every_way("config-invalid", f"{name} cannot be read")

    def test_the_weights_of_another_component_confirm_nothing(self):
        name = "diffusion_pytorch_model.safetensors"
        copy(self.root / "vae" / name, self.root / "unet" / name)
        run = self.verify("--no-manifest").notes("config-unconfirmed").says("has none of its layers")
        self.assertEqual(run.check("model", "config")["status"], "skipped")

    def test_a_scheduler_may_state_infinity(self):
        write(self.root / "scheduler/scheduler_config.json", '{"lambda_min_clipped": -Infinity}')
        self.sealed("--strict")

    def test_several_control_nets_are_one_component(self):
        with editing(self.root / "model_index.json") as index:
            index["controlnet"] = ["diffusers", "MultiControlNetModel"]
        for name in ("controlnet", "controlnet_1"):
            save_safetensors(self.root / name / "diffusion_pytorch_model.safetensors", {"w": floats(2, 2)})
            save_json(self.root / name / "config.json", {})
        self.assertEqual(list(self.sealed()), ["model"])
        self.manifest.unlink()
        (self.root / "controlnet_1/diffusion_pytorch_model.safetensors").unlink()
        self.fails_every_way("part-missing", "controlnet_1 has a config and no weights")


class SentenceTransformers(Models):
    def setUp(self):
        super().setUp()
        copy_fixture("releases/sentence-transformer", self.root)

    def test_the_transformer_needs_its_weights_and_config(self):
        for name, pattern in (("model.safetensors", "top folder has a config and no weights"),
                              ("config.json", "config.json is missing")):
            with self.subTest(name):
                copy_fixture("releases/sentence-transformer", self.root)
                (self.root / name).unlink()
                self.fails_every_way("part-missing", pattern)

    def test_the_weights_may_be_for_another_backend(self):
        (self.root / "model.safetensors").unlink()
        save_onnx(self.root / "onnx/model.onnx", 0)
        [entry] = self.sealed().values()
        self.assertEqual(entry["checkpoint"], "onnx/model.onnx")

    def test_other_modules_with_weights(self):
        with editing(self.root / "modules.json") as modules:
            modules[2]["type"] = "sentence_transformers.models.LayerNorm"
        (self.root / "2_Dense/model.safetensors").unlink()
        self.fails_every_way("part-missing", "no weights")

    def test_settings_must_parse(self):
        for name in ("modules.json", "1_Pooling/config.json"):
            with self.subTest(name):
                copy_fixture("releases/sentence-transformer", self.root)
                change(self.root / name, lambda data: data[:20])
                self.fails_every_way("config-invalid", f"{name} cannot be read")

    def test_a_router_is_one_model_with_all_its_routes(self):
        self.clear()
        routes = ("query_0_Transformer", "document_0_Transformer")
        for route in routes:
            copy_fixture("releases/sentence-transformer", self.top / "plain")
            for name in ("config.json", "model.safetensors"):
                copy(self.top / "plain" / name, self.root / route / name)
        save_json(self.root / "modules.json", [{"idx": 0, "path": "", "type": "sentence_transformers.models.Router"}])
        save_json(self.root / "router_config.json",
                  {"types": dict.fromkeys(routes, "sentence_transformers.models.Transformer.Transformer")})
        self.assertEqual(list(self.sealed("--strict")), ["model"])
        self.manifest.unlink()
        shutil.rmtree(self.root / routes[1])
        self.fails_every_way("part-missing", routes[1])

    def test_its_parts_answer_to_the_names_that_they_had_as_entries(self):
        self.sealed()
        self.verify("--expect", "final,2_Dense", "--only", "final").is_clean(skipping=NO_CONFIG)
        self.clear()
        copy_fixture("releases/sharded-variants", self.root)
        self.create("--expect", "final").fails("expectation-unmet")


class LostParts(Models):
    def test_a_step_that_keeps_only_its_training_state(self):
        copy_fixture("trainer/run", self.root)
        (self.root / "checkpoint-5/model.safetensors").unlink()
        self.verify("--no-manifest").warns("part-missing", path="checkpoint-5")
        shutil.rmtree(self.root / "checkpoint-10")
        self.create().warns("part-missing", path="checkpoint-5")

    def test_a_step_whose_model_has_a_folder_of_its_own(self):
        for step in (500, 1000):
            save_json(self.root / f"checkpoint-{step}/unet/config.json", {})
        save_safetensors(self.root / "checkpoint-500/unet/diffusion_pytorch_model.safetensors", {"w": floats(2, 2)})
        self.create().warns("part-missing", path="checkpoint-1000/unet")

    def test_a_sharded_step_that_keeps_only_its_optimizer(self):
        copy_fixture("distributed/dcp", self.root / "optimizer_0")
        save_json(self.root / "trainer_state.json", {})
        self.verify("--no-manifest").warns("part-missing", path="pytorch_model_fsdp_0")
        copy_fixture("distributed/dcp-idle-rank", self.root / "pytorch_model_fsdp_0")
        self.verify("--no-manifest").exits(0).finds()

    def test_each_variant_needs_its_own_index(self):
        for name in ("index.json", "index.fp16.json"):
            with self.subTest(name):
                copy_fixture("releases/sharded-variants", self.root)
                path = f"diffusion_pytorch_model.safetensors.{name}"
                (self.root / path).unlink()
                self.verify("--no-manifest").warns("part-missing", path=path)

    def test_tensorflow_js_is_sealed_with_every_shard(self):
        save_json(self.root / "web/model.json", {"weightsManifest": []})
        shards = [write(self.root / f"web/group1-shard{number}of3.bin", bytes([number]) * 64) for number in (1, 2, 3)]
        run = self.create("--strict").exits(0).finds()
        self.assertEqual((list(run.entries), len(run.files)), (["web"], 4))
        self.assertEqual(run.check("web", "weights")["status"], "skipped")
        self.manifest.unlink()
        self.verify("--no-manifest").fails("nothing-verified")
        shards[1].unlink()
        self.create().fails("part-missing").says("shard2of3.bin is missing")
