"""Many releases in one run: which are found, what each option means for them, and the reports."""

import os
import re
import resource
import shutil
import subprocess
import unittest
from xml.etree import ElementTree

from harness import PROGRAM, SANITIZED, Case, parse_report
from releases import (checkpoint, copy, flip, floats, mlagents_run, replace, save_json, save_model, save_safetensors,
                      scales_release, sha256, sharded_model, write, write_sums)
from servers import REPOSITORY, RemoteCase, web_server
from signing import Key

FORMATS = ("text", "json", "junit", "markdown", "github", "html", "sarif")


class Many:
    """One finished run over many releases."""

    def __init__(self, test, run):
        test.assertIn(run.code, (0, 1), run.err)
        self.test, self.run, self.report = test, run, parse_report(run.out)
        test.assertEqual(run.code == 0, self.report["verdict"] == "pass")
        self.releases = {report["release"]["name"]: report for report in self.report["releases"]}
        test.assertEqual(len(self.releases), self.report["summary"]["releases"])
        self.not_checked = [item["what"] for item in self.report["not_checked"]]

    def has(self, code, rows, outside=()):
        """Exactly these releases in this order, each with exactly these errors and warnings."""
        def faults(report):
            return [finding for finding in report["findings"] if finding["severity"] != "note"]

        found = [(name, " ".join(f["rule"] for f in faults(report))) for name, report in self.releases.items()]
        self.test.assertEqual(found, list(rows.items()))
        self.test.assertCountEqual([f"{f['rule']} {f['path']}" for f in faults(self.report)], outside)
        self.test.assertEqual(self.run.code, code)
        return self

    def error(self, name):
        return self.releases[name]["release"]["error"]


class InRegistry(Case):
    def many(self, *arguments, **keywords):
        return Many(self, self.program("verify", *arguments, "--format", "json", **keywords))

    def search(self, *options):
        return self.many("release", "--recursive", *options)

    def add(self, *names):
        for name in names:
            scales_release(self.root / name)
            (self.root / name / "README.md").unlink()

    def spoil(self, name):
        replace(self.root / name, "base/model.pt", checkpoint("base", step=9500))

    def add_listed(self, name):
        save_model(self.root / name / "model.safetensors")
        write_sums(self.root / name, self.root / name / "model.safetensors")


