"""weights_sha256, the statistics of inspect, extreme weights, and files that were only saved again."""

import hashlib
import itertools
import math
import random
import struct
import zipfile

from harness import Case
from releases import (SAMPLES, Global, Tensor, editing, flip, floats, lfs_pointer, list_alone, load_json, pickled,
                      poked, save_json, save_safetensors, save_torch, write, write_sums)

MODEL = {"head.weight": floats(4, 4), "embed.weight": floats(6, 4), "scalar": floats(), "é": floats(2),
         "no": floats(0, 3)}


def weights_sha256(tensors):
    lines = [f"{name}\0float32\0{','.join(map(str, tensor.shape))}\0{hashlib.sha256(tensor.data).hexdigest()}\n"
             for name, tensor in tensors.items()]
    return hashlib.sha256("".join(sorted(lines)).encode()).hexdigest()


def save_shards(folder, tensors, metadata=None):
    names = {tensor: f"model-{i + 1:05}-of-{len(tensors):05}.safetensors" for i, tensor in enumerate(tensors)}
    for tensor, name in names.items():
        save_safetensors(folder / name, {tensor: tensors[tensor]}, metadata)
    return save_json(folder / "model.safetensors.index.json", {"weight_map": names})


def save_view(path, storage, offset, shape, strides, compression=zipfile.ZIP_STORED, bits=None):
    """A torch archive with one tensor `w`, a window on the storage."""
    reference = pickled(("storage", Global("torch", "FloatStorage"), "0", "cpu", len(storage.data) // 4), []) + b"Q"
    window = b"".join(pickled(value, []) for value in (offset, tuple(shape), tuple(strides), False))
    rest = b"ccollections\nOrderedDict\n)R" + (pickled(bits, []) if bits else b"")
    tensor = b"ctorch._utils\n_rebuild_tensor_v2\n(" + reference + window + rest + b"tR"
    return save_torch(path, {"w": storage}, compression, b"}" + pickled("w", []) + tensor + b"s")


def gathered(storage, offset, shape, strides):
    starts = [offset]
    for size, stride in zip(shape, strides):
        starts = [start + i * stride for start in starts for i in range(size)]
    return Tensor(tuple(shape), b"".join(storage.data[4 * at:4 * at + 4] for at in starts))


def save_npz(path, header, data):
    text = repr(header).encode() + b"\n"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("w.npy", b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text + data)
    return path


class Digest(Case):
    def digest(self, path):
        return self.inspect(path).exits(0).report["weights_sha256"]

    def test_any_container_or_sharding(self):
        for path in (save_torch(self.root / "a.pt", {"model": MODEL, "step": 5}),
                     save_torch(self.root / "b.pt", MODEL, zipfile.ZIP_DEFLATED),
                     save_safetensors(self.root / "c.safetensors", dict(reversed(MODEL.items()))),
                     save_shards(self.root / "d", MODEL), self.root / "d"):
            self.assertEqual(self.digest(path), weights_sha256(MODEL), path)
        self.assertIn(f"weights_sha256 {weights_sha256(MODEL)}\n", self.program("inspect", "release/d").out)

    def test_strided_views(self):
        rng = random.Random(1)
        storage = Tensor((3000,), struct.pack("<3000f", *range(3000)))
        for turn in range(40):
            shape = [rng.randint(1, 7) for _ in range(rng.randint(1, 4))]
            window = rng.randint(0, 99), shape, [rng.choice([0, 1, 2, 7, 30, 100]) for _ in shape]
            path = save_view(self.root / "a.pt", storage, *window, (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)[turn % 2])
            self.assertEqual(self.digest(path), weights_sha256({"w": gathered(storage, *window)}), window)

    def test_a_strided_view_of_several_blocks(self):
        storage, window = floats(1300 * 1700), (0, (1700, 2, 650), (1, 650 * 1700, 1700))
        self.assertEqual(self.digest(save_view(self.root / "a.pt", storage, *window)),
                         weights_sha256({"w": gathered(storage, *window)}))

    def test_column_major_and_big_endian(self):
        stored = struct.pack(">6f", 0, 3, 1, 4, 2, 5)
        path = save_npz(self.root / "a.npz", {"descr": ">f4", "fortran_order": True, "shape": (2, 3)}, stored)
        self.assertEqual(self.digest(path), weights_sha256({"w": Tensor((2, 3), struct.pack("<6f", *range(6)))}))

    def test_a_pickled_array_in_any_order_of_axes(self):
        storage = floats(24)
        dtype = b"cnumpy\ndtype\n" + pickled(("f4", False, True), []) + b"R" + pickled((3, "<"), []) + b"b"
        for order in itertools.permutations(range(3)):
            rest = b"".join(pickled(value, []) for value in ((2, 3, 4), "K", order))
            array = b"cnumpy._core.numeric\n_frombuffer\n(C\x60" + storage.data + dtype + rest + b"tR"
            path = write(self.root / "a.pkl", b"\x80\x05}" + pickled("w", []) + array + b"s.")
            expected = gathered(storage, 0, [(2, 3, 4)[i] for i in order], [(12, 4, 1)[i] for i in order])
            self.assertEqual(self.digest(path), weights_sha256({"w": expected}), order)

    def test_left_out_with_the_reason(self):
        huge = save_view(self.root / "huge.pt", floats(1), 0, (1 << 30, 1 << 30), (0, 0))
        negated = save_view(self.root / "negated.pt", floats(4), 0, (4,), (1,), bits={"neg": True})
        shard = save_shards(self.root / "d", MODEL).with_name("model-00001-of-00005.safetensors")
        for path, reason in ((SAMPLES / "torch/sparse.pt", "plain array"), (SAMPLES / "torch/meta.pt", "no data"),
                             (huge, "weights work limit"), (shard, "model-00002"), (negated, "plain array")):
            report = self.inspect(path).report
            self.assertIsNone(report["weights_sha256"])
            self.assertIn(reason, report["no_weights_sha256"])

    def test_create_records_it_and_never_keeps_a_stale_one(self):
        save_torch(self.root / "model.pt", MODEL)
        self.assertEqual(self.create("--strict").is_clean().report["not_checked"], [])
        self.assertEqual([entry["weights_sha256"] for entry in load_json(self.manifest)["models"].values()],
                         [weights_sha256(MODEL)])
        self.assertEqual(self.verify("--strict").findings, [])
        write(self.root / "model.pt", (SAMPLES / "torch/sparse.pt").read_bytes())
        self.assertIn("plain array", str(self.create("--force").exits(0).report["not_checked"]))
        self.assertNotIn("weights_sha256", self.manifest.read_text())

    def test_a_folder_of_several_models_is_refused(self):
        save_torch(self.root / "small/model.pt", MODEL)
        save_torch(self.root / "base/model.pt", MODEL)
        self.inspect("release").refuses("2 models.*base")


class SavedAgain(Case):
    def setUp(self):
        super().setUp()
        save_shards(self.root / "base", MODEL, {"note": "a"})
        self.create().exits(0)
        self.published = write(self.top / "published.json", self.manifest.read_bytes())
        self.shard = self.root / "base/model-00001-of-00005.safetensors"

    def save_again(self, note, tensor=MODEL["head.weight"]):
        save_safetensors(self.shard, {"head.weight": tensor}, {"note": note})

    def test_against_the_manifest(self):
        self.save_again("b")
        self.verify().fails("digest-mismatch", cause="same-weights")
        self.save_again("of another length")
        self.verify().fails("size-mismatch", cause="same-weights")
        self.verify("--quick").fails("size-mismatch", cause=None)
        flip(self.shard, MODEL["head.weight"].data)
        self.verify().fails("size-mismatch", cause=None).says("weights differ")

    def test_against_a_baseline(self):
        self.save_again("b")
        self.create("--force").exits(0)
        self.verify("--baseline", self.published).fails("baseline-changed", cause="same-weights")
        self.manifest.unlink()
        write_sums(self.root, *sorted(self.root.glob("base/*")))
        self.verify("--baseline", self.published).exits(1).finding("baseline-changed", cause="same-weights")

    def test_not_where_a_second_model_in_the_file_may_have_changed(self):
        self.clear()
        save_torch(self.root / "model.pt", {"model": MODEL, "ema": MODEL})
        self.create().exits(0)
        save_torch(self.root / "model.pt", {"model": MODEL, "ema": MODEL | {"head.weight": floats(4, 4, seed=1)}})
        self.verify().fails("digest-mismatch", cause=None)

    def test_a_recorded_digest_confirms_nothing(self):
        self.save_again("a", floats(4, 4, seed=1))
        self.create("--force").exits(0)
        with editing(self.manifest) as manifest:
            manifest["models"]["base"]["weights_sha256"] = weights_sha256(MODEL)
        self.verify("--baseline", self.published).fails("baseline-changed", cause=None)
        write(self.shard, lfs_pointer(self.shard))
        self.verify("--baseline", self.published, "--lfs-pointers").fails("baseline-changed", cause=None)


class Values(Case):
    def test_statistics_are_of_the_finite_elements(self):
        values = -3, 1, math.nan, 1, math.inf, 5
        tensors = {"float": Tensor((6,), struct.pack("<6f", *values)),
                   "half": Tensor((6,), struct.pack("<6e", *values), "HalfStorage"),
                   "integer": Tensor((4,), struct.pack("<4h", -3, 1, 1, 5), "ShortStorage"), "empty": floats(0)}
        path = save_torch(self.root / "model.pt", tensors)
        found = [[each[key] for key in ("min", "max", "mean", "rms")] for each in self.inspect(path).report["tensors"]]
        self.assertEqual(found, [[-3, 5, 1, 3]] * 3 + [[None] * 4])
        self.assertIn("min -3, max 5, mean 1, rms 3", self.program("inspect", path).out)

    def test_an_extreme_weight_warns_and_a_buffer_does_not(self):
        def verify(name, value):
            list_alone(save_safetensors(self.root / "model.safetensors", {name: poked(floats(40, 40), 900, value)}))
            return self.verify()

        verify("fc.weight", -2e10).warns("tensor-extreme").says(r"fc.weight \(1 of 1,600 values\)")
        verify("fc.weight", 1e10).is_clean()
        for name in "attn.masked_bias", "attn.bias", "norm.running_var", "fc.weight_global_scale", "fc.weight_mask":
            verify(name, -3.4e38).is_clean()

    def test_an_extreme_value_that_a_view_does_not_expose(self):
        list_alone(save_view(self.root / "model.pt", poked(floats(100), 11, 1e30), 0, (50,), (2,)))
        self.verify().is_clean()
        list_alone(save_view(self.root / "model.pt", poked(floats(100), 12, 1e30), 0, (50,), (2,)))
        self.verify().warns("tensor-extreme")
