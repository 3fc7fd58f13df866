"""Models that several ranks saved, and checkpoints that lie inside a larger file."""

import io
import json
import math
import re
import shutil
import struct
import zipfile
import zlib

from harness import FIXTURES, Case
from releases import Global, change, copy, copy_fixture, floats, poked, save_torch, write, write_sums, zeros

SAMPLES = FIXTURES / "distributed"
NAN = poked(floats(2, 2), 1, math.nan)


def archives(data):
    return re.findall(b"PK\3\4.*?PK\5\6.{18}", data, re.S)


def with_nan(data, value):
    """Put NaN where a stored archive of the data has the value, and mend that member's CRC-32."""
    old, new = struct.pack("<f", value), struct.pack("<f", math.nan)
    for whole in [data] if b"/archive_format" in data else archives(data):
        with zipfile.ZipFile(io.BytesIO(whole)) as archive:
            for member in (archive.read(name) for name in archive.namelist() if "/data/" in name):
                if old in member:
                    changed = member.replace(old, new)
                    crcs = [struct.pack("<I", zlib.crc32(version)) for version in (member, changed)]
                    return data.replace(whole, whole.replace(member, changed).replace(*crcs))
    raise AssertionError(f"{value} is not there")


def repack(path, changes, compression=zipfile.ZIP_STORED):
    """Each change is a member's new bytes, a function of its old ones, or None to leave it out."""
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members |= {name: new(members[name]) if callable(new) else new for name, new in changes.items()}
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in members.items():
            if data is not None:
                archive.writestr(name, data)


class RankCase(Case):
    def sample(self, name):
        self.clear()
        copy_fixture(f"distributed/{name}", self.root)

    def files(self):
        return sorted(path for path in self.root.rglob("*") if path.is_file() and path.name != "SHA256SUMS")

    def listed(self, *paths):
        write_sums(self.root, *(paths or self.files()))
        run = self.verify()
        (self.root / "SHA256SUMS").unlink()
        return run

    def is_one_model(self, elements, step=None, skipping=None):
        self.listed().is_clean(skipping)
        self.create("--strict").is_clean(skipping)
        (entry,) = self.verify("--strict", "--complete").is_clean(skipping).entries.values()
        self.manifest.unlink()
        self.assertEqual((entry["elements"], entry["step"], len(entry["files"])), (elements, step, len(self.files())))

    def is_refused(self, rule, pattern):
        self.listed().fails(rule).says(pattern)
        self.create().fails(rule).says(pattern)

    def misses(self, name):
        """Under any manifest that does not list it, and only while it is not on disk."""
        others = [path for path in self.files() if path != self.root / name]
        write_sums(self.root, *others)
        self.verify("--allow", "file-unlisted").exits(0).finds()
        (self.root / "SHA256SUMS").unlink()
        content = (self.root / name).read_bytes()
        (self.root / name).unlink()
        self.is_refused("part-missing", re.escape(name) + " is missing")
        write(self.root / name, content)


