"""What the checkpoints hold: the real writers' samples, and releases that are wrong although their digests match."""

import math
import pickle

from harness import Case
from releases import (HTML, SAMPLES, WIDTHS, Global, change, checkpoint, copy, flip, floats, lfs_pointer, list_alone,
                      load_json, minimal_config, poked, replace, reseal, save_model, save_safetensors, save_torch,
                      scales_release, with_weight, write, write_sums, zeros)

TRUTH = {name: facts for name, facts in load_json(SAMPLES / "truth.json")["files"].items() if "tensors" in facts}
DTYPES = {"F64": "float64", "F32": "float32", "F16": "float16", "BF16": "bfloat16", "C64": "complex64", "BOOL": "bool",
          "F8_E4M3": "float8_e4m3fn", "F8_E5M2": "float8_e5m2", "F8_E4M3FNUZ": "float8_e4m3fnuz",
          "F8_E5M2FNUZ": "float8_e5m2fnuz", "I64": "int64", "I32": "int32", "I16": "int16", "I8": "int8",
          "U16": "uint16", "U8": "uint8"}
UNHEALTHY = {
    "gguf/q8_0_nan.gguf": ["tensor-nan"],
    "numpy/fortran_big_endian.npy": ["tensor-nan", "tensor-inf"],
    "onnx/float_data.onnx": ["tensor-nan", "tensor-inf"],
    "safetensors/nonfinite.safetensors": ["tensor-nan", "tensor-inf"],
    "torch/dtypes_nonfinite.pt": ["tensor-nan", "tensor-inf"],
    "torch/foreign_global.pt": ["pickle-unknown-import"],
    "torch/foreign_global_protocol4.pt": ["pickle-unknown-import"],
    "torch/has_inf.pt": ["tensor-inf"],
    "torch/has_nan.pt": ["tensor-nan"],
    "torch/meta.pt": ["tensor-no-data"],
    "torch/negative_zero_weight.pt": ["tensor-all-zero"],
    "torch/skip_data.pt": ["tensor-all-zero"],
    "torch/zero_weight.pt": ["tensor-all-zero"],
}
FORMATS = ("torch/release.pt", "torch/legacy.pt", "torch/deflated.pt", "safetensors/single.safetensors",
           "onnx/raw_data.onnx", "gguf/f32.gguf", "numpy/plain.npy", "numpy/stored.npz")


