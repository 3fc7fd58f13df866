"""Run the program in a scratch folder, and state what a test expects of the run."""

import json
import os
import re
import resource
import shutil
import subprocess
import tempfile
import unittest
from collections import Counter
from functools import cached_property
from pathlib import Path

from jsonschema import Draft7Validator

PROJECT = Path(__file__).resolve().parents[2]
FIXTURES = PROJECT / "fixtures"
PROGRAM = Path(os.environ.get("CKPTCHECK", PROJECT / "build/ckptcheck")).resolve()
SANITIZED = bool(os.environ.get("CKPTCHECK_SANITIZE"))
SCHEMA = json.loads((PROJECT / "docs/report.schema.json").read_text())
HANG_SECONDS = 120


def closed(schema):
    """The published schema tolerates added fields; this copy refuses any that it does not document."""
    if not isinstance(schema, dict):
        return schema
    copy = {key: closed(value) for key, value in schema.items() if key != "$schema"}
    return copy | {"additionalProperties": False} if "properties" in copy else copy


REPORT = Draft7Validator(closed(SCHEMA))
INSPECTION = Draft7Validator(closed({"$defs": SCHEMA["$defs"], "$ref": "#/$defs/inspection"}))
DIFF = Draft7Validator(closed({"$defs": SCHEMA["$defs"], "$ref": "#/$defs/diff"}))


def parse_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def parse_report(text):
    """Parse a report, and hold it to the schema and to its own summary."""
    report = parse_json(text)
    REPORT.validate(report)
    parts = [report, *report.get("releases", ())]
    entries = [entry for part in parts for entry in part.get("entries", ())]
    severities = Counter(finding["severity"] for part in parts for finding in part["findings"])
    verdicts = Counter(entry["verdict"] for entry in entries)
    counts = {f"{severity}s": severities[severity] for severity in ("error", "warning", "note")}
    counts |= {"entries_passed": verdicts["pass"], "entries_failed": verdicts["fail"]}
    counts |= {"entries_skipped": verdicts["skipped"], "files": sum(len(e["files"]) for e in entries)}
    assert counts.items() <= report["summary"].items(), (counts, report["summary"])
    fails = severities["error"] or (report["strict"] and severities["warning"])
    assert report["verdict"] == ("fail" if fails else "pass")
    return report


