"""ML-Agents runs, tensor tables, shard indexes and checksum lists, and how a folder's manifest is found."""

import json
import math
import shutil

from harness import Case
from releases import (SAMPLES, change, copy, editing, flip, floats, lfs_pointer, load_json, mlagents_run, poked,
                      save_json, save_model, save_safetensors, sha256, sharded_model, tensor_table, write, write_sums)


class MlAgents(Case):
    def setUp(self):
        super().setUp()
        self.status = mlagents_run(self.root)
        self.walker = self.root / "Walker"

    def test_good_run(self):
        run = self.verify("--strict").is_clean(skipping="no digest").notes("digest-undeclared")
        run.notes("file-unlisted", path="Walker/checkpoint.pt")
        self.assertEqual(run.report["manifest"]["dialect"], "ml-agents")
        self.assertEqual([(entry["step"], entry["reward"]) for entry in run.entries.values()],
                         [(500, 1.25), (1000, 2.5), (1500, 3.75), (1500, 3.75)])

    def test_auxiliary_file_of_another_step(self):
        with editing(self.status) as status:
            first, second = status["Walker"]["checkpoints"][:2]
            second["auxillary_file_paths"] = first["auxillary_file_paths"]
        self.verify().only_in("Walker-1000").finding("checkpoint-step-mismatch", path="Walker/Walker-500.pt")

    def test_final_model_of_a_step_that_is_not_listed(self):
        with editing(self.status) as status:
            del status["Walker"]["checkpoints"][-1]
        self.verify().warns("claim-unconfirmed", path="Walker.onnx").says("step 1,500")

    def test_behaviour_names_too_long_for_a_folder(self):
        with editing(self.status) as status:
            status["W" * 300 + "a"] = status["W" * 300 + "b"] = status.pop("Walker")
        self.verify().refuses("longer than 255 bytes")

    def test_text_shows_reward_elo_and_the_computed_digests(self):
        with editing(self.status) as status:
            status["Walker"]["elo"] = 1234.25
        out = self.text().exits(0).out
        for text in ("reward", "3.75", "1234", sha256(self.walker / "Walker-500.pt"), "no SHA-256 is declared"):
            self.assertIn(text, out.replace(",", ""))

    def test_from_the_file_and_from_inside(self):
        self.verify(path=self.status).is_clean(skipping="no digest")
        self.verify(path="training_status.json", cwd=self.status.parent).is_clean(skipping="no digest")
        self.verify(path=".", cwd=self.root).is_clean(skipping="no digest")

    def test_paths_as_trainers_write_them(self):
        for prefix, separator in (("results/first_try/", "\\"), ("./results/release/", "/"), ("/data/out/a/b/", "/"),
                                  ("C:/Users/me/Unity Project/results/x/", "\\"), ("../results/x/", "/")):
            with self.subTest(prefix):
                mlagents_run(self.root, prefix=prefix, separator=separator)
                self.assertIn("Walker/Walker-500.pt", self.verify().is_clean(skipping="no digest").files)

    def test_older_formats(self):
        for version in ("0.1.0", "0.2.0"):
            with self.subTest(version):
                self.clear()
                mlagents_run(self.root, version)
                self.verify().exits(0).finds(*["format-unrecognised"] * (4 if version == "0.1.0" else 0))
                next(self.walker.glob("Walker-500.*n*")).unlink()
                self.verify().exits(1).only_in("Walker-500")

    def test_unknown_format(self):
        mlagents_run(self.root, "0.30.0")
        self.verify().refuses(r"0\.30\.0")

    def test_steps_past_32_bits(self):
        self.clear()
        mlagents_run(self.root, steps=(2**31 + 5, 2**32 + 5))
        self.assertEqual(self.verify().is_clean(skipping="no digest").entries["Walker-final"]["step"], 2**32 + 5)

    def test_odd_rewards_and_curriculum_parameters(self):
        with editing(self.status) as status:
            for record, reward in zip(status["Walker"]["checkpoints"], (None, math.nan, -math.inf)):
                record["reward"] = reward
            status["wall_height"] = {"lesson_num": 2}
        run = self.verify().is_clean(skipping="no digest")
        self.assertEqual([e["reward"] for e in run.entries.values()], [None, None, None, 3.75])

    def test_steps_go_backwards(self):
        with editing(self.status) as status:
            records = status["Walker"]["checkpoints"]
            records[0], records[1] = records[1], records[0]
        self.verify().fails("manifest-invalid").says("backwards")

    def test_missing_auxiliary_file(self):
        (self.walker / "Walker-1500.pt").unlink()
        self.verify().fails("file-missing", path="Walker/Walker-1500.pt")

    def test_final_model_is_an_older_one(self):
        copy(self.walker / "Walker-500.onnx", self.root / "Walker.onnx")
        self.verify().fails("final-checkpoint-mismatch").only_in("Walker-final")

    def test_damaged_last_step_does_not_fail_the_final_model(self):
        change(self.walker / "Walker-1500.onnx", lambda data: data[:100])
        self.verify().fails("checkpoint-corrupt").only_in("Walker-1500")

    def test_state_of_another_step(self):
        copy(self.walker / "Walker-500.pt", self.walker / "Walker-1000.pt")
        self.verify().fails("checkpoint-step-mismatch").only_in("Walker-1000")

    def test_file_named_for_another_step(self):
        (self.walker / "Walker-500.onnx").rename(self.walker / "Walker-499.onnx")
        change(self.status, lambda data: data.replace(b"500.onnx", b"499.onnx", 1))
        self.verify().fails("checkpoint-step-mismatch", found="499")

    def test_junk_or_a_pointer_for_a_model(self):
        model = self.walker / "Walker-500.pt"
        write(model, lfs_pointer(model))
        self.verify().fails("not-a-checkpoint", cause="lfs-pointer")
        write(model, "not a model at all\n")
        self.verify().fails("not-a-checkpoint")

    def test_equal_models(self):
        copy(self.walker / "Walker-1500.onnx", self.walker / "Walker-500.onnx")
        self.verify().warns("duplicate-checkpoint")
        copy(self.walker / "Walker-1500.onnx", self.walker / "Walker-1000.onnx")
        self.verify("--strict").is_clean(skipping="no digest").notes("duplicate-checkpoint")

    def test_configuration(self):
        configuration = self.root / "configuration.yaml"
        write(configuration, "behaviors: !!python/object/apply:mlagents.trainers.settings.DefaultTrainerDict\n"
                             "  dictitems:\n    Walker:\n      trainer_type: ppo\n")
        self.verify().is_clean(skipping="no digest")
        write(configuration, "behaviors:\n  Crawler: {}\n")
        self.verify().fails("config-invalid").says("Walker")
        configuration.unlink()
        self.verify().is_clean(skipping="no digest")

    def test_two_behaviours_share_one_broken_configuration(self):
        for path in [*self.root.glob("Walker/Walker-*"), self.root / "Walker.onnx"]:
            copy(path, self.root / str(path.relative_to(self.root)).replace("Walker", "Runner"))
        with editing(self.status) as status:
            status["Runner"] = json.loads(json.dumps(status["Walker"]).replace("Walker", "Runner"))
        self.verify().fails("config-invalid").says("Runner")
        write(self.root / "configuration.yaml", "behaviors: [\n")
        self.verify().finds("config-invalid", "config-invalid").only_in("Runner-final", "Walker-final")


