"""SARIF: its structure, and what GitHub's code scanning requires of it."""

import re
from urllib.parse import unquote

from harness import Case, parse_json
from releases import (Global, checkpoint, editing, floats, poked, replace, save_model, save_torch, scales_release,
                      write)
from servers import RemoteCase, web_server
from signing import Key


def place(result, key="locations"):
    location, = result[key]
    return location["physicalLocation"]["artifactLocation"]["uri"], location["physicalLocation"]["region"]["startLine"]


def fingerprint(result):
    return result["partialFingerprints"]["primaryLocationLineHash"]


class WithSarif(Case):
    def sarif(self, *arguments, **keywords):
        done = self.program(*arguments, "--format", "sarif", **keywords)
        log = parse_json(done.out)
        self.assertEqual((list(log), log["version"]), (["$schema", "version", "runs"], "2.1.0"))
        run, = log["runs"]
        rules = run["tool"]["driver"]["rules"]
        for rule in rules:
            for key in ("shortDescription", "fullDescription", "help"):
                self.assertTrue(0 < len(rule[key]["text"]) <= 1024, rule)
            self.assertIn(rule["defaultConfiguration"]["level"], ("error", "warning", "note"))
        for result in run["results"]:
            self.assertEqual(rules[result["ruleIndex"]]["id"], result["ruleId"])
            self.assertTrue(result["message"]["text"])
            uri, line = place(result)
            self.assertRegex(uri, r"\A(file:///|(?!/))([\w./~-]|%[0-9A-F]{2})+\Z")
            self.assertTrue(uri.isascii() and line >= 1)
            base = result["locations"][0]["physicalLocation"]["artifactLocation"].get("uriBaseId")
            self.assertEqual(base in run["originalUriBaseIds"], not uri.startswith("file:"))
        self.assertEqual(len(set(map(fingerprint, run["results"]))), len(run["results"]))
        self.assertEqual(done.code, any(result["level"] == "error" for result in run["results"]))
        self.assertEqual(run["invocations"][0]["exitCode"], done.code)
        return run

    def only_result(self, *arguments, **keywords):
        result, = self.sarif(*arguments, **keywords)["results"]
        return result

    def spoil(self, root):
        scales_release(root)
        replace(root, "base/model.pt", checkpoint("base", step=9500))


class Sarif(WithSarif):
    def test_a_pass_has_rules_and_says_what_was_not_checked(self):
        scales_release(self.root)
        run = self.sarif("verify", "release", "--quick")
        self.assertEqual(run["results"], [])
        self.assertIn("--quick", run["invocations"][0]["toolExecutionNotifications"][0]["message"]["text"])
        self.assertCountEqual([rule["id"] for rule in run["tool"]["driver"]["rules"]],
                              re.findall(r"(?m)^  ([a-z-]+) ", self.program("explain").out))

    def test_a_finding_lies_on_the_line_of_the_manifest(self):
        self.spoil(self.root)
        result = self.only_result("verify", "release")
        self.assertEqual(place(result), ("release/manifest.json", self.verify().findings[0]["location"]["line"]))
        self.assertEqual(place(result, "relatedLocations"), ("release/base/model.pt", 1))
        self.assertRegex(result["message"]["text"], "\nexpected: 10,000\n")

    def test_paths_start_at_the_top_of_the_repository_and_are_encoded(self):
        self.spoil(folder := self.root / "a:é #1%")
        (self.top / ".git").mkdir()
        (self.top / "latest").symlink_to(folder)
        for path, cwd in ((folder, self.top), (".", folder), ("..", folder / "base"), ("latest", self.top)):
            uri, _ = place(self.only_result("verify", path, cwd=cwd))
            self.assertEqual(uri, "release/a%3A%C3%A9%20%231%25/manifest.json")
        (self.top / "other/.git").mkdir(parents=True)
        uri, _ = place(self.only_result("verify", folder, cwd=self.top / "other"))
        self.assertEqual(unquote(uri), f"file://{folder}/manifest.json")

    def test_levels_follow_the_policy(self):
        scales_release(self.root)
        save_model(self.root / "old.safetensors")
        for options, level in {(): "warning", ("--strict",): "error", ("--allow=file-unlisted",): "note"}.items():
            result = self.only_result("verify", "release", *options)
            self.assertEqual((result["level"], "suppressions" in result), (level, level == "note"))

    def test_a_fingerprint_outlives_an_edit_and_tells_findings_apart(self):
        scales_release(self.root)
        replace(self.root, "base/model.pt", checkpoint("base", hook=Global("mylab", "One")))
        before = self.only_result("verify", "release")
        write(self.manifest, "\n\n" + self.manifest.read_text())
        after = self.only_result("verify", self.root)
        self.assertEqual((fingerprint(after), place(after)[1]), (fingerprint(before), place(before)[1] + 2))
        replace(self.root, "base/model.pt", checkpoint("base", hook=Global("mylab", "Two")))
        self.assertNotEqual(fingerprint(self.only_result("verify", "release")), fingerprint(before))

    def test_a_message_has_no_placeholder_and_no_link(self):
        scales_release(self.root)
        with editing(self.manifest) as manifest:
            manifest["models"]["base"]["checkpoint"] = 'base/{0}[a](b)"\x1b.pt'
        self.assertIn('base/{{0}}[a] (b)"\\x1b.pt', self.sarif("verify", "release")["results"][0]["message"]["text"])

    def test_with_no_manifest_a_finding_lies_on_its_file(self):
        save_torch(self.root / "base/model.pt", {"w": poked(floats(3, 3), 0, float("nan"))})
        for command in (("create",), ("verify", "--no-manifest"), ("sign", "--key", Key(self.top).private)):
            result = self.sarif(*command, "release")["results"][0]
            self.assertEqual((result["ruleId"], *place(result)), ("tensor-nan", "release/base/model.pt", 1), command)

    def test_merge(self):
        self.spoil(self.root)
        for number in (1, 2):
            self.text("--shard", f"{number}/2", "--output", f"json={number}.json")
        self.assertEqual(self.sarif("merge", "1.json", "2.json"), self.sarif("verify", "release"))

    def test_a_registry_is_one_run(self):
        self.spoil(self.root / "a")
        self.spoil(self.root / "b")
        write(self.root / "c/manifest.json", "{oops")
        save_model(self.root / "d/model.safetensors")
        run = self.sarif("verify", "release", "--recursive")
        self.assertEqual([place(result)[0] for result in run["results"]],
                         [f"release/{name}/manifest.json" for name in "abc"] + ["release/d/model.safetensors"])
        self.assertEqual(run["properties"]["releases"], [{"name": name, "verdict": "fail"} for name in "abc"])

    def test_no_more_results_than_code_scanning_takes(self):
        write(self.root / "SHA256SUMS", "".join(f"{'ab' * 32}  {number}.txt\n" for number in range(25002)))
        run, = parse_json(self.text("--format", "sarif").exits(1).out)["runs"]
        self.assertEqual(len(run["results"]), 25000)
        self.assertRegex(run["invocations"][0]["toolExecutionNotifications"][-1]["message"]["text"], "left out.*: 2$")


class Remote(RemoteCase, WithSarif):
    def test_a_url_has_no_scheme_of_its_own(self):
        self.spoil(self.root)
        uri, _ = place(self.only_result("verify", f"{web_server(self, self.root).url}/manifest.json"))
        self.assertRegex(uri, r"^http/127\.0\.0\.1%3A\d+/manifest\.json$")