class Samples(Case):
    def test_inspect_agrees_with_the_real_readers(self):
        self.assertGreater(len(TRUTH), 50)
        for name, facts in TRUTH.items():
            with self.subTest(name):
                found = self.inspect(SAMPLES / name).exits(0).report
                for key in ("format", "bytes", "sha256", "state_dict_at", "tensor_count", "total_elements",
                            "nan_count", "inf_count"):
                    self.assertEqual(found[key], facts[key], key)
                metadata = {key: value for key, value in facts["metadata"].items() if not key.startswith("GGUF.")}
                self.assertEqual({key: found["metadata"].get(key) for key in metadata}, metadata)
                self.assertEqual(found["config"], facts.get("config"))
                self.assertCountEqual([i["name"] for i in found["pickle_imports"]], facts.get("pickle_globals", []))
                self.assertCountEqual([tensor["name"] for tensor in found["tensors"]], facts["tensors"])
                for tensor in found["tensors"]:
                    wanted = facts["tensors"][tensor["name"]]
                    wanted = wanted | {"dtype": DTYPES.get(wanted["dtype"], wanted["dtype"])}
                    self.assertEqual({key: tensor[key] for key in wanted}, wanted, tensor["name"])

    def test_healthy_samples_are_quiet_and_the_others_are_not(self):
        for name in TRUTH:
            with self.subTest(name):
                write(self.root / "SHA256SUMS", f"{TRUTH[name]['sha256']}  {name}\n")
                self.verify("--root", SAMPLES, "--exclude", "*").finds(*UNHEALTHY.get(name, []))

    def test_each_format_cut_short(self):
        for name in FORMATS:
            data = (SAMPLES / name).read_bytes()
            padding = 20 if name.endswith(".gguf") else 0
            for length in (len(data) - padding - 1, len(data) // 2):
                with self.subTest(name=name, length=length):
                    self.clear()
                    list_alone(model := write(self.root / f"model{(SAMPLES / name).suffix}", data[:length]))
                    self.verify().fails("checkpoint-corrupt", cause="truncated")
                    self.verify("--quick").fails("checkpoint-corrupt", cause="truncated")
                    self.assertIsNone(self.inspect(model).fails("checkpoint-corrupt").report["tensor_count"])

    def test_trailing_bytes(self):
        for name in set(FORMATS) - {"onnx/raw_data.onnx"}:
            with self.subTest(name):
                self.clear()
                list_alone(write(self.root / f"model{(SAMPLES / name).suffix}", (SAMPLES / name).read_bytes() + HTML))
                self.verify().fails("checkpoint-corrupt", cause="trailing-bytes")

    def test_content_against_extension(self):
        for sample, name in (("torch/release.pt", "model.safetensors"), ("safetensors/single.safetensors", "model.pt"),
                             ("gguf/f32.gguf", "model.onnx")):
            self.clear()
            list_alone(copy(SAMPLES / sample, self.root / name))
            self.verify().warns("extension-mismatch")

    def test_format_is_found_by_content(self):
        for name in FORMATS:
            with self.subTest(name):
                list_alone(copy(SAMPLES / name, self.root / "model.bin"))
                self.assertEqual(self.verify().is_clean().files["model.bin"]["format"], TRUTH[name]["format"])

    def test_step_in_each_layout(self):
        for name in ("torch/lightning.ckpt", "torch/legacy.pt", "torch/unity_ppo.pt", "torch/tensor_step.pt",
                     "torch/numpy_values.pt", "torch/large_integers.pt", "safetensors/metadata.safetensors",
                     "gguf/f32.gguf"):
            with self.subTest(name):
                facts = TRUTH[name]
                step = int(next(value for key, value in facts["metadata"].items() if key.endswith("step")))
                model = copy(SAMPLES / name, self.root / "model.bin")
                list_alone(model, step=step, state_tensor_elements=facts["total_elements"])
                self.verify().is_clean()
                list_alone(model, step=step + 1)
                self.verify().fails("checkpoint-step-mismatch")

    def test_tied_weights_may_be_counted_either_way(self):
        model = copy(SAMPLES / "torch/tied.pt", self.root / "model.pt")
        for count, detail in ((64, "under each name"), (32, "once")):
            list_alone(model, state_tensor_elements=count)
            self.assertIn(detail, self.verify().is_clean().check("small", "contents")["detail"])
        list_alone(model, state_tensor_elements=48)
        self.verify().fails("element-count-mismatch").says("64.*32")

    def test_onnx_external_data(self):
        list_alone(copy(SAMPLES / "onnx/external.onnx", self.root / "model.onnx"))
        self.verify().fails("file-missing", path="external.data")
        data = copy(SAMPLES / "onnx/external.data", self.root / "external.data")
        self.verify("--complete").is_clean(skipping="no digest").notes("digest-undeclared")
        change(data, lambda old: b"\0\0\xc0\x7f" + old[4:])
        self.verify().fails("tensor-nan")
        change(data, lambda old: old[:-1])
        self.verify().fails("checkpoint-corrupt", cause="truncated", path="external.data")

    def test_onnx_data_outside_the_release(self):
        model = (SAMPLES / "onnx/external.onnx").read_bytes().replace(b"external.data", b"../outer.data")
        list_alone(write(self.root / "model.onnx", model))
        copy(SAMPLES / "onnx/external.data", self.top / "outer.data")
        self.verify().fails("path-unsafe")


class Inspect(Case):
    def test_text(self):
        out = self.program("inspect", SAMPLES / "torch/has_nan.pt").exits(0).out
        for pattern in ("format +torch-zip", TRUTH["torch/has_nan.pt"]["sha256"], "step: 10000", r"vocab\.size: 8",
                        r"weight +float32 +4x4 .* 1 NaN", r"collections\.OrderedDict"):
            self.assertRegex(out, pattern)

    def test_long_table_is_folded_but_for_bad_tensors(self):
        tensors = {f"layer{i}": floats(2) for i in range(300)} | {"last": poked(floats(2), 0, math.nan)}
        model = save_safetensors(self.root / "model.safetensors", tensors)
        out = self.program("inspect", model).exits(0).out
        self.assertNotIn("layer299", out)
        self.assertRegex(out, "last .* 1 NaN")
        self.assertIn("layer299", self.program("inspect", model, "-v").out)

    def test_values_that_json_cannot_hold(self):
        model = save_torch(self.root / "model.pt", checkpoint("base", loss=math.nan, best=-math.inf))
        self.assertLessEqual({"loss", "best"}, set(self.inspect(model).exits(0).report["metadata"]))

    def test_risk_of_imports(self):
        model = save_torch(self.root / "model.pt", checkpoint("base", a=Global("os", "system"), b=Global("lab", "Net")))
        risks = {item["name"]: item["risk"] for item in self.inspect(model).exits(0).report["pickle_imports"]}
        self.assertEqual([risks[name] for name in ("os.system", "lab.Net", "torch.FloatStorage")],
                         ["dangerous", "unknown", "allowed"])

    def test_content_of_no_known_format(self):
        pointer = lfs_pointer(SAMPLES / "torch/release.pt")
        for content in (b"twenty-three bytes here", b"", HTML, pointer):
            run = self.program("inspect", write(self.root / "model.pt", content)).exits(1)
            self.assertRegex(run.out, "format-unrecognised|not-a-checkpoint")

    def test_what_cannot_be_opened(self):
        self.inspect("absent.pt").refuses("absent.pt")
        self.inspect("release").refuses("folder|directory")

    def test_link_that_the_user_names(self):
        (self.root / "model.pt").symlink_to(save_model(self.top / "elsewhere/model.pt"))
        self.assertEqual(self.inspect("release/model.pt").exits(0).report["total_elements"], 6)


class Resealed(Case):
    def setUp(self):
        super().setUp()
        scales_release(self.root)

    def base(self, content, *options):
        replace(self.root, "base/model.pt", content)
        return self.verify(*options)

    def test_minimal_configs_are_confirmed_from_inside(self):
        for scale in WIDTHS:
            replace(self.root, f"{scale}/config.yaml", minimal_config(scale))
        self.assertEqual(self.verify("--strict").is_clean().findings, [])

    def test_another_step_epoch_or_scale(self):
        self.base(checkpoint("base", step=9000)).fails("checkpoint-step-mismatch", expected="10,000").only_in("base")
        self.base(checkpoint("base", step=10000 + 2**32)).fails("checkpoint-step-mismatch")
        self.base(checkpoint("base", epoch=109)).fails("checkpoint-epoch-mismatch", expected="110")
        self.base(checkpoint("base", scale="large")).fails("checkpoint-scale-mismatch").says("fits the entry large")

    def test_weights_of_another_scale_under_the_right_label(self):
        run = self.base(checkpoint("base", model=checkpoint("large")["model"]))
        run.finds("element-count-mismatch", "duplicate-checkpoint").says("fits the entry large")
        run.finding("element-count-mismatch", expected="152", found="276")

    def test_optimizer_state_is_neither_counted_nor_scanned(self):
        state = {0: {"step": 7, "exp_avg": zeros(8, 8), "exp_avg_sq": poked(floats(8, 8), 0, math.inf)}}
        self.base(checkpoint("base", optimizer={"state": state})).is_clean()

    def test_promised_key_is_absent(self):
        content = {key: value for key, value in checkpoint("base").items() if key != "format_version"}
        self.base(content).fails("checkpoint-schema-mismatch").says("format_version")

    def test_bad_values(self):
        self.base(with_weight(poked(floats(8, 8), -1, math.nan))).fails("tensor-nan").says(r"head\.weight \(1 of 64")
        self.base(with_weight(poked(floats(8, 8), 0, -math.inf))).warns("tensor-inf").says(r"head\.weight")
        self.base(with_weight(zeros(8, 8))).warns("tensor-all-zero").says(r"head\.weight")
        self.base(with_weight(poked(zeros(8, 8), -1, 1e-45))).is_clean()

    def test_each_rule_reports_for_itself_on_a_sound_file(self):
        content = with_weight(zeros(0)) | {"step": 1, "hook": Global("lab", "Hook")}
        self.base(content).finds("element-count-mismatch", "tensor-empty", "checkpoint-step-mismatch",
                                 "pickle-unknown-import")

    def test_damage_hides_the_rest(self):
        save_torch(self.root / "base/model.pt", with_weight(poked(floats(8, 8), 0, math.nan)) | {"step": 1})
        flip(self.root / "base/model.pt", floats(10, 8).data)
        reseal(self.root)
        run = self.verify().fails("checkpoint-corrupt", cause="crc").says(r"embed\.weight")
        self.assertEqual(run.check("base", "weights")["status"], "skipped")

    def test_something_else_was_hashed(self):
        pointer = lfs_pointer(self.root / "base/model.pt")
        for cause, content in (("lfs-pointer", pointer), ("html-page", HTML), ("empty", b"")):
            for options in ((), ("--lfs-pointers",)):
                self.base(content, *options).fails("not-a-checkpoint", cause=cause)

    def test_opaque_bytes_pass_with_their_claims_unconfirmed(self):
        run = self.base(b"twenty-three bytes here").exits(0).finds("format-unrecognised", "claim-unconfirmed")
        self.assertEqual([run.check("base", name)["status"] for name in ("digest", "weights")], ["pass", "skipped"])
        self.verify("--strict").exits(1).only_in("base")

    def test_dangerous_imports(self):
        for module, name in (("posix", "system"), ("subprocess", "Popen"), ("builtins", "eval"),
                             ("__builtin__", "exec"), ("runpy", "run_path"), ("torch.hub", "load")):
            with self.subTest(f"{module}.{name}"):
                self.base(checkpoint("base", hook=Global(module, name))).fails("pickle-dangerous-import").says(name)

    def test_quick(self):
        run = self.base(with_weight(poked(floats(8, 8), 0, math.nan)), "--quick", "--strict")
        run.is_clean(skipping="--quick")
        self.assertEqual((run.report["mode"], run.files["base/model.pt"]["sha256"]), ("quick", None))
        self.assertEqual([run.check("base", name)["status"] for name in ("digest", "weights")], ["skipped"] * 2)
        self.assertIn("quick", self.text("--quick").out.splitlines()[-1])
        self.base(checkpoint("base", step=1), "--quick").fails("checkpoint-step-mismatch")
        change(self.root / "base/model.pt", lambda data: data[:-1])
        self.verify("--quick").fails("size-mismatch", cause="truncated")


class Roles(Case):
    def test_what_is_normal_in_a_healthy_model(self):
        tensors = {"fc.weight": floats(4, 4), "fc.bias": zeros(4), "q.lora_B.weight": zeros(4, 2), "row": zeros(1, 4),
                   "attn.mask": poked(zeros(4, 4), 1, -math.inf), "unused": zeros(0)}
        list_alone(save_safetensors(self.root / "model.safetensors", tensors))
        self.verify().is_clean()

    def test_whole_model_of_zeros_or_of_nothing(self):
        list_alone(save_safetensors(self.root / "model.safetensors", {"norm.weight": zeros(4)}))
        self.verify().warns("tensor-all-zero")
        list_alone(save_safetensors(self.root / "model.safetensors", {}))
        self.verify().warns("tensor-empty")

    def test_claim_that_nothing_states(self):
        list_alone(save_model(self.root / "model.safetensors"), step=5, epoch=1)
        self.verify().warns("claim-unconfirmed").says("step 5.*epoch 1")

    def test_bare_pickle_of_every_protocol(self):
        for protocol in range(6):
            with self.subTest(protocol):
                list_alone(write(self.root / "model.pkl", pickle.dumps({"step": 3, "hook": eval}, protocol)), step=3)
                self.verify().fails("pickle-dangerous-import")

    def test_second_pickle_of_a_file(self):
        list_alone(write(self.root / "model.pkl", pickle.dumps({"step": 3}) + pickle.dumps(eval)))
        self.verify().exits(1).finding("pickle-dangerous-import")

    def test_companions_are_checked_too(self):
        optimizer = save_torch(self.root / "optimizer.pt", {"m": poked(zeros(4, 4), 0, math.nan), "v": zeros(4, 4)})
        files = (optimizer, save_model(self.root / "model.pt"), write(self.root / "scheduler.bin", "opaque"))
        write_sums(self.root, *files)
        self.verify().warns("tensor-nan", path="optimizer.pt")
        change(optimizer, lambda data: data[:-9])
        write_sums(self.root, *files)
        self.verify().fails("checkpoint-corrupt", path="optimizer.pt")
        save_torch(optimizer, {"hook": Global("os", "system")})
        write_sums(self.root, *files)
        self.verify().fails("pickle-dangerous-import", path="optimizer.pt")

    def test_other_files_are_only_hashed(self):
        contents = {"data.bin": b"\1\2\3", "index.html": HTML, "empty.txt": b"", "bad.json": b"{", "a.yaml": b"a: ["}
        write_sums(self.root, *(write(self.root / name, data) for name, data in contents.items()))
        self.assertEqual(self.verify().is_clean().report["summary"]["digests_matched"], 5)
