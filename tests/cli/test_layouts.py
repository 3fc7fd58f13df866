"""Which tensors of a checkpoint are weights, and which files of an entry speak for its scale and step."""

import math
import pickle
import struct

from harness import Case
from releases import (HTML, checkpoint, copy, editing, floats, list_alone, poked, save_model, save_onnx,
                      save_safetensors, save_torch, sha256, sharded_model, write, write_sums, zeros)

SOUND = {"fc.weight": floats(4, 4)}
BROKEN = {"fc.weight": poked(floats(4, 4), 3, math.nan)}
NAN = poked(floats(1), 0, math.nan)
OPTIMIZER = {"state": {0: {"exp_avg": BROKEN["fc.weight"], "momentum_weight": zeros(4, 4)}},
             "param_groups": [{"lr": 0.1}]}


def onnx_with(name, shape, data):
    def field(number, content):
        assert len(content) < 128
        return bytes([number << 3 | 2, len(content)]) + content

    tensor = b"".join(bytes([8, size]) for size in shape) + b"\x10\x01" + field(8, name.encode()) + field(9, data)
    return b"\x08\x08" + field(2, b"pytorch") + field(7, field(5, tensor)) + field(8, b"\x10\x11")


class Weights(Case):
    def holding(self, value, elements):
        list_alone(save_torch(self.root / "model.pt", value), state_tensor_elements=elements)
        return self.verify()

    def test_layers_named_like_training_state(self):
        for key in ("metric_fc", "loss", "glossary", "history_encoder", "upscaler"):
            with self.subTest(key):
                self.holding({"backbone": SOUND, key: BROKEN}, 32).fails("tensor-nan").says(rf"{key}\.fc\.weight")
        for key in ("glossary", "loss_weight"):
            with self.subTest(key):
                self.holding({key: BROKEN["fc.weight"]}, 16).fails("tensor-nan")

    def test_records_of_the_run_are_no_weights(self):
        records = {"val_loss": NAN, "loss_history": [NAN], "rng_state": zeros(4, 4),
                   "metrics": {"f1": NAN, "grad_norm": {"fc.weight": NAN}}}
        self.holding({"backbone": SOUND} | records, 16).is_clean()
        self.holding({"model": SOUND, "best": NAN, "replay": {"states": zeros(4, 4)}} | records, 16).is_clean()

    def test_optimizer_under_any_name(self):
        for value in ({"G": SOUND, "opt_G": OPTIMIZER}, {"state": {"model": SOUND, "optimizers": {"Adam": OPTIMIZER}}},
                      {"model": SOUND, "adam": OPTIMIZER}, {"state": {"model": SOUND, "optimizer": {"m": BROKEN}}}):
            with self.subTest(list(value)):
                self.holding(value, 16).warns("tensor-nan")

    def test_second_model_is_scanned_and_not_counted(self):
        self.holding({"model": SOUND, "ema": SOUND}, 16).is_clean()
        self.holding({"model": SOUND, "ema": BROKEN}, 16).fails("tensor-nan").says(r"ema\.fc\.weight")
        self.assertRegex(self.program("inspect", "release/model.pt").out, "1 other tensor, with 1 NaN")
        self.holding({"model": SOUND, "ema": SOUND | {"pos_embed": BROKEN["fc.weight"]}}, 16).fails("tensor-nan")
        self.holding({"generator": {"conv.weight_v": BROKEN["fc.weight"]}, "ema": SOUND}, 16).fails("tensor-nan")

    def test_recurrent_onnx_weights_are_no_export_constants(self):
        list_alone(write(self.root / "model.onnx", onnx_with("onnx::LSTM_7", (1, 4, 2), bytes(32))))
        self.verify().warns("tensor-all-zero")
        infinite = struct.pack("<3f", 1, 2, math.inf)
        list_alone(write(self.root / "model.onnx", onnx_with("onnx::GRU_7", (1, 3, 1), infinite)))
        self.verify().warns("tensor-inf")
        list_alone(write(self.root / "model.onnx", onnx_with("onnx::LSTM_7", (2, 1, 4), bytes(32))))
        self.verify().is_clean()

    def test_quick_does_not_vouch_for_crcs(self):
        self.holding(SOUND, 16)
        check = self.verify("--quick").is_clean(skipping="--quick").check("small", "contents")
        self.assertEqual((check["status"], check["detail"]), ("skipped", "CRC-32s left out by --quick"))


