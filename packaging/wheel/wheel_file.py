"""Writes a wheel that installs the program itself as a script, so that no Python starts when it is run."""

from __future__ import annotations

import base64
import hashlib
import os
import re
import stat
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GLIBC_LIBRARY = re.compile(r"(libc|libm|libdl|libpthread|librt|ld-linux-[\w-]+)\.so\.\d")
MACHINES = {"Advanced Micro Devices X86-64": "x86_64", "AArch64": "aarch64"}


def version() -> str:
    return str(re.findall(r"^project\(ckptcheck VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text(), re.M)[0])


def metadata(licences: list[Path]) -> bytes:
    lines = ["Metadata-Version: 2.4", "Name: ckptcheck", f"Version: {version()}",
             "Summary: Verify a release of model checkpoints against its manifest", "Requires-Python: >=3.8",
             "Classifier: Typing :: Typed", *(f"License-File: {licence.name}" for licence in licences),
             "Description-Content-Type: text/markdown", ""]
    return "".join(f"{line}\n" for line in lines).encode() + (ROOT / "README.md").read_bytes()


def platform_tags(program: Path) -> list[str]:
    """manylinux, from the newest glibc symbol that it uses, if it needs only glibc. Otherwise this machine's."""
    local = [re.sub(r"[-.]", "_", sysconfig.get_platform())]
    if sys.platform != "linux":
        return local
    elf = subprocess.check_output(["readelf", "--wide", "--file-header", "--dynamic", "--version-info", program],
                                  env={**os.environ, "LC_ALL": "C"}, text=True)
    machine = MACHINES.get(re.findall(r"Machine: +(.*)", elf)[0])
    libraries = re.findall(r"\(NEEDED\).*\[(.*)\]", elf)
    minors = [int(minor) for minor in re.findall(r"Name: GLIBC_2\.(\d+)", elf)]
    if not machine or not minors or not all(map(GLIBC_LIBRARY.fullmatch, libraries)):
        return local
    if max(minors) > 17:
        return [f"manylinux_2_{max(minors)}_{machine}"]
    # pip before 20.3 knows only the second name.
    return [f"manylinux_2_17_{machine}", f"manylinux2014_{machine}"]


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def write_wheel(folder: Path, program: Path, bundled_licences: list[Path]) -> str:
    """Returns the name of the wheel that it wrote into the folder."""
    top, tags = f"ckptcheck-{version()}", platform_tags(program)
    licences = [ROOT / "LICENSE", *bundled_licences]
    script, info = f"{top}.data/scripts/ckptcheck", f"{top}.dist-info"
    wheel = ["Wheel-Version: 1.0", "Generator: ckptcheck", "Root-Is-Purelib: false",
             *(f"Tag: py3-none-{tag}" for tag in tags)]

    module = [path for path in sorted((ROOT / "python/ckptcheck").iterdir()) if path.suffix in (".py", ".typed")]
    files = {f"ckptcheck/{path.name}": path.read_bytes() for path in module}
    files[script] = program.read_bytes()
    files.update({f"{info}/licenses/{path.name}": path.read_bytes() for path in licences})
    files[f"{info}/METADATA"] = metadata(licences)
    files[f"{info}/WHEEL"] = "".join(f"{line}\n" for line in wheel).encode()
    record = [record_line(name, content) for name, content in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()

    path = folder / f"{top}-py3-none-{'.'.join(sorted(tags))}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFREG | (0o755 if name == script else 0o644)) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return path.name