class Finding(InRegistry):
    def test_each_release_has_the_report_that_it_would_have_alone(self):
        self.add("vision/v10", "vision/v2", "text/v1")
        self.spoil("vision/v2")
        run = self.search().has(1, {"text/v1": "", "vision/v2": "checkpoint-step-mismatch", "vision/v10": ""})
        for report in run.releases.values():
            self.assertEqual(self.verify(path=report.pop("release")["path"]).report, report)

    def test_every_kind_of_manifest_makes_a_release(self):
        self.add_listed("list")
        sharded_model(self.root / "index")
        mlagents_run(self.root / "run")
        save_model(model := self.root / "sidecar/model.safetensors")
        write(self.root / "sidecar/model.safetensors.sha256", sha256(model))
        save_model(self.root / "signed/model.safetensors")
        self.program("sign", "release/signed", "--key", Key(self.top).private).exits(0)
        snapshot = f"models--a--b/snapshots/{'ab' * 20}"
        copy(model, self.root / "models--a--b/blobs" / sha256(model))
        (self.root / snapshot).mkdir(parents=True)
        (self.root / snapshot / "model.safetensors").symlink_to(f"../../blobs/{sha256(model)}")
        self.search("--strict").has(0, dict.fromkeys(["index", "list", snapshot, "run", "sidecar", "signed"], ""))

    def test_a_release_that_cannot_be_verified_hides_no_other(self):
        self.add("a", "b", "c", "d", "e")
        write(self.root / "a/manifest.json", "{oops")
        write(self.root / "b/manifest.json", "{}")
        (self.root / "c/manifest.json").rename(self.root / "c/one.manifest.json")
        copy(self.root / "c/one.manifest.json", self.root / "c/two.manifest.json")
        self.spoil("d")
        rows = dict.fromkeys("abc", "nothing-verified") | {"d": "checkpoint-step-mismatch", "e": ""}
        run = self.search().has(1, rows)
        self.assertIn("a/manifest.json:1", run.error("a"))
        self.assertIn("more than one manifest", run.error("c"))
        self.assertEqual(run.report["summary"]["releases_unverified"], 3)

    def test_a_manifest_whose_files_are_gone_is_still_a_release(self):
        self.add_listed("a")
        (self.root / "a/model.safetensors").unlink()
        write(self.root / "b/manifest.json", '{"models": {')
        self.search().has(1, {"a": "file-missing", "b": "nothing-verified"})

    def test_checkpoints_under_no_manifest(self):
        self.add("v1")
        save_model(self.root / "v2/model.safetensors")
        write(self.root / "README.md", "Our models")
        loose = ["file-unlisted v2/model.safetensors"]
        self.search().has(0, {"v1": ""}, loose)
        self.search("--strict").has(1, {"v1": ""}, loose)
        self.search("--deny", "file-unlisted").has(1, {"v1": ""}, loose)
        self.search("--complete").has(1, {"v1": ""}, [*loose, "file-unlisted README.md"])
        for glob in ("v2", "v2/*", "release/v2"):
            self.search("--strict", "--exclude", glob).has(0, {"v1": ""})
            self.search("--strict", "--allow", f"file-unlisted:{glob}").has(0, {"v1": ""})

    def test_a_list_hides_no_checkpoint_far_beneath_it(self):
        self.add_listed(".")
        save_model(self.root / "far/down/model.safetensors")
        self.search("--strict").has(1, {".": "file-unlisted"})

    def test_an_empty_registry_never_passes(self):
        self.text("--recursive").refuses("no release was found in release")
        self.text("--recursive", path="absent").refuses("no manifest or folder at absent")
        save_model(self.root / "model.safetensors")
        self.search().has(1, {"release": "nothing-verified"}, ["file-unlisted model.safetensors"])
        self.add("v1")
        self.text("--recursive", "--exclude", "*").refuses("no release")
        (self.top / "unmounted").mkdir()
        self.many("release/v1", "unmounted", "--recursive").has(1, {"release/v1": "", "unmounted": "nothing-verified"})

    def test_a_release_inside_another_answers_for_its_own_files(self):
        self.add("v1", "v1/distilled")
        self.search("--strict", "--complete").has(0, {"v1": "", "v1/distilled": ""})
        self.many("release/v1/distilled", "release/v1", "--strict").has(
            0, {"release/v1/distilled": "", "release/v1": ""})
        save_model(self.root / "v1/distilled/old/model.safetensors")
        self.search().has(0, {"v1": "", "v1/distilled": "file-unlisted"})
        write(self.root / "v1/distilled/manifest.json", "{oops")
        self.search().has(1, {"v1": "", "v1/distilled": "nothing-verified"})

    def test_the_parts_of_a_release_are_no_releases(self):
        sharded_model(self.root / "v1/base")
        package = self.root / "v1/model.mlpackage"
        items = {"A": {"name": "model.mlmodel", "path": "com.apple.CoreML/model.mlmodel"}}
        save_json(package / "Manifest.json", {"fileFormatVersion": "1.0.0", "itemInfoEntries": items})
        write(package / "Data/com.apple.CoreML/model.mlmodel", b"\x08\x07")
        write(package / "Data/com.apple.CoreML/weights/weight.bin", bytes(range(256)))
        write(self.root / "v1/deploy/service-manifest.yaml", "{{ template }}: [")
        self.create(path="release/v1").exits(0)
        self.search("--strict").has(0, {"v1": ""})

    def test_what_is_only_named_like_a_manifest(self):
        self.add("v1")
        sharded_model(self.root / "v2")
        save_json(self.root / "site/manifest.json", {"name": "Models", "icons": []})
        save_json(self.root / "models.json", {"releases": ["v1", "v2"]})
        self.assertEqual(self.search("--strict").has(0, {"v1": "", "v2": ""}).not_checked, ["site"])

    def test_hidden_folders_show_as_not_checked(self):
        self.add("v1", ".staging/v2", ".git/v3")
        self.spoil(".staging/v2")
        self.assertEqual(self.search("--strict").has(0, {"v1": ""}).not_checked, [".staging"])
        self.search("--complete").has(1, {".staging/v2": "checkpoint-step-mismatch", "v1": ""})

    def test_links_and_loops(self):
        self.add("v1", ".store/abc")
        for name, target in {"latest": "v1", "here": ".", "up": "..", "v2": ".store/abc", "self": "self"}.items():
            (self.root / name).symlink_to(target)
        rows = {"v1": "", "v2": ""}
        self.assertIn("self", self.search("--strict").has(0, rows).not_checked)
        scales_release(self.top / "elsewhere/v3")
        (self.top / "elsewhere/back").symlink_to(self.root)
        (self.root / "more").symlink_to("../elsewhere")
        self.search("--strict").has(1, rows, ["file-unlisted more"])
        self.search("--strict", "--follow-symlinks").has(0, {"more/v3": ""} | rows)

    @unittest.skipIf(os.geteuid() == 0, "root may list any folder")
    def test_a_folder_that_cannot_be_listed_may_hide_a_release(self):
        self.add("a", "b/v1", "lost+found")
        for name in ("b", "lost+found"):
            (self.root / name).chmod(0)
            self.addCleanup((self.root / name).chmod, 0o700)
        self.assertIn("cannot be listed", self.search().has(1, {"a": "", "b": "nothing-verified"}).error("b"))
        self.search("--exclude", "b").has(0, {"a": ""})

    def test_a_path_counts_once(self):
        self.add("a", "b")
        save_model(self.root / "model.safetensors")
        (self.top / "link").symlink_to("release/a")
        self.many("release/b", "release/a/", "./release/b", "link", self.root / "a").has(
            0, {"release/b": "", "release/a": ""})
        self.many("release/b", "release", "release", "--recursive").has(
            0, {"release/b": "", "release/a": ""}, ["file-unlisted release/model.safetensors"])

    def test_a_path_may_be_a_manifest_or_nothing(self):
        self.add("a")
        for options in ((), ("--recursive",)):
            self.many("release/a/manifest.json", "typo", *options).has(
                1, {"release/a/manifest.json": "", "typo": "nothing-verified"})


