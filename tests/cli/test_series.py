"""Weights across a release: duplicates, stale and odd steps, gaps, and files that a loader picks between."""

import re
import struct

from harness import Case
from releases import (Tensor, editing, floats, lfs_pointer, poked, save_json, save_safetensors, save_torch, write,
                      write_sums)


def layers(seed, count=3, width=4):
    return {f"layers.{i}.weight": floats(4, width, seed=(i, seed)) for i in range(count)}


def save_shards(folder, tensors):
    names = [f"model-{i + 1:05}-of-{len(tensors):05}.safetensors" for i in range(len(tensors))]
    for name, item in zip(names, tensors.items()):
        save_safetensors(folder / name, dict([item]))
    save_json(folder / "model.safetensors.index.json", {"weight_map": dict(zip(tensors, names))})


def halved(tensors):
    def half(tensor):
        values = struct.unpack(f"<{len(tensor.data) // 4}f", tensor.data)
        return Tensor(tensor.shape, struct.pack(f"<{len(values)}e", *values), "HalfStorage")

    return {name: half(tensor) for name, tensor in tensors.items()}


def widened(tensors):
    def single(tensor):
        values = struct.unpack(f"<{len(tensor.data) // 2}e", tensor.data)
        return Tensor(tensor.shape, struct.pack(f"<{len(values)}f", *values))

    return {name: single(tensor) for name, tensor in tensors.items()}


class Release(Case):
    def save(self, path, tensors):
        (save_safetensors if path.endswith(".safetensors") else save_torch)(self.root / path, tensors)

    def series(self, steps, pattern="step{}/model.safetensors", model=layers):
        for step in steps:
            self.save(pattern.format(step), model(step))

    def sums(self, *options):
        (self.root / "SHA256SUMS").unlink(missing_ok=True)
        write_sums(self.root, *sorted(path for path in self.root.rglob("*") if path.is_file()))
        return self.verify(*options)

    def runs(self):
        """The release under a checksum list, as `create` sees it, and under the manifest that it wrote."""
        self.manifest.unlink(missing_ok=True)
        listed = self.sums()
        (self.root / "SHA256SUMS").unlink()
        return [listed, self.create(), self.verify()]

    def assert_warns(self, rule, pattern):
        for run in self.runs():
            run.warns(rule).says(pattern)

    def assert_quiet(self):
        for run in self.runs():
            run.exits(0).finds()


