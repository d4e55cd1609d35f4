"""What git says about the code that a run tests. GitPython would take longer to import than the run has to spare."""

import hashlib
import os
import subprocess
from pathlib import Path


def top_and_commit(folder: Path) -> tuple[str | None, str | None]:
    output = _git(folder, "rev-parse", "--show-toplevel", "--verify", "--quiet", "HEAD")
    top, commit, *_ = *os.fsdecode(output).splitlines(), None, None
    return top, commit


def uncommitted(registry: Path) -> str | None:
    """A digest of the edits to tracked files outside the registry, if there are any."""
    options = ("--patch", "--unified=0", "--full-index", "--ignore-submodules=dirty")
    patch = _git(registry.parent, "diff-index", *options, "HEAD", "--", ":/", f":(exclude,literal){registry.name}")
    return hashlib.sha256(patch).hexdigest() if patch else None


def _git(folder: Path, *arguments: str) -> bytes:
    """The command's output, which is empty where there is no git or no checkout."""
    try:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, stdin=subprocess.DEVNULL).stdout
    except OSError:
        return b""
