"""Finds the program and runs it."""

from __future__ import annotations

import csv
import json
import os
import subprocess
import sysconfig
from pathlib import Path
from typing import Iterable, Iterator, Mapping, Sequence, TypeVar, Union

from ._reports import Result

StrPath = Union[str, "os.PathLike[str]"]
Value = Union[StrPath, int]
Option = Union[None, bool, Value, Sequence[Value], Mapping[str, Value]]
AnyResult = TypeVar("AnyResult", bound=Result)


class Error(Exception):
    """ckptcheck could not do the job, so nothing is known of the files. The message is the program's."""


def installed_places() -> Iterator[Path]:
    site = Path(__file__).parent.parent
    # The installer's record is right for every scheme: a virtual environment, --user and --prefix.
    for record in site.glob("ckptcheck-*.dist-info/RECORD"):
        rows = csv.reader(record.read_text(encoding="utf-8").splitlines())
        recorded = [site / row[0] for row in rows if row and row[0].endswith("/ckptcheck")]
        # pip --target moves the script here, and leaves the record as it was.
        yield site / "bin/ckptcheck"
        yield from recorded
    # conda keeps no such record.
    yield Path(sysconfig.get_path("scripts"), "ckptcheck")


def find_program() -> str:
    """The path in CKPTCHECK_PROGRAM, or else of the program that was installed with this module. PATH is not used."""
    chosen = os.environ.get("CKPTCHECK_PROGRAM")
    if chosen:
        return os.path.abspath(chosen)
    for place in installed_places():
        if place.is_file():
            return str(place.resolve())
    raise Error("the ckptcheck program is not installed with this module: install the wheel, or set CKPTCHECK_PROGRAM")


def as_text(value: object) -> str:
    if isinstance(value, (str, bytes, os.PathLike)):
        return os.fsdecode(value)
    return str(value)


def option_arguments(keyword: str, value: object) -> list[str]:
    name = ("-" if len(keyword) == 1 else "--") + keyword.replace("_", "-")
    if value is None:
        return []
    if isinstance(value, bool):
        return [name if value else f"--no-{name.lstrip('-')}"]
    if isinstance(value, Mapping):
        texts = [f"{key}={as_text(item)}" for key, item in value.items()]
    elif isinstance(value, Iterable) and not isinstance(value, (str, bytes, os.PathLike)):
        texts = [as_text(item) for item in value]
    else:
        texts = [as_text(value)]
    if len(keyword) == 1:
        return [argument for text in texts for argument in (name, text)]
    # Joined, so that strict="no" is refused, and is not taken for a flag and a path.
    return [f"{name}={text}" for text in texts]


def run(kind: type[AnyResult], command: str, paths: list[StrPath], options: Mapping[str, Option]) -> AnyResult:
    if "format" in options:
        raise TypeError('the report is always JSON; to write another format too, pass output={"html": PATH}')
    arguments = [argument for keyword, value in options.items() for argument in option_arguments(keyword, value)]
    program = find_program()
    try:
        # An option that lacks its value takes --format, and no report comes of it. It must not take "--".
        done = subprocess.run([program, command, *arguments, "--format=json", "--", *paths],
                              stdin=subprocess.DEVNULL, capture_output=True)
    except OSError as error:
        raise Error(f"cannot run {program}: {error.strerror}") from error

    message = done.stderr.decode(errors="replace").strip()
    if done.returncode < 0:
        raise Error(f"ckptcheck was ended by signal {-done.returncode}")
    if done.returncode > 1:
        raise Error(message or f"ckptcheck exited {done.returncode}")
    try:
        return kind(json.loads(done.stdout), passed=done.returncode == 0)
    except ValueError:
        raise Error(message or "ckptcheck printed no JSON report") from None
