"""GGUF headers and diffusers configs against their tensors."""

import struct
from math import prod

from harness import Case
from releases import floats, save_json, save_safetensors, write, write_sums


def gguf(values, shapes):
    def string(text):
        return struct.pack("<Q", len(text)) + text.encode()

    def value(of):
        if isinstance(of, list):
            return struct.pack("<IIQ", 9, 8, len(of)) + b"".join(map(string, of))
        return struct.pack("<I", 8) + string(of) if isinstance(of, str) else struct.pack("<II", 4, of)

    head = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(values))
    head += b"".join(string(key) + value(of) for key, of in values.items())
    data = b""
    for name, shape in shapes.items():
        head += string(name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape[::-1], 0, len(data))
        data += floats(*shape).data + bytes(-4 * prod(shape) % 32)
    return head + bytes(-len(head) % 32) + data


BLOCK = {"attn_k.weight": (4, 8), "ffn_down.weight": (8, 12)}
LLAMA = {"token_embd.weight": (5, 8)} | {f"blk.{i}.{name}": shape for i in (0, 1) for name, shape in BLOCK.items()}
SIZES = {"block_count": 2, "embedding_length": 8, "feed_forward_length": 12, "attention.head_count": 2,
         "attention.head_count_kv": 1}


class GgufHeaders(Case):
    def model(self, sizes={}, shapes=LLAMA, architecture="llama", values={}):
        header = {"general.architecture": architecture, "tokenizer.ggml.tokens": list("abcde")} | values
        header |= {f"{architecture}.{key}": size for key, size in (SIZES | sizes).items()}
        write_sums(self.root, write(self.root / "model.gguf", gguf(header, shapes)))
        return self.verify()

    def test_healthy_header_is_confirmed(self):
        self.assertEqual(self.model().is_clean().check("model.gguf", "config")["status"], "pass")

    def test_each_size(self):
        for key, tensor in (("embedding_length", "token_embd"), ("feed_forward_length", "ffn_down"),
                            ("attention.head_count_kv", "attn_k"), ("attention.key_length", "attn_k")):
            with self.subTest(key):
                self.model({key: 16}).fails("config-shape-mismatch").says(f"llama.{key} 16.*{tensor}.*llama.cpp")

    def test_token_list(self):
        self.model(values={"tokenizer.ggml.tokens": list("abcd")}).fails("config-shape-mismatch").says("4 tokens")

    def test_blocks(self):
        self.model({"block_count": 10**9}).fails("tensor-missing").says("there is no blk.2")
        self.model({"block_count": 1}).fails("config-shape-mismatch").says("go on to blk.1")
        self.model(shapes=dict(list(LLAMA.items())[:-1])).fails("tensor-missing").says("blk.1.ffn_down")

    def test_what_is_not_a_whole_known_model(self):
        deeper = {"block_count": 3}
        self.model(deeper, architecture="homegrown").is_clean()
        self.model(deeper, values={"general.type": "adapter"}).is_clean()
        self.model(deeper | {"nextn_predict_layers": 1}).is_clean()
        self.model(shapes={}).is_clean(skipping="only a vocabulary")


UNET = {"conv_in.weight": (4, 3, 1, 1), "conv_out.weight": (3, 4, 1, 1),
        "down_blocks.0.resnets.0.conv2.weight": (4, 4, 1, 1), "down_blocks.1.resnets.0.conv2.weight": (8, 8, 1, 1)}


class DiffusersConfigs(Case):
    def component(self, prefix="", **changes):
        config = {"_class_name": "UNet2DModel", "block_out_channels": [4, 8], "layers_per_block": 1, "in_channels": 3}
        tensors = {prefix + name: floats(*shape) for name, shape in UNET.items()}
        write_sums(self.root, save_safetensors(self.root / "diffusion_pytorch_model.safetensors", tensors),
                   save_json(self.root / "config.json", config | changes))
        return self.verify()

    def test_healthy_config_is_confirmed(self):
        run = self.component().is_clean()
        self.assertEqual(run.check("diffusion_pytorch_model.safetensors", "config")["status"], "pass")

    def test_sizes(self):
        self.component(in_channels=9).fails("config-shape-mismatch").says(r"in_channels 9.*conv_in.weight is \[4, 3")
        self.component(block_out_channels=[4, 16]).fails("config-shape-mismatch").says("block_out_channels.1 16")
        self.component(block_out_channels=[4, 8, 8]).fails("tensor-missing").says("no down_blocks.2")
        self.component(layers_per_block=2).fails("tensor-missing")

    def test_wrapper(self):
        self.component("_orig_mod.").fails("tensor-prefix")

    def test_unknown_or_packed_is_not_accused(self):
        self.component(_class_name="Homegrown", in_channels=9).exits(0).finds()
        self.component(quantization_config={"load_in_4bit": True}, in_channels=9).is_clean()
