"""`ckptcheck diff`: each way in which tensors can differ, what it prints, and what it cannot compare."""

import math
import struct

from harness import Case
from releases import (SAMPLES, Tensor, change, copy, editing, floats, lfs_pointer, poked, safetensors_header, save_json,
                      save_safetensors, save_torch, scales_release, sharded_model, write)

MODEL = {"embed.weight": floats(6, 4), "head.weight": floats(4, 4), "head.bias": floats(4)}


def typed(code, *values):
    storage = {"f": "Float", "e": "Half", "d": "Double", "H": "BFloat16", "q": "Long", "i": "Int"}[code]
    return Tensor((len(values),), struct.pack(f"<{len(values)}{code}", *values), storage + "Storage")


class Comparing(Case):
    def diff(self, a, b, *options):
        return self.json("diff", save_torch(self.root / "a.pt", a), save_torch(self.root / "b.pt", b), *options)

    def one(self, a, b):
        (tensor,) = self.diff({"w": a}, {"w": b}).report["tensors"]
        return tensor

    def shown(self, *options):
        return self.program("diff", "release/a.pt", "release/b.pt", *options).out


class Tensors(Comparing):
    def test_the_same_in_another_format(self):
        a = save_torch(self.root / "a.pt", {"model": MODEL, "step": 5})
        b = save_safetensors(self.root / "b.safetensors", MODEL)
        (entry,) = self.json("diff", a, b).exits(0).report["entries"]
        self.assertEqual({entry[side]["weights_sha256"] for side in "ab"}, {self.inspect(a).report["weights_sha256"]})
        self.assertEqual(entry["values"], [{"section": "metadata", "key": "step", "a": "5", "b": None}])
        self.assertEqual(self.program("diff", "-q", a, b).exits(0).out, "")

    def test_each_status(self):
        b = {"embed.weight": floats(4, 6), "head.weight": floats(4, 4, seed=1), "extra": floats(2)}
        report = self.diff(MODEL | {"same": floats(3)}, b | {"same": floats(3)}).exits(1).report
        self.assertEqual([(tensor["name"], tensor["status"]) for tensor in report["tensors"]],
                         [("embed.weight", "reshaped"), ("extra", "added"), ("head.bias", "removed"),
                          ("head.weight", "changed"), ("same", "same")])
        self.assertRegex(self.shown(), r"\nThe weights differ: 1 tensor changed \(by at most [\d.]+\), 1 reshaped, "
                                       r"1 added, 1 removed, 1 unchanged.\n$")

    def test_how_much_changed(self):
        keys = "max_abs_difference", "relative_difference", "differing_elements", "differing_non_finite"
        for a, b, expected in (((3, 4, 0), (3, 1.5, 0), [2.5, 0.5, 1, 0]), ((0.0, 1), (-0.0, 1), [0, 0, 1, 0]),
                               ((1, math.nan, 2), (math.inf, math.nan, 3), [1, 0.5, 2, 1]),
                               ((0,), (2,), [2, None, 1, 0])):
            tensor = self.one(typed("f", *a), typed("f", *b))
            self.assertEqual([tensor["status"], *(tensor[key] for key in keys)], ["changed", *expected])

    def test_a_change_in_the_last_of_many_chunks(self):
        a = poked(floats(300, 1000), -1, 1)
        b = poked(a, -1, 1.25)
        for jobs in "1", "3":
            report = self.diff({"v": a, "w": a}, {"v": a, "w": b}, "--jobs", jobs).report
            self.assertEqual([tensor["max_abs_difference"] for tensor in report["tensors"]], [0, 0.25])
            self.assertEqual([report["entries"][0][side]["weights_sha256"] for side in "ab"],
                             [self.inspect(f"release/{side}.pt").report["weights_sha256"] for side in "ab"])

    def test_a_cast_is_rounded_to_the_nearest_and_ties_to_even(self):
        ties = typed("f", 1 + 2**-8, 1 + 3 * 2**-8)
        small = 1e-7, -6e-5, 0.1, 65519, math.nan
        for a, b, status in ((ties, typed("H", 0x3f80, 0x3f82), "cast"), (ties, typed("H", 0x3f80, 0x3f81), "changed"),
                             (ties, typed("H", 0x3f81, 0x3f82), "changed"),
                             (typed("f", *small), typed("e", *small), "cast"),
                             (typed("f", 65520), typed("e", math.inf), "cast"),
                             (typed("f", 7e4), typed("e", 65504), "changed"),
                             (typed("d", 0.1), typed("f", 0.1), "cast"), (typed("q", -5), typed("i", -5), "cast"),
                             (typed("f", 1.25), typed("i", 1), "changed")):
            self.assertEqual([self.one(a, b)["status"], self.one(b, a)["status"]], [status, status], (a, b))
            self.diff({"w": a}, {"w": b}).exits(1)
            self.diff({"w": a}, {"w": b}, "--accept-casts").exits(status != "cast")

    def test_quantised_blocks_are_compared_by_their_bytes(self):
        a = copy(SAMPLES / "gguf/q8_0_nan.gguf", self.root / "a.gguf")
        b = copy(a, self.root / "b.gguf")
        self.json("diff", a, b).exits(0)
        change(b, lambda data: data[:-64] + bytes(byte ^ 1 for byte in data[-64:]))
        self.assertIn("changed", [tensor["status"] for tensor in self.json("diff", a, b).exits(1).report["tensors"]])

    def test_a_renamed_tensor(self):
        renamed = {name.replace("embed", "tokens"): tensor for name, tensor in MODEL.items()}
        report = self.diff(MODEL, renamed).exits(1).report
        self.assertEqual([report["tensors"][0]["renamed_to"], report["tensors"][-1]["renamed_from"]],
                         ["tokens.weight", "embed.weight"])
        self.assertIn("embed.weight to tokens.weight", self.shown())

    def test_a_shifted_prefix(self):
        shifted = {f"module.{name}": tensor for name, tensor in (MODEL | {"head.bias": floats(4, seed=1)}).items()}
        self.assertEqual(self.diff(shifted, MODEL).exits(1).report["summary"],
                         "The weights differ: 1 tensor renamed and changed, 2 renamed.")
        self.assertIn("module.* to *", self.shown())


