"""verify --shard and merge give exactly what one run gives."""

import json
import math
import os
import random
import shutil

from harness import FIXTURES, Case
from releases import (checkpoint, copy, copy_fixture, editing, floats, lfs_pointer, load_json, mlagents_run, poked,
                      replace, save_json, save_model, save_safetensors, scales_release, sha256, sharded_model,
                      steps_release, swap, write, write_sums)
from test_architectures import sample, save_tensors
from test_series import layers, save_shards


class Shards(Case):
    def shards(self, count, *options, path="release"):
        paths = [self.top / f"shard-{i}-of-{count}.json" for i in range(1, count + 1)]
        for number, report in enumerate(paths, 1):
            run = self.text("--shard", f"{number}/{count}", "--output", f"json={report}", *options, path=path)
            self.assertIn(run.code, (0, 1), run.err)
        return paths

    def sums(self):
        (self.root / "SHA256SUMS").unlink(missing_ok=True)
        write_sums(self.root, *sorted(path for path in self.root.rglob("*") if path.is_file()))

    def assert_as_one_run(self, *options, counts=(2, 5), rules=(), path="release"):
        whole = self.verify(*options, path=path)
        self.assertLessEqual(set(rules), {finding["rule"] for finding in whole.findings}, whole)
        for count in counts:
            paths = self.shards(count, *options, path=path)
            random.Random(count).shuffle(paths)
            merged = self.json("merge", *paths)
            # A config beside the models of two shards is read by both.
            merged.report["summary"]["bytes_hashed"] = whole.report["summary"]["bytes_hashed"]
            self.assertEqual((merged.code, merged.report), (whole.code, whole.report))
        return paths