class TensorTable(Case):
    def setUp(self):
        super().setUp()
        self.table = tensor_table(self.root)
        self.blob = self.root / "agent_weights.bin"

    def test_good_table(self):
        write(self.root / "other.bin", "other")
        run = self.verify("--strict").is_clean(skipping="no digest").notes("digest-undeclared")
        self.assertEqual(run.files["agent_weights.bin"]["expected_bytes"], 200)
        self.assertEqual(run.entries["agent_weights"]["elements"], 50)

    def test_blob_by_the_title_line(self):
        write(self.root / "other.bin", "other")
        pasted = write(self.root / "pasted.txt", "exported/agent_manifest.json\n\n" + self.table.read_text())
        self.assertEqual(list(self.verify(path=pasted).warns("manifest-wrapped").files), ["agent_weights.bin"])

    def test_only_blob_then_several(self):
        self.blob.rename(self.root / "a.bin")
        self.assertEqual(list(self.verify().is_clean(skipping="no digest").files), ["a.bin"])
        write(self.root / "b.bin", "other")
        self.verify().fails("file-missing", cause="ambiguous").says(r"a\.bin.*b\.bin.*--blob")
        self.verify("--blob", "release/a.bin").is_clean(skipping="no digest")
        self.verify("--blob", "release/b.bin").fails("size-mismatch")

    def test_blob_elsewhere(self):
        self.blob.rename(self.top / "weights.raw")
        self.verify().fails("file-missing").says("--blob")
        self.verify("--blob", "weights.raw").is_clean(skipping="no digest")
        self.verify("--blob", "absent.raw").fails("file-missing").says("absent.raw")

    def test_blob_for_another_dialect(self):
        write_sums(self.root, self.blob)
        self.verify("--blob", self.blob, path="release/SHA256SUMS").refuses("--blob")

    def test_blob_of_another_size(self):
        change(self.blob, lambda data: data + b"\0")
        self.verify().fails("size-mismatch", cause=None)
        change(self.blob, lambda data: data[:100])
        self.verify().fails("size-mismatch", cause="truncated").says("cuts off in_b.*out_w")

    def test_tables_that_do_not_tile(self):
        for fields, pattern in (({"offset": 116}, "overlap"), ({"offset": 124}, "gap"), ({"shape": [4, 6]}, "shape"),
                                ({"length": -1}, "whole number"), ({"offset": 2**64 - 4}, "whole number")):
            with self.subTest(fields):
                with editing(tensor_table(self.root)) as table:
                    table["tensors"]["out_w"].update(fields)
                self.verify().fails("tensor-table-invalid").says("out_w").says(pattern)
                self.verify("--manifest-only").fails("tensor-table-invalid")

    def test_misaligned_tensor(self):
        change(self.table, lambda data: data.replace(b"120", b"122"))
        self.verify().exits(1).says("out_w.*aligned")

    def test_total_bytes(self):
        save_json(self.table, load_json(self.table) | {"total_bytes": 200})
        self.verify().is_clean(skipping="no digest")
        save_json(self.table, load_json(self.table) | {"total_bytes": 204})
        self.verify().fails("tensor-table-invalid").says("total_bytes")

    def test_values_are_scanned(self):
        write(self.blob, poked(floats(50), 24, math.nan).data)
        self.verify().fails("tensor-nan").says(r"in_b \(1 of 6")
        write(self.blob, floats(30).data + bytes(80))
        self.verify().warns("tensor-all-zero").says("out_w")