class Duplicates(Release):
    def test_saved_again_in_another_container(self):
        self.series((100, 200))
        for path, value in (("model.pt", {"model": layers(200), "step": 300}), ("pytorch_model.bin", layers(200))):
            self.save(f"step300/{path}", value)
            self.assert_warns("duplicate-checkpoint", r"files that differ: step200.*, step300")
            (self.root / "step300" / path).unlink()
        save_shards(self.root / "step300", layers(200))
        self.assert_warns("duplicate-checkpoint", "step200.*, step300")

    def test_a_tied_head_and_old_buffers_make_no_other_model(self):
        self.series((100,))
        more = {"lm_head.weight": layers(100)["layers.0.weight"], "rotary.inv_freq": floats(2)}
        self.save("step200/pytorch_model.bin", layers(100) | more)
        self.assert_warns("duplicate-checkpoint", "step100.*, step200")

    def test_the_only_model_of_each_step_under_any_name(self):
        self.series((100, 200), "step{}/policy.pt", lambda step: layers(0))
        self.assert_warns("duplicate-checkpoint", "step100.*, step200")

    def test_two_sizes(self):
        for folders in (("small", "large"), ("llama-1b", "llama-3b"), ("net-14m/step100", "net-31m/step100")):
            self.clear()
            self.series(folders, "{}/model.safetensors", lambda folder: layers(0))
            self.assert_warns("duplicate-checkpoint", f"(?=.*{folders[0]})(?=.*{folders[1]})")

    def test_one_bit_makes_other_weights(self):
        self.series((100,))
        self.save("step200/model.pt", layers(100) | {"layers.2.weight": poked(floats(4, 4, seed=(2, 100)), 15, 0.5)})
        self.assert_quiet()

    def test_copies_that_are_meant(self):
        self.series((100, 200), "run/step{}/model.safetensors")
        self.save("run/final/model.pt", {"model": layers(200), "step": 201})
        self.save("run/best/model.safetensors", layers(100))
        self.save("tuned/step0/model.safetensors", layers(200))
        self.save("tuned/step50/model.safetensors", layers(50))
        self.save("twin/step50/model.safetensors", layers(50))
        self.save("hf/model.safetensors", layers(7))
        self.save("original/model.pt", layers(7))
        self.save("export/model.safetensors", {f"net/{name}": tensor for name, tensor in layers(7).items()})
        self.assert_quiet()

    def test_frozen_models_beside_the_one_that_is_trained(self):
        self.series((100, 200, 300))
        for pattern in ("step{}/vae.pt", "step{}/reward.safetensors"):
            self.series((100, 200, 300), pattern, lambda step: layers(pattern))
        self.assert_quiet()
        self.series((100, 200, 300), "step{}/text_encoder/model.safetensors", lambda step: layers("text"))
        self.assert_quiet()

    def test_a_head_that_is_trained_beside_a_frozen_model(self):
        self.series((100, 200), "step{}.pt", lambda step: {"model": layers(0), "ema": layers(step)})
        self.assert_quiet()

    def test_a_prompt_that_is_trained_beside_a_frozen_model(self):
        self.series((100, 200), "step{}.pt",
                    lambda step: {"model": layers(0), "prompt": floats(4, 4, seed=step), "step": step})
        self.assert_quiet()

    def test_an_optimizer_that_moves_makes_no_other_weights(self):
        self.series((100, 200), "step{}.pt", lambda step: {
            "model": layers(0), "optimizer": {"state": {"0": {"exp_avg": floats(4, 4, seed=step)}}}})
        self.assert_warns("duplicate-checkpoint", "step100.*, step200")

    def test_a_first_update_at_no_learning_rate(self):
        self.series((0, 1, 2, 1000), model=lambda step: layers(max(step, 1)))
        for run in self.runs():
            run.exits(0).finds().notes("duplicate-checkpoint")

    def test_by_the_recorded_digests_behind_pointers(self):
        self.series((100, 200), "step{}/model.pt", lambda step: {"model": layers(0), "step": step})
        self.create().warns("duplicate-checkpoint")
        with editing(self.manifest) as manifest:
            for entry in manifest["models"].values():
                entry.setdefault("weights_sha256", "ab" * 32)
        for path in sorted(self.root.glob("*/model.pt")):
            write(path, lfs_pointer(path))
            self.verify("--lfs-pointers").warns("duplicate-checkpoint", entry="step200")

    def test_tensors_outrank_a_stale_record(self):
        self.series((100, 200))
        self.create().is_clean()
        with editing(self.manifest) as manifest:
            for entry in manifest["models"].values():
                entry["weights_sha256"] = "ab" * 32
        self.verify().exits(0).finds()