class AsOneRun(Shards):
    def test_a_common_file_whose_entry_is_absent(self):
        for seed, name in enumerate("ab"):
            save_safetensors(self.root / name / "model.safetensors", {"w": floats(2, 2 + seed)})
        write(self.root / "README.md", "one")
        self.program("create", self.root, "--include", "README.md").exits(0)
        shutil.rmtree(self.root / "a")
        self.verify("--ignore-missing").exits(0)
        write(self.root / "README.md", "two")
        self.assert_as_one_run("--ignore-missing", rules=["digest-mismatch"])
        write(self.root / "README.md", "one")
        shutil.rmtree(self.root / "b")
        self.assert_as_one_run("--ignore-missing", rules=["nothing-verified"])

    def test_a_shard_that_is_no_checkpoint_under_a_name_that_promises_none(self):
        save_safetensors(self.root / "a.dat", {"v": floats(2, 2)})
        write(self.root / "b.dat", "x" * 50)
        save_json(self.root / "model.safetensors.index.json", {"weight_map": {"v": "a.dat", "w": "b.dat"}})
        self.sums()
        self.assert_as_one_run("--strict", rules=["format-unrecognised"])

    def faulty_series(self):
        for step in range(100, 1100, 100):
            tensors = layers(200 if step == 900 else step, width=6 if step == 1000 else 4)
            tensors["layers.1.weight"] = layers(300)["layers.1.weight"] if step == 400 else tensors["layers.1.weight"]
            tensors["layers.0.weight"] = poked(floats(4, 4), 0, math.nan) if step == 100 else tensors["layers.0.weight"]
            save_shards(self.root / f"step{step}", tensors)
        shutil.rmtree(self.root / "step700")

    def test_findings_across_a_series(self):
        rules = ("duplicate-checkpoint", "weights-stale", "series-mismatch", "step-gap", "tensor-nan")
        self.faulty_series()
        self.sums()
        save_model(self.root / "stray.pt")
        self.assert_as_one_run("--complete", counts=(1, 3, 12), rules=rules + ("file-unlisted",))
        self.assert_as_one_run("--strict", "--allow", "tensor-nan:step100", "--deny", "step-gap", counts=(3,))
        self.assert_as_one_run("--only", "step[1-5]00/*", "--expect-steps", "100:800:100", "--expect", "x",
                               "--expect-step", "300", counts=(3,), rules=["expectation-unmet"])
        (self.root / "SHA256SUMS").unlink()
        self.create("--allow", "tensor-nan").exits(0)
        self.assert_as_one_run(rules=rules)

    def test_every_report_format(self):
        self.faulty_series()
        self.sums()
        paths = self.shards(3)
        for options in [("--format", kind) for kind in ("text", "junit", "markdown", "github", "html")] + [("-v",)]:
            self.assertEqual(self.program("merge", *paths, *options).exits(1).out, self.text(*options).out)

    def test_every_mode(self):
        copy_fixture("broken", self.root)
        write(self.root / "small/model.pt", lfs_pointer(self.root / "small/model.pt"))
        for options in ((), ("--quick",), ("--lfs-pointers",), ("--manifest-only",), ("--step-key", "absent")):
            self.assert_as_one_run(*options, counts=(3,))

    def test_baselines(self):
        scales_release(self.root)
        copy(self.manifest, self.top / "old.json")
        with editing(copy(self.manifest, self.top / "older.json")) as manifest:
            manifest["models"]["gone"] = {"checkpoint": "gone.pt", "checkpoint_sha256": "ab" * 32}
        replace(self.root, "base/model.pt", checkpoint("base", note="saved again"))
        self.assert_as_one_run("--baseline", "old.json", "--baseline", "older.json",
                               rules=("baseline-changed", "baseline-removed"))

    def test_weights_saved_again_since_the_baseline(self):
        save_safetensors(self.root / "a/model.safetensors", layers(1), {"note": "a"})
        save_safetensors(self.root / "b/model.safetensors", layers(2), {"note": "a"})
        self.create().exits(0)
        copy(self.manifest, self.top / "old.json")
        save_safetensors(self.root / "b/model.safetensors", layers(2), {"note": "b"})
        self.create("--force").exits(0)
        paths = self.assert_as_one_run("--baseline", "old.json", counts=(2,))
        self.json("merge", *paths).fails("baseline-changed", cause="same-weights")

    def test_causes_that_involve_other_entries(self):
        scales_release(self.root)
        swap(self.root / "small/model.pt", self.root / "base/model.pt")
        (self.root / "large/model.pt").rename(self.root / "large/moved.pt")
        (self.root / "huge/model.pt").rename(self.root / "huge/model.pt.part")
        self.assert_as_one_run(counts=(4,))
        self.verify().says("are swapped").finding("file-missing", cause="renamed")

    def test_configs_that_were_mixed_up(self):
        samples = {"a": sample("llama"), "b": sample("gpt2"), "c": sample("bert"), "d": sample("gpt2")}
        config, tensors = samples["a"]
        samples["e"] = (config | {"num_hidden_layers": 1}, {k: v for k, v in tensors.items() if ".layers.1." not in k})
        for name, (config, tensors) in samples.items():
            save_tensors(self.root / name / "model.safetensors", tensors)
            save_json(self.root / name / "config.json", config)
        swap(self.root / "a/config.json", self.root / "e/config.json")
        self.sums()
        paths = self.assert_as_one_run(counts=(2, 3, 5))
        hints = {finding["hint"] for finding in self.json("merge", *paths).findings}
        self.assertIn("e/config.json fits the weights of a/model.safetensors: were the two mixed up?", hints)

    def test_every_release_among_the_fixtures_whole_and_damaged(self):
        for name in ("release", "broken", "releases", "trainer", "distributed", "pickles"):
            with self.subTest(name):
                self.clear()
                copy_fixture(name, self.root)
                self.sums()
                self.assert_as_one_run("--complete", path="release/SHA256SUMS", counts=(2, 7))
                files = sorted(path for path in self.root.rglob("*") if path.is_file() and path.name != "SHA256SUMS")
                gone, moved, cut, first, second = random.Random(name).sample(files, 5)
                gone.unlink()
                moved.rename(self.root / "moved.pt")
                write(cut, cut.read_bytes()[:-9])
                swap(first, second)
                self.assert_as_one_run(path="release/SHA256SUMS", counts=(3,))

    def test_many_missing_files(self):
        for i in range(80):
            save_model(self.root / f"m{i}/model.pt")
        self.sums()
        for i in range(79):
            (self.root / f"m{i}/model.pt").rename(self.root / f"m{i}/model.pt.part")
        self.assert_as_one_run("--quick")

    def test_absent_entries_that_share_a_file(self):
        scales_release(self.root)
        write(self.root / "vocab.txt", "a\n")
        with editing(self.manifest) as manifest:
            for entry in manifest["models"].values():
                entry["files"] = [{"path": "vocab.txt", "bytes": 2}]
        shutil.rmtree(self.root / "base")
        self.assert_as_one_run("--ignore-missing", counts=(4,))
        for name in ("small", "large", "huge"):
            shutil.rmtree(self.root / name)
        self.assert_as_one_run("--ignore-missing", rules=["nothing-verified"])

    def test_shards_that_only_an_index_names(self):
        write_sums(self.root, *(sharded_model(self.root / name, seed=name) for name in "abc"))
        save_model(self.root / "b/stray.safetensors")
        self.assert_as_one_run("--complete", rules=("file-unlisted", "digest-undeclared"))

    def test_a_distributed_checkpoint_that_has_lost_its_metadata(self):
        for path in (FIXTURES / "distributed").rglob("*.distcp"):
            copy(path, self.root / "saved" / path.name)
        self.sums()
        self.assert_as_one_run(counts=(3,), rules=["part-missing"])

    def test_other_dialects(self):
        steps_release(self.root, "checkpoints", same_model=True)
        self.assert_as_one_run(rules=["duplicate-checkpoint"])
        self.clear()
        mlagents_run(self.root)
        paths = self.assert_as_one_run()
        self.assertEqual(self.program("merge", *paths, "--format", "html").out, self.text("--format", "html").out)

    def test_every_sample_under_a_list_of_its_files(self):
        for name in ("trainer", "frameworks", "distributed", "checkpoints"):
            copy_fixture(name, self.root / name)
        self.sums()
        self.assert_as_one_run(counts=(23,))