class DistributedCheckpoint(RankCase):
    def test_is_one_model(self):
        for name, elements, step in (("dcp", 20, 100), ("dcp-idle-rank", 4, None), ("dcp-each-rank", None, None),
                                     ("dcp-safetensors", 20, None)):
            with self.subTest(name):
                self.sample(name)
                self.is_one_model(elements, step)

    def test_missing_parts(self):
        self.sample("dcp")
        for name in ("__0_0.distcp", "__1_0.distcp", ".metadata"):
            self.misses(name)
        self.sample("dcp-safetensors")
        self.misses("shard-00001-model-00001-of-00001.safetensors")

    def test_listed_part_is_missing_once(self):
        self.sample("dcp")
        self.create().is_clean()
        (self.root / "__1_0.distcp").unlink()
        self.verify().fails("file-missing")

    def test_chunks_get_their_names_and_kinds(self):
        self.sample("dcp")
        change(self.root / "__1_0.distcp", lambda data: with_nan(data, 311.5))
        self.listed().warns("tensor-nan", path="__1_0.distcp").says("optimizer.state.fc.weight.exp_avg ")
        self.sample("dcp")
        change(self.root / "__1_0.distcp", lambda data: with_nan(data, 111.5))
        self.is_refused("tensor-nan", r"__1_0.distcp has 1 tensor with NaN: model.fc.weight \(1 of 6")
        self.listed(*self.root.glob("*.distcp")).fails("tensor-nan").says("model.fc.weight")

    def test_index_alone_vouches_for_no_weights(self):
        self.sample("dcp")
        write_sums(self.root, self.root / ".metadata")
        run = self.verify("--allow", "file-unlisted").is_clean(skipping="read")
        self.assertEqual(run.check(".metadata", "weights")["status"], "skipped")

    def test_damaged_data(self):
        for how, pattern in ((lambda data: data[:-1], "no archive ends"), (lambda data: b"", "cut short"),
                             (lambda data: b"".join(archives(data)[:-1]), "cut short"),
                             (lambda data: data.replace(struct.pack("<f", 111.5), bytes(4)), "chunk at byte.*CRC")):
            self.sample("dcp")
            change(self.root / "__1_0.distcp", how)
            self.is_refused("checkpoint-corrupt", pattern)

    def test_data_of_another_save(self):
        self.sample("dcp")
        copy(self.root / "__1_0.distcp", self.root / "__0_0.distcp")
        self.is_refused("index-mismatch", "__0_0.distcp does not hold")

    def test_index_is_checked_although_it_is_not_listed(self):
        for how, rule in ((lambda data: data[:-9], "checkpoint-corrupt"),
                          (lambda data: data[:-1] + b"cos\nsystem\n0.", "pickle-dangerous-import")):
            self.sample("dcp")
            change(self.root / ".metadata", how)
            self.listed(*self.root.glob("*.distcp")).fails(rule, path=".metadata")
            self.is_refused(rule, ".metadata")

    def test_index_that_is_none(self):
        for content in (b"", bytes(100)):
            self.sample("dcp")
            write(self.root / ".metadata", content)
            self.listed().fails("checkpoint-corrupt").says("not the metadata")

    def test_index_that_leaves_the_release(self):
        self.sample("dcp")
        change(self.root / ".metadata", lambda data: data.replace(b"__1_0.distcp", b"../_0.distcp"))
        self.is_refused("path-unsafe", "leaves the release")

    def test_compressed_chunks_are_not_checked(self):
        self.sample("dcp")
        write(self.root / "__1_0.distcp", b"\x28\xb5\x2f\xfd" + bytes(20))
        self.assertEqual(self.listed().exits(0).check("__1_0.distcp", "weights")["status"], "skipped")


