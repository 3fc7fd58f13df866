"""The packages in dist/, away from the checkout. scripts/package runs this, and ctest does not."""

import json
import os
import re
import shutil
import tempfile
import unittest
import zipfile
from pathlib import Path
from unittest import mock

from support import BROKEN, RELEASE, ROOT, commit_sdist, new_environment, output, run

DIST = Path(os.environ["DIST"])
GLIBC = os.environ["OLD_GLIBC"]
OLD_LIBRARIES = Path(os.environ["OLD_SYSROOT"], "lib64")
BUNDLED = ("libopenssl-static", "yaml", "zlib", "cjson", "libdeflate", "utf8proc")


def package(pattern):
    (path,) = DIST.glob(pattern)
    return path


class Packages(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.release = shutil.copytree(RELEASE, self.folder / "release")
        self.broken = shutil.copytree(BROKEN, self.folder / "broken")

    def unpack_tarball(self):
        output("tar", "-xzf", package("*.tar.gz"), "-C", self.folder)
        (prefix,) = self.folder.glob("ckptcheck-*")
        return prefix

    def on_old_glibc(self):
        """The tarball's program, changed to use the loader and the libraries of the oldest glibc, and no others."""
        program = self.unpack_tarball() / "bin/ckptcheck"
        (loader,) = OLD_LIBRARIES.glob("ld-linux-*")
        output("patchelf", "--set-interpreter", loader, program)
        output("patchelf", "--force-rpath", "--set-rpath", OLD_LIBRARIES, "--no-default-lib", program)
        return program

    def assert_verifies(self, *program):
        self.assertIn("PASS: 4 of 4", output(*program, "verify", self.release, "--strict"))
        done = run(*program, "verify", self.broken, "--format=json")
        self.assertEqual(done.returncode, 1)
        self.assertIn("tensor-nan", [finding["rule"] for finding in json.loads(done.stdout)["findings"]])

    def assert_has_licences(self, text):
        self.assertEqual(tuple(re.findall(r"^======== (\S+) \d", text, re.M)), BUNDLED)
        self.assertIn("Apache License", text)

    def test_the_wheel_installs_with_no_index(self):
        wheel = package(f"*manylinux_{GLIBC.replace('.', '_')}_*.whl")
        scripts = new_environment(self.folder / "venv", wheel)
        self.assert_verifies(scripts / "ckptcheck")
        self.assert_verifies(scripts / "python", "-Im", "ckptcheck")
        with zipfile.ZipFile(wheel) as archive:
            (name,) = [name for name in archive.namelist() if name.endswith("/licenses/LICENSE.bundled")]
            self.assert_has_licences(archive.read(name).decode())

    def test_pip_builds_from_a_git_url(self):
        url = f"git+{commit_sdist(self.folder).as_uri()}"
        # Optimising would take most of the time, and is not what is tested.
        with mock.patch.dict(os.environ, CMAKE_BUILD_TYPE="None"):
            scripts = new_environment(self.folder / "venv", url)
        self.assert_verifies(scripts / "python", "-Im", "ckptcheck")

    def test_the_tarball_needs_only_glibc_and_lends_no_symbol(self):
        prefix = self.unpack_tarball()
        self.assert_has_licences((prefix / "share/doc/ckptcheck/LICENSE.bundled").read_text())
        for path in prefix / "bin/ckptcheck", prefix / "lib/libckptcheck.so.0":
            dynamic = output("readelf", "--dynamic", path, LC_ALL="C")
            self.assertNotRegex(dynamic, "RPATH|RUNPATH")
            self.assertRegex(dynamic, "BIND_NOW")
            for library in re.findall(r"NEEDED.*\[(.*)\]", dynamic):
                self.assertRegex(library, r"^(libc|libm|libdl|libpthread|ld-linux-.*)\.so\.")
            exported = re.findall(r" T (\w+)", output("nm", "--dynamic", "--defined-only", path))
            self.assertEqual([name for name in exported if not name.startswith(("ckptcheck_", "_init", "_fini"))], [])

    def test_the_tarball_verifies_on_the_oldest_glibc(self):
        self.assert_verifies(self.on_old_glibc())

    def test_the_tarball_signs_whatever_openssl_is_configured_to_load(self):
        program, private, public = self.on_old_glibc(), self.folder / "key.pem", self.folder / "key.pub"
        output("openssl", "genpkey", "-algorithm", "EC", "-pkeyopt", "ec_paramgen_curve:P-256", "-out", private)
        output("openssl", "pkey", "-in", private, "-pubout", "-out", public)
        only_fips = self.folder / "openssl.cnf"
        only_fips.write_text("openssl_conf = init\n[init]\nalg_section = all\n[all]\ndefault_properties = fips=yes\n")
        output(program, "sign", self.release, "--key", private, OPENSSL_CONF=str(only_fips))
        output(program, "verify", self.release, "--public-key", public, OPENSSL_CONF=str(only_fips))

    def test_the_deb_asks_only_for_glibc(self):
        deb = package("*.deb")
        self.assertEqual(output("dpkg-deb", "--field", deb, "Depends"), f"libc6 (>= {GLIBC})\n")
        output("dpkg-deb", "--extract", deb, self.folder / "root")
        self.assert_verifies(self.folder / "root/usr/bin/ckptcheck")
        self.assert_has_licences((self.folder / "root/usr/share/doc/ckptcheck/LICENSE.bundled").read_text())

    def test_the_action_runs_each(self):
        for pattern in "*.whl", "*.tar.gz", "*.deb":
            for release, status in (self.release, 0), (self.broken, 1):
                done = run(ROOT / "scripts/action", INPUT_PACKAGE=str(package(pattern)), INPUT_PATH=str(release),
                           RUNNER_TEMP=str(self.folder), GITHUB_STEP_SUMMARY="", GITHUB_OUTPUT="")
                self.assertEqual(done.returncode, status, done.stdout + done.stderr)
