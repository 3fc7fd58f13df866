"""The GitHub Action's script, run with the variables that a runner would set."""

import hashlib
import json
import re
import shutil
import tarfile
import tempfile
import unittest
from pathlib import Path

from support import BROKEN, CKPTCHECK, RELEASE, ROOT, run

SCRIPT = ROOT / "scripts" / "action"
# Runs ckptcheck, then lengthens its Markdown report with lines of two-byte characters.
PADDER = """#!/bin/sh
"$CKPTCHECK" "$@"
status=$?
for argument; do
    case $argument in markdown=*) yes "$(printf '\\303\\251\\303\\251')" | head -n 300000 >>"${argument#*=}" ;; esac
done
exit $status
"""


class Action(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.temporary = Path(folder.name)
        self.workspace = self.temporary / "workspace"
        shutil.copytree(RELEASE, self.workspace / "release")
        shutil.copytree(BROKEN, self.workspace / "broken")

    def act(self, status, **inputs):
        """Run the script, check its exit status, and keep its log, summary and outputs."""
        summary, outputs = self.temporary / "summary", self.temporary / "outputs"
        summary.write_text("earlier\n")
        outputs.write_text("")
        variables = {f"INPUT_{name.upper()}": str(value) for name, value in {"executable": CKPTCHECK, **inputs}.items()}
        done = run(SCRIPT, cwd=self.workspace, RUNNER_TEMP=str(self.temporary), GITHUB_STEP_SUMMARY=str(summary),
                   GITHUB_OUTPUT=str(outputs), **variables)
        self.log = done.stdout + done.stderr
        self.assertEqual(done.returncode, status, self.log)
        self.summary = summary.read_text(encoding="utf-8")
        self.outputs = dict(line.split("=", 1) for line in outputs.read_text().splitlines())
        self.assertEqual(self.outputs["verdict"], ("pass", "fail", "error")[status])

    def report(self, extension):
        return Path(self.outputs["reports"], f"report.{extension}").read_text(encoding="utf-8")

    def errors(self):
        findings = json.loads(self.report("json"))["findings"]
        return {finding["rule"] for finding in findings if finding["severity"] == "error"}

    def test_a_sound_release_passes_and_adds_to_the_summary(self):
        self.act(0, path="release", strict="true", complete="true")
        self.assertNotIn("::error", self.log)
        self.assertIn("huge", self.summary)
        self.assertEqual(self.summary, "earlier\n" + self.report("md"))
        self.assertIn("</html>", self.report("html"))

    def test_each_fault_is_annotated_on_the_manifest(self):
        self.act(1, path="broken")
        self.assertEqual(self.errors(), {"size-mismatch", "tensor-nan", "checkpoint-step-mismatch"})
        self.assertEqual(len(re.findall(r"^::error file=broken/manifest\.json,line=\d+", self.log, re.MULTILINE)), 3)
        self.assertIn("tensor-nan", self.summary.replace("\\", ""))

    def test_lists_take_one_value_a_line(self):
        self.act(0, path="broken", lfs_pointers="true", allow="  tensor-nan:large\r\n\ncheckpoint-step-mismatch\n")
        self.act(1, path="broken", only="small\nlarge")
        self.assertEqual(self.errors(), {"tensor-nan"})

    def test_many_releases_are_verified_in_one_run(self):
        for inputs in {"path": "broken\r\n\nrelease\n"}, {"recursive": "true"}:
            self.act(1, **inputs)
            releases = json.loads(self.report("json"))["releases"]
            self.assertEqual([release["verdict"] for release in releases], ["fail", "pass"])
            (run_of_sarif,) = json.loads(self.report("sarif"))["runs"]
            self.assertIn("tensor-nan", [result["ruleId"] for result in run_of_sarif["results"]])

    def test_a_settings_file_applies_under_the_inputs(self):
        (self.workspace / "team.yaml").write_text("only: large\nstrict: true\nformat: json\n")
        self.act(1, path="broken", settings="team.yaml", strict="false")
        self.assertEqual(self.errors(), {"tensor-nan"})
        self.assertTrue(json.loads(self.report("json"))["strict"])
        self.act(0, path="broken", settings="team.yaml", only="small")

    def test_an_import_can_be_trusted(self):
        content = b"\x80\x02}X\x04\x00\x00\x00hookcmylab.train\nHook\n)\x81s."
        (self.workspace / "model.pkl").write_bytes(content)
        (self.workspace / "SHA256SUMS").write_text(f"{hashlib.sha256(content).hexdigest()}  model.pkl\n")
        self.act(1, path="SHA256SUMS", strict="true")
        self.act(0, path="SHA256SUMS", strict="true", allow_import="sklearn\nmylab")

    def test_a_key_requires_a_signature(self):
        private, public = self.temporary / "key.pem", self.temporary / "key.pub"
        run("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256", "-out", private)
        run("openssl", "pkey", "-in", private, "-pubout", "-out", public)
        self.act(1, path="release", public_key=public)
        self.assertEqual(self.errors(), {"signature-missing"})
        run(CKPTCHECK, "sign", self.workspace / "release", "--key", private)
        self.act(0, path="release", public_key=public)
        self.act(2, path="release", ca=public, identity="https://example.org")

    def test_a_baseline_guards_what_is_published(self):
        self.act(1, path="broken", baseline="release/manifest.json")
        self.assertIn("baseline-changed", self.errors())

    def test_a_file_without_a_digest_is_denied_until_allowed(self):
        manifest = self.workspace / "release/manifest.json"
        content = json.loads(manifest.read_text())
        del content["models"]["base"]["config_sha256"]
        manifest.write_text(json.dumps(content))
        self.act(1, path="release", deny="tensor-inf")
        self.assertEqual(self.errors(), {"digest-undeclared"})
        self.act(0, path="release", allow="digest-undeclared")

    def test_shared_weights_are_denied(self):
        manifest = self.workspace / "release/manifest.json"
        base = json.loads(manifest.read_text())["models"]["base"]
        shutil.copy(manifest.parent / "base/model.pt", manifest.parent / "small/model.pt")
        twin = {"checkpoint": "small/model.pt", "checkpoint_sha256": base["checkpoint_sha256"]}
        manifest.write_text(json.dumps({"models": {"base": base, "small": twin}}))
        self.act(1, path="release")
        self.assertIn("duplicate-checkpoint", self.errors())

    def test_no_manifest_is_an_error_that_shows(self):
        self.act(2, path="absent")
        self.assertIn("::error title=ckptcheck::", self.log)
        self.assertIn("could not verify", self.summary)

    def test_a_misspelt_flag_is_refused(self):
        self.act(2, path="release", strict="ture")
        self.assertIn("strict must be true or false", self.log)

    def test_shell_syntax_and_dashes_in_a_path_are_only_a_name(self):
        for name in "$(touch ran) `touch ran`; touch ran \"'*", "--manifest-only":
            shutil.copytree(RELEASE, self.workspace / name)
            self.act(0, path=name, exclude=name)
            self.assertEqual(json.loads(self.report("json"))["summary"]["digests_matched"], 8)
        self.assertFalse((self.workspace / "ran").exists())

    def test_no_input_becomes_a_workflow_command(self):
        text = "x\n::notice::injected ##[notice]injected"
        for name in ("path", "baseline", "root", "expect_step", "only", "allow", "deny", "strict", "executable",
                     "settings"):
            with self.subTest(name):
                # Two lines are two paths, and a release that cannot be verified among several is a fault.
                self.act(1 if name == "path" else 2, **{"path": "release", name: text})
                self.assertNotRegex(self.log, r"(?m)^\s*::notice|##\[")

    def make_tarball(self):
        path = self.temporary / "ckptcheck.tar.gz"
        with tarfile.open(path, "w:gz", compresslevel=1) as archive:
            archive.add(CKPTCHECK, "ckptcheck-0.1.0/bin/ckptcheck")
        return path, hashlib.sha256(path.read_bytes()).hexdigest()

    def test_a_package_is_run_in_place_of_a_build(self):
        tarball, digest = self.make_tarball()
        self.act(0, path="release", executable="", package=tarball)
        self.act(1, path="broken", executable="", package=f"{tarball.as_uri()}#sha256={digest.upper()}")
        self.assertIn("tensor-nan", self.errors())
        self.assertFalse((self.temporary / "ckptcheck-build").exists())

    def test_a_doubtful_package_is_an_error(self):
        tarball, digest = self.make_tarball()
        with tarfile.open(self.temporary / "other.tar.gz", "w:gz") as archive:
            archive.add(ROOT / "LICENSE", "LICENSE")
        for package, message in ((tarball.as_uri(), "must end in #sha256="),
                                 (f"{tarball}#sha256={digest[::-1]}", "does not have the SHA-256"),
                                 (f"{tarball}#sha256=", "does not have the SHA-256"),
                                 (f"{tarball.as_uri()}.absent#sha256={digest}", "could not be downloaded"),
                                 ("x\n::notice::injected", "names no file"),
                                 (ROOT / "LICENSE", "could not be unpacked"),
                                 (self.temporary / "other.tar.gz", "holds no ckptcheck")):
            self.act(2, path="release", executable="", package=package)
            self.assertIn(message, self.log)
            self.assertNotIn("::notice", self.log)
        self.act(2, path="release", package=tarball)
        self.assertIn("not both", self.log)

    def test_a_long_summary_is_cut_below_the_limit(self):
        padder = self.temporary / "padder"
        padder.write_text(PADDER)
        padder.chmod(0o755)
        self.act(1, path="broken", executable=padder)
        self.assertGreater(len(self.report("md").encode()), 1 << 20)
        self.assertLess(len(self.summary.encode()), 1 << 20)
        self.assertIn("was cut", self.summary)

    def test_every_input_reaches_the_script_through_the_environment_alone(self):
        definition = (ROOT / "action.yml").read_text()
        section = definition.partition("\ninputs:\n")[2].partition("\noutputs:\n")[0]
        variables = {name: "INPUT_" + name.upper().replace("-", "_") for name in re.findall(r"(?m)^  (\S+):$", section)}
        uses = {line.strip() for line in definition.splitlines() if "inputs." in line}
        self.assertEqual(uses, {f"{variable}: ${{{{ inputs.{name} }}}}" for name, variable in variables.items()})
        self.assertEqual(set(re.findall(r"INPUT_[A-Z_]+", SCRIPT.read_text())), set(variables.values()))
