"""A transformers config against its tensors. The healthy models were saved by the real libraries."""

import copy
import json
import re
import struct
from math import prod

from harness import FIXTURES, Case
from releases import floats, save_json, save_onnx, save_torch, sha256, write, write_sums

WIDTHS = {"F32": 4, "I32": 4, "U32": 4, "I64": 8, "F16": 2, "BF16": 2, "U8": 1, "I8": 1, "F8_E4M3": 1}
SAMPLES = {(path.stem, sample["name"]): sample for path in sorted((FIXTURES / "architectures").glob("*.jsonl"))
           for sample in map(json.loads, path.read_text().splitlines())}
FOLLOWED = [(source, name) for source, name in SAMPLES if name != "swin"]
SIZE_KEYS = (("hidden_size", "d_model", "n_embd", "embed_dim"), ("vocab_size",), ("num_local_experts",),
             ("num_hidden_layers", "n_layer", "num_layers", "encoder_layers"))


def sample(name, source="transformers-5"):
    found = copy.deepcopy(SAMPLES[source, name])
    # These tiny models keep the token ids of the full-size ones, which lie past their embeddings.
    for section in (found["config"], found["config"].get("text_config", {})):
        for key in [key for key in section if key.endswith("_token_id")]:
            del section[key]
    return found["config"], found["tensors"]


def save_tensors(path, tensors, metadata=None):
    header, at = {"__metadata__": metadata} if metadata else {}, 0
    for name, (dtype, *shape) in tensors.items():
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [at, at := at + WIDTHS[dtype] * prod(shape)]}
    text = json.dumps(header).encode()
    return write(path, struct.pack("<Q", len(text)) + text + b"\x31" * at)


def without(tensors, pattern):
    return {name: tensor for name, tensor in tensors.items() if not re.search(pattern, name)}


def renamed(tensors, pattern, replacement):
    return {re.sub(pattern, replacement, name): tensor for name, tensor in tensors.items()}


def sizes_of(config):
    """The keys that state the width, the depth, the vocabulary and the experts of each section."""
    for section in [name for name in ("text_config", "vision_config") if name in config] or [None]:
        for keys in SIZE_KEYS:
            if stated := [key for key in keys if key in config.get(section, config)]:
                yield section, stated


class Models(Case):
    def judge(self, config, tensors, name="model.safetensors", metadata=None):
        model = save_tensors(self.root / name, tensors, metadata)
        settings = save_json(self.root / "config.json", config)
        entry = {"checkpoint": name, "checkpoint_sha256": sha256(model),
                 "config": "config.json", "config_sha256": sha256(settings)}
        save_json(self.manifest, {"models": {"final": entry}})
        run = self.verify()
        model.unlink()
        return run

    def confirms(self, *model, **options):
        run = self.judge(*model, **options).is_clean()
        self.assertEqual((run.check("final", "config")["status"], run.findings), ("pass", []))
        return run

    def cannot_tell(self, *model, **options):
        run = self.judge(*model, **options).is_clean(skipping="config").notes("config-unconfirmed")
        self.assertEqual(run.check("final", "config")["status"], "skipped")
        return run


