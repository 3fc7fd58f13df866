"""The build backend, and a wheel of this build's program in a new virtual environment."""

import base64
import csv
import hashlib
import os
import shutil
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

from support import BROKEN, CKPTCHECK, RELEASE, ROOT, commit_sdist, new_environment, output, run

BACKEND = ROOT / "packaging/wheel/build_backend.py"
USE_THE_MODULE = """
import ckptcheck, sys
print(ckptcheck.find_program(), *(ckptcheck.verify(path, strict=True).passed for path in sys.argv[1:]))
"""


class Wheel(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory())).resolve()
        cls.wheel = cls.folder / output(sys.executable, "-B", BACKEND, cls.folder, CKPTCHECK).strip()
        cls.digest = hashlib.sha256(cls.wheel.read_bytes()).hexdigest()
        cls.scripts = new_environment(cls.folder / "venv", cls.wheel)
        cls.repository = commit_sdist(cls.folder)

    def pip(self, *arguments, **variables):
        return run(self.scripts / "pip", "--isolated", *arguments, "--no-index", "--no-cache-dir", **variables)

    def use_the_module(self, **variables):
        return output(self.scripts / "python", "-c", USE_THE_MODULE, RELEASE, BROKEN, cwd=self.folder,
                      PATH="/nonexistent", CKPTCHECK_PROGRAM="", **variables)

    def test_the_script_is_the_program_itself(self):
        self.assertEqual((self.scripts / "ckptcheck").read_bytes(), Path(CKPTCHECK).read_bytes())
        self.assertIn("PASS", output(self.scripts / "ckptcheck", "verify", RELEASE))
        self.assertEqual(run(self.scripts / "python", "-Im", "ckptcheck", "verify", BROKEN).returncode, 1)

    def test_the_module_runs_the_program_that_came_with_it(self):
        self.assertEqual(self.use_the_module(), f"{self.scripts}/ckptcheck True False\n")
        for option in "target", "prefix":
            place = self.folder / option
            self.assertEqual(self.pip("install", "--ignore-installed", f"--{option}", place, self.wheel).returncode, 0)
            site = next(place.rglob("py.typed")).parents[1]
            self.assertEqual(self.use_the_module(PYTHONPATH=str(site)), f"{place}/bin/ckptcheck True False\n")

    def test_the_record_has_every_digest(self):
        with zipfile.ZipFile(self.wheel) as archive:
            *names, record = archive.namelist()
            rows = {name: digest for name, digest, _ in csv.reader(archive.read(record).decode().splitlines())}
            digests = {name: base64.urlsafe_b64encode(hashlib.sha256(archive.read(name)).digest()) for name in names}
        self.assertEqual(rows, {record: "", **{name: f"sha256={text[:-1].decode()}" for name, text in digests.items()}})

    def test_the_wheel_and_the_recipe_have_the_programs_version(self):
        version = output(CKPTCHECK, "--version").split()[1]
        self.assertEqual(self.wheel.name.split("-")[1], version)
        self.assertIn(f"\n  version: {version}\n", (ROOT / "packaging/conda/recipe.yaml").read_text())

    @unittest.skipUnless(sys.platform == "linux", "reads ELF files")
    def test_a_program_that_needs_system_libraries_is_not_called_manylinux(self):
        self.assertTrue(self.wheel.name.endswith(f"-linux_{os.uname().machine}.whl"), self.wheel.name)

    def test_a_git_url_installs_the_package_that_is_given(self):
        for index, package in enumerate((self.wheel, f"{self.wheel.as_uri()}#sha256={self.digest}")):
            target = self.folder / f"from-git-{index}"
            done = self.pip("install", "--target", target, f"git+{self.repository.as_uri()}",
                            f"--config-settings=package={package}", CC="false")
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
            self.assertIn("PASS", output(target / "bin/ckptcheck", "verify", RELEASE))

    def test_a_doubtful_package_is_refused(self):
        other_version = shutil.copy(self.wheel, self.folder / "ckptcheck-0.0.1-py3-none-any.whl")
        for package, message in ((self.wheel.as_uri(), "must end in #sha256="),
                                 (f"{self.wheel}#sha256={'0' * 64}", "does not have the SHA-256"),
                                 (f"{self.wheel}#sha256=", "does not have the SHA-256"),
                                 (self.wheel.name, "must be absolute"),
                                 (self.folder / "absent" / self.wheel.name, "cannot read"),
                                 (other_version, "a wheel of this version")):
            done = run(sys.executable, "-Bc", "import build_backend; build_backend.build_wheel('.')",
                       cwd=self.repository, PYTHONPATH=str(BACKEND.parent), CKPTCHECK_PACKAGE=str(package))
            self.assertEqual(done.returncode, 1)
            self.assertIn(message, done.stderr)
