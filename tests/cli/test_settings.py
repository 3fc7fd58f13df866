"""--settings, an allow that matches nothing, and --allow-import."""

import math
import re
import subprocess

from harness import PROGRAM, PROJECT, Case, Run
from releases import (WIDTHS, Global, checkpoint, copy, floats, lfs_pointer, load_json, poked, replace,
                      scales_release, with_weight, write)


class Team(Case):
    def setUp(self):
        super().setUp()
        scales_release(self.root)

    def settings(self, text, name="team.yaml"):
        write(self.top / name, text)
        return "--settings", name

    def add_nan(self):
        width = WIDTHS["base"]
        replace(self.root, "base/model.pt", with_weight(poked(floats(width, width), 0, math.nan)))

    def add_imports(self, *names):
        hooks = [Global(*name.rsplit(".", 1)) for name in names]
        replace(self.root, "base/model.pt", checkpoint("base", hooks=hooks))


class Keys(Team):
    def test_every_option_of_every_command_is_a_key(self):
        values = {"N": "2", "I/N": "1/2", "STEPS": "1:9:2", "RULE": "tensor-nan", "RULE[:GLOB]": "tensor-nan:a/*",
                  "FORMAT": "json", "FORMAT=FILE": "json=r.json", "WHEN": "never", "": "true"}
        commands = re.findall(r"(?m)^  ckptcheck (\w+) [\[A-Z]", self.program("--help").out)
        tried = 0
        for command in commands:
            usage = self.program(command, "--help").out
            for name, value in re.findall(r"(?m)^  (?:-\w, )?--?([a-z-]+)(?: (\S+))?(?:  |$)", usage):
                line = f"{name}: {values.get(value, 'word')}\n"
                if name not in ("help", "settings"):
                    self.program(command, "--help", *self.settings(f"{line}{command}:\n  {line}")).exits(0)
                    tried += 1
        self.assertGreater(tried, 80)

    def test_mistakes_are_refused_with_their_line(self):
        for text, pattern in [
            ("# A gate\nstrcit: true\n", r":2: .*'strcit'; did you mean 'strict'"),
            ("allow_import:\n  # ours\n\n  - mylab\n", r":1: .*did you mean 'allow-import'"),
            ("--strict: true\n", r":1: .*did you mean 'strict'"),
            ("verfy:\n  strict: true\n", r":1: .*did you mean 'verify'"),
            ("create:\n  forse: true\n", r":2: .*did you mean 'force'"),
            ("create:\n  quick: true\n", r":2: create does not take 'quick'"),
            ("create:\n  verify:\n    quick: true\n", r":2: .*top level"),
            ("verify: strict\n", r":1: verify must be lines"),
            ("strict: true\nstrict: false\n", r":2: duplicate key"),
            ("allow:\n  - tensor-nan\nallow:\n  - tensor-inf\n", r":3: duplicate key"),
            ("strict: 'false'\n", r":1: 'strict' is true or false"),
            ("strict:\n", r":1: 'strict' is true or false"),
            ("jobs: [1, 2]\n", r":1: 'jobs' takes one N"),
            ("\njobs: 0\n", r":2: jobs needs a whole number"),
            ("root:\n", r":1: 'root' needs a value"),
            ("only: [no]\n", r":1: .*quotes"),
            ("allow:\n  - tensor-nan\n  - tensor-naan\n", r":3: .*did you mean 'tensor-nan'"),
            ("allow:\n  - tensor-nan: base/*\n", r":2: .*no space"),
            ("allow: nothing-verified\n", r":1: .*cannot be allowed"),
            ("exclude: |\n  a\n  b\n", r":1: .*write a list"),
            ("exclude:\n  - *.md\n", r":2: .*needs quotes"),
            ("allow-import: mylab.*\n", r":1: .*dotted name"),
            ("quick: true\nlfs-pointers: true\n", r":2: .*cannot be combined"),
            ("quiet: true\nverbose: true\n", r":2: .*cannot be combined"),
            ("format: yaml\n", r":1: .*choices are: text json"),
            ("inspect:\n  format: junit\n", r":2: .*choices are: text json$"),
            ("output: report.json\n", r":1: .*FORMAT=FILE"),
            ("output:\n- json=a\n- html=a\n", r":3: two reports"),
            ("settings: other.yaml\n", r":1: .*command line"),
            ("- strict\n", r":1: the settings must be lines"),
            ("strict: true\n---\nstrict: false\n", r":3: a second YAML document"),
            ("", r": it is empty"),
            ("#" * 300000, r": .*settings size"),
        ]:
            with self.subTest(text[:60]):
                self.verify(*self.settings(text)).refuses("team.yaml" + pattern)

    def test_the_file_must_be_there_once(self):
        self.verify("--settings", "absent.yaml").refuses("absent.yaml: cannot read")
        self.verify("--settings", "release").refuses("not a regular file")
        self.verify(*self.settings("strict: true"), *self.settings("{}", "other.yaml")).refuses("only once")

    def test_it_may_say_nothing(self):
        for text in ("\n", "# strict: true\n", "allow:\n  # - tensor-nan\nverify:\n", "{}"):
            self.assertFalse(self.verify(*self.settings(text)).is_clean().report["strict"])

    def test_as_windows_and_json_write_it(self):
        for data in ("\ufeffstrict: True\r\n".encode(), "strict: yes\r\n".encode("utf-16"), b'{\n\t"strict": true\n}'):
            self.assertTrue(self.verify(*self.settings(data)).is_clean().report["strict"])

    def test_it_is_never_found_by_itself(self):
        self.add_nan()
        for folder in (self.top, self.root):
            write(folder / "ckptcheck.yaml", "allow: tensor-nan\n")
            write(folder / ".ckptcheck.yaml", "allow: tensor-nan\n")
        self.verify().fails("tensor-nan")

    def test_the_example_in_the_manual(self):
        example = re.search(r"(?s)```yaml\n(.*?)```", (PROJECT / "docs/settings.md").read_text())[1]
        self.create("--force", *self.settings(example)).exits(0)
        self.assertFalse((self.top / "report.html").exists())
        self.verify(*self.settings(example)).is_clean()
        self.assertIn("PASS", (self.top / "report.html").read_text())


