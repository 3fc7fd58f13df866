"""What each format's own library takes and refuses, as a publisher meets it."""

import struct

from harness import Case
from releases import (SAMPLES, change, editing, floats, lfs_pointer, save_model, save_safetensors,
                      save_torch, scales_release, sharded_model, write, write_sums)


class Pointers(Case):
    def with_pointer(self, *lines):
        scales_release(self.root)
        version, oid, size = lfs_pointer(self.root / "base/model.pt").splitlines()
        write(self.root / "base/model.pt", "\n".join(lines).format(version=version, oid=oid, size=size) + "\n")
        return self.verify("--lfs-pointers")

    def test_conflict(self):
        run = self.with_pointer("{version}", "<<<<<<< HEAD", "{oid}", "=======", "{oid}", ">>>>>>> other", "{size}")
        run.fails("size-mismatch", cause="lfs-pointer").only_in("base").says("git-lfs would refuse")

    def test_lines_out_of_order(self):
        self.with_pointer("{version}", "{size}", "{oid}").fails("size-mismatch", cause="lfs-pointer")

    def test_extension(self):
        self.with_pointer("{version}", f"ext-0-zip sha256:{'b' * 64}", "{oid}", "{size}").exits(0).finds()

    def test_refused_pointer_is_not_sealed(self):
        model = save_model(self.root / "pytorch_model.bin")
        write(model, lfs_pointer(model) + "note: edited\n")
        self.create().fails("not-a-checkpoint", cause="lfs-pointer").says("git-lfs refuses")


class NotKnown(Case):
    def test_version_is_not_damage(self):
        gguf = b"GGUF" + struct.pack("<III", 1, 0, 0)
        for name, content in (("model.gguf", gguf), ("model.npy", b"\x93NUMPY\4\0")):
            with self.subTest(name):
                self.clear()
                write_sums(self.root, write(self.root / name, content))
                run = self.verify().warns("format-unrecognised").says("version")
                self.assertEqual(run.check(*run.entries, "weights")["status"], "skipped")

    def test_type_is_not_damage(self):
        model = save_safetensors(self.root / "model.safetensors", {"w": floats(2, 2)})
        change(model, lambda data: data.replace(b"F32", b"F12"))
        self.create("--strict").is_clean(skipping="weights: w has the unknown type F12")


class Containers(Case):
    def test_archive_appended_to_itself(self):
        change(save_torch(self.root / "model.pt", {"w": floats(2, 2)}), lambda data: data + data)
        self.create().fails("checkpoint-corrupt", cause="trailing-bytes")

    def test_total_size_of_whole_storages(self):
        index = sharded_model(self.root)
        for size, parameters, code in ((256, 32, 0), (256, 64, 1), (256, None, 1), (64, 32, 1)):
            with self.subTest(size=size, parameters=parameters), editing(index) as fields:
                fields["metadata"] = {"total_size": size, "total_parameters": parameters}
            self.verify().exits(code)

    def test_index_of_a_variant(self):
        index = sharded_model(self.root).rename(self.root / "model.safetensors.index.fp16.json")
        change(index, lambda data: data[:-9])
        self.inspect(index).exits(1).finding("checkpoint-corrupt")

    def test_file_named_just_onnx(self):
        write_sums(self.root, save_model(self.root / "model.pt"), write(self.root / ".onnx", "notes\n"))
        self.verify("--strict").is_clean()

    def test_arrays_saved_one_after_another(self):
        write(self.root / "model.npy", 2 * next((SAMPLES / "numpy").glob("*.npy")).read_bytes())
        self.assertEqual(len(self.inspect(self.root / "model.npy").exits(0).report["tensors"]), 2)


class Growth(Case):
    def test_trainer_state_past_the_limit_on_configs(self):
        save_model(self.root / "checkpoint-7/model.safetensors")
        log = '{"loss": NaN, "step": 1},' * 2_800_000
        state = write(self.root / "checkpoint-7/trainer_state.json", f'{{"log_history": [{log}0], "global_step": 7}}')
        self.assertEqual(self.create("--strict").is_clean().entries["checkpoint-7"]["step"], 7)
        self.verify("--strict", "--jobs=2", memory_mib=64).is_clean()
        self.manifest.unlink()
        change(state, lambda data: data[:-40])
        self.create().fails("config-invalid")
