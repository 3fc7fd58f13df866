"""Keras, HDF5, TensorFlow, TFLite and Flax releases, and formats that are sealed without being read."""

import io
import json
import shutil
import tarfile
import zipfile

from harness import FIXTURES, Case
from releases import copy, floats, poked, save_model, write, write_sums

SAMPLES = FIXTURES / "frameworks"
BINARY = bytes(range(256))
DATA = ".data-00000-of-00001"


def sample(name):
    return (SAMPLES / name).read_bytes()


class Frameworks(Case):
    def checkpoint(self, name, prefix="model"):
        for path in SAMPLES.glob(f"tensorflow/{name}.*"):
            copy(path, self.root / path.name.replace(name, prefix, 1))

    def test_equal_recorded_weights_do_not_make_two_tensorflow_checkpoints_the_same(self):
        for ending, findings in (("index", ()), ("pt", ("duplicate-checkpoint",))):
            models = {f"ckpt-{n}": {"checkpoint": f"ckpt-{n}.{ending}", "checkpoint_sha256": str(n) * 64,
                                    "weights_sha256": "ab" * 32} for n in (1, 2)}
            write(self.root / "manifest.json", json.dumps({"models": models}))
            self.verify("--manifest-only").finds(*findings)

    def saved_model(self, folder="net"):
        shutil.copytree(SAMPLES / "saved_model", self.root / folder, dirs_exist_ok=True)
        return self.root / folder

    def summed(self, *leave_out):
        (self.root / "SHA256SUMS").unlink(missing_ok=True)
        paths = [path for path in sorted(self.root.rglob("*")) if path.is_file() and path.name not in leave_out]
        write_sums(self.root, *paths)
        run = self.verify()
        (self.root / "SHA256SUMS").unlink()
        return run

    def sealed(self, entries, skipping=None):
        """Clean under a list of digests and under `create`. Returns the entries of the manifest."""
        self.summed().is_clean(skipping)
        self.create("--strict").is_clean(skipping)
        self.verify("--strict", "--complete").is_clean(skipping)
        models = json.loads(self.manifest.read_text())["models"]
        self.assertCountEqual(models, entries)
        self.manifest.unlink()
        return models

    def refused(self, rule, **fields):
        self.summed().fails(rule, **fields)
        return self.create().fails(rule, **fields)