class ShardIndex(Case):
    stem, extension = "model", "safetensors"

    def setUp(self):
        super().setUp()
        self.index = sharded_model(self.root, self.stem, self.extension)
        self.shards = sorted(self.root.glob("*-of-*"))

    def test_good_index(self):
        run = self.verify("--strict", "--complete").is_clean(skipping="no digest").notes("digest-undeclared")
        self.assertEqual([entry["elements"] for entry in run.entries.values()], [32])
        self.assertEqual(len(run.files), 3)

    def test_shard_not_shipped(self):
        self.shards[1].unlink()
        self.verify().fails("file-missing", path=self.shards[1].name)
        self.verify("--ignore-missing").fails("file-missing")

    def test_shard_cut_short(self):
        change(self.shards[0], lambda data: data[:-8])
        self.verify().fails("checkpoint-corrupt", cause="truncated")

    def test_index_names_a_tensor_that_its_shard_lacks(self):
        with editing(self.index) as index:
            index["weight_map"]["lm_head.weight"] = self.shards[1].name
        self.verify().fails("index-mismatch").says("lm_head")

    def test_shard_holds_a_tensor_that_the_index_lacks(self):
        save_model(self.shards[1])
        self.verify().exits(1).finds("index-mismatch", "index-mismatch").says(r"\bw \(in")

    def test_stale_total_size(self):
        with editing(self.index) as index:
            index["metadata"]["total_size"] = 4096
        self.verify().fails("index-mismatch", found="128 bytes")

    def test_shards_of_another_save(self):
        for shard in self.shards:
            shard.rename(shard.with_name(shard.name.replace("of-00002", "of-00003")))
        hint = self.verify().finds("file-missing", "file-missing").findings[0]["hint"]
        self.assertRegex(hint, "00001-of-00003.*00002-of-00003")

    def test_shard_outside_the_release(self):
        self.shards[0].rename(self.top / self.shards[0].name)
        with editing(self.index) as index:
            index["weight_map"]["layer1.weight"] = "../" + self.shards[0].name
        self.verify().fails("path-unsafe")

    def test_index_and_shards_in_a_checksum_list(self):
        write_sums(self.root, self.index, *self.shards)
        self.assertEqual(self.verify("--complete").is_clean().report["summary"]["files"], 3)
        flip(self.shards[0], floats(4, 4, seed=("layer1.weight", 0)).data)
        self.verify().fails("digest-mismatch", path=self.shards[0].name)


class TorchShardIndex(ShardIndex):
    stem, extension = "pytorch_model", "bin"