class Options(InRegistry):
    def test_only_selects_entries_wherever_they_are(self):
        self.add("a", "b")
        self.add_listed("c")
        self.spoil("b")
        self.assertEqual(self.search("--only", "small").has(0, {"a": "", "b": ""}).not_checked, ["c"])
        self.search("--only", "base", "--only", "model.*").has(1, {"a": "", "b": "checkpoint-step-mismatch", "c": ""})
        self.text("--recursive", "--only", "small", "--only", "bsae").refuses("no release has an entry 'bsae'")

    def test_each_release_must_meet_an_expectation(self):
        self.add("a")
        self.add_listed("b")
        for more in ((), ("--only", "small")):
            self.search("--expect", "base", *more).has(1, {"a": "", "b": "expectation-unmet"})

    def test_a_glob_may_name_the_release(self):
        self.add("a/v1", "b/v1")
        self.spoil("a/v1")
        self.spoil("b/v1")
        rule = "checkpoint-step-mismatch"
        for glob in ("a", "a/v1/base", "release/a/v1/base/model.pt"):
            run = self.search("--allow", f"{rule}:{glob}").has(1, {"a/v1": "", "b/v1": rule})
            self.assertNotIn("allow-unused", run.run.out)
        self.search("--allow", f"{rule}:base/model.pt").has(0, {"a/v1": "", "b/v1": ""})
        run = self.search("--allow", f"{rule}:release").has(1, {"a/v1": rule, "b/v1": rule})
        self.assertEqual(run.run.out.count("allow-unused"), 1)
        self.many("release/a/v1", "release/b/v1", "--allow", f"{rule}:release/b").has(
            1, {"release/a/v1": rule, "release/b/v1": ""})

    def test_a_baseline_is_a_folder_of_the_published_manifests(self):
        self.add("a", "b", "gone")
        for name in ("a", "b", "gone"):
            copy(self.root / name / "manifest.json", self.top / "published" / name / "manifest.json")
        shutil.rmtree(self.root / "gone")
        self.add("new")
        replace(self.root / "b", "base/model.pt", checkpoint("base", note="saved again"))
        run = self.search("--baseline", "published")
        run.has(1, {"a": "", "b": "baseline-changed", "new": ""}, ["baseline-removed gone"])
        self.assertEqual([name for name, report in run.releases.items() if report["release"].get("new")], ["new"])
        (self.top / "empty").mkdir()
        for baseline, why in {"published/a/manifest.json": "is no folder", "empty": "no release was found",
                              "published/a": "would protect nothing", "absent": "is no folder"}.items():
            self.text("--recursive", "--baseline", baseline).refuses(f"baseline cannot be used.*{why}")

    def test_every_release_must_be_signed_and_nothing_may_lie_between(self):
        self.add("a", "b")
        key = Key(self.top)
        self.program("sign", "release/a", "--key", key.private).exits(0)
        self.search("--public-key", key.public).has(1, {"a": "", "b": "signature-missing"})
        (self.root / "b/manifest.json").unlink()
        self.search("--public-key", key.public).has(
            1, {"a": ""}, [f"file-unlisted b/{scale}/model.pt" for scale in ("small", "base", "large", "huge")])
        self.text("--recursive", "--public-key", key.public, "--quick").refuses("over every file")

    def test_several_paths_may_share_a_root_or_have_no_manifest(self):
        self.add("a", "b")
        for name in "ab":
            (self.root / name / "manifest.json").rename(self.top / f"{name}.json")
        self.many("a.json", "b.json", "--root", "release/a").has(0, {"a.json": "", "b.json": ""})
        self.many("release/a", "release/b", "--no-manifest").has(0, {"release/a": "", "release/b": ""})

    def test_what_makes_no_sense_is_refused_once(self):
        self.add("a", "b")
        for options in (("--shard", "1/2"), ("--blob", "x"), ("--signature", "x"), ("--complete", "--only", "base"),
                        ("--public-key", "absent.pem")):
            self.text("--recursive", *options).refuses(f"{options[0]}|absent.pem")
            self.text("release/b", *options, path="release/a").refuses(f"{options[0]}|absent.pem")
        for options in (("--root", "x"), ("--no-manifest",), ("--revisions", "*")):
            self.text("--recursive", *options).refuses(f"{options[0]} and --recursive cannot")
        self.text("release/b", "--baseline", "release/a", path="release/a").refuses("--baseline needs one path")