class Paths(Team):
    def test_inputs_start_at_the_file_and_outputs_at_the_current_folder(self):
        copy(self.manifest, self.top / "team/published.json")
        given = self.settings("baseline: published.json\noutput: json=report.json\no: new.json\n", "team/gate.yaml")
        self.verify(*given).is_clean()
        self.assertEqual(load_json(self.top / "report.json")["baseline"]["path"], "team/published.json")
        self.assertEqual(self.create(*given).report["written"], "new.json")

    def test_a_pipe(self):
        def through_pipe(text):
            command = [PROGRAM, "verify", "release", "--format=json", "--settings", "/dev/stdin"]
            return Run(self, subprocess.run(command, input=text, cwd=self.top, capture_output=True))

        copy(self.manifest, self.top / "published.json")
        self.assertEqual(through_pipe(b"baseline: published.json").report["baseline"]["path"], "published.json")
        through_pipe(b"").refuses("it is empty")


class Precedence(Team):
    def test_a_value_is_replaced_in_either_order(self):
        given = self.settings("expect-step: 5\n")
        self.verify(*given).exits(1)
        self.verify(*given, "--expect-step", "10000").is_clean()
        self.verify("--expect-step", "10000", *given).is_clean()

    def test_a_flag_is_set_aside(self):
        given = self.settings("strict: true\n")
        for options, is_strict in (([], True), (["--no-strict"], False), (["--strict", "--no-strict"], False),
                                   (["--no-strict", "--strict"], True)):
            self.assertEqual(self.verify(*options, *given).report["strict"], is_strict, options)
        self.assertTrue(self.verify("--strict", *self.settings("strict: false\n")).report["strict"])
        self.verify("--no-force").refuses("unknown option")
        self.verify("--no-settings").refuses("no option")

    def test_a_selection_is_replaced(self):
        given = self.settings("only: [small, base]\nexpect: [huge]\n")
        entries = self.verify(*given, "--only", "base", "--expect", "base").exits(0).entries
        self.assertEqual([name for name in entries if entries[name]["verdict"] == "pass"], ["base"])

    def test_allowances_add_up(self):
        self.add_nan()
        given = self.settings("complete: true\nallow: tensor-nan:base\n")
        self.verify(*given).fails("file-unlisted")
        self.verify(*given, "--allow", "file-unlisted").exits(0)
        self.verify(*given, "--no-allow", "--allow", "file-unlisted").fails("tensor-nan")
        self.verify(*given, "--no-complete", "--deny", "tensor-nan").fails("tensor-nan")
        self.verify(*self.settings("deny: tensor-nan\nallow: tensor-nan:base\n")).exits(0)

    def test_include_outranks_an_exclude_of_the_file(self):
        write(self.root / "notes.txt", "text")
        given = self.settings("force: true\nexclude: notes.txt\n")
        self.assertNotIn("notes.txt", self.create(*given).files)
        self.assertIn("notes.txt", self.create(*given, "--include", "notes.txt").files)

    def test_an_alternative_is_replaced(self):
        given = self.settings("lfs-pointers: true\ncomplete: true\nexclude: README.md\n")
        for options, mode in (([], "lfs-pointers"), (["--quick"], "quick"), (["--manifest-only"], "manifest-only"),
                              (["--no-lfs-pointers"], "full"), (["--only", "base"], "lfs-pointers"),
                              (["--no-manifest"], "full")):
            self.assertEqual(self.verify(*given, *options).exits(0).report["mode"], mode)

    def test_a_required_signature_does_not_lapse(self):
        given = self.settings("public-key: key.pem\n")
        self.verify(*given, "--quick").exits(2)
        self.verify(*given, "--quick", "--no-public-key").exits(0)

    def test_a_section_outranks_the_top_level(self):
        given = self.settings("verify:\n  strict: false\n  quick: true\n  expect: []\n"
                              "strict: true\nlfs-pointers: true\nexpect: huge\n")
        report = self.verify(*given).exits(0).report
        self.assertEqual((report["strict"], report["mode"]), (False, "quick"))

    def test_each_command_takes_what_it_has(self):
        given = self.settings("strict: true\nquick: true\nforce: true\nformat: junit\naccept-casts: true\n")
        self.assertEqual(self.create(*given).exits(0).report["mode"], "full")
        self.assertIn("<testsuite", self.text(*given).exits(0).out)
        self.assertIn("torch-zip", self.program("inspect", "release/base/model.pt", *given).exits(0).out)
        self.program("diff", "release", "release", *given).exits(0)
        self.assertIn("\x1b[", self.program("explain", *self.settings("color: always")).out)

    def test_printing(self):
        given = self.settings("quiet: true\nno-color: true\noutput: [json=a.json]\n")
        self.assertEqual(self.text(*given, "--output", "json=b.json").out, "")
        self.assertEqual([path.name for path in self.top.glob("*.json")], ["b.json"])
        self.assertIn("\x1b[", self.text("--verbose", "--color=always", *given).out)
        self.assertIn("PASS", self.text(*given, "--no-quiet").out)
        self.assertTrue((self.top / "a.json").exists())
        self.verify(*self.settings("format: html\n")).is_clean()


