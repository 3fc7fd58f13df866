"""The README's commands run, and the manual says what the program does."""

import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ["CKPTCHECK"]).resolve()


def read(name):
    return (PROJECT / name).read_text()


def blocks(name, languages):
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", read(name), re.S | re.M)


def ckptcheck(*arguments, **options):
    return subprocess.run([PROGRAM, *arguments], capture_output=True, text=True, **options)


class Readme(unittest.TestCase):
    def setUp(self):
        self.checkout = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(PROJECT / "fixtures", self.checkout / "fixtures")
        (self.checkout / "build").mkdir()
        (self.checkout / "build/ckptcheck").symlink_to(PROGRAM)

    def shell(self, command):
        return subprocess.run(command, shell=True, cwd=self.checkout, capture_output=True, text=True)

    def test_the_way_from_a_training_run_to_a_gated_release(self):
        # scripts/test is what runs this test; tests/integration runs the two blocks that need the whole source tree.
        _, _, steps = blocks("README.md", "sh")
        done = self.shell(f'set -e; PATH="$PWD/build:$PATH"\n{steps}')
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertNotRegex(done.stdout, r"(warning|error)\[")
        (self.checkout / "build/try/release/config.json").write_text("{}")
        self.assertEqual(self.shell(f"cd build/try && ../{steps.splitlines()[-1]}").returncode, 1)

    def test_the_output_shown_is_real(self):
        for page in ("README.md", "docs/checks.md"):
            (session,) = blocks(page, "console")
            command, shown = session.removeprefix("$ ").split("\n", 1)
            done = self.shell(f'PATH="$PWD/build:$PATH" {command}')
            self.assertEqual(done.returncode, 1)
            self.assertRegex(done.stdout, "(?s)^" + ".*".join(map(re.escape, shown.split("...\n"))) + "$")


class Manual(unittest.TestCase):
    def test_rules_are_those_of_the_rule_table(self):
        documented = []
        for heading, table in re.findall(r"^## (\w+)s\n(.*?)(?=^## |\Z)", read("docs/rules.md"), re.S | re.M):
            for rule, text in re.findall(r"^\| `([\w-]+)` \| (.*) \|$", table, re.M):
                explained = " ".join(ckptcheck("explain", rule).stdout.split()).partition(" Remedy: ")[0]
                self.assertEqual(explained, f"{rule} ({heading.lower()}) {text.replace('**', '')}")
                documented.append(rule)
        self.assertEqual(documented, re.findall(r"^  ([a-z-]+) ", ckptcheck("explain").stdout, re.M))

    def test_limits_are_those_of_the_limits_table(self):
        table = {}
        for name, value in re.findall(r'X\(\w+, "([^"]+)", ([^,]+),', read("src/base/limit.h")):
            number, _, unit = value.replace("MOST_DIMENSIONS", "64").partition(" * ")
            table[name] = f"{int(number) << (20 if unit == 'MIB' else 0):,}"
        self.assertIn("MOST_DIMENSIONS = 64", read("src/base/limit.h"))
        self.assertEqual(dict(re.findall(r"^\| ([A-Za-z ]+) \| ([\d,]+) \|", read("docs/limits.md"), re.M)), table)

    def test_commands_and_options_are_those_of_the_option_table(self):
        generated = PROGRAM.with_name("usage") / "commands.md"
        self.maxDiff = None
        self.assertEqual(read("docs/commands.md"), generated.read_text(), f"to update it: cp {generated} docs/")

    def test_each_example_manifest_is_its_dialect(self):
        dialects = []
        for example in blocks("docs/manifests.md", "json|yaml|text"):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "example").write_text(example)
                done = ckptcheck("verify", "example", "--manifest-only", "--strict", "--format=json", cwd=folder)
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
                dialects.append(json.loads(done.stdout)["manifest"]["dialect"])
        self.assertEqual(dialects,
                         ["scales", "sha256sums", "shard-index", "home-made", "steps", "ml-agents", "tensor-table"])

    def test_links_lead_somewhere(self):
        pages = [PROJECT / "README.md", PROJECT / "SECURITY.md", *PROJECT.glob("docs/*.md")]
        for page in pages:
            for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), f"{page.name} links to {path}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
                    self.assertIn(anchor, [heading.lower().replace(" ", "-") for heading in headings])
        for page in pages[1:]:
            self.assertIn(f"({page.relative_to(PROJECT)})", read("README.md"))


class Stored(unittest.TestCase):
    """What earlier releases wrote. These files are never regenerated."""

    def test_a_version_1_manifest_verifies(self):
        for name in ("manifest-v1.json", "manifest-v1-weights.json"):
            done = ckptcheck("verify", f"fixtures/stored/{name}", "--root", "fixtures/trainer/run", "--strict",
                             "--complete", "--format=json", cwd=PROJECT)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
            self.assertEqual(json.loads(done.stdout)["summary"]["digests_matched"], 20)

    def test_every_field_of_a_version_1_report_is_still_written(self):
        def assert_within(stored, current, where):
            if isinstance(stored, dict):
                for key in stored.keys() - {"message", "hint", "detail", "expected", "found"}:
                    assert_within(stored[key], current[key], f"{where}.{key}")
            elif isinstance(stored, list):
                self.assertLessEqual(len(stored), len(current), where)
                for index, item in enumerate(stored):
                    assert_within(item, current[index], f"{where}.{index}")
            else:
                self.assertEqual(stored, current, where)

        runs = {"report-v1.json": ["fixtures/broken"],
                "report-v1-series.json": ["fixtures/stored/manifest-v1-weights.json", "--root", "fixtures/trainer/run"]}
        for name, arguments in runs.items():
            current = json.loads(ckptcheck("verify", *arguments, "--format=json", cwd=PROJECT).stdout)
            assert_within(json.loads(read(f"fixtures/stored/{name}")), current, name)


if __name__ == "__main__":
    unittest.main()
