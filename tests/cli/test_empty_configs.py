"""A config that parses and says nothing. transformers and PEFT refuse each that fails here."""

from harness import Case
from releases import floats, save_json, save_safetensors, write, write_sums


class EmptyConfig(Case):
    def release(self, config, *others, tensor="w", model="model.safetensors", name="config.json"):
        self.clear()
        write_sums(self.root, save_safetensors(self.root / model, {tensor: floats(4, 4)}),
                   write(self.root / name, config), *(save_json(self.root / other, {"a": 1}) for other in others))
        return self.verify()

    def test_beside_what_only_transformers_writes(self):
        for config in ("{}", "null", "[]"):
            self.release(config, "generation_config.json").fails("config-invalid", path="config.json")
            self.create().fails("config-invalid")

    def test_where_transformers_is_only_likely(self):
        self.release("{}", "tokenizer_config.json").warns("config-invalid")
        self.release("{}", tensor="model.embed_tokens.weight").warns("config-invalid")
        self.release("null").warns("config-invalid")

    def test_for_another_loader(self):
        run = self.release("{}").is_clean(skipping="config: it holds no keys")
        self.assertEqual(run.check("model.safetensors", "config")["status"], "skipped")
        self.release("{}", "tokenizer_config.json", "params.json").exits(0).finds()
        self.release("{}", "tokenizer_config.json", model="ours.safetensors").is_clean()

    def test_of_an_adapter(self):
        for config in ("{}", "null"):
            self.release(config, model="adapter_model.safetensors", name="adapter_config.json").fails("config-invalid")
