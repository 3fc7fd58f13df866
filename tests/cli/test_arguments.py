"""Help, `explain`, and command lines that are wrong."""

import re

from harness import Case
from releases import scales_release


class Help(Case):
    def test_version(self):
        self.assertRegex(self.program("--version").exits(0).out, r"^ckptcheck \d+\.\d+\.\d+\n")

    def test_help(self):
        overview = self.program("--help").exits(0).out
        for command in ("verify", "inspect", "create", "explain"):
            self.assertIn(command, overview)
            out = self.program(command, "--help").exits(0).out
            self.assertRegex(out, f"(?s)^Usage: ckptcheck {command}.*Examples?:")
            self.assertEqual(self.program(command, "-h").out, out)
            self.assertLessEqual(max(map(len, (overview + out).splitlines())), 80)

    def test_explain(self):
        rules = re.findall(r"(?m)^  ([a-z]+(?:-[a-z]+)+)  ", self.program("explain").exits(0).out)
        self.assertGreaterEqual(len(rules), 41)
        for rule in rules:
            out = self.program("explain", rule).exits(0).out
            self.assertRegex(out, f"(error|warning|note).*{rule}|{rule}.*(error|warning|note)")
            self.assertLessEqual(max(map(len, out.splitlines())), 80)
        self.program("explain", "tensor-nam").refuses("tensor-nan")


class Arguments(Case):
    def setUp(self):
        super().setUp()
        scales_release(self.root)

    def test_commands(self):
        self.program().refuses("usage")
        self.program("verfy").refuses("verfy")
        self.program("inspect").refuses("FILE")
        self.program("create").refuses("DIR")
        self.program("create", "release", "release").refuses("second")
        self.program("create", "release", "--quick").refuses("--quick")
        self.program("inspect", "release/base/model.pt", "--format", "junit").refuses("text, json")

    def test_bad_options(self):
        for options, pattern in (
            ("--stric", "unknown option"), ("--force", "unknown option"), ("-x", "unknown option"),
            ("--strict=no", "no value"), ("--only", "needs a value"), ("--root=", "needs a value"),
            ("--format xml", "xml.*junit"), ("--output json", "FORMAT=FILE"), ("--output xml=a", "xml"),
            ("--output json=a --output html=a", "two reports"), ("--color red", "auto"), ("--jobs 0", "--jobs"),
            ("--jobs -1", "--jobs"), ("-j many", "--jobs"), ("--expect-step soon", "--expect-step"),
            ("--expect-step 1.5", "--expect-step"), ("--expect ,", "--expect"), ("--allow tensor-nan:", "glob"),
            ("--quick --manifest-only", "combined"), ("--quick --lfs-pointers", "combined"),
        ):
            with self.subTest(options):
                self.text(*options.split()).refuses(pattern)

    def test_empty_path_is_not_the_working_directory(self):
        self.program("verify", "", cwd=self.root).exits(2)
        self.program("create", "", "--force", cwd=self.root).exits(2)

    def test_options_before_the_path_and_a_path_like_an_option(self):
        self.root.rename(self.top / "--quick")
        run = self.program("verify", "--format=json", "-j2", "--", "--quick").is_clean()
        self.assertEqual(run.report["mode"], "full")