class FurtherFiles(Case):
    def beside(self, path, role, **claims):
        model = save_safetensors(self.root / "model.safetensors", SOUND, {"step": "1000"})
        list_alone(model, files=[{"path": path.name, "role": role, "sha256": sha256(path)}], **claims)
        return self.verify()

    def test_same_model_in_another_format(self):
        for name in ("model.pt", "pytorch_model.bin"):
            stale = save_torch(self.root / name, {"model": SOUND, "step": 500})
            for claims in ({}, {"step": 1000}):
                self.beside(stale, "checkpoint", **claims).fails("checkpoint-step-mismatch", path=name)
            stale.unlink()
        other = save_torch(self.root / "model.pt", {"model": SOUND, "scale": "large"})
        self.beside(other, "checkpoint").fails("checkpoint-scale-mismatch", path="model.pt")

    def test_another_model_has_a_history_of_its_own(self):
        vae = save_torch(self.root / "vae.pt", {"model": SOUND, "step": 500})
        self.beside(vae, "checkpoint", step=1000).is_clean().notes("checkpoint-step-mismatch", path="vae.pt")

    def test_checkpoint_speaks_for_a_silent_export(self):
        save_onnx(self.root / "checkpoint-500/model.onnx", 0)
        policy = save_torch(self.root / "checkpoint-500/policy.pt", {"model": SOUND, "step": 1000})
        self.create().fails("checkpoint-step-mismatch", path="checkpoint-500/policy.pt")
        policy.rename(policy.with_name("vae.pt"))
        self.assertTrue(self.create().is_clean().entries["checkpoint-500"]["step_is_named"])

    def test_config_against_the_twin_that_holds_one(self):
        save_model(self.root / "base/model.safetensors")
        save_torch(self.root / "base/model.pt", checkpoint("base"))
        write(self.root / "base/config.yaml", "model:\n  width: 999\n")
        self.create().fails("checkpoint-config-mismatch").says("inside base/model.pt")

    def test_shards_of_different_steps(self):
        sharded_model(self.root)
        for number in (1, 2):
            save_safetensors(self.root / f"model-0000{number}-of-00002.safetensors",
                             {f"layer{number}.weight": floats(4, 4)}, {"step": f"{number}00"})
        self.verify().fails("checkpoint-step-mismatch", path="model-00002-of-00002.safetensors").says("200.*100")

    def test_pickle_listed_as_data(self):
        self.beside(write(self.root / "extra.pkl", pickle.dumps(eval)), "data").fails("pickle-dangerous-import")

    def test_web_page_that_is_named_so(self):
        self.beside(write(self.root / "tokenizer.html", HTML), None).is_clean()
        self.beside(write(self.root / "tokenizer.json", HTML), None).fails("not-a-checkpoint", cause="html-page")


class Names(Case):
    def listed(self, path, **contents):
        self.clear()
        write_sums(self.root, save_torch(self.root / path, {"model": SOUND} | contents))
        return self.verify("--allow", "scale-implausible")

    def test_step_in_a_listed_path(self):
        for path in ("checkpoint-500/model.pt", "run/step_500.pt", "step_500/pytorch_model-00001-of-00001.bin"):
            with self.subTest(path):
                self.listed(path, step=1000).fails("checkpoint-step-mismatch").says("its name says 500")
                self.listed(path, step=500).is_clean()

    def test_scale_in_a_listed_path(self):
        for path, scale in (("base/model.pt", "large"), ("small.pt", "base"), ("7b/model.pt", "13b")):
            with self.subTest(path):
                self.listed(path, scale=scale).fails("checkpoint-scale-mismatch").says("its name says")

    def test_names_that_contradict_nothing(self):
        for path, contents in (("step_500.pt", {"step": 499}), ("checkpoint-5.pth", {"step": 900, "epoch": 4}),
                               ("checkpoint-500/vae.pt", {"step": 9}), ("7b/model.pt", {"scale": "6.7b"}),
                               ("small/base/model.pt", {"scale": "small"}), ("step2_sft/model.pt", {"step": 900}),
                               ("step2/model.pt", {"step": 900}), ("checkpoint-2024-05-01/model.pt", {"step": 900}),
                               ("checkpoint-20240501.pt", {"step": 900}), ("step_10_000.pt", {"step": 10000}),
                               ("unet_4step_1024.pt", {"step": 900}),
                               ("large/model.pt", {"scale": "7b"}), ("base/model.pt", {"scale": "vit_b16"})):
            with self.subTest(path):
                self.listed(path, **contents).is_clean()

    def test_lightning_file_named_for_the_step_before(self):
        save_torch(self.root / "epoch=3-step=499.ckpt", {"state_dict": SOUND, "global_step": 500})
        self.create().is_clean()
        self.verify().is_clean()

    def test_listed_steps_with_one_model(self):
        first = save_model(self.root / "checkpoint-500/model.safetensors")
        write_sums(self.root, first, copy(first, self.root / "checkpoint-1000/model.safetensors"))
        self.verify().warns("duplicate-checkpoint")

    def test_path_against_a_declared_step(self):
        list_alone(save_torch(self.root / "step_900.pt", checkpoint("small")), step=10000)
        self.verify().fails("checkpoint-step-mismatch").says("its name says 900")
        (self.root / "step_900.pt").rename(self.root / "step_10000.pt")
        with editing(self.manifest) as manifest:
            manifest["models"]["small"]["checkpoint"] = "step_10000.pt"
        self.verify().is_clean()
