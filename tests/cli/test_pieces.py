"""`create` records SHA-256's state through a large file, and `verify` uses it to share the file and to place damage."""

import base64
import math

from harness import Case
from releases import change, editing, floats, load_json, poked, save_safetensors, save_torch, sha256

MIB = 1 << 20


def flipped(offset):
    return lambda data: data[:offset] + bytes([data[offset] ^ 1]) + data[offset + 1:]


class Pieces(Case):
    def seal(self, name="model.safetensors", save=save_safetensors):
        self.model = self.root / "base" / name
        save(self.model, {f"layers.{i}.weight": floats(3 * MIB, seed=i) for i in range(6)})
        self.create().is_clean()
        return load_json(self.manifest)["models"]["base"]["checkpoint_pieces"]

    def test_a_sound_file(self):
        pieces = self.seal()
        self.assertEqual((pieces["bytes"], len(base64.b64decode(pieces["states"]))), (8 * MIB, 9 * 32))
        run = self.verify().is_clean()
        self.assertEqual(run.findings, [])
        self.assertEqual(run.files["base/model.safetensors"]["sha256"], sha256(self.model))
        self.assertEqual(self.verify("--jobs", "7", "--no-pairing").out, run.out)
        self.assertEqual(self.create("--force").report["changes"], [])

    def test_damage_is_placed(self):
        self.seal("model.pt", save_torch)
        change(self.model, flipped(26 * MIB))
        change(self.model, flipped(50 * MIB))
        run = self.verify().fails("digest-mismatch", ranges=[[24 * MIB, 32 * MIB], [48 * MIB, 56 * MIB]])
        run.says(r"bytes 25165824-33554431.*layers\.2\.weight.*layers\.4\.weight")
        self.assertNotIn("layers.5", run.findings[0]["message"])
        self.assertEqual(run.files["base/model.pt"]["sha256"], sha256(self.model))
        self.text("--shard", "1/1", "--output", "json=part.json")
        self.assertEqual(self.json("merge", "part.json").findings, run.findings)

    def test_pieces_of_any_other_shape_are_a_note(self):
        pieces = self.seal()
        stale = base64.b64encode(bytes(9 * 32)).decode()
        for wrong in (pieces | {"states": stale}, pieces | {"bytes": 65}, pieces | {"states": "?"}, [1], "text"):
            with self.subTest(wrong), editing(self.manifest) as manifest:
                manifest["models"]["base"]["checkpoint_pieces"] = wrong
            self.verify("--strict").is_clean().notes("pieces-unusable")

    def test_further_files_have_pieces_until_they_shrink(self):
        save_safetensors(self.root / "base/model.safetensors", {"w": floats(3)})
        save_torch(self.root / "base/optimizer.pt", {"state": poked(floats(16 * MIB), 2 * MIB, math.nan)})
        self.create().warns("tensor-nan")
        self.assertIn("pieces", load_json(self.manifest)["models"]["base"]["files"][0])
        self.verify().warns("tensor-nan")
        save_torch(self.root / "base/optimizer.pt", {"state": floats(5)})
        self.create("--force").is_clean()
        self.assertNotIn("pieces", self.manifest.read_text())