class Output(Comparing):
    def test_layers_that_changed_alike_are_one_row(self):
        def model(seed):
            return {f"layers.{layer}.experts.{expert}.fc{part}.weight": floats(1, seed=seed * (layer != 4))
                    for layer in range(12) for expert in range(30) for part in (1, 2)}

        self.diff(model(0), model(1)).exits(1)
        self.assertIn("changed   layers.{0-3,5-11}.experts.{0-29}.fc1.weight\n            330 tensors", self.shown())
        self.assertLess(len(self.shown().splitlines()), 14)
        self.assertIn("| changed | layers.", self.shown("--format=markdown"))

    def test_rows_past_the_first_twenty_need_verbose(self):
        self.diff({f"w{i}": floats(1) for i in range(50)}, {f"w{i}": floats(1, seed=1) for i in range(50)})
        self.assertEqual([self.shown(*options).count("changed   ") for options in ((), ("-v",), ("-q",))], [20, 50, 0])

    def test_names_stay_text(self):
        self.diff(MODEL, MODEL | {"\x1b[2J<b>|": floats(1)})
        self.assertIn(r"\x1b[2J<b>|", self.shown())
        self.assertIn(r"\x1b\[2J&lt;b&gt;\|", self.shown("--format=markdown"))

    def test_configs_are_listed_and_are_no_difference(self):
        for name, config in ("a", '{"e": 1e-05, "rope": {"base": 1}}'), ("b", '{"e": 0.00001, "rope": {"base": 2}}'):
            sharded_model(self.root / name)
            write(self.root / name / "config.json", config)
        self.assertEqual(self.json("diff", "release/a", "release/b").exits(0).report["entries"][0]["values"],
                         [{"section": "config", "key": "rope.base", "a": "1", "b": "2"}])

    def test_what_was_not_compared_is_said(self):
        report = self.diff({"model": MODEL, "ema": MODEL}, {"model": MODEL}).exits(0).report
        self.assertIn("3 in A, 0 in B", report["not_compared"][0])
        self.assertRegex(report["summary"], "the same: .* were not compared.$")

    def test_the_last_line_tells_of_an_overflow(self):
        report = self.diff({"w": typed("f", 1, 7e4)}, {"w": typed("e", 1, math.inf)}, "--accept-casts").report
        self.assertIn("(1 value overflowed to Inf)", report["summary"])
        self.assertNotIn("only in precision", report["summary"])

    def test_a_difference_of_no_size(self):
        self.diff({"w": typed("f", 0.0, 1)}, {"w": typed("f", -0.0, 1)})
        self.assertIn("1 of 2 values differs\n", self.shown())

    def test_a_tied_weight_that_one_side_writes_twice(self):
        self.diff(MODEL, MODEL | {"lm_head.weight": MODEL["embed.weight"]}).exits(1)
        self.assertIn("a copy of embed.weight", self.shown())


