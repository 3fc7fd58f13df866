"""A name may choose a severity, but no name of a file, key or tensor, and no role, hides a fault."""

import math
import random
import struct
import tarfile
import zipfile

from harness import FIXTURES, Case
from releases import SAMPLES, Global, floats, poked, save_json, save_safetensors, save_torch, sha256, write, write_sums

SEED, ROUNDS = 20, 400
WORDS = ("model weight bias state_dict optimizer optim opt state param_groups scheduler scaler rng random_state loss "
         "metric history callbacks best val ema config args hparams step epoch mask cache running_mean lora_B "
         "tokenizer vocab training_args trainer_state generation_config README geometric _parameters _buffers").split()
ENDINGS = ".pt .bin .ckpt .pkl .safetensors .onnx .gguf .npy .npz .tar .jit .zip .json .yaml .txt .dat .h5".split()
ENDINGS += ".keras .msgpack .tflite .pt2 .pb .index .gz .weights .distcp".split()
ROLES = (None, "config", "companion", "data", "other", "checkpoint", "shard")
FRAMEWORK_NAN = [FIXTURES / "frameworks" / name for name in (
    "hdf5/earliest.h5", "hdf5/latest.h5", "hdf5/user_block.h5", "keras/bfloat16.weights.h5", "flax/chunked.msgpack",
    "flax/train_state.msgpack", "flax/types.msgpack", "tflite/masked.tflite")]
REAL_NAN = [SAMPLES / "gguf/q8_0_nan.gguf", SAMPLES / "torch/has_nan.pt",
            SAMPLES / "safetensors/nonfinite.safetensors", *FRAMEWORK_NAN,
            *sorted(path for kind in ("error", "warning", "note") for path in FIXTURES.glob(f"pickles/{kind}/*"))]


def name(rng):
    return rng.choice("_.-").join(rng.sample(WORDS, rng.randint(1, 3)))


def nan_tensor(rng):
    return poked(floats(*rng.choice([(), (1,), (5,), (2, 3), (2, 1, 2)])), rng.randrange(9), math.nan)


def buried(rng, value):
    """The value under random keys, beside healthy tensors and sometimes a model."""
    for _ in range(rng.randint(0, 3)):
        value = [floats(2), value] if rng.random() < 0.2 else {name(rng): floats(2, 2)} | {name(rng): value}
    return rng.choice([{}, {"model": {"fc.weight": floats(2, 2)}}]) | {name(rng): value}


def npy(tensor):
    header = repr({"descr": "<f4", "fortran_order": False, "shape": tensor.shape}).encode() + b"\n"
    return b"\x93NUMPY\x01\0" + struct.pack("<H", len(header)) + header + tensor.data


def field(number, payload):
    size = len(payload)
    return bytes([number << 3 | 2]) + bytes([size] if size < 128 else [size & 127 | 128, size >> 7]) + payload


def onnx(label, tensor):
    proto = b"".join(bytes([8, size]) for size in tensor.shape) + b"\x10\x01" + field(8, label) + field(9, tensor.data)
    return b"\x08\x09" + field(7, field(5, proto)) + field(8, b"\x10\x11")


