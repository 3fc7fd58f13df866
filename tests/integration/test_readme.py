"""The README's commands that need the source tree, run as written against this build."""

import os
import tempfile
import unittest
from pathlib import Path

from support import ROOT, output


class Readme(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "build-release").symlink_to(os.environ["BUILD_DIR"])

    def shell(self, folder, start):
        (command,) = [line for line in (ROOT / "README.md").read_text().splitlines() if line.startswith(start)]
        return output("sh", "-c", f'cd "$0" && {command}', folder, HOME=str(self.folder), DESTDIR="")

    def test_the_first_command_verifies_the_release(self):
        self.assertIn("PASS: 4 of 4 entries passed", self.shell(ROOT, "scripts/run "))

    def test_the_install_command_gives_a_working_program(self):
        self.shell(self.folder, "cmake --install ")
        self.assertIn("SHA-256", output(self.folder / ".local/bin/ckptcheck", "--version"))
