"""Verify model checkpoints from Python. Each function runs the ckptcheck program, and returns its JSON report.

    report = ckptcheck.verify("release", strict=True)
    if not report.passed:
        raise SystemExit(report)

A keyword is an option with underscores for its dashes. True gives a flag, and False sets aside what a settings file
says of it. None leaves an option out, a list repeats it, and a dict gives KEY=VALUE, as in output={"html": "a.html"}.

A fault of the release is a report that has not passed. What could not be verified at all, exit 2, raises Error.
"""

from __future__ import annotations

from ._program import Error, Option, StrPath, find_program, run
from ._reports import Check, Diff, Entry, File, Finding, Inspection, Record, Report, Tensor, TensorDiff

__all__ = ["Check", "Diff", "Entry", "Error", "File", "Finding", "Inspection", "Option", "Record", "Report", "Tensor",
           "TensorDiff", "create", "diff", "find_program", "inspect", "sign", "verify"]


def verify(path: StrPath, *more_paths: StrPath, **options: Option) -> Report:
    """Check a release folder, a manifest or a URL; with no_manifest=True, any folder or checkpoint."""
    return run(Report, "verify", [path, *more_paths], options)


def create(path: StrPath, **options: Option) -> Report:
    """Check the checkpoints in a folder and, if they pass, write its manifest."""
    return run(Report, "create", [path], options)


def sign(path: StrPath, **options: Option) -> Report:
    """Check a release and, if it passes, sign it with key=PEM."""
    return run(Report, "sign", [path], options)


def inspect(path: StrPath, **options: Option) -> Inspection:
    """Describe a checkpoint or a model's folder. It has passed if it could be read, whatever the weights hold."""
    return run(Inspection, "inspect", [path], options)


def diff(a: StrPath, b: StrPath, **options: Option) -> Diff:
    """Compare the weights of two checkpoints or releases. They have passed if they are the same."""
    return run(Diff, "diff", [a, b], options)
