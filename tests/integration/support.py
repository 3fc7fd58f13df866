"""What the integration tests share."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RELEASE = ROOT / "fixtures" / "release"
BROKEN = ROOT / "fixtures" / "broken"
CKPTCHECK = os.environ["CKPTCHECK"]


def run(*command, cwd=None, **variables):
    """Run a command with some more environment variables."""
    return subprocess.run(command, cwd=cwd, env={**os.environ, **variables}, capture_output=True, encoding="utf-8")


def output(*command, **variables):
    """Return what a command prints, and fail the test unless it exits 0."""
    done = run(*command, **variables)
    if done.returncode != 0:
        raise AssertionError(f"{command} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def new_environment(folder, *pip_arguments):
    """Make a virtual environment, install into it with no package index, and return its folder of scripts."""
    output(sys.executable, "-m", "venv", folder)
    output(folder / "bin/pip", "--isolated", "install", "--no-index", "--no-cache-dir", *pip_arguments)
    return folder / "bin"


def commit_sdist(folder):
    """Make a Git repository of the source distribution beneath the folder, and return its path."""
    name = output(sys.executable, "-Bc", "import build_backend; print(build_backend.build_sdist('.'))", cwd=folder,
                  PYTHONPATH=str(ROOT / "packaging/wheel")).strip()
    output("tar", "-xzf", name, cwd=folder)
    repository = folder / name.removesuffix(".tar.gz")
    for command in ["init"], ["add", "."], ["-c", "user.name=test", "-c", "user.email=", "commit", "-m", "Source"]:
        output("git", *command, cwd=repository, GIT_CONFIG_GLOBAL=os.devnull)
    return repository