class Run:
    """One finished run. Each expectation returns the run, so that they chain."""

    def __init__(self, test, done):
        self.test, self.code, self.command = test, done.returncode, done.args[1:2]
        self.out, self.err = done.stdout.decode(), done.stderr.decode()
        test.assertIn(self.code, (0, 1, 2), self.err)
        # A sanitizer exits with 1 too, and is told apart by what it writes.
        test.assertEqual(bool(self.err), self.code == 2, self.err)

    def __str__(self):
        if not self.out.startswith("{") or self.command == ["diff"]:
            return f"exit {self.code}\n{self.out[:2000]}{self.err}"
        lines = [f"{f['severity']}[{f['rule']}] {f['cause']}: {f['message']} ({f['hint']})" for f in self.findings[:8]]
        return "\n".join([f"exit {self.code}", *lines])

    @cached_property
    def report(self):
        self.test.assertTrue(self.out.startswith("{"), f"no report: exit {self.code} {self.err}")
        if self.command == ["inspect"]:
            INSPECTION.validate(report := parse_json(self.out))
            return report
        if self.command == ["diff"]:
            DIFF.validate(report := parse_json(self.out))
            self.test.assertEqual(self.code == 0, report["verdict"] == "same")
            return report
        report = parse_report(self.out)
        self.test.assertEqual(self.code == 0, report["verdict"] == "pass")
        return report

    @property
    def findings(self):
        return self.report["findings"]

    @property
    def entries(self):
        return {entry["name"]: entry for entry in self.report["entries"]}

    @property
    def files(self):
        return {file["path"]: file for entry in self.report["entries"] for file in entry["files"]}

    def check(self, entry, name):
        return next(check for check in self.entries[entry]["checks"] if check["check"] == name)

    def finding(self, rule, **fields):
        found = [f for f in self.findings if (fields | {"rule": rule}).items() <= f.items()]
        self.test.assertTrue(found, f"wanted {rule} {fields}; got {self}")
        return found[0]

    def exits(self, code):
        self.test.assertEqual(self.code, code, self)
        return self

    def finds(self, *rules):
        """Exactly these errors and warnings, so that a cascade fails the test."""
        found = [finding["rule"] for finding in self.findings if finding["severity"] != "note"]
        self.test.assertCountEqual(found, rules, self)
        return self

    def is_clean(self, skipping=None):
        """A pass with no warning and no skipped check, but those whose "entry: check: why" `skipping` matches."""
        self.exits(0).finds()
        skipped = [f"{name}: {check['check']}: {check['detail']}"
                   for name, entry in self.entries.items() for check in entry["checks"] if check["status"] == "skipped"]
        unnamed = [line for line in skipped if not (skipping and re.search(skipping, line))]
        self.test.assertFalse(unnamed[:8], "these checks were skipped, and the test does not name them")
        return self

    def notes(self, rule, **fields):
        self.finding(rule, severity="note", **fields)
        return self

    def warns(self, rule, **fields):
        """A pass, with this one warning."""
        self.exits(0).finds(rule).finding(rule, severity="warning", **fields)
        return self

    def fails(self, rule, **fields):
        """A failure, with this one error and no warning."""
        self.exits(1).finds(rule).finding(rule, severity="error", **fields)
        return self

    def only_in(self, *names):
        self.test.assertCountEqual([n for n, entry in self.entries.items() if entry["verdict"] == "fail"], names, self)
        return self

    def says(self, pattern):
        keys = ("message", "expected", "found", "hint")
        text = "\n".join(" | ".join(finding[key] or "" for key in keys) for finding in self.findings)
        self.test.assertRegex(text, re.compile(pattern, re.I))
        return self

    def refuses(self, pattern):
        self.exits(2).test.assertRegex(self.err, re.compile(pattern, re.I))
        self.test.assertEqual(self.out, "")
        return self


class Case(unittest.TestCase):
    """`self.root` is the empty folder `release`, in the working directory `self.top`."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.top = Path(scratch.name).resolve()
        self.root = self.top / "release"
        self.manifest = self.root / "manifest.json"
        self.root.mkdir()

    def clear(self):
        shutil.rmtree(self.root)
        self.root.mkdir()

    def program(self, *arguments, cwd=None, memory_mib=0):
        def cap():
            resource.setrlimit(resource.RLIMIT_DATA, (memory_mib << 20, memory_mib << 20))

        done = subprocess.run([PROGRAM, *map(str, arguments)], cwd=cwd or self.top, stdin=subprocess.DEVNULL,
                              capture_output=True, timeout=HANG_SECONDS,
                              preexec_fn=cap if memory_mib and not SANITIZED else None)
        return Run(self, done)

    def json(self, *arguments, **keywords):
        run = self.program(*arguments, "--format", "json", **keywords)
        self.assertTrue(run.code == 2 or run.report)
        return run

    def verify(self, *options, path="release", **keywords):
        return self.json("verify", path, *options, **keywords)

    def create(self, *options, path="release"):
        """It must take each option that its hints mention."""
        run = self.json("create", path, *options)
        hints = " ".join(finding["hint"] or "" for finding in run.findings) if run.code != 2 else ""
        for option in set(re.findall(r"(?<!\S)--[a-z-]+", hints)):
            self.assertIn(f" {option} ", self.program("create", "--help").out, hints)
        return run

    def inspect(self, path, **keywords):
        return self.json("inspect", path, **keywords)

    def text(self, *options, path="release"):
        return self.program("verify", path, *options)
