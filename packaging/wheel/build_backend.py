"""The PEP 517 backend: builds the program with CMake, and puts it in a wheel with the Python module.

With the setting `package`, or CKPTCHECK_PACKAGE, it hands over that wheel instead. pre-commit always installs a hook
from its repository, and this is how it gets a ready package.

scripts/package runs this file, to pack a program that is built already:  build_backend.py FOLDER PROGRAM [LICENCE...]
"""

from __future__ import annotations

import hashlib
import io
import os
import subprocess
import sys
import tarfile
import tempfile
import urllib.parse
import urllib.request
from pathlib import Path

from wheel_file import ROOT, metadata, version, write_wheel

# What a build reads.
SOURCES = ("CMakeLists.txt", "LICENSE", "README.md", "SECURITY.md", "cmake", "docs", "include", "packaging",
           "pyproject.toml", "python", "scripts/lib/common.sh", "src")

# pip hides the output of a build, so sudo would wait for a password that nobody sees asked for.
BUILD = """
. "$0/scripts/lib/common.sh"
if [ "$(id -u)" = 0 ]; then need_to_build; else require "${product_needs[@]}"; fi
configure "$1" -DBUILD_TESTING=OFF
build "$1" --target ckptcheck
"""


def build_program(folder: str) -> Path:
    if subprocess.run(["bash", "-ec", BUILD, ROOT, folder]).returncode != 0:
        sys.exit("ckptcheck did not build. A wheel from scripts/package needs no compiler: see docs/install.md")
    return Path(folder, "ckptcheck")


def take_wheel(folder: Path, package: str) -> str:
    """Copies the wheel at PATH[#sha256=DIGEST] or URL#sha256=DIGEST into the folder, and returns its name."""
    location, pinned, digest = package.partition("#sha256=")
    is_url = "://" in location
    name = Path(urllib.parse.unquote(urllib.parse.urlsplit(location).path) if is_url else location).name
    if not (name.startswith(f"ckptcheck-{version()}-") and name.endswith(".whl")):
        sys.exit(f"ckptcheck: the package must be a wheel of this version, ckptcheck-{version()}-*.whl, not {name}")
    if is_url and not pinned:
        sys.exit("ckptcheck: the URL of a package must end in #sha256=DIGEST")
    if not is_url and not Path(location).is_absolute():
        sys.exit("ckptcheck: the path of a package must be absolute, since the build runs in another folder")
    try:
        with urllib.request.urlopen(location, timeout=120) if is_url else open(location, "rb") as source:
            content = source.read()
    except OSError as error:
        sys.exit(f"ckptcheck: cannot read {name}: {error}")
    if pinned and hashlib.sha256(content).hexdigest() != digest.lower():
        sys.exit(f"ckptcheck: {name} does not have the SHA-256 that was given")
    (folder / name).write_bytes(content)
    return name


def build_wheel(wheel_directory: str, config_settings: dict[str, str] | None = None,
                metadata_directory: str | None = None) -> str:
    package = (config_settings or {}).get("package") or os.environ.get("CKPTCHECK_PACKAGE")
    if package:
        return take_wheel(Path(wheel_directory), package)
    with tempfile.TemporaryDirectory() as folder:
        return write_wheel(Path(wheel_directory), build_program(folder), [])


def published_member(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return None if member.name.endswith("__pycache__") else member


def build_sdist(sdist_directory: str, config_settings: dict[str, str] | None = None) -> str:
    top = f"ckptcheck-{version()}"
    with tarfile.open(Path(sdist_directory, f"{top}.tar.gz"), "w:gz", format=tarfile.PAX_FORMAT) as archive:
        for name in SOURCES:
            archive.add(ROOT / name, f"{top}/{name}", filter=published_member)
        content = metadata([ROOT / "LICENSE"])
        member = tarfile.TarInfo(f"{top}/PKG-INFO")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return f"{top}.tar.gz"


if __name__ == "__main__":
    destination, program, *licences = map(Path, sys.argv[1:])
    print(write_wheel(destination, program, licences))
