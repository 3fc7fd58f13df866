"""The report formats, their escaping, and the terminal."""

import os
import pty
import re
import signal
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

from jsonschema import Draft7Validator

from harness import FIXTURES, PROGRAM, REPORT, SCHEMA, Case, parse_json, parse_report
from releases import (SAMPLES, WIDTHS, Global, checkpoint, copy, copy_fixture, editing, floats, mlagents_run, poked,
                      replace, save_json, save_model, scales_release, sha256, steps_release, with_weight, write)

FORMATS = ("text", "json", "junit", "markdown", "github", "html", "sarif")
NASTY = "<script>x</script>]]>&amp;\"'|`*_[a](b)\x1b[2J\x07\x9b\u202e\ufffe\r\n::warning::x\n##[error]x%0A"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


class Formats(Case):
    def setUp(self):
        super().setUp()
        copy_fixture("broken", self.root)

    def test_text(self):
        out = self.text().exits(1).out
        self.assertRegex(out, r"(?m)^small +10,?000 +40 +308 +4.1 kB +float32( +ok){5}$")
        self.assertRegex(out, r"(?m)^large .* FAIL$")
        self.assertRegex(out, r"(?s)error\[size-mismatch\]: base/model.pt .*--> release/manifest.json:14\n"
                              r" +expected: 5,969 bytes\n +found: 129 bytes\n +help: run: git lfs pull")
        self.assertRegex(out.splitlines()[-1], "^FAIL: 3 errors.*1 of 4.*7 of 8 digests")

    def test_quiet_and_verbose(self):
        self.assertEqual(self.text("-q", "--only", "small").exits(0).out, "")
        out = self.text("-q").exits(1).out
        self.assertTrue(out.startswith("error["), out)
        self.assertEqual(out.count("error["), 3)
        self.assertIn(sha256(self.root / "small/model.pt"), self.text("-v").out)

    def test_junit(self):
        suite = ElementTree.fromstring(self.text("--format", "junit", "--expect", "xl").exits(1).out).find("testsuite")
        cases = suite.findall("testcase")
        failures = [case.find("failure") for case in cases if case.find("failure") is not None]
        self.assertCountEqual([failure.get("type") for failure in failures],
                              ["size-mismatch", "tensor-nan", "checkpoint-step-mismatch", "expectation-unmet"])
        self.assertIn("base/model.pt", failures[0].text)
        self.assertEqual([int(suite.get(key)) for key in ("tests", "failures", "skipped")],
                         [len({case.get("name") for case in cases}), 4, len(suite.findall("*/skipped"))])

    def test_github(self):
        copy(self.root / "small/model.pt", self.root / "old.pt")
        lines = self.text("--format", "github").exits(1).out.splitlines()
        self.assertRegex(lines[0], r"^::error file=release/manifest.json,line=14,title=size-mismatch::base/model.pt")
        self.assertEqual([line.split()[0] for line in lines if line.startswith("::")], ["::error"] * 3 + ["::warning"])

    def test_warnings_fail_every_format_when_strict(self):
        self.clear()
        steps_release(self.root, same_model=True)
        for kind, mark in (("junit", "<failure"), ("github", "::error"), ("markdown", "FAIL"), ("text", "FAIL")):
            self.assertNotIn(mark, self.text("--format", kind).exits(0).out)
            self.assertIn(mark, self.text("--format", kind, "--strict").exits(1).out)

    def test_markdown(self):
        out = self.text("--format", "markdown").exits(1).out
        self.assertRegex(out, r"^#+ .*FAIL")
        self.assertRegex(out, r"(?m)^\| large \|.*FAIL")
        self.assertIn("`tensor-nan`", out)

    def test_html_is_self_contained(self):
        mlagents_run(self.top / "run")
        for path, model in (("release", "release/small/model.pt"), ("run", "run/Walker/Walker-500.pt")):
            out = self.text("--format", "html", path=path).out
            page = Page(out)
            self.assertLessEqual({"title", "table", "svg"}, page.tags)
            self.assertFalse(page.tags & {"script", "img", "iframe"})
            self.assertEqual([v for k, v in page.attributes if k in ("src", "href") and re.search("^/|://", v)], [])
            self.assertNotRegex(out, r"@import|url\(|\bnan\b[\", ]")
            self.assertIn("prefers-color-scheme", out)
            self.assertIn(sha256(self.top / model), page.text)

    def test_several_reports_from_one_run(self):
        outputs = [f"--output={kind}=report.{kind}" for kind in FORMATS]
        self.assertIn("\x1b[", self.text("--color", "always", "-q", *outputs).exits(1).out)
        for kind in FORMATS:
            self.assertEqual((self.top / f"report.{kind}").read_text(), self.text("--format", kind).out, kind)
        self.assertEqual(parse_report((self.top / "report.json").read_text())["verdict"], "fail")

    def test_report_that_cannot_be_written_is_no_pass(self):
        run = self.text("--only", "small", "--output", "json=absent/a.json", "--output", "junit=b.xml").exits(2)
        self.assertIn("absent/a.json", run.err)
        self.assertTrue((self.top / "b.xml").exists())

    def test_report_never_replaces_a_file_of_the_release(self):
        for name in ("manifest.json", "small/model.pt", "huge/config.yaml"):
            for options in ((), ("--only", "base"), ("--manifest-only",)):
                with self.subTest(name=name, options=options):
                    copy_fixture("broken", self.root)
                    self.text("--output", f"json=release/{name}", *options).exits(2)
                    self.assertEqual(sha256(self.root / name), sha256(FIXTURES / "broken" / name))

    def test_published_schema_tolerates_added_fields(self):
        Draft7Validator.check_schema(SCHEMA)
        report = self.verify().report
        report["entries"][0]["files"][0]["added"] = 1
        self.assertTrue(Draft7Validator(SCHEMA).is_valid(report))
        self.assertFalse(REPORT.is_valid(report))