class UnusedAllow(Team):
    ALLOW = "strict: true\nallow: [tensor-nan:base, tensor-nan:small/*, tensor-inf, tensor-inf]\n"

    def unused(self, run):
        return [re.search("'allow (.*)'", f["message"])[1] for f in run.findings if f["rule"] == "allow-unused"]

    def test_it_is_a_note_that_can_be_denied(self):
        self.add_nan()
        given = self.settings(self.ALLOW)
        self.assertEqual(self.unused(self.verify(*given).exits(0)), ["tensor-nan:small/*", "tensor-inf"])
        self.verify(*given, "--deny", "allow-unused").exits(1)
        self.assertEqual(self.unused(self.verify("--allow", "tensor-nan:bsae").exits(1)), ["tensor-nan:bsae"])

    def test_a_run_that_cannot_tell_says_nothing(self):
        self.add_nan()
        given = self.settings(self.ALLOW)
        for options in (["--quick"], ["--manifest-only"], ["--only", "small"]):
            self.assertEqual(self.unused(self.verify(*given, *options)), [])
        write(self.root / "base/model.pt", lfs_pointer(self.root / "base/model.pt"))
        self.assertEqual(self.unused(self.verify(*given, "--lfs-pointers")), [])

    def test_shards_leave_it_to_merge(self):
        self.add_nan()
        given = self.settings(self.ALLOW)
        for number in (1, 2, 3):
            run = self.verify(*given, "--shard", f"{number}/3", "--output", f"json={number}.json")
            self.assertEqual(self.unused(run), [])
        merged = self.json("merge", "1.json", "2.json", "3.json", *given)
        self.assertEqual(merged.findings, self.verify(*given).findings)


class AllowImport(Team):
    def test_by_whole_names(self):
        self.add_imports("mylab.train.Hook")
        for name in ("mylab", "mylab.train", "mylab.train.Hook"):
            self.verify("--strict", "--allow-import", name).is_clean()
        for name in ("my", "mylab.tr", "train", "mylab.train.Hook.x", "mylab.train.Hoo", "MyLab"):
            self.verify("--allow-import", name).warns("pickle-unknown-import")
        for name in ("mylab.", ".mylab", "a..b", "a,b", "*"):
            self.verify("--allow-import", name).refuses("dotted name")

    def test_the_rest_are_still_reported(self):
        self.add_imports("mylab.train.Hook", "mylab2.Other")
        finding = self.verify("--allow-import", "mylab").finding("pickle-unknown-import")
        self.assertIn("imports mylab2.Other,", finding["message"])

    def test_it_never_lifts_a_dangerous_import(self):
        for name in ("posix.system", "builtins.eval", "torch.load"):
            self.add_imports(name)
            self.verify("--allow-import", name, "--allow-import", name.split(".")[0]).fails("pickle-dangerous-import")

    def test_the_hint_is_enough(self):
        self.add_imports("mylab.train.Hook", "sklearn.tree.Tree", "mylab.train.Schedule", "sklearn.base.Base", "a.B")
        options = self.verify().finding("pickle-unknown-import")["hint"].partition("pass ")[2].split()
        self.assertEqual(sorted(options[1::2]), ["a.B", "mylab.train", "sklearn"])
        self.verify("--strict", *options).is_clean()
        self.create("--force", "--strict", *options).exits(0)

    def test_the_hint_offers_nothing_that_a_shell_would_run(self):
        self.add_imports("a;b.C")
        self.assertRegex(self.verify().finding("pickle-unknown-import")["hint"], "--allow-import NAME$")