class Batches(Shards):
    """A run of more than 30,000 entries observes them a batch at a time."""

    def test_a_large_registry(self):
        for step in range(100, 600, 100):
            save_shards(self.root / f"z/step{step}", layers(min(step, 400)))
        save_model(self.root / "a/moved.pt")
        save_model(self.root / "a/first.pt")
        save_model(self.root / "z/last.pt")
        self.sums()
        (self.root / "a/moved.pt").rename(self.root / "z/moved.pt")
        swap(self.root / "a/first.pt", self.root / "z/last.pt")
        small = self.verify()
        lines = (self.root / "SHA256SUMS").read_text().splitlines(keepends=True)
        digest = sha256(write(self.root / "m/0.txt", "same"))
        for i in range(1, 31_000):
            os.link(self.root / "m/0.txt", self.root / f"m/{i}.txt")
        lines[2:2] = [f"{digest}  m/{i}.txt\n" for i in range(31_000)]
        write(self.root / "SHA256SUMS", "".join(lines))
        report = json.loads(self.text("--format", "json").exits(1).out)
        self.assertEqual([f["message"] for f in report["findings"]], [f["message"] for f in small.findings])
        self.assertEqual([entry for entry in report["entries"] if entry["name"][0] != "m"], small.report["entries"])
        self.assertEqual(report["summary"]["digests_matched"], small.report["summary"]["digests_matched"] + 31_000)
        self.assertEqual(len(small.findings), 4)