class Ranks(RankCase):
    def megatron(self, *ranks, folder="iter_0000500", **sizes):
        self.clear()
        args = {f"{axis}_model_parallel_size": sizes.get(axis, 1) for axis in ("tensor", "pipeline", "expert")}
        for rank in ranks:
            content = {"args": args, "iteration": 500, "model": {"fc.weight": floats(2, 3, seed=rank)}}
            save_torch(self.root / folder / f"mp_rank_{rank}/model_optim_rng.pt", content)
            save_torch(self.root / folder / f"mp_rank_{rank}/distrib_optim.pt", {"exp_avg": floats(3, seed=rank)})

    def deepspeed(self, stage, data=2, model=1, folder="global_step500"):
        self.clear()
        for dp, mp in ((dp, mp) for dp in range(data) for mp in range(model)):
            name = f"zero_pp_rank_{dp}_mp_rank_{mp:02}"
            state = {"module": {"fc.weight": zeros(0) if stage == 3 else floats(2, 3, seed=mp)}, "global_steps": 500,
                     "dp_world_size": data, "mp_world_size": model, "rank": dp * (stage == 3) + mp * data}
            save_torch(self.root / folder / f"{name if stage == 3 else f'mp_rank_{mp:02}'}_model_states.pt", state)
            optimizer = {"fp32_flat_groups": [floats(3, seed=name)],
                         "zero_stage": Global("deepspeed.runtime.zero.config", "ZeroStageEnum")}
            if stage:
                save_torch(self.root / folder / f"bf16_{name}_optim_states.pt", {"optimizer_state_dict": optimizer})

    def llama(self, ranks, **more):
        self.clear()
        for rank in range(ranks):
            weights = {"layers.0.attention.wq.weight": floats(12 // ranks, 12, seed=rank), "norm.weight": floats(12)}
            save_torch(self.root / f"consolidated.{rank:02}.pth", weights | more)

    def test_fsdp(self):
        self.sample("fsdp")
        self.is_one_model(20)
        for name in ("model_world_size_2_rank_0.pt", "model_world_size_2_rank_1.pt", "optim_world_size_2_rank_1.pt"):
            self.misses(name)
        change(self.root / "model_world_size_2_rank_1.pt", lambda data: with_nan(data, 111.5))
        self.is_refused("tensor-nan", "rank_1.pt has 1 tensor with NaN: fc.weight")

    def test_megatron(self):
        for ranks, sizes, elements in ((["00"], {}, 6), (["00", "01"], {"tensor": 2}, None),
                                       (["00_000", "00_001"], {"pipeline": 2}, 12),
                                       (["00_000", "00_001"], {"expert": 2}, None),
                                       (["00_000", "01_000", "00_001", "01_001"], {"tensor": 2, "pipeline": 2}, None)):
            with self.subTest(sizes):
                self.megatron(*ranks, **sizes)
                self.is_one_model(elements, 500)
                for rank in ranks[len(ranks) == 1:]:
                    self.megatron(*(other for other in ranks if other != rank), **sizes)
                    self.is_refused("part-missing", f"mp_rank_{rank}/model_optim_rng.pt is missing")

    def test_megatron_rank_that_is_not_listed(self):
        self.megatron("00", "01", tensor=2)
        write_sums(self.root, self.root / "iter_0000500/mp_rank_00/model_optim_rng.pt")
        self.verify("--allow", "file-unlisted").exits(0).finds()

    def test_deepspeed(self):
        for stage, model, elements in ((0, 1, 6), (2, 1, 6), (2, 2, None), (3, 1, None)):
            with self.subTest(stage=stage, model=model):
                self.deepspeed(stage, model=model)
                self.is_one_model(elements, 500)
                for path in self.files()[stage == 0:]:
                    self.misses(str(path.relative_to(self.root)))

    def test_folder_of_another_step(self):
        self.deepspeed(2, folder="global_step900")
        self.is_refused("checkpoint-step-mismatch", "global_steps")
        self.megatron("00", folder="iter_0000900")
        self.is_refused("checkpoint-step-mismatch", "iteration")

    def test_consolidated(self):
        self.llama(3)
        self.is_one_model(156)
        for rank in range(3):
            self.misses(f"consolidated.{rank:02}.pth")
        self.llama(2, gate=floats(2, 2))
        self.is_one_model(None)
        (self.root / "consolidated.01.pth").unlink()
        self.listed().warns("part-missing").says("one of 2 slices")

    def test_consolidated_rank_copied_over_another(self):
        self.llama(2)
        self.assertEqual(list(self.create("--expect", "consolidated.01").is_clean().entries), ["model"])
        self.manifest.unlink()
        copy(self.root / "consolidated.00.pth", self.root / "consolidated.01.pth")
        self.is_refused("part-missing", "01.pth is a copy of consolidated.00.pth")

    def test_one_rank_can_be_inspected_alone(self):
        path = copy(SAMPLES / "fsdp/model_world_size_2_rank_1.pt", self.root / "model_world_size_2_rank_1.pt")
        self.assertEqual(self.inspect(path).exits(0).report["total_elements"], 20)

    def test_ranks_beside_another_model(self):
        self.llama(2)
        save_torch(self.root / "pytorch_model.bin", {"w": floats(2, 2)})
        self.assertCountEqual([entry["elements"] for entry in self.create().is_clean().entries.values()], [156, 4])

    def test_absurd_count_of_ranks(self):
        save_torch(self.root / "model_world_size_4000000000_rank_0.pt", {"w": floats(2, 2)})
        self.is_refused("part-missing", "rank_3.pt and more are missing")
        self.megatron("00_000", tensor=2**62, pipeline=2**62)
        self.is_refused("part-missing", "and more are missing")


class NestedArchives(RankCase):
    def torch_bytes(self, value):
        return save_torch(self.top / "member.pt", value).read_bytes()

    def stable_baselines(self, changes, compression=zipfile.ZIP_STORED):
        self.sample("stable-baselines")
        repack(self.root / "model.zip", changes, compression)
        return self.listed()

    def exported(self, changes, name="model.pt2"):
        self.clear()
        repack(copy(SAMPLES / "exported" / name, self.root / name), changes)
        return self.listed()

    def test_stable_baselines(self):
        self.sample("stable-baselines")
        self.is_one_model(55, skipping="settings hold pickles")
        self.assertEqual(self.inspect("release/model.zip").report["metadata"]["num_timesteps"], 24)
        for compression in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            self.stable_baselines({}, compression).is_clean(skipping="settings hold pickles")
            nan = self.torch_bytes({"fc.weight": NAN})
            self.stable_baselines({"policy.pth": nan}, compression).fails("tensor-nan")
            self.stable_baselines({"policy.optimizer.pth": nan}, compression).warns("tensor-nan")
            shell = self.torch_bytes({"x": Global("os", "system")})
            self.stable_baselines({"pytorch_variables.pth": shell}, compression).fails("pickle-dangerous-import")
            cut = self.stable_baselines({"policy.pth": lambda data: data[:-30]}, compression)
            cut.fails("checkpoint-corrupt").says("in policy.pth")
        self.stable_baselines({"data": lambda data: data[:-30]}).fails("checkpoint-corrupt").says("data cannot be read")

    def test_exported_program(self):
        for name in ("model.pt2", "flat.pt2"):
            self.clear()
            copy(SAMPLES / "exported" / name, self.root / name)
            self.is_one_model(15)
            self.assertEqual(self.inspect(self.root / name).report["tied_elements"], 11)
        for value in (101.5, 204.5, 300.5):
            self.clear()
            write(self.root / "model.pt2", with_nan((SAMPLES / "exported/model.pt2").read_bytes(), value))
            self.is_refused("tensor-nan", "1 of")
        self.exported({"serialized_state_dict.pt": lambda data: with_nan(data, 204.5)}, "flat.pt2").fails("tensor-nan")

    def test_exported_program_that_would_not_load(self):
        weight, table = "archive/data/weights/weight_0", "archive/data/weights/model_weights_config.json"
        for changes, pattern in (({weight: None}, "no data"), ({weight: bytes(4)}, "past the end"),
                                 ({table: None}, "config.json is missing"), ({table: b"[]"}, "no JSON object")):
            self.exported(changes).fails("checkpoint-corrupt").says(pattern)
        self.exported({weight: b""}).exits(1).finding("tensor-no-data")

    def test_pickles_in_an_exported_program(self):
        shell = self.torch_bytes({"x": Global("os", "system")})
        self.exported({"archive/data/sample_inputs/model.pt": shell}).fails("pickle-dangerous-import")
        table = json.dumps({"config": {"c": {"path_name": "tensor_0", "use_pickle": True}}}).encode()
        for payload, rule in ((self.torch_bytes(NAN), "tensor-nan"),
                              (b"\x80\x02cos\nsystem\n.", "pickle-dangerous-import")):
            folder = "archive/data/constants/"
            self.exported({folder + "model_constants_config.json": table, folder + "tensor_0": payload}).fails(rule)

    def test_what_is_not_known_in_an_exported_program(self):
        for changes in ({"archive/archive_version": b"7"}, {"archive/data/aotinductor/model/model.so": b"\x7fELF"}):
            run = self.exported(changes).exits(0)
            self.assertEqual(run.check("model.pt2", "weights")["status"], "skipped")

    def test_cut_short_under_any_name(self):
        for name in ("stable-baselines/model.zip", "exported/model.pt2", "exported/flat.pt2"):
            self.clear()
            shutil.copyfile(SAMPLES / name, self.root / "agent")
            change(self.root / "agent", lambda data: data[:-500])
            self.listed().fails("checkpoint-corrupt")