class Reports(InRegistry):
    def setUp(self):
        super().setUp()
        self.add("good", "wrong", "unread")
        self.spoil("wrong")
        write(self.root / "unread/manifest.json", "{oops")
        save_model(self.root / "loose/model.safetensors")

    def out(self, kind, *options):
        return self.text("--recursive", "--format", kind, *options).exits(1).out

    def test_one_row_a_release(self):
        rows = {"text": r"^(\w+) +(pass|FAIL) ", "markdown": r"^\| (\w+) \| \**(pass|FAIL)",
                "html": r"^<tr><td>(?:<a [^>]*>)?(\w+)(?:</a>)?<td><b class=\w+>(pass|FAIL)<"}
        wanted = [("good", "pass"), ("unread", "FAIL"), ("wrong", "FAIL")]
        for kind, row in rows.items():
            self.assertEqual(re.findall(row, self.out(kind), re.M), wanted, kind)
        self.assertEqual([row[::-1] for row in re.findall(r"^(pass|FAIL) (\w+):", self.out("github"), re.M)], wanted)
        suites = ElementTree.fromstring(self.out("junit"))
        self.assertEqual([(suite.get("name"), suite.get("failures")) for suite in suites],
                         [("good", "0"), ("unread", "1"), ("wrong", "1"), ("Outside any release", "0")])
        names = [test.get("name") for test in suites.iter("testcase")]
        self.assertEqual(len(names), len(set(names)))

    def test_every_format_gives_every_fault(self):
        self.text("--recursive", *(f"--output={kind}=report.{kind}" for kind in FORMATS)).exits(1)
        for kind in FORMATS:
            self.assertEqual((self.top / f"report.{kind}").read_text(), self.out(kind), kind)
            for out in (self.out(kind), self.out(kind, "-v")):
                for words in ("9,500", "oops", "loose/model.safetensors"):
                    self.assertIn(words, out, kind)

    def test_quiet_prints_only_what_fails(self):
        out = self.out("text", "-q")
        self.assertEqual(re.findall("^== (.*)", out, re.M), ["unread", "wrong"])
        self.assertNotIn("good", out)
        self.assertEqual(self.text("--recursive", "-q", "--exclude=wrong", "--exclude=unread").exits(0).out, "")

    def test_a_report_never_replaces_a_file_of_any_release(self):
        for name in ("good/manifest.json", "wrong/small/model.pt", "unread/manifest.json"):
            before = sha256(self.root / name)
            self.text("--recursive", "--output", f"json=release/{name}").exits(2)
            self.assertEqual(sha256(self.root / name), before)

    def test_names_stay_text(self):
        self.add("<script>\x1b|\n::warning::x")
        self.spoil("<script>\x1b|\n::warning::x")
        for kind in FORMATS:
            self.assertNotRegex(self.out(kind), "(?m)\x1b|^::warning::x", kind)
        for kind in ("html", "junit", "markdown"):
            self.assertNotIn("<script", self.out(kind))

    def test_many_failures_keep_their_rows(self):
        for number in range(50):
            write(self.root / f"r{number}/SHA256SUMS", f"{'ab' * 32}  model.pt\n")
        out = self.out("text")
        self.assertEqual((len(re.findall(r"(?m)^\w+ +FAIL ", out)), out.count("\n== ")), (52, 31))
        self.assertIn("The findings of 22 more releases are left out", out)