class Checksums(Case):
    def test_every_form(self):
        forms = {"a.pt": "{0}  {1}\n", "b c.pt": "{0} *{1}\r\n", "sub/d.pt": "{0}  ./{1}\n",
                 "e (1).pt": "SHA256 ({1}) = {0}\n", "f.pt": "SHA2-256({1})= {0}\n", "#g.pt": "{0}  {1}"}
        lines = [form.format(sha256(save_model(self.root / name)), name) for name, form in forms.items()]
        write(self.root / "SHA256SUMS", "# release 1\n\n" + "".join(lines))
        self.assertCountEqual(self.verify("--complete").is_clean().files, forms)
        change(self.root / "b c.pt", lambda data: data + b"x")
        self.assertEqual(self.verify().fails("digest-mismatch", path="b c.pt").findings[0]["location"]["line"], 4)

    def test_escaped_names(self):
        names = {"line\nbreak.txt": r"line\nbreak.txt", "back\\slash.txt": r"back\\slash.txt", "c\rr.txt": r"c\rr.txt"}
        for form in ("\\{0}  {1}\n", "\\SHA256 ({1}) = {0}\n"):
            lines = [form.format(sha256(write(self.root / name, name)), escaped) for name, escaped in names.items()]
            write(self.root / "SHA256SUMS", "".join(lines))
            self.assertCountEqual(self.verify("--complete").is_clean().files, names)

    def test_written_on_windows(self):
        digest = sha256(save_model(self.root / "sub/a.pt")).upper()
        for encoding in ("utf-8-sig", "utf-16"):
            write(self.root / "SHA256SUMS", f"{digest}  .\\sub\\a.pt\r\n".encode(encoding))
            self.assertEqual(list(self.verify().is_clean().files), ["sub/a.pt"])

    def test_malformed_lines(self):
        good = f"{sha256(write(self.root / 'notes.txt', 'notes'))}  notes.txt\n"
        save_model(self.root / "b.pt")
        for bad in ("a" * 63 + "  b.pt", "a" * 64, "a" * 32 + "  b.pt", "b.pt: OK"):
            for lines, line in (((good, bad), 2), ((bad, "\n", good), 1)):
                with self.subTest(bad=bad, line=line):
                    write(self.root / "SHA256SUMS", "".join(lines))
                    run = self.verify("--exclude", "b.pt").fails("manifest-invalid")
                    self.assertEqual(run.findings[0]["location"]["line"], line)
                    self.assertEqual(run.report["summary"]["digests_matched"], 1)

    def test_one_file_listed_twice(self):
        model = save_model(self.root / "a.pt")
        write_sums(self.root, model, model)
        self.verify().is_clean()
        change(self.root / "SHA256SUMS", lambda data: data + b"a" * 64 + b"  a.pt\n")
        self.verify().exits(1)

    def test_list_with_nothing_in_it(self):
        write(self.root / "SHA256SUMS", "# to do\n")
        self.assertNotEqual(self.verify().code, 0)

    def test_known_digests(self):
        vectors = {"empty": (b"", "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"),
                   "abc": (b"abc", "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad"),
                   "million": (b"a" * 10**6, "cdc76e5c9914fb9281a1c7e284d73e67f1809a48a497200e046d39ccc7112cd0")}
        lines = [f"{digest}  {write(self.root / name, data).name}\n" for name, (data, digest) in vectors.items()]
        write(self.root / "SHA256SUMS", "".join(lines))
        self.assertEqual(self.verify().is_clean().report["summary"]["digests_matched"], 3)


class Discovery(Case):
    def test_order_of_names(self):
        sharded_model(self.root)
        mlagents_run(self.root)
        digests = {"a.txt": sha256(write(self.root / "a.txt", "a"))}
        save_json(self.root / "release-manifest.yml", digests)
        save_json(self.root / "MANIFEST.JSON", digests)
        for name in ("MANIFEST.JSON", "release-manifest.yml", "run_logs/training_status.json",
                     "model.safetensors.index.json"):
            self.assertEqual(self.verify().exits(0).report["manifest"]["path"], f"release/{name}")
            (self.root / name).unlink()
        self.verify().refuses("no manifest")

    def test_two_of_one_rank(self):
        write_sums(self.root, model := save_safetensors(self.root / "a.safetensors", {"w": floats(2)}))
        save_json(self.root / "checksums.json", {model.name: sha256(model)})
        self.verify().refuses("(?=.*SHA256SUMS)(?=.*checksums.json)")
        self.verify(path="release/checksums.json").is_clean()

    def test_no_manifest(self):
        self.verify().refuses("no manifest.*create")
        self.verify(path="absent").refuses("absent")

    def test_checkpoint_in_place_of_a_manifest(self):
        for name in ("torch/release.pt", "safetensors/single.safetensors"):
            self.verify(path=SAMPLES / name).refuses("inspect")

    def test_real_shard_index(self):
        shutil.copytree(SAMPLES / "safetensors/sharded", self.root, dirs_exist_ok=True)
        run = self.verify("--complete").is_clean(skipping="no digest")
        self.assertEqual(run.report["manifest"]["dialect"], "shard-index")