def gguf(label, tensor):
    head = b"GGUF" + struct.pack("<IQQQ", 3, 1, 0, len(label)) + label
    head += struct.pack("<IQIQ", 1, len(tensor.data) // 4, 0, 0)
    return head + bytes(-len(head) % 32) + tensor.data + bytes(-len(tensor.data) % 32)


def save_npz(path, label, tensor):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(label + ".npy", npy(tensor))


def save_poked_archive(path, source, ending, poke):
    """A real archive, with `poke` applied to the members whose names end so."""
    with zipfile.ZipFile(source) as original, zipfile.ZipFile(path, "w") as archive:
        for member in original.infolist():
            data = original.read(member)
            archive.writestr(member.filename, poke(data) if member.filename.endswith(ending) else data)


def save_archive_with_nan(rng, path):
    policy = save_torch(path, {name(rng) + ".weight": nan_tensor(rng)}).read_bytes()
    keras = (FIXTURES / "frameworks/keras/bfloat16.weights.h5").read_bytes()
    save_poked_archive(path, *rng.choice([
        (FIXTURES / "distributed/stable-baselines/model.zip", "policy.pth", lambda data: policy),
        (FIXTURES / "distributed/exported/model.pt2", "weight_0", lambda data: b"\xff" * len(data)),
        (FIXTURES / "frameworks/keras/keras3.keras", "model.weights.h5", lambda data: keras),
    ]))


def plant_nan(rng, path):
    rng.choice([
        lambda: save_torch(path, buried(rng, nan_tensor(rng))),
        lambda: save_torch(path, buried(rng, nan_tensor(rng)), zipfile.ZIP_DEFLATED),
        lambda: save_safetensors(path, {name(rng): nan_tensor(rng)}),
        lambda: write(path, npy(nan_tensor(rng))),
        lambda: save_npz(path, name(rng), nan_tensor(rng)),
        lambda: write(path, onnx(name(rng).encode(), nan_tensor(rng))),
        lambda: write(path, gguf(name(rng).encode()[:60], nan_tensor(rng))),
        lambda: save_archive_with_nan(rng, path),
        lambda: write(path, rng.choice(REAL_NAN).read_bytes()),
    ])()


def plant_import(rng, path):
    """Each names os.system, and none calls it."""
    header = b"{'descr': '|O', 'fortran_order': False, 'shape': ()}\n"
    rng.choice([
        lambda: save_torch(path, buried(rng, Global("os", "system"))),
        lambda: write(path, b"\x80\x02cos\nsystem\n."),
        lambda: write(path, b"cos\nsystem\n."),
        lambda: write(path, b"\x80\x04}.\x80\x04\x8c\x02os\x8c\x06system\x93."),
        lambda: write(path, b"\x93NUMPY\x01\0" + struct.pack("<H", len(header)) + header + b"\x80\x02cos\nsystem\n."),
    ])()


class Renaming(Case):
    def list_as(self, path, role):
        model = save_safetensors(self.root / "sound.safetensors", {"w": floats(2, 2)})
        if role is None:
            return write_sums(self.root, model, path)
        entry = {"checkpoint": model.name, "checkpoint_sha256": sha256(model)}
        if role in ("config", "checkpoint"):
            entry |= {role: path.name, f"{role}_sha256": sha256(path)}
        else:
            entry["files"] = [{"path": path.name, "role": role, "bytes": path.stat().st_size, "sha256": sha256(path)}]
        save_json(self.manifest, {"format_version": 1, "models": {"base": entry}})

    def hold(self, plant, rule):
        for seed in range(SEED * ROUNDS, (SEED + 1) * ROUNDS):
            rng = random.Random(seed)
            self.clear()
            path = self.root / (name(rng) + rng.choice(["", *ENDINGS]))
            plant(rng, path)
            self.list_as(path, role := rng.choice(ROLES))
            with self.subTest(seed=seed, name=path.name, role=role, head=path.read_bytes()[:8]):
                run = self.program("verify", "release", "-v")
                self.assertIn(f"[{rule}]", run.out + run.err)

    def test_no_name_hides_a_nan(self):
        self.hold(plant_nan, "tensor-nan")

    def test_no_ending_hides_a_nan_in_a_real_file(self):
        for sample in FRAMEWORK_NAN:
            for ending in ENDINGS:
                self.clear()
                self.list_as(write(self.root / ("notes" + ending), sample.read_bytes()), None)
                with self.subTest(sample=sample.name, ending=ending):
                    self.assertIn("[tensor-nan]", self.text("-v").out)

    def test_no_ending_hides_a_nan_behind_a_user_block(self):
        data = (FIXTURES / "frameworks/hdf5/earliest.h5").read_bytes()
        for block in (bytes(1024), b"MATLAB 7.3 MAT-file".ljust(512), b"<run/>\n".ljust(1 << 15), bytes(1 << 20)):
            for ending in ENDINGS:
                self.clear()
                self.list_as(write(self.root / ("notes" + ending), block + data), None)
                with self.subTest(block=len(block), ending=ending):
                    self.assertIn("[tensor-nan]", self.text("-v").out)

    def test_hdf5_in_a_tar_archive_does_not_vouch_for_the_archive(self):
        self.root.mkdir(exist_ok=True)
        with tarfile.open(self.root / "model.tar", "w", format=tarfile.USTAR_FORMAT) as archive:
            archive.add(FIXTURES / "frameworks/hdf5/earliest.h5", "first.h5")
        self.list_as(self.root / "model.tar", "checkpoint")
        self.assertEqual(self.verify().exits(0).check("base", "weights")["status"], "skipped")

    def test_no_ending_hides_a_nan_in_an_archive(self):
        for seed, ending in enumerate(ENDINGS * 6):
            self.clear()
            path = self.root / ("notes" + ending)
            save_archive_with_nan(random.Random(seed), path)
            self.list_as(path, None)
            with self.subTest(seed=seed, ending=ending):
                self.assertIn("[tensor-nan]", self.text("-v").out)

    def test_no_name_hides_a_dangerous_import(self):
        self.hold(plant_import, "pickle-dangerous-import")
