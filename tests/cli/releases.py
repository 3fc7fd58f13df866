"""Build small releases, and damage them, with the standard library alone."""

import hashlib
import json
import random
import shutil
import struct
import zipfile
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod

from harness import FIXTURES

SAMPLES = FIXTURES / "checkpoints"
WIDTHS = {"small": 4, "base": 8, "large": 12, "huge": 16}
HTML = b"<!DOCTYPE html><html><head><title>Quota exceeded</title></head><body>Try later.</body></html>\n"


@dataclass
class Tensor:
    shape: tuple
    data: bytes
    storage: str = "FloatStorage"


@dataclass
class Global:
    """A name that the pickle mentions and never calls."""

    module: str
    name: str


def floats(*shape, seed=0):
    rng = random.Random(f"{seed}{shape}")
    block = struct.pack(f"<{min(prod(shape), 1021)}f", *(rng.gauss(0, 1) for _ in range(min(prod(shape), 1021))))
    return Tensor(shape, (block * (prod(shape) // 1021 + 1))[:4 * prod(shape)])


def zeros(*shape):
    return Tensor(shape, bytes(4 * prod(shape)))


def poked(tensor, index, value):
    at = 4 * (index % prod(tensor.shape))
    return Tensor(tensor.shape, tensor.data[:at] + struct.pack("<f", value) + tensor.data[at + 4:])


def pickled(value, storages):
    """The protocol 2 opcodes for a value, as torch.save would describe it."""

    def each(items):
        return b"(" + b"".join(pickled(item, storages) for item in items)

    if value is None or isinstance(value, bool):
        return {None: b"N", True: b"\x88", False: b"\x89"}[value]
    if isinstance(value, int):
        return b"J" + struct.pack("<i", value) if abs(value) < 2**31 else b"\x8a\x08" + struct.pack("<q", value)
    if isinstance(value, float):
        return b"G" + struct.pack(">d", value)
    if isinstance(value, str):
        return b"X" + struct.pack("<I", len(value.encode())) + value.encode()
    if isinstance(value, tuple):
        return each(value) + b"t"
    if isinstance(value, list):
        return b"]" + each(value) + b"e"
    if isinstance(value, dict):
        return b"}" + each(part for pair in value.items() for part in pair) + b"u"
    if isinstance(value, Global):
        return f"c{value.module}\n{value.name}\n".encode()
    storages.append(value.data)
    storage = ("storage", Global("torch", value.storage), str(len(storages) - 1), "cpu", prod(value.shape))
    strides = tuple(prod(value.shape[i + 1:]) for i in range(len(value.shape)))
    rest = each((0, value.shape, strides, False))[1:] + b"ccollections\nOrderedDict\n)R"
    return b"ctorch._utils\n_rebuild_tensor_v2\n(" + pickled(storage, storages) + b"Q" + rest + b"tR"


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return path


def copy(source, target):
    return write(target, source.read_bytes())


def copy_fixture(name, root):
    shutil.copytree(FIXTURES / name, root, dirs_exist_ok=True, copy_function=shutil.copyfile)


def save_torch(path, value, compression=zipfile.ZIP_STORED, pickle=None):
    """`pickle` gives other opcodes for the same storages."""
    storages = []
    opcodes = pickled(value, storages)
    members = {"data.pkl": b"\x80\x02" + (pickle or opcodes) + b".", "byteorder": b"little"}
    members |= {f"data/{key}": data for key, data in enumerate(storages)} | {"version": b"3\n"}
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(f"model/{name}"), data, compression)
    return path


def safetensors_header(shapes, metadata=None):
    header, at = {"__metadata__": metadata} if metadata else {}, 0
    for name, shape in shapes.items():
        header[name] = {"dtype": "F32", "shape": shape, "data_offsets": [at, at + 4 * prod(shape)]}
        at += 4 * prod(shape)
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return struct.pack("<Q", len(text)) + text


def save_safetensors(path, tensors, metadata=None):
    header = safetensors_header({name: tensor.shape for name, tensor in tensors.items()}, metadata)
    return write(path, header + b"".join(tensor.data for tensor in tensors.values()))


def save_model(path):
    """A healthy model whose bytes no other path has."""
    save = save_safetensors if path.suffix == ".safetensors" else save_torch
    return save(path, {"w": floats(2, 3, seed=path.parts[-2:])})


def save_onnx(path, seed):
    """The ONNX sample, told apart by its doc_string field."""
    label = str(seed).encode()
    return write(path, (SAMPLES / "onnx/exported.onnx").read_bytes() + b"\x32" + bytes([len(label)]) + label)


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def load_json(path):
    return json.loads(path.read_text())


def save_json(path, value):
    return write(path, json.dumps(value, indent=2) + "\n")


@contextmanager
def editing(path):
    value = load_json(path)
    yield value
    save_json(path, value)


def change(path, how):
    path.write_bytes(how(path.read_bytes()))


def flip(path, inside):
    """Flip the lowest bit at the start of the last place where the file has these bytes."""
    data = bytearray(path.read_bytes())
    data[data.rindex(inside)] ^= 1
    path.write_bytes(data)


def swap(first, second):
    data = first.read_bytes()
    copy(second, first)
    write(second, data)


def lfs_pointer(path):
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{sha256(path)}\nsize {path.stat().st_size}\n"


def checkpoint(size, **changes):
    width = WIDTHS[size]
    model = {"embed.weight": floats(10, width), "head.weight": floats(width, width), "head.bias": zeros(width)}
    config = {"model": {"width": width, "dropout": 0.1}, "vocab": {"size": 10}}
    return {"config": config, "epoch": 110, "format_version": 1, "model": model, "scale": size, "step": 10000} | changes


def with_weight(tensor):
    return checkpoint("base", model=checkpoint("base")["model"] | {"head.weight": tensor})


def minimal_config(scale):
    return f"model:\n  width: {WIDTHS[scale]}\n  dropout: 0.1\nvocab:\n  size: 10\n"


def reseal(root):
    """Record the files as they now are, as a publisher does who hashes after the mistake."""
    with editing(root / "manifest.json") as manifest:
        for entry in manifest["models"].values():
            model = root / entry["checkpoint"]
            entry.update(checkpoint_bytes=model.stat().st_size, checkpoint_sha256=sha256(model))
            entry.update(config_sha256=sha256(root / entry["config"]))


def replace(root, name, content):
    """Replace one file of a scales release, and reseal the manifest."""
    (save_torch if isinstance(content, dict) else write)(root / name, content)
    reseal(root)


def scales_release(root):
    models = {}
    for scale, width in sorted(WIDTHS.items()):
        save_torch(root / scale / "model.pt", checkpoint(scale))
        write(root / scale / "config.yaml", f"scale: {scale}\nstep: 10000\n" + minimal_config(scale))
        models[scale] = {"checkpoint": f"{scale}/model.pt", "checkpoint_bytes": 0, "checkpoint_sha256": "",
                         "config": f"{scale}/config.yaml", "config_sha256": "", "epoch": 110,
                         "state_tensor_elements": width * (11 + width), "step": 10000}
    schema = dict.fromkeys(checkpoint("base"), "described here")
    save_json(root / "manifest.json",
              {"checkpoint_schema": schema, "format_version": 1, "models": models, "repository": "example/model"})
    write(root / "README.md", "# A model\n")
    reseal(root)


def list_alone(path, **claims):
    """Write a scales manifest beside one checkpoint."""
    entry = {"checkpoint": path.name, "checkpoint_bytes": path.stat().st_size, "checkpoint_sha256": sha256(path)}
    save_json(path.parent / "manifest.json", {"format_version": 1, "models": {"small": entry | claims}})


def write_sums(root, *paths):
    write(root / "SHA256SUMS", "".join(f"{sha256(path)}  {path.relative_to(root)}\n" for path in paths))


def steps_release(root, folder="", same_model=False, config_steps=None):
    source = write(root / "evaluation/eval.py", "print('evaluate')\n")
    records = []
    for step in (100, 1000, 200):
        at = root / folder / f"step_{step}"
        model = save_safetensors(at / "model.safetensors", {"w": floats(2, 3, seed=0 if same_model else step)})
        config = save_json(at / "config.json", {"model_type": "tiny", "step": (config_steps or {}).get(step, step)})
        records.append({"checkpoint": f"step_{step}"})
        for role, path in (("config", config), ("model", model)):
            records[-1] |= {f"{role}_bytes": path.stat().st_size, f"{role}_sha256": sha256(path)}
    save_json(root / "manifest.json", {"policy_digest": "0a1b2c3d4e5f", "checkpoint_files": records,
                                       "evaluation_sources": {"evaluation/eval.py": sha256(source)}})


def sharded_model(root, stem="model", extension="safetensors", seed=0):
    weight_map = {f"layer{i}.weight": f"{stem}-0000{i}-of-00002.{extension}" for i in (1, 2)}
    for tensor, shard in weight_map.items():
        save = save_safetensors if extension == "safetensors" else save_torch
        save(root / shard, {tensor: floats(4, 4, seed=(tensor, seed))})
    index = {"metadata": {"total_size": 128}, "weight_map": weight_map}
    return save_json(root / f"{stem}.{extension}.index.json", index)


def mlagents_run(root, version="0.3.0", prefix="results/first_try/", separator="/", steps=(500, 1000, 1500)):
    """A run of the behaviour Walker, in a folder that was renamed since."""
    extension = "nn" if version == "0.1.0" else "onnx"

    def record(step, model):
        value = {"steps": step, "file_path": (prefix + model).replace("/", separator), "reward": step / 400}
        auxiliary = [f"{prefix}Walker/Walker-{step}.pt".replace("/", separator)]
        return value | {"creation_time": 1.7e9} | ({"auxillary_file_paths": auxiliary} if version == "0.3.0" else {})

    for step in steps:
        model = root / f"Walker/Walker-{step}.{extension}"
        write(model, b"\x10\0\0\0\0\0\0\0Barracuda %d" % step) if extension == "nn" else save_onnx(model, step)
        counter = {"_GlobalSteps__global_step": Tensor((1,), struct.pack("<q", step), "LongStorage")}
        state = save_torch(model.with_suffix(".pt"), {"Policy": {"w": floats(4, 4, seed=step)}, "global_step": counter})
    copy(model, root / f"Walker.{extension}")
    copy(state, root / "Walker/checkpoint.pt")
    write(root / "configuration.yaml", "behaviors:\n  Walker:\n    trainer_type: ppo\n    max_steps: 1200\n")
    walker = {"checkpoints": [record(step, f"Walker/Walker-{step}.{extension}") for step in steps],
              "final_checkpoint": record(steps[-1], f"Walker.{extension}")}
    return save_json(root / "run_logs/training_status.json",
                     {"Walker": walker, "metadata": {"stats_format_version": version}})


def tensor_table(root):
    """`agent_manifest.json`, whose entries are not in the order of `agent_weights.bin`."""
    write(root / "agent_weights.bin", floats(50).data)
    return save_json(root / "agent_manifest.json", {"tensors": {
        "out_w": {"offset": 120, "length": 20, "shape": [4, 5]},
        "in_w": {"offset": 0, "length": 24, "shape": [4, 6]},
        "in_b": {"offset": 96, "length": 6, "shape": [6]},
    }})