class Resources(InRegistry):
    def add_series(self, name, steps):
        for step, seed in enumerate(steps, 1):
            tensors = {f"{'layer.' * 20}{number}.weight": floats(2, 2, seed=seed) for number in range(1500)}
            save_safetensors(self.root / name / f"step{step}/model.safetensors", tensors)
        write_sums(self.root / name, *sorted((self.root / name).glob("*/*")))

    @unittest.skipIf(SANITIZED, "a sanitizer needs memory of its own")
    def test_a_release_that_is_done_keeps_no_list_of_tensors(self):
        self.add_series("v0", (1, 2, 2))
        alone = self.verify(path="release/v0").report
        self.assertTrue(alone["findings"])
        for number in range(1, 150):
            shutil.copytree(self.root / "v0", self.root / f"v{number}", copy_function=os.link)
        run = self.many("release", "--recursive", "-j1", memory_mib=24)
        self.assertEqual((len(run.releases), run.releases["v0"]["findings"]), (150, alone["findings"]))

    def test_the_report_depends_neither_on_jobs_nor_on_the_limit_of_files(self):
        for number in range(12):
            folder = self.root / f"v{number}"
            for part in range(1 + number % 3 * 8):
                save_safetensors(folder / f"{part}.safetensors", {"w": floats(40, 1001, seed=part)})
            write_sums(folder, *sorted(folder.iterdir()))
        flip(self.root / "v11/3.safetensors", floats(40, 1001, seed=3).data[-8:])
        first = self.search("-j1")
        self.assertEqual(first.report["summary"]["releases_passed"], 11)
        for jobs in (2, 5, 64):
            self.assertEqual(self.search(f"-j{jobs}").run.out, first.run.out)
        for limit in (16, 40, 100):
            done = subprocess.run([PROGRAM, "verify", "release", "--recursive", "-j64", "--format=json"], cwd=self.top,
                                  capture_output=True, text=True,
                                  preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)))
            self.assertEqual(done.stdout, first.run.out, limit)


class Remote(RemoteCase, InRegistry):
    def test_trouble_with_one_url_hides_no_other_release_and_shows_no_secret(self):
        self.add("a")
        url = web_server(self, self.root).url
        run = self.many(f"{url}/b/manifest.json?key=secret", f"{url}/a/manifest.json", "release/a")
        run.has(1, {f"{url}/b/manifest.json?...": "nothing-verified", f"{url}/a/manifest.json": "", "release/a": ""})
        self.assertNotIn("secret", run.run.out)
        self.assertIn("HTTP cannot list", self.many(f"{url}/a/", "--recursive").error("."))

    def test_a_repository_with_releases_of_its_own(self):
        self.add("a", "b")
        save_model(self.root / "model.safetensors")
        self.start_hub()
        self.many(f"hf://{REPOSITORY}", "--recursive").has(0, {"a": "", "b": ""}, ["file-unlisted model.safetensors"])
        run = self.many("hf://no/such", "release/a", "--recursive")
        run.has(1, {"hf://no/such": "nothing-verified", "release/a": ""})

    def test_a_repository_without_is_one_release(self):
        sharded_model(self.root / "transformer")
        save_model(self.root / "vae/model.safetensors")
        self.start_hub()
        self.many(f"hf://{REPOSITORY}", "--recursive").has(0, {".": ""})