class SingleFiles(Frameworks):
    def test_each_is_one_entry_with_the_count_of_its_weights(self):
        truth = json.loads(sample("truth.json"))["files"]
        for name in ("keras/keras3.keras", "keras/keras2.h5", "keras/attention.weights.h5", "tflite/int8.tflite",
                     "flax/train_state.msgpack"):
            with self.subTest(name):
                self.clear()
                write(self.root / ("model." + name.split(".")[-1]), sample(name))
                self.assertEqual(self.sealed(["model"])["model"]["state_tensor_elements"], truth[name]["parameters"])

    def test_a_cut_is_named(self):
        for name in ("keras/keras3.keras", "keras/keras2.h5", "tflite/float32.tflite", "flax/params.msgpack"):
            with self.subTest(name):
                self.clear()
                write(self.root / ("model." + name.split(".")[1]), sample(name)[:-20])
                self.refused("checkpoint-corrupt", cause="truncated")

    def test_nan_fails_in_the_weights_under_any_name(self):
        for name in ("model.h5", "notes.dat"):
            self.clear()
            write(self.root / name, sample("keras/bfloat16.weights.h5"))
            self.summed().exits(1).finding("tensor-nan", severity="error")

    def test_a_metric_beside_the_params_is_a_note_and_is_not_counted(self):
        def packed(value):
            if isinstance(value, dict):
                return bytes([0x80 + len(value)]) + b"".join(packed(key) + packed(item) for key, item in value.items())
            if isinstance(value, str):
                return bytes([0xa0 + len(value)]) + value.encode()
            array = bytes([0x93, 0x90 + len(value.shape), *value.shape]) + packed("float32")
            array += bytes([0xc4, len(value.data)]) + value.data
            return bytes([0xc7, len(array), 1]) + array

        params, nan = {"dense": {"kernel": floats(2, 3)}}, poked(floats(4), 1, float("nan"))
        write(self.root / "model.msgpack", packed({"params": params, "silhouette": nan}))
        self.assertEqual(self.summed().notes("tensor-nan").entries["model.msgpack"]["elements"], 6)
        for tree in ({"params": params | {"gain": nan}}, params | {"gain": nan},
                     {"params": params, "batch_stats": {"var": nan}}):
            write(self.root / "model.msgpack", packed(tree))
            self.summed().fails("tensor-nan")

    def test_a_changed_weight_in_a_keras_archive_fails_its_crc(self):
        with zipfile.ZipFile(SAMPLES / "keras/keras3.keras") as archive:
            member = archive.getinfo("model.weights.h5")
        data = bytearray(sample("keras/keras3.keras"))
        data[member.header_offset + member.file_size] ^= 1
        write(self.root / "model.keras", data)
        self.refused("checkpoint-corrupt", cause="crc")

    def test_the_step_of_a_train_state_is_read(self):
        write(self.root / "step_200/checkpoint_200", sample("flax/train_state.msgpack"))
        self.create().exits(1).says("100")

    def test_chunks_show_as_not_checked(self):
        write(self.root / "model.h5", sample("hdf5/chunked.h5"))
        self.assertEqual(self.summed().is_clean("chunks").check("model.h5", "weights")["status"], "skipped")

    def test_a_file_that_only_has_such_an_ending_is_not_accused(self):
        save_model(self.root / "model.safetensors")
        write(self.root / "measurements.h5", sample("hdf5/earliest.h5"))
        for name in ("train.hdf5", "test.hdf5"):
            write(self.root / "data" / name, sample("hdf5/latest.h5"))
        write(self.root / "settings.msgpack", sample("settings.msgpack"))
        write(self.root / "passages.index", b"IxF2" + BINARY)
        self.summed().is_clean("no weights were found").notes("tensor-nan")
        self.create("--strict").is_clean("no weights were found")

    def test_keras_shards_are_one_entry_and_a_missing_one_is_named(self):
        first, second = "model_00000.weights.h5", "model_00001.weights.h5"
        write(self.root / "net" / first, sample("keras/keras3.weights.h5"))
        write(self.root / "net" / second, sample("keras/attention.weights.h5"))
        write(self.root / "net/model.weights.json", json.dumps({"weight_map": {"/a": first, "/b": [first, second]}}))
        self.assertEqual(self.sealed(["net"])["net"]["state_tensor_elements"], 103)
        (self.root / "net" / second).unlink()
        self.refused("part-missing", path="net/" + second)

    def test_copies_for_other_frameworks_are_not_held_to_the_torch_model(self):
        save_model(self.root / "model.safetensors")
        write(self.root / "tf_model.h5", sample("keras/keras2_weights.h5"))
        write(self.root / "flax_model.msgpack", sample("flax/params.msgpack"))
        self.sealed(["model"])


class Checkpoints(Frameworks):
    def test_each_step_is_one_entry(self):
        self.checkpoint("keras2", "ckpt-100")
        self.checkpoint("keras3", "ckpt-200")
        write(self.root / "checkpoint", 'model_checkpoint_path: "ckpt-200"\n')
        models = self.sealed(["ckpt-100", "ckpt-200"])
        self.assertEqual([model["state_tensor_elements"] for model in models.values()], [23, 23])

    def test_slices_in_several_files_are_counted_and_scanned(self):
        self.checkpoint("sliced")
        self.assertEqual(self.sealed(["model"])["model"]["state_tensor_elements"], 80)

    def test_no_changed_byte_of_the_data_goes_unnoticed(self):
        self.checkpoint("keras2")
        whole = sample("tensorflow/keras2" + DATA)
        for at in (0, 100, len(whole) - 1):
            write(self.root / ("model" + DATA), whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1:])
            self.refused("checkpoint-corrupt", cause="crc", path="model" + DATA)

    def test_nan_is_found_and_a_list_of_strings_is_not_checked(self):
        self.checkpoint("types")
        run = self.summed().exits(1).says("4 tensors with NaN")
        self.assertIn("CRC-32C of words", run.check("model.index", "contents")["detail"])

    def test_a_missing_or_short_part_is_named(self):
        for name, rule in (("model.index", "part-missing"), ("model" + DATA, "file-missing")):
            with self.subTest(name):
                self.checkpoint("keras2")
                write(self.root / name, (self.root / name).read_bytes()[:500])
                self.refused("checkpoint-corrupt", path=name, cause="truncated")
                (self.root / name).unlink()
                self.refused(rule, path=name)

    def test_a_part_that_a_manifest_leaves_out_is_not_missing(self):
        self.checkpoint("keras2")
        self.summed("model.index").is_clean("without its index")
        self.summed("model" + DATA).exits(0)


