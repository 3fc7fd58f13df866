"""What lies inside something else is either scanned or shown as not checked."""

import gzip
import io
import json
import math
import pickle
import struct
import zipfile

from harness import Case
from releases import floats, pickled, poked, save_model, save_torch, write, write_sums

WEIGHTS = {"fc.weight": floats(2, 2)}


def save_bytes_as_tensors(path, tensors):
    """Each is a type's code, the bytes of one element, and the data."""
    header, body = {}, b""
    for name, (code, width, data) in tensors.items():
        header[name] = {"dtype": code, "shape": [len(data) // width], "data_offsets": [len(body), len(body + data)]}
        body += data
    text = json.dumps(header).encode()
    return write(path, struct.pack("<Q", len(text)) + text + body)


def zipped(name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, pickle.dumps({}))
    return buffer.getvalue()


class Unread(Case):
    def summed(self, *paths):
        write_sums(self.root, *paths)
        return self.verify("--strict")

    def skips(self, run, check, why):
        run.is_clean(why)
        skipped = [c for entry in run.entries.values() for c in entry["checks"] if c["status"] == "skipped"]
        self.assertIn(check, [c["check"] for c in skipped])

    def scaled(self, values, scales, last, code="U8", width=1, size=32):
        tensors = {scales: ("U8", 1, bytes([0, last])), values: (code, width, b"\x11" * size)}
        return self.summed(save_bytes_as_tensors(self.root / "model.safetensors", tensors))

    def test_exponents_that_are_kept_as_bytes(self):
        for values, scales, layout in (("up_proj_blocks", "up_proj_scales", ()), ("w.blocks", "w.scales", ()),
                                       ("fc.weight_packed", "fc.weight_scale", ()),
                                       ("fc.weight", "fc.scales", ("U32", 4)),
                                       ("fc.weight", "fc.weight_scale", ("F8_E4M3", 1, 64))):
            with self.subTest(scales):
                self.scaled(values, scales, 254, *layout).is_clean()
                self.scaled(values, scales, 255, *layout).fails("tensor-nan").says(scales + r" \(1 of 2")

    def test_bytes_that_are_no_exponents(self):
        self.scaled("w.blocks", "w.scales", 255, size=16).is_clean()
        self.scaled("w.blocks", "w.zeros", 255).is_clean()
        self.scaled("w.blocks", "v.scales", 255).is_clean()

    def holding(self, data, protocol):
        extra = pickle.dumps(data, protocol)[2:-1]
        opcodes = b"}(" + pickled("model", []) + pickled(WEIGHTS, []) + pickled("extra", []) + extra + b"u"
        return self.summed(save_torch(self.root / "model.pt", WEIGHTS, pickle=opcodes))

    def test_a_pickle_or_archive_that_is_held_as_bytes(self):
        archive = save_torch(self.top / "inner.pt", {"w": floats(64, 64)}).read_bytes()
        for protocol in (2, 3):
            for inner in (archive, pickle.dumps({"a": 1}, 2), pickle.dumps(list(range(3000)), 4)):
                with self.subTest(protocol=protocol, inner=inner[:4]):
                    run = self.holding(inner, protocol)
                    self.skips(run, "contents", "holds as bytes")
                    self.skips(run, "weights", "holds as bytes")
            self.holding(b"\x80\x02" + bytes(5000), protocol).is_clean()

    def test_a_model_that_is_compressed_or_zipped(self):
        model = save_model(self.root / "model.pt")
        for name, data in (("head.pkl.gz", gzip.compress(pickle.dumps({}))), ("more.zip", zipped("a/head.pkl"))):
            self.skips(self.summed(model, write(self.root / name, data)), "contents", "model or pickle")
        others = write(self.root / "words.txt.gz", gzip.compress(b"a")), write(self.root / "more.zip", zipped("a.txt"))
        self.summed(model, *others).is_clean()

    def test_a_companion_of_no_known_format(self):
        run = self.summed(save_model(self.root / "model.pt"), write(self.root / "optimizer.pt", bytes(4096)))
        self.skips(run, "contents", "optimizer.pt is of no known format")

    def test_what_is_left_out_without_a_manifest_is_named(self):
        save_model(self.root / "model.pt")
        self.assertEqual(self.verify("--no-manifest").report["not_checked"], [])
        write(self.root / ".old.pt", b"x")
        write(self.root / "train.log", b"x")
        left_out, = self.verify("--no-manifest", "--strict").exits(0).report["not_checked"]
        self.assertRegex(left_out["what"], r"\.old\.pt.*train\.log")

    def test_a_metric_may_be_nan(self):
        for key in ("kl", "elbo", "auroc", "lpips", "grad_norm"):
            saved = {"model": WEIGHTS, key: poked(floats(), 0, math.nan)}
            self.summed(save_torch(self.root / "model.pt", saved)).is_clean().notes("tensor-nan")
