"""PEFT adapters against their configs. The names and shapes are those that PEFT 0.18 saves."""

from harness import Case
from releases import floats, save_json, save_safetensors, write_sums, zeros

PREFIX = "base_model.model."


def lora(module, rank=4, second=floats):
    name = f"{PREFIX}model.layers.{module}"
    return {f"{name}.lora_A.weight": floats(rank, 16), f"{name}.lora_B.weight": second(16, rank)}


USUAL = lora("0.self_attn.q_proj") | lora("0.self_attn.v_proj")


class Adapters(Case):
    def adapter(self, tensors, *options, **changes):
        config = {"peft_type": "LORA", "r": 4, "target_modules": ["q_proj", "v_proj"], "base_model_name_or_path": "a/b"}
        write_sums(self.root, save_safetensors(self.root / "adapter_model.safetensors", tensors),
                   save_json(self.root / "adapter_config.json", config | changes))
        return self.verify(*options)

    def test_healthy_adapter_is_confirmed(self):
        self.assertEqual(self.adapter(USUAL).is_clean().check("adapter_model.safetensors", "config")["status"], "pass")

    def test_rank(self):
        self.adapter(USUAL, "--quick", r=8).fails("config-shape-mismatch").says(r"r 8.*q_proj.lora_A.weight is \[4, 16")

    def test_rank_pattern(self):
        tensors = USUAL | lora("1.self_attn.q_proj", rank=2)
        self.adapter(tensors, rank_pattern={"1.self_attn.q_proj": 2, "q_proj": 4}).is_clean()
        self.adapter(tensors, rank_pattern={r"^model\.layers\.[13]\..*": 2}).is_clean()
        self.adapter(tensors, rank_pattern={"q_proj": 4, "1.self_attn.q_proj": 2}).fails("config-shape-mismatch")

    def test_half_a_module(self):
        self.adapter(dict(list(USUAL.items())[:-1])).fails("tensor-missing").says("no .*v_proj.lora_B.weight")

    def test_module_that_is_not_a_target(self):
        self.adapter(USUAL, target_modules=["q_proj"]).fails("config-shape-mismatch").says("v_proj.*would drop")
        self.adapter(USUAL, target_modules=".*_proj").is_clean()

    def test_target_without_tensors(self):
        targets = ["q_proj", "v_proj", "k_proj"]
        self.adapter(USUAL, target_modules=targets).fails("tensor-missing").says("not k_proj")
        self.adapter(USUAL, target_modules=targets, modules_to_save=["k_proj"]).is_clean()
        self.adapter(USUAL, target_modules=["q_proj", "v_proj", "query_key_value"]).is_clean()
        self.adapter(lora("0.self_attn.q_proj"), target_modules=targets).is_clean()

    def test_layer_without_tensors(self):
        def layers(*indices):
            return {name.replace(".0.", f".{i}."): each for name, each in USUAL.items() for i in indices}

        self.adapter(layers(0, 1, 3)).fails("tensor-missing").says(r"nothing for .*layers\.2,")
        self.adapter(layers(1, 2, 3)).fails("tensor-missing").says(r"nothing for .*layers\.0,")
        self.adapter(layers(0, 1, 3), layers_to_transform=[0, 1, 3]).is_clean()
        self.adapter(layers(0, 1, 3), exclude_modules=".*2.*").is_clean()
        self.adapter(layers(3, 7, 11)).is_clean()

    def test_last_layer_without_tensors(self):
        tensors = USUAL | {name.replace(".0.", ".1."): each for name, each in USUAL.items()}
        detail = self.adapter(tensors).is_clean().check("adapter_model.safetensors", "config")["detail"]
        self.assertIn("depth is not known", detail)
        base = {"model_type": "llama", "num_hidden_layers": 3}
        save_json(self.root / "config.json", base)
        self.adapter(tensors).fails("tensor-missing").says(r"ends at .*layers\.1, but config.json has 3 layers")
        self.adapter(tensors, layers_to_transform=[0, 1]).is_clean()
        for change in ({"num_hidden_layers": 2}, {"layer_types": ["full_attention", "full_attention", "mamba"]}):
            save_json(self.root / "config.json", base | change)
            self.adapter(tensors).is_clean()

    def test_empty(self):
        self.adapter({}).exits(1).finding("tensor-missing")

    def test_never_trained(self):
        untrained = lora("0.self_attn.q_proj", second=zeros)
        self.adapter(untrained | lora("0.self_attn.v_proj", second=zeros)).warns("tensor-all-zero")
        self.adapter(USUAL | untrained).is_clean()

    def test_wrappers(self):
        for prefix in ("module." + PREFIX, "_orig_mod." + PREFIX, PREFIX + "_orig_mod.", PREFIX + PREFIX):
            with self.subTest(prefix):
                renamed = {name.replace(PREFIX, prefix): each for name, each in USUAL.items()}
                self.adapter(renamed).fails("tensor-prefix")

    def test_adapter_name_left_in(self):
        self.adapter({name.replace(".weight", ".default.weight"): each for name, each in USUAL.items()}).fails(
            "tensor-missing")

    def test_dora(self):
        magnitudes = {name.replace("lora_A.weight", "lora_magnitude_vector"): floats(16) for name in USUAL}
        self.adapter(magnitudes | USUAL, use_dora=True).is_clean()
        self.adapter(USUAL, use_dora=True).fails("tensor-missing").says("magnitude")

    def test_other_methods_are_not_accused(self):
        self.adapter({"prompt_embeddings": floats(3, 16)}, peft_type="PROMPT_TUNING").is_clean()


class MissingConfigs(Case):
    def beside(self, weights, *others):
        self.clear()
        write_sums(self.root, save_safetensors(self.root / weights, USUAL))
        for name in others:
            save_json(self.root / name, {})
        return self.verify()

    def test_implied(self):
        self.beside("adapter_model.safetensors").warns("part-missing", path="adapter_config.json")
        self.beside("model.safetensors", "generation_config.json").warns("part-missing", path="config.json")
        self.beside("model.safetensors", "tokenizer_config.json").warns("part-missing", path="config.json")

    def test_not_implied(self):
        self.beside("model.safetensors").is_clean()
        self.beside("model.safetensors", "tokenizer_config.json", "gliner_config.json").is_clean()
        self.beside("consolidated.safetensors", "tokenizer_config.json").is_clean()

    def test_listed_config_is_reported_once(self):
        config = save_json(self.root / "adapter_config.json", {})
        write_sums(self.root, save_safetensors(self.root / "adapter_model.safetensors", USUAL), config)
        config.unlink()
        self.verify().fails("file-missing")
