"""The Python module, from the source tree, over the program of this build."""

import json
import os
import pickle
import re
import shutil
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

from support import BROKEN, CKPTCHECK, RELEASE, ROOT, output

sys.path.insert(0, str(ROOT / "python"))
import ckptcheck  # noqa: E402

FAULTS = {"size-mismatch", "tensor-nan", "checkpoint-step-mismatch"}


def errors(report):
    return {finding.rule for finding in report.findings if finding.severity == "error"}


class Module(unittest.TestCase):
    def setUp(self):
        self.enterContext(mock.patch.dict(os.environ, CKPTCHECK_PROGRAM=os.path.abspath(CKPTCHECK)))
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def use_script(self, body):
        script = self.folder / "program"
        script.write_text(f"#!/bin/sh\n{body}\n")
        script.chmod(0o755)
        os.environ["CKPTCHECK_PROGRAM"] = str(script)

    def test_a_sound_release_has_passed(self):
        report = ckptcheck.verify(RELEASE, strict=True)
        self.assertIs(report.passed, True)
        self.assertTrue(report)
        self.assertEqual((report.strict, report.summary.digests_matched, report["verdict"]), (True, 8, "pass"))
        self.assertEqual(report.json, json.loads(output(CKPTCHECK, "verify", RELEASE, "--strict", "--format=json")))
        self.assertEqual(report.releases, [report])

    def test_a_fault_is_a_report_that_is_false(self):
        report = ckptcheck.verify(str(BROKEN))
        self.assertIs(report.passed, False)
        self.assertFalse(report)
        self.assertEqual(errors(report), FAULTS)
        self.assertEqual([entry.name for entry in report.entries if entry.passed], ["small"])
        self.assertEqual(report.entries[0].files[0].path, "small/model.pt")
        self.assertRegex(str(report), r"(?s)error\[tensor-nan\]: large/model.pt.*\nFAIL$")

    def test_what_cannot_be_verified_raises_with_the_reason(self):
        with self.assertRaisesRegex(ckptcheck.Error, "--no-manifest"):
            ckptcheck.verify(shutil.copytree(RELEASE / "base", self.folder / "base"))
        with self.assertRaisesRegex(ckptcheck.Error, "unknown option '--stirct'"):
            ckptcheck.verify(RELEASE, stirct=True)

    def test_keywords_are_options(self):
        self.assertEqual(errors(ckptcheck.verify(BROKEN, only=("small", "large"))), {"tensor-nan"})
        self.assertTrue(ckptcheck.verify(BROKEN, only="large", allow="tensor-nan", quick=False, root=None, j=1))
        self.assertTrue(ckptcheck.verify(RELEASE, expect_step=10000))
        self.assertFalse(ckptcheck.verify(RELEASE, expect_step=0))
        self.assertTrue(ckptcheck.verify(RELEASE, quiet=True, output={"html": self.folder / "report.html"}))
        self.assertIn("</html>", (self.folder / "report.html").read_text())

    def test_many_releases_are_one_report(self):
        releases = [shutil.copytree(release, self.folder / release.name) for release in (BROKEN, RELEASE)]
        for report in ckptcheck.verify(*releases), ckptcheck.verify(self.folder, recursive=True):
            self.assertEqual((report.passed, errors(report), len(report.entries)), (False, FAULTS, 8))
            self.assertEqual([release.passed for release in report.releases], [False, True])
            self.assertEqual(errors(report.releases[1]), set())
            self.assertRegex(str(report), r"(?m)^.*broken: error\[tensor-nan\]")
        shutil.copy(RELEASE / "base/model.pt", self.folder)
        report = ckptcheck.verify(self.folder, recursive=True, exclude="broken", strict=True)
        self.assertEqual((report.passed, [finding.rule for finding in report.findings]), (False, ["file-unlisted"]))
        self.assertIn("warning[file-unlisted]", str(report))

    def test_a_keyword_outranks_the_settings_file(self):
        settings = self.folder / "team.yaml"
        settings.write_text("strict: true\nformat: html\nquiet: true\n")
        self.assertTrue(ckptcheck.verify(RELEASE, settings=settings).strict)
        self.assertFalse(ckptcheck.verify(RELEASE, settings=settings, strict=False, no_manifest=False).strict)

    def test_a_value_of_the_wrong_kind_is_refused(self):
        for options in {"strict": "no"}, {"strict": 0}, {"only": True}, {"help": True}:
            with self.subTest(options), self.assertRaises(ckptcheck.Error):
                ckptcheck.verify(RELEASE, **options)
        with self.assertRaises(TypeError):
            ckptcheck.verify(RELEASE, format="text")

    def test_a_path_is_only_a_name(self):
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)
        for name in "--manifest-only", "a b;$(c)", os.fsdecode(b"caf\xe9"):
            shutil.copytree(BROKEN, name)
            self.assertEqual(errors(ckptcheck.verify(name)), FAULTS)

    def test_create_then_sign_then_verify(self):
        release = shutil.copytree(RELEASE, self.folder / "release", ignore=shutil.ignore_patterns("manifest.json"))
        private, public = self.folder / "key.pem", self.folder / "key.pub"
        output("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256", "-out", private)
        output("openssl", "pkey", "-in", private, "-pubout", "-out", public)
        self.assertEqual(ckptcheck.create(release, o=self.folder / "other.json").written, f"{self.folder}/other.json")
        self.assertEqual(ckptcheck.create(release).written, f"{release}/manifest.json")
        self.assertTrue(ckptcheck.sign(release, key=private))
        self.assertEqual(ckptcheck.verify(release, public_key=public).signature.status, "pass")

    def test_inspect_passes_what_it_can_read(self):
        inspection = ckptcheck.inspect(BROKEN / "large/model.pt")
        self.assertTrue(inspection.passed)
        self.assertGreater(inspection.nan_count, 0)
        self.assertEqual(sum(tensor.nan for tensor in inspection.tensors), inspection.nan_count)
        self.assertEqual(inspection.metadata.get("scale"), "large")
        self.assertFalse(ckptcheck.inspect(ROOT / "LICENSE").passed)

    def test_diff_passes_what_is_the_same(self):
        self.assertTrue(ckptcheck.diff(RELEASE / "small/model.pt", BROKEN / "small/model.pt").passed)
        different = ckptcheck.diff(RELEASE / "large/model.pt", BROKEN / "large/model.pt")
        self.assertFalse(different.passed)
        self.assertIn("changed", {tensor.status for tensor in different.tensors})

    def test_every_typed_field_is_in_the_reports(self):
        report, model = ckptcheck.verify(BROKEN), RELEASE / "small/model.pt"
        inspection, diff = ckptcheck.inspect(model), ckptcheck.diff(model, RELEASE / "base/model.pt")
        created = ckptcheck.create(RELEASE, o=self.folder / "manifest.json")
        entry = report.entries[0]
        for record in (created, report.findings[0], entry, entry.files[0], entry.checks[0], inspection,
                       inspection.tensors[0], diff, diff.tensors[0]):
            self.assertLessEqual(type(record).__annotations__.keys() - {"release"}, record.json.keys())
        with self.assertRaises(AttributeError):
            report.pased

    def test_a_report_can_be_sent_to_another_rank(self):
        report = pickle.loads(pickle.dumps(ckptcheck.verify(BROKEN)))
        self.assertEqual((report.passed, errors(report)), (False, FAULTS))

    def test_a_program_that_gives_no_report_never_passes(self):
        for body, message in ("kill -9 $$", "signal 9"), ("exit 0", "no JSON"), ("exit 127", "exited 127"):
            self.use_script(body)
            with self.assertRaisesRegex(ckptcheck.Error, message):
                ckptcheck.verify(RELEASE)
        os.environ["CKPTCHECK_PROGRAM"] = str(self.folder / "absent")
        with self.assertRaisesRegex(ckptcheck.Error, "cannot run"):
            ckptcheck.verify(RELEASE)

    def test_the_first_example_of_the_manual_runs(self):
        example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S)[1]
        shutil.copytree(RELEASE, self.folder / "release")
        printed = output(sys.executable, "-Bc", example, cwd=self.folder, PYTHONPATH=str(ROOT / "python"))
        self.assertIn("huge 10000", printed)
