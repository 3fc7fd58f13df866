"""The manual page and the completions that the build generates, tried in the real shells."""

import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

from support import CKPTCHECK, output

GENERATED = Path(os.environ["BUILD_DIR"], "usage")
COMMANDS = re.findall(r"(?m)^  ckptcheck (\w+) [\[A-Z]", output(CKPTCHECK, "--help"))


def options_in_help(command):
    return set(re.findall(r"(?m)^  (?:-\w, )?(--[a-z-]+)", output(CKPTCHECK, command, "--help")))


class ManualPage(unittest.TestCase):
    def test_it_has_every_command_and_option(self):
        page = re.sub(r"\\f.", "", (GENERATED / "ckptcheck.1").read_text()).replace("\\-", "-")
        self.assertLessEqual({"verify", "inspect", "create", "explain"}, set(COMMANDS))
        for command in COMMANDS:
            for word in command, *options_in_help(command):
                self.assertRegex(page, rf"\.TP\n(-\w, )?{word}\s")


class Completions:
    """What every shell must do. `offers` returns the words that Tab offers at the end of a line."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "release").mkdir()
        (self.folder / "report.json").touch()

    def shell(self, *command):
        path = f"{Path(CKPTCHECK).parent}:{os.environ['PATH']}"
        return output(*command, cwd=self.folder, PATH=path, HOME=str(self.folder / "release"), TERM="xterm")

    def test_commands(self):
        self.assertEqual(self.offers(""), set(COMMANDS))
        self.assertEqual(self.offers("--"), {"--help", "--version"})

    def test_each_command_has_the_options_of_its_help(self):
        for command in COMMANDS:
            self.assertEqual(self.offers(f"{command} --"), options_in_help(command))

    def test_choices(self):
        self.assertEqual(self.offers("verify --format j"), {"json", "junit"})
        self.assertEqual(self.offers("inspect --format "), {"text", "json"})
        self.assertEqual({word.rstrip("=") for word in self.offers("verify --output j")}, {"json", "junit"})

    def test_rules_come_from_the_program(self):
        self.assertIn("digest-mismatch", self.offers("explain digest-"))
        self.assertEqual(self.offers("verify --allow tensor-na"), {"tensor-nan"})


class Bash(Completions, unittest.TestCase):
    def offers(self, line):
        script = """
            . "$0"
            COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
            _ckptcheck "$1" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
            echo "${COMPREPLY[@]}"
        """
        words = ["ckptcheck", *line.split(" ")]
        return set(self.shell("bash", "-c", script, GENERATED / "ckptcheck.bash", *words).split())

    def test_a_value_after_an_equals_sign(self):
        self.assertEqual(self.offers("verify --format = j"), {"json", "junit"})


@unittest.skipUnless(shutil.which("zsh"), "zsh is not installed")
class Zsh(Completions, unittest.TestCase):
    SETUP = r"""
        fpath=(~ $fpath)
        autoload compinit && compinit -u -D
        compadd() {
            local -a found
            (( ${@[(I)-[OAD]]} )) || { builtin compadd -O found "$@"; print -l -- $found >>~/offered }
            builtin compadd "$@"
        }
        finish() { zle complete-word; exit }
        zle -N finish && bindkey '^I' finish
    """

    def offers(self, line):
        """Zsh completes only on a terminal."""
        home = self.folder / "release"
        shutil.copy(GENERATED / "ckptcheck.zsh", home / "_ckptcheck")
        (home / ".zshrc").write_text(self.SETUP)
        (home / "offered").write_text("")
        script = 'zmodload zsh/zpty; zpty shell zsh -d -i; zpty -w -n shell "$1"; zpty -r shell'
        self.shell("zsh", "-f", "-c", script, "zsh", f"ckptcheck {line}\t")
        return set((home / "offered").read_text().split())


@unittest.skipUnless(shutil.which("fish"), "fish is not installed")
class Fish(Completions, unittest.TestCase):
    def offers(self, line):
        found = self.shell("fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]",
                           GENERATED / "ckptcheck.fish", f"ckptcheck {line}")
        return {row.split("\t")[0] for row in found.splitlines()}

    def test_files_and_folders(self):
        self.assertEqual(self.offers("verify re"), {"release/", "report.json"})
        self.assertEqual(self.offers("create re"), {"release/"})
        self.assertEqual(self.offers("verify --output json=rep"), {"json=report.json"})
