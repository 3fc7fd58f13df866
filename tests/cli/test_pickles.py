"""Tensors wherever a pickle can hold them, and what a pickle does with its imports."""

import math
import pickle
import struct
import zipfile

from harness import FIXTURES, Case
from releases import SAMPLES, Global, copy, floats, pickled, poked, save_torch, write, write_sums

PICKLES = FIXTURES / "pickles"
NAN = poked(floats(2, 2), 1, math.nan)
LINEAR = b"ctorch.nn.modules.linear\nLinear\n"


def call(module, name, *arguments):
    return f"c{module}\n{name}\n(".encode() + b"".join(arguments) + b"tR"


def python2_array(spelt):
    """Four float32 values in a `str`, as NumPy pickled them under Python 2."""
    dtype = call("numpy", "dtype", b"S'f4'\nI0\nI1\n") + b"(I3\nS'<'\nNNNI-1\nI-1\nI0\ntb"
    empty = call("numpy.core.multiarray", "_reconstruct", b"cnumpy\nndarray\n(I0\ntS'b'\n")
    return empty + b"(I1\n(I2\nI2\nt" + dtype + b"I00\n" + spelt + b"tb"


class PickleCase(Case):
    def alone(self, content, name="model.pt"):
        self.clear()
        path = (save_torch if isinstance(content, dict) else write)(self.root / name, content)
        write_sums(self.root, path)
        return self.verify()

    def samples(self, folder):
        paths = sorted((PICKLES / folder).iterdir())
        self.assertTrue(paths)
        for path in paths:
            yield path.name, self.alone(path.read_bytes(), "model" + path.suffix)


class TensorsAnywhere(PickleCase):
    def test_healthy_samples_are_scanned_and_quiet(self):
        for name, run in self.samples("healthy"):
            with self.subTest(name):
                self.assertEqual(run.is_clean().findings, [])

    def test_a_metric_is_a_note_whatever_it_is_called(self):
        model = {"fc.weight": floats(2, 2)}
        for metric in (poked(floats(), 0, math.nan), poked(floats(5), 3, math.nan)):
            for beside in ({"silhouette": metric}, {"policy_entropy": metric}, {"tracker": {"cider": [metric]}},
                           {"args": {"threshold": metric}}, {"model_quality": [metric]}):
                with self.subTest(beside=beside):
                    self.alone({"model": model} | beside).notes("tensor-nan")
            with self.subTest("in a file of training state", shape=metric.shape):
                save_torch(self.root / "model.pt", model)
                save_torch(self.root / "scheduler.pt", {"plateau": metric})
                write_sums(self.root, self.root / "model.pt", self.root / "scheduler.pt")
                self.verify().notes("tensor-nan")

    def test_a_vector_of_an_optimizer_or_a_model_is_no_metric(self):
        model, vector = {"model": {"fc.weight": floats(2, 2)}}, poked(floats(5), 3, math.nan)
        for beside in ({"optimizer": {"m": vector}}, {"inner": {"exp_avg_sq": [vector]}}, {"opt_state": vector},
                       {"d": {"state": {0: {"m": vector}}, "param_groups": []}}):
            with self.subTest(beside=beside):
                self.alone(model | beside).warns("tensor-nan")
        for beside in ({"ema_weights": vector}, {"teacher_copy": {"table": floats(2, 2), "gain": vector}}):
            with self.subTest(beside=beside):
                self.alone(model | beside).fails("tensor-nan")

    def test_nan_in_any_model_is_an_error(self):
        for name, run in self.samples("error"):
            with self.subTest(name):
                run.fails("tensor-nan").says(r"\(1 of")

    def test_nan_outside_the_models_is_a_warning(self):
        for name, run in self.samples("warning"):
            with self.subTest(name):
                run.warns("tensor-nan")

    def test_nan_in_a_record_is_a_note(self):
        for name, run in self.samples("note"):
            with self.subTest(name):
                run.is_clean().notes("tensor-nan").says("val_loss.*bestScores")

    def test_only_the_model_is_counted(self):
        counts = {"healthy/training.pt": 15, "error/second_model.pt": 6, "error/array_in_a_state_dict.pt": 4,
                  "error/unsaved_buffer.pt": 6, "error/scale_per_channel.pt": 4, "healthy/dtensor.pt": 4,
                  "healthy/sharded_tensor.pt": 4, "healthy/package.pt": 6, "healthy/array_protocol2.pkl": 256}
        for name, elements in counts.items():
            self.assertEqual(self.inspect(PICKLES / name).report["total_elements"], elements, name)

    def test_keys_are_matched_by_whole_words(self):
        for key in ("geometric_encoder", "optimized_model", "glossary", "rescaler"):
            self.alone({key: {"pos_embed": NAN}, "x": floats(2)}).fails("tensor-nan").says(key)
        for key in ("mIoU", "bestScore", "val_acc"):
            record = poked(floats(3), 0, math.nan)
            self.alone({"model": {"w": floats(2)}, key: record}).is_clean().notes("tensor-nan")
        for key in ("optimizerG", "g_optim", "Optimizer:critic"):
            self.alone({key: {"fc.weight": NAN}, "x": floats(2)}).warns("tensor-nan")

    def test_ordered_dict_of_python_2(self):
        storages = []
        pairs = pickled([["lin.weight", NAN]], storages)
        path = save_torch(self.root / "model.pt", {"w": NAN}, pickle=call("collections", "OrderedDict", pairs))
        write_sums(self.root, path)
        self.verify().fails("tensor-nan").says("lin.weight")

    def test_arrays_of_python_2(self):
        data = b"\\'\n\x3f\t\r\"\x3f" + struct.pack("<2f", math.nan, 1)
        for spelt in (b"U\x10" + data, b"S" + repr(data)[1:].encode() + b"\n"):
            self.alone(b"(S'w'\n" + python2_array(spelt) + b"d.", "model.pkl").fails("tensor-nan").says("1 of 4")

    def test_array_that_cannot_be_decoded_is_not_checked(self):
        run = self.alone(b"(S'w'\n" + python2_array(b"S'\\101'\n") + b"d.", "model.pkl")
        run.is_clean(skipping="could not be scanned")
        self.assertEqual(run.check("model.pkl", "weights")["status"], "skipped")

    def test_tensor_deeper_than_any_walk(self):
        value = NAN
        for _ in range(200):
            value = [value]
        self.alone({"model": {"w": floats(2, 2)}, "deep": value}).warns("tensor-nan").says("unnamed")

    def test_side_file_with_no_tensors(self):
        for content in ({"iteration": 100, "model": {}}, {"iteration": 100}):
            model = save_torch(self.root / "model.pt", {"w": floats(2, 2)})
            write_sums(self.root, model, save_torch(self.root / "common.pt", content))
            self.verify("--strict").is_clean()

    def test_empty_model_is_no_side_file(self):
        empty = {"iteration": 100, "model": {}}
        self.alone(empty, "common.pt").warns("tensor-empty")
        for name in ("step_200.pt", "small.pt", "final.pt", "my_model.pt"):
            self.clear()
            other = save_torch(self.root / "a.pt", {"w": floats(2, 2)})
            write_sums(self.root, other, save_torch(self.root / name, empty))
            self.verify().warns("tensor-empty", path=name)


