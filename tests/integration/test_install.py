"""What `cmake --install` leaves is enough to run the program and to build against the library."""

import json
import os
import re
import shlex
import sys
import tempfile
import unittest
from pathlib import Path

from support import BROKEN, RELEASE, ROOT, output, run


class Install(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        output(os.environ["CMAKE"], "--install", os.environ["BUILD_DIR"], "--prefix", cls.folder / "first", DESTDIR="")
        # Moved, as an unpacked tarball is, so that no path from the time of the install can be right.
        cls.prefix = (cls.folder / "first").rename(cls.folder / "prefix")
        cls.libdir = next(cls.prefix.rglob("ckptcheck.pc")).parent.parent

    def pkg_config(self, *options):
        return output(os.environ["PKG_CONFIG"], *options, "ckptcheck", PKG_CONFIG_PATH=str(self.libdir / "pkgconfig"))

    def test_the_program_verifies_a_release(self):
        report = output(self.prefix / "bin/ckptcheck", "verify", RELEASE, "--strict", "--format", "json")
        self.assertEqual(json.loads(report)["summary"]["digests_matched"], 8)

    def test_the_manuals_and_completions_are_in_place(self):
        for name in ("man/man1/ckptcheck.1", "bash-completion/completions/ckptcheck", "zsh/site-functions/_ckptcheck",
                     "fish/vendor_completions.d/ckptcheck.fish", "doc/ckptcheck/docs/ci.md", "doc/ckptcheck/LICENSE"):
            self.assertTrue((self.prefix / "share" / name).is_file(), name)

    def test_every_part_has_the_same_version(self):
        version = self.pkg_config("--modversion").strip()
        self.assertIn(f"ckptcheck {version}", output(self.prefix / "bin/ckptcheck", "--version"))
        self.assertIn(f"ckptcheck {version}", (self.prefix / "share/man/man1/ckptcheck.1").read_text())

    def test_a_program_built_with_pkg_config_tells_good_from_bad(self):
        program = self.folder / "example"
        output(os.environ["CC"], "-std=c11", "-Wall", "-Werror", Path(__file__).with_name("example.c"), "-o", program,
               *shlex.split(self.pkg_config("--cflags", "--libs")), f"-Wl,-rpath,{self.libdir}")
        for release, status, verdict in (RELEASE, 0, "pass"), (BROKEN, 1, "fail"):
            done = run(program, release)
            self.assertEqual((done.returncode, json.loads(done.stdout)["verdict"]), (status, verdict))

    def test_a_program_built_against_the_first_header_still_works(self):
        program, released = self.folder / "first_program", Path(__file__).with_name("released")
        output(os.environ["CC"], "-std=c11", "-Wall", "-Werror", f"-I{released}", released / "program.c", "-o", program,
               *shlex.split(self.pkg_config("--libs")), f"-Wl,-rpath,{self.libdir}")
        lines = output(program, BROKEN, BROKEN / "small/model.pt", self.folder / "report.json").splitlines()
        findings = json.loads((self.folder / "report.json").read_text())["findings"]
        keys = ("rule", "severity", "cause", "entry", "path", "message", "hint")
        rows = [[*map(finding.get, keys), *finding["location"].values()] for finding in findings]
        self.assertEqual(lines[:3], ["|".join(str(value or "") for value in row) for row in rows])
        self.assertEqual(lines[3:7], ["verify 1", "inspect 0", "create 2 with a reason", "text tensor-nan a\\x1b"])

    @unittest.skipUnless(sys.platform == "linux", "reads ELF symbols")
    def test_the_library_exports_the_public_header_and_nothing_else(self):
        symbols = output(os.environ["NM"], "--dynamic", "--defined-only", self.libdir / "libckptcheck.so.0")
        # musl's start-up files add these two to every library.
        exported = {line.split()[-1] for line in symbols.splitlines()} - {"_init", "_fini"}
        header = (ROOT / "include/ckptcheck/ckptcheck.h").read_text()
        self.assertEqual(exported, set(re.findall(r"^CKPTCHECK_API [^(]*\b(ckptcheck_\w+)\(", header, re.MULTILINE)))