class Escaping(Case):
    def stays_text(self, path="release"):
        for kind in FORMATS:
            with self.subTest(kind):
                out = self.text("--format", kind, "-v", path=path).exits(1).out
                self.assertNotRegex(out, "[\x00-\x08\x0b-\x1f]" if kind == "json" else "[\x00-\x08\x0b-\x1f\x9b\u202e]")
                self.assertIn("script", out)
                if kind in ("text", "github"):
                    self.assertNotRegex(out, r"(?m)##\[|^\s*::warning::x")
                elif kind == "json":
                    parse_report(out)
                elif kind == "sarif":
                    self.assertTrue(parse_json(out)["runs"][0]["results"])
                elif kind == "junit":
                    self.assertIsNone(ElementTree.fromstring(out).find(".//script"))
                elif kind == "html":
                    self.assertNotIn("script", Page(out).tags)
                else:
                    self.assertNotRegex(out, r"(?<!\\)<script|(?<!\\)\[a\]\(b\)")
                    for table in re.findall(r"(?m)(?:^\|.*\n)+", out):
                        self.assertEqual(len({len(re.findall(r"(?<!\\)\|", row)) for row in table.splitlines()}), 1)

    def test_names_in_a_manifest(self):
        scales_release(self.root)
        with editing(self.manifest) as manifest:
            manifest["models"]["base"]["checkpoint"] = f"base/{NASTY}.pt"
            manifest["models"][NASTY] = manifest["models"].pop("huge")
            manifest["checkpoint_schema"][NASTY] = ""
        self.stays_text()
        self.assertIn(NASTY, self.verify().entries)

    def test_names_in_a_checkpoint(self):
        scales_release(self.root)
        replace(self.root, "base/model.pt", checkpoint(
            "base", scale=NASTY, model={NASTY: poked(floats(2), 0, float("nan"))}, config={"vocab": {"size": NASTY}},
            hook=Global("\x1b[2J<script>", "##[error]")))
        self.stays_text()
        self.assertNotRegex(self.program("inspect", "release/base/model.pt").exits(0).out, r"[\x07\x1b\r]|##\[")
        self.assertEqual(self.inspect("release/base/model.pt").report["tensors"][0]["name"], NASTY)

    def test_names_on_disk(self):
        folder = self.top / "a,b:<script>\x1b\n::warning::x"
        scales_release(folder)
        replace(folder, "base/model.pt", with_weight(floats(2)))
        try:
            save_model(folder / os.fsdecode(b"not-utf8-\xff\xc3.pt"))
        except OSError:
            pass  # Some file systems take only valid UTF-8.
        self.stays_text(folder.name)
        self.assertIn("file=a%2Cb%3A", self.text("--format", "github", path=folder.name).out)

    def test_commands_of_other_runners(self):
        names = ("##teamcity[buildStatus status='SUCCESS']", "a ##vso[task.complete]", "--- group", "@@@STEP@@@")
        save_json(self.manifest, [{"path": f"{name}.txt", "sha256": "ab" * 32} for name in names])
        for kind in FORMATS:
            out = self.text("--format", kind, "-v").exits(1).out
            self.assertIn("teamcity", out)
            self.assertNotRegex(out, r"(?m)##\w*\[|^(---|@@@)", kind)
        self.assertCountEqual(self.verify().entries, [f"{name}.txt" for name in names])

    def test_complaints(self):
        save_json(self.manifest, {"format_version": NASTY, "models": {}})
        for run in (self.text(), self.text(path=NASTY), self.text("--allow", NASTY), self.program(NASTY)):
            self.assertNotRegex(run.exits(2).err, r"(?m)[\x07\x1b\r]|##\[|^\s*::warning")