class Division(Shards):
    def names(self, count):
        return [[entry["name"] for entry in load_json(path)["entries"]] for path in self.shards(count)]

    def test_balanced_by_bytes(self):
        for name, rows in (("a", 100), ("b", 100), ("c", 400), ("d", 100), ("e", 100)):
            save_safetensors(self.root / f"{name}.safetensors", {"w": floats(rows, 2000, seed=name)})
        self.sums()
        self.assertEqual([[name[0] for name in names] for names in self.names(2)], [["c"], ["a", "b", "d", "e"]])

    def test_a_model_stays_together_and_nothing_else_is_read(self):
        for step in (100, 200, 300):
            sharded_model(self.root / f"step{step}", seed=step)
        self.sums()
        self.assertEqual([{name.split("/")[0] for name in names} for names in self.names(3)],
                         [{"step100"}, {"step200"}, {"step300"}])
        size = sum(path.stat().st_size for path in (self.root / "step200").iterdir())
        self.assertEqual(self.verify("--shard", "2/3").is_clean().report["summary"]["bytes_hashed"], size)

    def test_a_shard_says_what_it_leaves_to_the_merge(self):
        scales_release(self.root)
        out = self.text("--shard", "9/9").exits(0).out
        self.assertRegex(out, "(?s)Not checked.*across entries.*merge")
        self.assertRegex(out.splitlines()[-1], "^PASS: shard 9/9")


class Refusals(Shards):
    def setUp(self):
        super().setUp()
        scales_release(self.root)
        self.paths = self.shards(3)

    def merge(self, *paths):
        return self.program("merge", *paths)

    def test_values_of_the_option(self):
        for value in ("0/3", "4/3", "1", "1/0", "a/b", "1/2/3", "1/1000000000", "-1/2", ""):
            self.text("--shard", value).refuses("--shard")
        self.text("--shard", "1/2", "--no-manifest").refuses("--shard")

    def test_missing_repeated_or_of_another_count(self):
        first, second, third = self.paths
        self.merge(first, third).refuses("no report of shard 2/3")
        self.merge(first, second, third, second).refuses("2/3 is given twice")
        self.merge(first, second, self.shards(4)[2]).refuses("one of 4 shards")

    def test_other_options_baseline_or_manifest(self):
        first = copy(self.paths[0], self.top / "first.json")
        self.merge(first, *self.shards(3, "--jobs", "1", "--root", self.root)[1:]).exits(0)
        for options in (("--strict",), ("--quick",), ("--allow", "tensor-nan"), ("--baseline", self.manifest)):
            self.merge(first, *self.shards(3, *options)[1:]).refuses("other options")
        with editing(self.manifest) as manifest:
            manifest["note"] = "edited"
        self.merge(first, *self.shards(3)[1:]).refuses("another manifest")

    def test_machines_that_saw_other_sizes(self):
        self.clear()
        for name in "abc":
            save_model(self.root / f"{name}.pt")
        self.sums()
        first = copy(self.shards(2)[0], self.top / "first.json")
        write(self.root / "c.pt", bytes(1 << 20))
        self.merge(first, self.shards(2)[1]).refuses("the same files")

    def test_what_is_no_shard(self):
        text = self.paths[0].read_text()
        for content, reason in ((self.verify().out, "verify --shard"), (text[:-3], "bad.json"), ("", "bad.json"),
                                (text.replace('"ckptcheck": "', '"ckptcheck": "9'), "wrote it"),
                                (text.replace('"trust": 3', '"trust": 9'), "trust")):
            self.merge(write(self.top / "bad.json", content), *self.paths[1:]).refuses(reason)
        self.merge("absent.json").refuses("absent.json")
        self.merge(self.root).refuses("release")

    def test_keys_in_any_order(self):
        write(self.paths[0], json.dumps(load_json(self.paths[0]), sort_keys=True))
        self.json("merge", *self.paths).is_clean()

    def test_the_merge_replaces_no_input(self):
        for path in (self.paths[1], self.root / "base/model.pt", self.manifest):
            before = path.read_bytes()
            self.program("merge", *self.paths, "--output", f"json={path}").exits(2)
            self.assertEqual(path.read_bytes(), before)
