"""The code keeps the shape that docs/architecture.md describes."""

import graphlib
import os
import re
import subprocess
import unittest
from collections import defaultdict
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "src"
OBJECTS = Path(os.environ["BUILD_DIR"]) / "CMakeFiles/ckptcheck_objects.dir/src"


def calls_between_files():
    """For each source file, those whose functions or tables it uses."""
    defined_in, used = {}, defaultdict(set)
    for source in SOURCE.rglob("*.c"):
        name = source.relative_to(SOURCE).as_posix()
        if not (built := OBJECTS / f"{name}.o").exists():
            continue
        for line in subprocess.check_output([os.environ["NM"], "-g", built], text=True).splitlines():
            kind, symbol = line.split()[-2:]
            if kind == "U":
                used[name].add(symbol)
            else:
                defined_in[symbol] = name
    return {name: {defined_in[symbol] for symbol in symbols & defined_in.keys()} for name, symbols in used.items()}


def documented_uses():
    """For each folder, those that the manual's table lets it include."""
    text = (SOURCE.parent / "docs/architecture.md").read_text()
    rows = re.findall(r"^\| `src/(\w+)/` \|[^|]*\|([^|]*)\|$", text, re.M)
    return {folder: set(re.findall(r"`(\w+)`", uses)) | {folder, "base", "model"} for folder, uses in rows}


class Structure(unittest.TestCase):
    def test_no_files_call_each_other_in_a_circle(self):
        calls = calls_between_files()
        self.assertGreater(len(calls), 100)
        graphlib.TopologicalSorter(calls).prepare()

    def test_each_folder_includes_only_what_the_manual_says(self):
        allowed = documented_uses()
        self.assertCountEqual(allowed, [path.name for path in SOURCE.iterdir() if path.is_dir()])
        for source in SOURCE.rglob("*.[ch]"):
            included = set(re.findall(r'^#include "(\w+)/', source.read_text(), re.M)) - {"ckptcheck"}
            self.assertLessEqual(included, allowed[source.relative_to(SOURCE).parts[0]], source)

    def test_no_two_types_have_one_name(self):
        files = defaultdict(set)
        for source in SOURCE.rglob("*.[ch]"):
            text = re.sub(r"typedef struct (\w+) \1;", "", source.read_text())
            for name in re.findall(r"^(?:\}|typedef [^;\n]*[ }*]) ?([A-Z]\w+);", text, re.M):
                files[name].add(source.relative_to(SOURCE).as_posix())
        self.assertGreater(len(files), 100)
        self.assertEqual({name: paths for name, paths in files.items() if len(paths) > 1}, {})