class Layout(Case):
    def fits(self, run):
        """The closing line is never broken, so that `tail -1` has all of it."""
        lines = [line for line in run.out.splitlines() if not line.startswith(("PASS: ", "FAIL: "))]
        self.assertTrue(lines)
        self.assertEqual([line for line in lines if len(line) > 80 or line != line.rstrip()], [])

    def test_eighty_columns(self):
        copy_fixture("broken", self.root)
        with editing(self.manifest) as manifest:
            manifest["models"]["a-long-name-" * 4] = manifest["models"].pop("small") | {"config_sha256": "ab" * 32}
        mlagents_run(self.top / "run", steps=(2**31, 2**33))
        steps_release(self.top / "steps", same_model=True)
        copy_fixture("trainer/run", self.top / "trainer")
        self.fits(self.program("create", "trainer"))
        for path in ("release", "run", "steps", "trainer"):
            for options in ((), ("-v",), ("--quick", "--strict"), ("--manifest-only",), ("--lfs-pointers",)):
                with self.subTest(path=path, options=options):
                    self.fits(self.text(*options, path=path))
        for name in ("torch/lightning.ckpt", "torch/dtypes_nonfinite.pt", "safetensors/nonfinite.safetensors"):
            self.fits(self.program("inspect", name, cwd=SAMPLES))

    def test_ten_thousand_entries(self):
        digest = sha256(write(self.root / "0.txt", "same"))
        for i in range(1, 10_000):
            os.link(self.root / "0.txt", self.root / f"{i}.txt")
        save_json(self.manifest, {f"{i}.txt": "ab" * 32 if i in (5000, 9999) else digest for i in range(10_000)})
        for kind, most_lines in (("text", 100), ("markdown", 300)):
            out = self.text("--format", kind).exits(1).out
            self.assertLess(out.count("\n"), most_lines, kind)
            for text in ("5000.txt", "9999.txt", "9,998 of 10,000"):
                self.assertIn(text, out)
        self.assertIn("\n7777.txt", self.text("-v").out)
        suite = ElementTree.fromstring(self.text("--format", "junit").out)
        self.assertEqual(len(suite.findall(".//failure")), 2)

    def test_thousands_of_failures_are_folded(self):
        write(self.root / "a.txt", "a")
        save_json(self.manifest, {f"absent-{i}.txt": "ab" * 32 for i in range(5000)} | {"a.txt": "ab" * 32})
        for kind in ("text", "markdown", "github", "html"):
            with self.subTest(kind):
                out = self.text("--format", kind).exits(1).out
                self.assertIn("4,990 more of file-missing, 5,000 in all: absent-10.txt", out)
                self.assertEqual((out.count(" is missing") <= 30, "digest-mismatch" in out), (True, True))
                self.assertEqual("4,981 more entries, 4,981 failed" in out, kind != "github")
                self.assertIn("absent-4999.txt is missing", self.text("--format", kind, "-v").out)
        self.assertEqual(self.text("-q").out.count("error["), 11)
        self.assertEqual(self.text("-q", "-v").out.count("error["), 5001)
        self.assertEqual(len(ElementTree.fromstring(self.text("--format", "junit").out).findall(".//failure")), 5001)

    def test_repeated_notes_are_folded_apart_from_failures(self):
        save_json(self.manifest, {f"{name}{i}.txt": "ab" * 32 for name in "ab" for i in range(11)})
        for kind in ("text", "markdown", "github", "html"):
            out = self.text("--format", kind, "--allow", "file-missing:a*").exits(1).out
            self.assertIn("9 more of file-missing, 11 in all: a2.txt", out)
            self.assertIn("b10.txt is missing", out)
            self.assertEqual(out.count("more of"), 1)
        self.assertEqual(len(self.verify("--allow", "file-missing:a*").findings), 22)


