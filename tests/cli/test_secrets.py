"""Access tokens are found wherever a release may hold one, and never shown. Each is made here, at run time."""

import json
import pickle
import random
import string
import struct
import zipfile

from harness import Case
from releases import (SAMPLES, editing, floats, list_alone, replace, save_json, save_model, save_safetensors,
                      save_torch, scales_release, write, write_sums)

BODY = "".join(random.Random(1).choices(string.ascii_letters, k=34))
TOKEN = "hf_" + BODY
LONG_TEXT = "word " * 30_000 + TOKEN


def gguf(**pairs):
    def text(value):
        return struct.pack("<Q", len(value)) + value.encode()

    def typed(value):
        if isinstance(value, str):
            return struct.pack("<I", 8) + text(value)
        return struct.pack("<IIQ", 9, 8, len(value)) + b"".join(map(text, value))

    head = b"GGUF" + struct.pack("<IQQ", 3, 1, len(pairs)) + b"".join(text(k) + typed(v) for k, v in pairs.items())
    head += text("w") + struct.pack("<IQIQ", 1, 8, 0, 0)
    return head + bytes(-len(head) % 32) + floats(8).data


def onnx_with(number, payload):
    def field(number, data):
        length, encoded = len(data), b""
        while length > 127:
            length, encoded = length >> 7, encoded + bytes([length & 127 | 128])
        return bytes([number << 3 | 2]) + encoded + bytes([length]) + data

    if isinstance(payload, tuple):
        payload = field(1, payload[0].encode()) + field(2, payload[1].encode())
    return (SAMPLES / "onnx/exported.onnx").read_bytes() + field(number, payload)


class Secrets(Case):
    def assert_hidden(self, *runs):
        for run in runs:
            for start in range(len(BODY) - 5):
                self.assertNotIn(BODY[start:start + 6], run.out + run.err)

    def assert_found_and_hidden(self, path):
        write_sums(self.root, path, save_model(self.root / "other/model.safetensors"))
        for options in (), ("--quick",):
            finding = self.verify(*options).exits(1).finding("secret-exposed", severity="error", path=path.name)
        self.assert_hidden(self.text("-v"), self.inspect(path), self.program("inspect", "-v", path))
        path.unlink()
        return finding

    def test_in_any_string_of_a_pickle(self):
        deep = {"a": [({"b": {TOKEN}},)]}
        for name, value in {"deep": deep, "key": {TOKEN: 1}, "url": f"https://me:{TOKEN}@example.org",
                            "bytes": TOKEN.encode(), "long": LONG_TEXT}.items():
            for protocol in 0, 2, 5:
                with self.subTest(name, protocol=protocol):
                    self.assert_found_and_hidden(write(self.root / "args.pkl", pickle.dumps({"args": value}, protocol)))

    def test_in_a_checkpoint(self):
        model = {"w": floats(2, 2)}
        writers = {
            "config.pt": lambda path: save_torch(path, {"model": model, "config": {"a": "x " * 85 + TOKEN}}),
            "deflated.pt": lambda path: save_torch(path, {"model": model, "note": TOKEN}, zipfile.ZIP_DEFLATED),
            "name.pt": lambda path: save_torch(path, {TOKEN: floats(2, 2)}),
            "value.safetensors": lambda path: save_safetensors(path, model, {"args": json.dumps({"token": TOKEN})}),
            "long.safetensors": lambda path: save_safetensors(path, model, {"log": LONG_TEXT * 10 + " "}),
            "name.safetensors": lambda path: save_safetensors(path, {TOKEN: floats(2, 2)}),
            "value.gguf": lambda path: write(path, gguf(url=TOKEN)),
            "long.gguf": lambda path: write(path, gguf(template=LONG_TEXT)),
            "list.gguf": lambda path: write(path, gguf(tags=["a", TOKEN])),
            "property.onnx": lambda path: write(path, onnx_with(14, ("token", TOKEN))),
            "long.onnx": lambda path: write(path, onnx_with(14, ("args", LONG_TEXT))),
            "doc.onnx": lambda path: write(path, onnx_with(6, TOKEN.encode())),
        }
        for name, save in writers.items():
            with self.subTest(name):
                self.assert_found_and_hidden(save(self.root / name))

    def test_in_text_of_any_role(self):
        for name, text in {"hparams.yaml": f"a: 1\n# {TOKEN}\n", "train.sh": f"#!/bin/sh\nexport HF_TOKEN={TOKEN}\n",
                           "tokenizer_config.json": f'{{\n"a": "{LONG_TEXT}"}}',
                           "trainer_state.json": f'{{"log_history":\n[{{"a": "{TOKEN}"}}]}}'}.items():
            with self.subTest(name):
                finding = self.assert_found_and_hidden(write(self.root / name, text))
                self.assertEqual(finding["location"]["line"], 2)

    def test_under_any_key_of_a_shard_index(self):
        index = self.root / "model.safetensors.index.json"
        save_safetensors(self.root / "a.safetensors", {"w": floats(2, 2)})
        for more in ({"metadata": {"x": TOKEN}}, {"x": TOKEN}, {"x": [{"y": TOKEN}]}, {TOKEN: 1}):
            self.assert_found_and_hidden(save_json(index, {"weight_map": {"w": "a.safetensors"}} | more))

    def test_the_key_is_named(self):
        list_alone(save_torch(self.root / "model.pt", {"model": {"w": floats(2, 2)}, "args": {"hub_token": TOKEN}}))
        self.verify().fails("secret-exposed").says("a Hugging Face token, under 'hub_token'.*revoke")
        self.inspect("release/model.pt").exits(0)

    def test_no_report_shows_one_that_a_finding_quotes(self):
        scales_release(self.root)
        replace(self.root, "base/config.yaml", f"scale: base\nstep: {TOKEN}\nvocab:\n  size: \"\\x68f_{BODY}\"\n")
        replace(self.root, "small/config.yaml", f"{TOKEN}: 1\n{TOKEN}: *{TOKEN}\n")
        self.verify().exits(1).only_in("base", "small")
        for report in "text", "json", "junit", "markdown", "github", "html", "sarif":
            self.assert_hidden(self.text("-v", "--format", report), self.text("--allow=secret-exposed", "-v"))

    def test_in_the_manifest(self):
        scales_release(self.root)
        with editing(self.manifest) as manifest:
            manifest["repository"] = f"https://me:{TOKEN}@example.org/model"
        before = self.manifest.read_bytes()
        self.assert_hidden(self.verify("--manifest-only").fails("secret-exposed"),
                           self.create("--force").fails("secret-exposed"))
        self.assertEqual(self.manifest.read_bytes(), before)
        save_json(self.manifest, {"format_version": TOKEN, "models": {}})
        self.assert_hidden(self.verify().refuses("format_version"), self.create("--force").refuses("format_version"))

    def test_create_does_not_seal_one(self):
        save_model(self.root / "model.safetensors")
        save_torch(self.root / "training_args.bin", {"hub_token": TOKEN})
        self.assert_hidden(self.create().fails("secret-exposed", path="training_args.bin"))
        self.assertFalse(self.manifest.exists())

    def test_placeholders_are_quiet_and_shown(self):
        values = {"hub_token": "<HUB_TOKEN>", "a": "hf_" + "X" * 34, "b": "AKIA" + "IOSFODNN7EXAMPLE", "c": "ab12" * 10}
        list_alone(save_safetensors(self.root / "model.safetensors", {"w": floats(2, 2)}, values))
        self.verify("--strict").is_clean()
        self.assertEqual(self.inspect("release/model.safetensors").report["metadata"], values)