class SavedModels(Frameworks):
    def test_the_folder_is_one_entry(self):
        self.saved_model()
        self.assertEqual(self.sealed(["net"])["net"]["state_tensor_elements"], 15)

    def test_a_missing_part_is_named(self):
        for name in ("saved_model.pb", "variables/variables.index", "assets/vocabulary.txt"):
            with self.subTest(name):
                (self.saved_model() / name).unlink()
                self.refused("part-missing", path="net/" + name)
        shutil.rmtree(self.saved_model() / "variables")
        self.refused("part-missing", path="net/variables/variables.index")

    def test_a_cut_graph_is_damaged(self):
        write(self.saved_model() / "saved_model.pb", sample("saved_model/saved_model.pb")[:5000])
        self.refused("checkpoint-corrupt", cause="truncated")

    def test_a_part_that_a_manifest_leaves_out_is_not_missing(self):
        self.saved_model()
        self.summed("saved_model.pb", "vocabulary.txt").is_clean()
        run = self.summed("variables.index", "variables" + DATA).is_clean("variables.index was not read")
        self.assertEqual(run.check("net/saved_model.pb", "weights")["status"], "skipped")


class NotRead(Frameworks):
    def orbax_step(self, step):
        folder = self.root / str(step)
        write(folder / "_CHECKPOINT_METADATA", json.dumps({"init_timestamp_nsecs": step}))
        write(folder / "default/_METADATA", json.dumps({"tree_metadata": {}}))
        write(folder / "default/bias/.zarray", "{}")
        for database in ("default", "default/ocdbt.process_0"):
            write(folder / database / "manifest.ocdbt", b"\x0c\xdb\x3a\x2a" + BINARY)
            write(folder / database / "d/0123", b"\x0c\xdb\x20\xde" + BINARY * step)
        return folder

    def test_each_orbax_step_is_one_entry(self):
        self.orbax_step(10)
        last = self.orbax_step(20)
        self.assertIn("10/default/bias/.zarray", str(self.sealed(["10", "20"], "is not read")["10"]))
        (last / "default/manifest.ocdbt").unlink()
        self.refused("part-missing", path="20/default/manifest.ocdbt")

    def test_a_core_ml_package_is_one_entry(self):
        package = self.root / "net.mlpackage"
        write(package / "Manifest.json", "{}")
        write(package / "Data/com.apple.CoreML/model.mlmodel", b"\x08\x07\x12\x00")
        write(package / "Data/com.apple.CoreML/weights/weight.bin", BINARY)
        self.sealed(["net.mlpackage"], "is not read")
        (package / "Manifest.json").unlink()
        self.refused("part-missing", path="net.mlpackage/Manifest.json")

    def test_what_looks_like_weights_shows_as_not_checked(self):
        with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
            tar.addfile(tarfile.TarInfo("./weights"))
        files = {"a.nemo": archive.getvalue(), "b.tar": archive.getvalue(), "frozen.pb": b"\n" + BINARY,
                 "c.engine": BINARY, "d.ot": BINARY, "e.mlmodel": b"\x08\x04\x12\x00", "f.pdiparams": BINARY}
        for name, content in files.items():
            write(self.root / name, content)
        write(self.root / "floor.plan", "only text\n")
        run = self.summed().is_clean("is not read")
        for name in files:
            self.assertEqual([run.check(name, check)["status"] for check in ("contents", "weights")], ["skipped"] * 2)
        self.assertNotIn("skipped", [check["status"] for check in run.entries["floor.plan"]["checks"]])

    def test_a_name_that_promises_more_is_not_excused(self):
        write(self.root / "model.safetensors", b"lmgg" + BINARY)
        self.create().fails("not-a-checkpoint")