class Healthy(Models):
    def test_as_the_libraries_saved_them(self):
        self.assertGreater(len(SAMPLES), 50)
        for source, name in FOLLOWED:
            with self.subTest(source=source, name=name):
                self.confirms(*sample(name, source))

    def test_keys_at_their_defaults_are_omitted(self):
        config, tensors = sample("llama")
        self.confirms(without(config, "tie_word|head_dim|_bias|architectures"), tensors)
        config, tensors = sample("gpt2")
        self.confirms(without(config, "tie_word|n_positions"), tensors)

    def test_either_or_both_of_two_tied_tensors(self):
        config, tensors = sample("llama-tied")
        both = tensors | {"lm_head.weight": tensors["model.embed_tokens.weight"]}
        self.confirms(config, both)
        self.confirms(config, without(both, "embed_tokens"))

    def test_with_or_without_the_base_prefix(self):
        config, tensors = sample("gpt2")
        self.confirms(config, renamed(tensors, r"^transformer\.", ""))
        config, tensors = sample("llama")
        self.confirms(config | {"architectures": ["LlamaModel"]}, tensors)

    def test_a_class_that_is_not_known_needs_no_head(self):
        config, tensors = sample("llama-classifier")
        self.confirms(config | {"architectures": ["LLaMAForRanking"]}, tensors)

    def test_a_class_that_is_not_known_may_lack_parts_but_no_layers(self):
        config, tensors = sample("llama-base")
        config["architectures"] = ["LlamaWithoutEmbedding"]
        self.cannot_tell(config, without(tensors, "embed_tokens"))
        self.judge(config, without(tensors, r"1\.mlp")).fails("tensor-missing")

    def test_sentence_transformers_need_no_head(self):
        config, tensors = sample("llama-base")
        config["architectures"] = ["LlamaForCausalLM"]
        self.judge(config, tensors).fails("tensor-missing")
        module = {"idx": 0, "path": "", "type": "sentence_transformers.models.Transformer"}
        save_json(self.root / "modules.json", [module])
        self.confirms(config, tensors)

    def test_as_saved_years_ago(self):
        config, tensors = sample("bert", "transformers-4")
        tensors = renamed(renamed(tensors, "Norm.weight", "Norm.gamma"), "Norm.bias", "Norm.beta")
        tensors |= {"bert.embeddings.position_ids": ["I64", 1, 512], "bert.pooler.dense.weight": ["F32", 64, 64],
                    "cls.seq_relationship.weight": ["F32", 2, 64]}
        self.confirms(without(config, "transformers_version|dtype"), tensors)
        config, tensors = sample("llama")
        self.confirms(config | {"pad_token_id": -1, "dtype": "float16"},
                      tensors | {"model.layers.0.self_attn.rotary_emb.inv_freq": ["F32", 8]})

    def test_sizes_under_older_keys(self):
        config, tensors = sample("falcon")
        self.confirms(without(config, "^hidden_size") | {"n_embed": 64}, tensors)
        config, tensors = sample("qwen2-vl")
        flat = config.pop("text_config") | config
        self.confirms(flat, tensors)
        self.judge(flat | {"vocab_size": 104}, tensors).fails("config-shape-mismatch").says(" vocab_size 104")

    def test_layers_for_multi_token_prediction(self):
        config, tensors = sample("deepseek")
        config = without(config, "nextn|mtp")
        tensors |= renamed(tensors, r"layers\.1\.", "layers.2.") | {"model.layers.2.eh_proj.weight": ["F32", 64, 128]}
        self.confirms(config | {"num_nextn_predict_layers": 1}, tensors)
        self.judge(config, tensors).fails("config-shape-mismatch")

    def test_packed_axes_say_nothing_but_the_depth_does(self):
        config, plain = sample("llama")
        for method, pack in {
            "gptq": lambda rows, columns: {"qweight": ["I32", columns // 8, rows], "qzeros": ["I32", 1, rows // 8],
                                           "scales": ["F16", 1, rows], "g_idx": ["I32", columns]},
            "awq": lambda rows, columns: {"qweight": ["I32", columns, rows // 8], "qzeros": ["I32", 1, rows // 8],
                                          "scales": ["F16", 1, rows]},
            "bitsandbytes": lambda rows, columns: {"weight": ["U8", rows * columns // 2, 1],
                                                   "weight.absmax": ["F32", rows * columns // 64]},
            "fp8": lambda rows, columns: {"weight": ["F8_E4M3", rows, columns], "weight_scale_inv": ["F32", 1, 1]},
        }.items():
            with self.subTest(method):
                tensors = without(plain, "_proj")
                for name in plain.keys() - tensors.keys():
                    tensors |= {name.replace("weight", part): item for part, item in pack(*plain[name][1:]).items()}
                config["quantization_config"] = {"quant_method": method}
                self.confirms(config, tensors)
                self.judge(config | {"num_hidden_layers": 3}, tensors).fails("tensor-missing")

    def test_mlx_keeps_only_the_language_model(self):
        config, tensors = sample("gemma3")
        tensors = without(tensors, "vision|projector")
        self.confirms(config, tensors, metadata={"format": "mlx"})
        self.judge(config, tensors).exits(1).says("multi_modal_projector")

    def test_a_private_key_that_chooses_tensors(self):
        config, tensors = sample("opt")
        config |= {"do_layer_norm_before": True, "_remove_final_layer_norm": True}
        self.confirms(config, without(tensors, "decoder.final_layer_norm"))

    def test_a_convolution_with_its_axes_moved(self):
        config, tensors = sample("vit")
        name = next(name for name, tensor in tensors.items() if len(tensor) == 5)
        self.confirms(config, tensors | {name: ["F32", 32, 14, 14, 3]})


class NeverAccused(Models):
    def test_an_architecture_that_is_not_known(self):
        config, tensors = sample("llama")
        config["model_type"] = "homegrown"
        self.confirms(config, tensors)
        for key in ("hidden_size", "num_hidden_layers", "vocab_size"):
            self.cannot_tell(config | {key: 7}, tensors)

    def test_own_code_under_a_known_model_type(self):
        config, tensors = sample("llama")
        config["auto_map"] = {"AutoModelForCausalLM": "modeling_acme.Acme"}
        write(self.root / "modeling_acme.py", "class Acme: ...\n")
        self.confirms(config, tensors)
        self.confirms(config, renamed(tensors, "self_attn|mlp", r"acme_\g<0>"))
        self.cannot_tell(config | {"intermediate_size": 256}, tensors).says("own code.*intermediate_size 256")

    def test_files_that_the_loader_does_not_read(self):
        config, tensors = sample("llama")
        self.cannot_tell(config, renamed(tensors, r"^model\.|self_", ""), name="consolidated.safetensors")
        self.cannot_tell(config, without(tensors, "layers"), name="embeddings.safetensors")
        self.confirms(config, renamed(tensors, "^", "module."), name="last.safetensors")
        self.judge(config | {"vocab_size": 8}, tensors, name="last.safetensors").fails("config-shape-mismatch")

    def test_an_export_beside_the_config(self):
        write_sums(self.root, save_onnx(self.root / "model.onnx", 1),
                   save_json(self.root / "config.json", sample("llama")[0]))
        self.verify().is_clean()

    def test_the_settings_of_a_training_script(self):
        model = save_tensors(self.root / "model.safetensors", sample("gpt2")[1])
        settings = write(self.root / "train.yaml", "model_type: gpt2\nlearning_rate: 0.001\n")
        entry = {"checkpoint": model.name, "checkpoint_sha256": sha256(model),
                 "config": settings.name, "config_sha256": sha256(settings)}
        save_json(self.manifest, {"models": {"final": entry}})
        self.verify().is_clean(skipping="not stated")

    def test_another_number_of_stages(self):
        self.cannot_tell(*sample("swin"))

    def test_a_variant_with_other_modules(self):
        config, tensors = sample("llama")
        self.cannot_tell(config, renamed(tensors, r"\.mlp\.", ".switch_mlp.")).says("mlp.down_proj")


class Faults(Models):
    def test_each_size_of_each_sample(self):
        for source, name in FOLLOWED:
            for section, keys in sizes_of(SAMPLES[source, name]["config"]):
                if name == "mlx" and keys == ["vocab_size"]:
                    continue  # its embedding is packed
                with self.subTest(source=source, name=name, section=section, keys=keys):
                    config, tensors = sample(name, source)
                    stated = config[section] if section else config
                    stated |= {key: stated[key] * 2 for key in keys}
                    self.judge(config, tensors).exits(1).says("|".join(rf"\b{key} {stated[key]}\b" for key in keys))

    def test_the_finding_has_the_key_the_tensor_both_sizes_and_the_outcome(self):
        config, tensors = sample("llama")
        run = self.judge(config | {"num_key_value_heads": 4}, tensors).fails("config-shape-mismatch")
        run.says(r"num_key_value_heads 4 and head_dim 16.*k_proj.weight \[64, 64\].* is \[32, 64\].*would refuse")
        place = run.findings[0]["location"]
        self.assertIn("num_key_value_heads", (self.top / place["file"]).read_text().splitlines()[place["line"] - 1])
        self.judge(config | {"intermediate_size": 64}, tensors).fails("config-shape-mismatch").says("intermediate_size")

    def test_one_wrong_key_is_one_finding(self):
        config, tensors = sample("llama")
        self.judge(config | {"hidden_size": 32}, tensors).fails("config-shape-mismatch").says("20 more")

    def test_layers(self):
        config, tensors = sample("llama")
        self.judge(config, without(tensors, r"layers\.0")).fails("tensor-missing").says("no model.layers.0;")
        self.judge(config | {"num_hidden_layers": 1}, tensors).fails("config-shape-mismatch").says("leave out")
        self.judge(config, without(tensors, r"1\.mlp\.up")).fails("tensor-missing").says("layers.1.mlp.up_proj.weight")
        self.judge(config, without(tensors, "layers")).fails("tensor-missing")

    def test_experts(self):
        config, tensors = sample("mixtral")
        self.judge(config, without(tensors, r"layers\.1.*experts\.2")).fails("tensor-missing").says("experts.2")
        self.judge(config | {"intermediate_size": 48}, tensors).fails("config-shape-mismatch")

    def test_heads(self):
        config, tensors = sample("llama")
        self.judge(config, without(tensors, "lm_head")).fails("tensor-missing").says("lm_head.*embeddings false")
        self.judge(config, sample("llama-classifier")[1]).fails("tensor-missing").says("lm_head")
        config, tensors = sample("llama-classifier")
        self.judge(config | {"id2label": {"0": "score"}}, tensors).fails("config-shape-mismatch").says("id2label")

    def test_a_switch_that_calls_for_more_tensors(self):
        config, tensors = sample("llama")
        self.judge(config | {"mlp_bias": True}, tensors).fails("tensor-missing").says("down_proj.bias.*mlp_bias true")

    def test_a_config_of_another_architecture(self):
        for ours, theirs in (("bert", "llama"), ("llama", "phi3"), ("llama", "mixtral"), ("gpt2", "t5")):
            with self.subTest(ours=ours, theirs=theirs):
                self.judge(sample(ours)[0], sample(theirs)[1]).fails("tensor-missing").says(f"named as in {theirs}")
        self.judge(sample("llama")[0], {"mixer.kernel": ["F32", 3, 5]}).fails("tensor-missing").says("mixer.kernel")

    def test_a_config_of_an_architecture_with_fewer_modules(self):
        config, tensors = sample("qwen3")
        config |= {"model_type": "llama", "architectures": ["LlamaForCausalLM"]}
        self.judge(config, tensors).fails("config-shape-mismatch").says("no place for .*_norm.*as in qwen3")

    def test_wrappers(self):
        config, tensors = sample("llama")
        for pattern, wrapper in (("^", "module."), ("^", "_orig_mod."), ("^", "module._orig_mod."),
                                 ("^", "base_model.model."), ("^", "model."), (r"(?<=^model\.)", "_orig_mod."),
                                 (r"(?<=\.\d\.)", "_checkpoint_wrapped_module.")):
            with self.subTest(pattern=pattern, wrapper=wrapper):
                self.judge(config, renamed(tensors, pattern, wrapper)).fails("tensor-prefix").says(wrapper[:5])

    def test_weights_that_were_not_gathered(self):
        config, tensors = sample("llama")
        shares = {name: [dtype, prod(shape) // 2] for name, (dtype, *shape) in tensors.items()}
        self.judge(config, shares).fails("config-shape-mismatch").says("FSDP")
        self.judge(config, {"_fsdp_wrapped_module._flat_param": ["F32", 900]}).exits(1).says("FSDP or ZeRO")
        run = self.judge(config, tensors | {"lm_head.weight": ["F32", 0]})
        self.assertRegex(run.finding("config-shape-mismatch")["hint"], "ZeRO-3")

    def test_absurd_and_malformed_sizes(self):
        config, tensors = sample("llama")
        for key, value, rule in (("num_hidden_layers", 10 ** 9, "tensor-missing"),
                                 ("num_hidden_layers", 10 ** 40, "tensor-missing"),
                                 ("num_hidden_layers", -2, "config-shape-mismatch"),
                                 ("num_hidden_layers", "two", "config-invalid"),
                                 ("hidden_size", 2 ** 64 + 64, "config-shape-mismatch"),
                                 ("hidden_size", 64.5, "config-shape-mismatch"),
                                 ("hidden_size", "64", "config-invalid"),
                                 ("num_hidden_layers", None, "config-invalid"),
                                 ("num_hidden_layers", [2], "config-invalid"),
                                 ("vocab_size", None, "config-invalid"),
                                 ("hidden_size", None, "config-invalid"),
                                 ("hidden_size", {"a": 64}, "config-invalid"),
                                 ("vocab_size", 0, "config-shape-mismatch")):
            with self.subTest(key=key, value=value):
                self.judge(config | {key: value}, tensors).fails(rule).says(key)
        self.judge(without(config, "head_dim") | {"num_attention_heads": 0}, tensors).fails("config-invalid")

    def test_files_of_code(self):
        config, tensors = sample("llama")
        config["auto_map"] = {"AutoConfig": "configuration_acme.Config", "AutoModel": "modeling_acme.Base",
                              "AutoModelForCausalLM": "modeling_acme.Acme", "AutoProcessor": "acme/base--other.Acme"}
        write(self.root / "configuration_acme.py", "class Config: ...\n")
        self.judge(config, tensors).fails("part-missing", path="modeling_acme.py")


class Releases(Case):
    def save(self, folder, config, tensors):
        return (save_json(self.root / folder / "config.json", config),
                save_tensors(self.root / folder / "model.safetensors", tensors))

    def test_swapped_configs_name_each_other(self):
        (first, first_tensors), (second, second_tensors) = sample("llama"), sample("llama-biased")
        self.save("small", second, first_tensors)
        self.save("base", first, second_tensors)
        run = self.create().exits(1)
        self.assertIn("weights of base", run.finding("config-shape-mismatch", entry="small")["hint"])
        self.assertIn("weights of small", run.finding("config-shape-mismatch", entry="base")["hint"])
        self.assertFalse(self.manifest.exists())

    def test_the_row_has_the_architecture_and_the_dtype(self):
        config, tensors = sample("llama")
        matrices = {name: ["BF16", *shape] for name, (_, *shape) in tensors.items() if len(shape) == 2}
        self.save("small", config, tensors | matrices)
        self.create().is_clean()
        run = self.verify().is_clean()
        self.assertEqual([run.entries["small"][key] for key in ("architecture", "dtype")], ["llama", "bfloat16"])
        self.assertEqual(run.findings, [])

    def test_a_config_that_the_manifest_does_not_cover(self):
        config, tensors = sample("llama")
        settings, model = self.save("", config, tensors)
        write_sums(self.root, model)
        self.verify("--strict").is_clean().notes("config-unlisted")
        save_json(settings, config | {"vocab_size": 8})
        self.verify("--quick").fails("config-shape-mismatch")

    def test_across_shards(self):
        config, tensors = sample("llama")
        first = without(tensors, r"layers\.1")
        shards = {"model-00001-of-00002.safetensors": first,
                  "model-00002-of-00002.safetensors": {name: tensors[name] for name in tensors.keys() - first.keys()}}
        for name, shard in shards.items():
            save_tensors(self.root / name, shard)
        save_json(self.root / "model.safetensors.index.json",
                  {"metadata": {}, "weight_map": {tensor: name for name, shard in shards.items() for tensor in shard}})
        save_json(self.root / "config.json", config)
        self.verify().is_clean(skipping="digest").notes("config-unlisted")
        save_json(self.root / "config.json", config | {"num_hidden_layers": 3})
        self.verify().fails("tensor-missing")
        (self.root / "model-00002-of-00002.safetensors").unlink()
        self.assertNotIn("tensor-missing", [finding["rule"] for finding in self.verify().exits(1).findings])

    def test_a_torch_file_and_a_training_checkpoint(self):
        config, tensors = sample("llama")
        state = {"module." + name: floats(*shape) for name, (_, *shape) in tensors.items()}
        settings = save_json(self.root / "config.json", config)
        write_sums(self.root, settings, save_torch(self.root / "pytorch_model.bin", state))
        self.verify().fails("tensor-prefix")
        write_sums(self.root, settings, save_torch(self.root / "pytorch_model.bin", {"state_dict": state, "step": 5}))
        self.verify().is_clean()