class Terminal(Case):
    def on_terminal(self, *arguments, at_progress=None, **variables):
        """Return the exit status, and all that was written to a terminal."""
        environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm"} | variables
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        child = subprocess.Popen([PROGRAM, *arguments], cwd=self.top, env=environment, stdout=theirs, stderr=theirs,
                                 preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        self.addCleanup(child.kill)
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 65536):
                shown += chunk
                if at_progress and b" left" in shown:
                    at_progress(child)
                    at_progress = None
        except OSError:
            pass  # Linux ends a terminal's output with EIO.
        return child.wait(), shown.decode()

    def test_colour(self):
        scales_release(self.root)
        for options, variables, is_coloured in (
            ((), {}, True), ((), {"NO_COLOR": "1"}, False), ((), {"NO_COLOR": ""}, True), ((), {"TERM": "dumb"}, False),
            (("--color", "never"), {}, False), (("--no-color",), {}, False),
            (("--color=always",), {"NO_COLOR": "1"}, True), (("--format", "json"), {}, False),
        ):
            with self.subTest(options=options, variables=variables):
                code, shown = self.on_terminal("verify", "release", *options, **variables)
                self.assertEqual((code, bool(re.search("\x1b\\[[0-9;]*m", shown))), (0, is_coloured))

    def test_colour_changes_nothing_else(self):
        plain = self.text(path=FIXTURES / "broken").out
        self.assertNotIn("\x1b", plain)
        self.assertTrue(all(scale in plain for scale in WIDTHS))
        coloured = self.text("--color=always", path=FIXTURES / "broken").out
        self.assertEqual(re.sub("\x1b\\[[0-9;]*m", "", coloured), plain)

    def long_run(self, at_progress):
        with (self.root / "large.dat").open("wb") as file:
            file.truncate(64 << 30)  # Sparse, and never read to its end.
        save_json(self.manifest, {"large.dat": "ab" * 32})
        return self.on_terminal("verify", "release", "--no-color", at_progress=at_progress)

    def test_file_that_changes_under_the_progress_bar(self):
        code, shown = self.long_run(lambda child: write(self.root / "large.dat", ""))
        self.assertEqual((code, re.findall(r"error\[(.*?)\]", shown)), (1, ["file-changed"]))
        self.assertIn("\r\x1b[Krelease/manifest.json", shown)

    def test_progress_bar_is_erased_on_interrupt(self):
        code, shown = self.long_run(lambda child: child.send_signal(signal.SIGINT))
        self.assertEqual(code, -signal.SIGINT)
        self.assertRegex(shown, r"\r\[[# ]+\] [\d.]+ of 68.7 GB, \d+ MB/s, \d+:\d\d left")
        self.assertTrue(shown.endswith("\r\x1b[K"), repr(shown))
        self.assertNotIn("\n", shown)