class Stale(Release):
    def shards(self, seed_of, steps=(1000, 2000, 3000, 4000)):
        for step in steps:
            tensors = {f"layers.{i}.weight": floats(4, 4, seed=(i, seed_of(i, step))) for i in range(3)}
            save_shards(self.root / f"step{step}", tensors)

    def test_a_shard_from_the_step_before(self):
        self.shards(lambda layer, step: 2000 if (layer, step) == (1, 3000) else step)
        for run in self.runs():
            run.warns("weights-stale", path="step3000/model-00002-of-00003.safetensors").says("from step 2000")

    def test_tensors_within_one_file(self):
        self.series((100, 200, 400))
        self.save("step300/model.safetensors", layers(300) | {"layers.1.weight": layers(200)["layers.1.weight"]})
        self.assert_warns("weights-stale", r"step300.*1 of the model's 3 tensors.*layers\.1\.weight")

    def test_a_whole_step_is_one_finding(self):
        self.shards(lambda layer, step: 2000 if step == 3000 else step)
        self.assert_warns("duplicate-checkpoint", "step3000")

    def test_layers_that_are_frozen_or_updated_in_turns(self):
        for seed_of in (lambda step: 0, lambda step: min(step, 3000), lambda step: max(step, 3000),
                        lambda step: step // 2000):
            self.shards(lambda layer, step: step if layer else seed_of(step), range(1000, 9000, 1000))
            self.assert_quiet()

    def test_an_expert_may_be_given_no_token(self):
        self.series((100, 200, 300, 400), model=lambda step: layers(step) | {
            "mlp.experts.3.weight": floats(4, 4, seed=200 if step == 300 else step)})
        self.assert_quiet()

    def test_matrices_that_pause_at_many_steps(self):
        self.series(range(100, 700, 100), model=lambda step: {
            f"layers.{i}.weight": floats(4, 4, seed=(i, step - 100 * (step == 100 * i))) for i in range(8)})
        self.assert_quiet()

    def test_a_vector_may_round_to_the_same_values(self):
        self.series((100, 200, 300, 400),
                    model=lambda step: layers(step) | {"norm.weight": floats(4, seed=200 if step == 300 else step)})
        self.assert_quiet()


class OddSteps(Release):
    def test_other_shapes_or_names_at_any_step(self):
        for odd in (100, 300, 400):
            for model, pattern in ((layers(0, width=6), r"layers\.0\.weight \(.4, 6., not .4, 4.\)"),
                                   (layers(0, count=2), r"no layers\.2\.weight")):
                self.series((100, 200, 300, 400), model=lambda step: model if step == odd else layers(step))
                self.assert_warns("series-mismatch", f"step{odd}.* has other tensors.*{pattern}")

    def test_a_model_that_grows(self):
        self.series(range(100, 600, 100), model=lambda step: layers(step, count=3 if step < 400 else 4))
        self.assert_quiet()

    def test_stages_of_a_pipeline(self):
        self.series((1, 2, 3), model=lambda step: layers(step, count=2 if step == 2 else 3))
        self.assert_quiet()

    def test_series_of_two_sizes_side_by_side(self):
        self.series((100, 200, 300), "net-14m-step{}.safetensors")
        self.series((400,), "net-31m-step{}.safetensors", lambda step: layers(step, width=8))
        self.assert_quiet()


class Steps(Release):
    def test_gaps(self):
        for steps, missing in (
            ((1000, 2000, 3000, 5000, 6000), "step 4000"), ((100, 200, 300, 600, 700), "steps 400, 500"),
            ((0, 1, 2, 4, 8, 16, 1000, 2000, 3000, 5000), "step 4000"), ((500, 4000, 4500, 5000), None),
            ((100, 200, 300, 333), None), ((10, 20, 40, 80, 160), None), ((100, 300), None),
        ):
            with self.subTest(steps):
                self.clear()
                self.series(steps)
                gaps = [f["message"] for f in self.sums("--strict").is_clean().findings if f["rule"] == "step-gap"]
                self.assertEqual([gap.split("lacks ")[1] for gap in gaps], [missing] if missing else [])

    def test_each_series_holds_the_expected_steps(self):
        self.series((100, 200, 300, 1000), "a/step{}/model.safetensors")
        self.series((100, 300, 1000), "b/step{}/model.safetensors", lambda step: layers(-step))
        self.create().is_clean()
        self.verify("--expect-steps", "100:300:200,1000").is_clean()
        self.verify("--expect-steps", "100:300:100").fails("expectation-unmet").says(r"b/step\* lacks step 200")
        self.verify("--expect-steps", "100:300:100", "--only", "a/*").is_clean(skipping="--only")
        self.verify("--expect-steps", "0:18446744073709551615:1", "--only", "a/*").fails("expectation-unmet")

    def test_a_count_of_missing_steps_that_was_cut_says_so(self):
        self.series((1, 2))
        self.sums()
        self.assertIn("; 998 missing", self.text("--expect-steps", "1:1000:1").out)
        self.assertIn("; at least 1,000 missing", self.text("--expect-steps", "1:5000:1").out)

    def test_expected_steps_need_a_series_and_a_sound_list(self):
        self.save("model.safetensors", layers(0))
        self.sums("--expect-steps", "100").fails("expectation-unmet")
        for value in ("", "1:2", "5:1:1", "1:5:0", "1,,2", "x", "1:2:3:4", "-1"):
            self.verify("--expect-steps", value).refuses("--expect-steps")

    def test_order_and_marks(self):
        for scale in ("net-1b", "net-70m"):
            self.series((1000, 0, 200), scale + "/step{}/model.safetensors", lambda step: layers((scale, step)))
        for run in self.runs():
            rows = [(entry["series"], entry["step"], entry["step_is_named"]) for entry in run.report["entries"]]
            self.assertEqual(rows, [(f"net-{s}/step*", step, True) for s in ("70m", "1b") for step in (0, 200, 1000)])
        out = self.text().out
        self.assertRegex(out, r"net-70m/step200 +\(200\)")
        self.assertIn("net-1b/step*: 3 steps, from 0 to 1,000", out)

    def test_what_changes_with_the_step_names_no_other_series(self):
        for epoch, step in enumerate((40, 80, 120)):
            self.save(f"epoch={epoch}-step={step}-val_loss=0.{9 - epoch}.ckpt", layers(step))
        self.assertEqual({e["series"] for e in self.sums().report["entries"]}, {"epoch=*-step=*-val_loss=*"})

    def test_a_step_from_a_name_meets_an_expectation_unless_contradicted(self):
        self.series((500,), "step{}/model.pt")
        self.sums("--expect-step", "500").is_clean()
        self.sums("--expect-step", "600").fails("expectation-unmet")
        self.save("step500/model.pt", {"model": layers(0), "step": 900})
        self.sums("--expect-step", "500").exits(1).finding("expectation-unmet", found="900")

    def test_only_takes_a_glob_and_an_exact_name_wins(self):
        self.series(("a1", "a2", "a[12]", "b1"), "{}/model.safetensors")
        self.create().is_clean()
        for value, names in (("a?", ["a1", "a2"]), ("*1", ["a1", "b1"]), ("a[12]", ["a[12]"])):
            entries = self.verify("--only", value).is_clean(skipping="--only").entries
            self.assertCountEqual([name for name, entry in entries.items() if entry["verdict"] == "pass"], names)
        self.verify("--only", "c*").refuses("no entry 'c")

    def test_a_folder_of_an_entry_can_be_named(self):
        self.series(("unet", "vae"), "{}/model.safetensors")
        self.assertEqual(self.sums("--only", "unet").exits(0).report["summary"]["entries_passed"], 1)
        self.sums("--expect", "unet,vae").is_clean()
        self.sums("--expect", "une").fails("expectation-unmet")

    def test_the_grid(self):
        self.series((100, 200, 300, 500, 600), model=lambda step: layers(min(step, 500)))
        self.save("step200/model.safetensors", {name: poked(t, 0, float("nan")) for name, t in layers(200).items()})
        self.sums()
        cells = re.findall(r'class="cell (\w+)".*?step (\d+):', self.text("--format", "html").out)
        self.assertEqual([state for state, step in sorted(cells, key=lambda cell: cell[1])],
                         ["pass", "fail", "pass", "gap", "pass", "stale"])


class Conflicts(Release):
    def setUp(self):
        super().setUp()
        self.save("model.safetensors", layers(0))

    def test_another_model_in_another_format(self):
        late = layers(0) | {"layers.1.weight": poked(layers(0)["layers.1.weight"], 15, 0.5)}
        prefixed = {f"model.{name}": tensor for name, tensor in layers(1).items()}
        for model in (layers(1), halved(layers(1)), layers(0, width=6), late, prefixed):
            self.save("pytorch_model.bin", model)
            self.assert_warns("weights-conflict", "pytorch_model.bin.*layers")

    def test_a_single_file_beside_shards(self):
        save_shards(self.root, layers(1))
        self.assert_warns("weights-conflict", r"model\.safetensors\.index\.json")
        save_shards(self.root, layers(0))
        self.assert_quiet()

    def test_a_variant(self):
        self.save("pytorch_model.fp16.bin", halved(layers(1)))
        self.assert_warns("weights-conflict", "fp16")

    def test_casts_tied_copies_and_old_buffers(self):
        extras = {"lm_head.weight": layers(0)["layers.0.weight"], "embeddings.position_ids": floats(1, 8)}
        for model in (layers(0) | extras, halved(layers(0)), widened(halved(layers(0))),
                      {f"model.{name}": tensor for name, tensor in layers(0).items()},
                      {f"blocks_{i}_kernel": floats(4, 4, seed=i) for i in range(3)}):
            self.save("pytorch_model.bin", model)
            self.assert_quiet()

    def test_models_with_names_of_their_own(self):
        self.save("model.non_ema.safetensors", layers(1))
        self.save("notes.pt", layers(2))
        self.save("notes.safetensors", layers(3))
        self.assert_quiet()