class Releases(Case):
    def setUp(self):
        super().setUp()
        scales_release(self.top / "old")
        scales_release(self.root)

    def test_entries_are_paired_by_name(self):
        self.json("diff", "old/manifest.json", "release").exits(0)
        save_torch(self.root / "base/model.pt", MODEL)
        (self.root / "huge").rename(self.root / "giant")
        report = self.json("diff", "old", "release").exits(1).report
        self.assertEqual({entry["name"]: entry["status"] for entry in report["entries"]},
                         {"base": "changed", "giant": "added", "huge": "removed", "large": "same", "small": "same"})
        self.assertEqual({tensor["entry"] for tensor in report["tensors"] if tensor["status"] != "same"}, {"base"})
        self.assertEqual(report["summary"],
                         "The weights differ: 1 entry changed (base), 1 added (giant), 1 removed (huge), 2 unchanged.")

    def test_manifests_give_the_names(self):
        (self.root / "huge").rename(self.root / "v2")
        with editing(self.manifest) as manifest:
            manifest["models"]["huge"] |= {"checkpoint": "v2/model.pt", "config": "v2/config.yaml"}
        self.json("diff", "old", "release").exits(0)

    def test_a_release_and_an_unrelated_model(self):
        self.json("diff", "old", save_torch(self.top / "mine.pt", MODEL)).refuses("name two models.*base")


class Trouble(Case):
    def test_what_cannot_be_compared(self):
        good = save_safetensors(self.top / "good.safetensors", MODEL)
        index = sharded_model(self.root / "sharded")
        index.with_name("model-00002-of-00002.safetensors").unlink()
        (self.root / "empty").mkdir()
        for path, reason in (("absent.pt", "absent.pt"), ("release/empty", "no checkpoint"), (index, "00002.*missing"),
                             (write(self.root / "cut.safetensors", good.read_bytes()[:-4]), "cut.safetensors"),
                             (write(self.root / "pointer.pt", lfs_pointer(good)), "LFS pointer"),
                             (save_json(self.root / "notes.json", {}), "known format"),
                             (SAMPLES / "torch/sparse.pt", "plain array"), (SAMPLES / "torch/meta.pt", "no data")):
            with self.subTest(path):
                self.json("diff", good, path).refuses(reason)
                self.json("diff", path, path).refuses(reason)

    def test_a_folder_with_two_models_that_a_loader_picks_between(self):
        sharded_model(self.root / "a")
        sharded_model(self.root / "b")
        save_safetensors(self.root / "b/model.fp16.safetensors", MODEL)
        self.assertIn("not compared", self.json("diff", "release/a", "release/b").exits(0).report["summary"])
        save_safetensors(self.root / "b/model.safetensors", MODEL)
        self.json("diff", "release/a", "release/b").refuses("model.safetensors.*name one")
        self.json("diff", "release/a", "release/b/model.safetensors.index.json").exits(0)

    def test_safetensors_are_compared_before_a_pickle_as_loaders_do(self):
        for folder, seed in ("a", 0), ("b", 1):
            save_torch(self.root / folder / "pytorch_model.bin", MODEL)
            save_safetensors(self.root / folder / "model.safetensors", MODEL | {"head.bias": floats(4, seed=seed)})
        self.json("diff", "release/a", "release/b").exits(1)

    def test_usage(self):
        self.program("diff", "a").refuses("needs A and B")
        self.program("diff", "a", "b", "c").refuses("'c' is one more")
        self.program("diff", "a", "b", "--format=html").refuses("text, json, markdown")

    def test_memory_does_not_grow_with_the_weights(self):
        header = safetensors_header({"w": (48 << 20,)})
        for name, last in ("a", 1), ("b", 2):
            with write(self.root / f"{name}.safetensors", header).open("r+b") as stream:
                stream.seek(len(header) + 4 * ((48 << 20) - 1))
                stream.write(struct.pack("<f", last))
        run = self.json("diff", "release/a.safetensors", "release/b.safetensors", "--jobs=2", memory_mib=64)
        self.assertEqual(run.exits(1).report["tensors"][0]["differing_elements"], 1)