class AnyName(PickleCase):
    def test_cut_short(self):
        samples = [SAMPLES / "torch" / name for name in ("release.pt", "torchscript.pt", "legacy.pt")]
        for sample in [*samples, PICKLES / "healthy/package.pt", PICKLES / "healthy/array_protocol2.pkl"]:
            for name in ("scorer.jit", "scorer.tar", "scorer"):
                with self.subTest(sample=sample.name, name=name):
                    self.alone(sample.read_bytes()[:400], name).fails("checkpoint-corrupt", cause="truncated")
        self.alone(pickle.dumps({"width": 8, "depth": 2})[:-4], "settings.dat").fails("checkpoint-corrupt")

    def test_text_is_not_taken_for_a_pickle(self):
        for text in ("N.", "cos\nsin\ntan\n", "Version 1\n.", "(see above).", "I1\n.", "config\nfiles\n."):
            self.assertIsNone(self.alone(text, "notes.txt").is_clean().files["notes.txt"]["format"], text)


class Imports(PickleCase):
    def risks(self, content):
        imports = self.inspect(write(self.root / "a.pkl", b"\x80\x02" + content + b".")).report["pickle_imports"]
        return {item["name"]: item["risk"] for item in imports}

    def test_all_that_torch_accepts_is_allowed(self):
        names = (PICKLES / "weights_only.txt").read_text().split()
        content = b"".join(pickled(Global(*name.rsplit(".", 1)), []) for name in names)
        self.assertEqual(self.risks(content), dict.fromkeys(names, "allowed"))

    def test_changing_an_import_is_dangerous(self):
        tagged = call("torch.jit._pickle", "restore_type_tag", LINEAR, b"N")
        by_id = b"(Vmodule\n" + LINEAR + b"NNtQ"
        for target in (LINEAR, LINEAR + b"q\x010h\x01", tagged, by_id):
            for change in (b"}b", b"NNs", b"(NNu", b"Na", b"(Ne", b"(N\x90"):
                run = self.alone(b"\x80\x02" + target + change + b".", "model.pkl")
                run.fails("pickle-dangerous-import").says("alters torch.nn.modules.linear.Linear")
        self.assertEqual(self.risks(LINEAR + b")\x81}b"), {"torch.nn.modules.linear.Linear": "allowed"})

    def test_a_module_is_not_a_class(self):
        for module, name in (("linear", "F"), ("rnn", "_VF"), ("loss", "_Reduction")):
            self.assertEqual([*self.risks(f"ctorch.nn.modules.{module}\n{name}\n".encode()).values()], ["unknown"])

    def test_getattr_is_harmless_only_as_a_lookup_of_an_allowed_name(self):
        torch, strategy = b"ctorch._utils\ntorch\n", b"ctransformers.trainer_utils\nIntervalStrategy\n"
        harmless = call("builtins", "getattr", torch, b"Vchannels_last\n")
        member = call("builtins", "getattr", strategy, b"VNO\n")
        self.assertEqual({*self.risks(harmless + member).values()}, {"allowed"})
        for more in (call("builtins", "getattr", torch, b"Vload\n"), call("builtins", "getattr", b"]", b"Vpop\n"),
                     b"cbuiltins\ngetattr\n", b"(" + torch + b"Vload\nibuiltins\ngetattr\n"):
            self.assertEqual(self.risks(harmless + more)["builtins.getattr"], "dangerous", more)
        self.assertEqual(self.risks(harmless + torch)["torch._utils.torch"], "unknown")
        self.assertEqual(self.risks(b"ctorch._utils\ntorch.load\n"), {"torch._utils.torch.load": "dangerous"})

    def test_source_in_a_package_is_not_checked(self):
        path = copy(PICKLES / "healthy/package.pt", self.root / "model.pt")
        with zipfile.ZipFile(path, "a") as archive:
            archive.writestr("archive/my/net.py", "class Net: pass\n")
            archive.writestr("archive/more/net.pkl", b"\x80\x03cmy.net\nNet\n)\x81.")
        write_sums(self.root, path)
        run = self.verify("--strict").is_clean(skipping="Python source")
        self.assertRegex(str(run.check("model.pt", "contents")), "Python source")
