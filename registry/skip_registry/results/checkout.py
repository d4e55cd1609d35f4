"""Asks git which code a folder holds. Every test run does so, and GitPython would take too long to import."""

import hashlib
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from skip_registry.errors import SkipperError


class GitRefused(SkipperError):
    """git is missing or gave no answer. The message is the first line of what it said."""


class Checkout(NamedTuple):
    """The git checkout around a folder. Outside one, every field has its default."""

    top: Path | None = None
    #: None before the first commit.
    head: str | None = None
    is_shallow: bool = False
    #: What git said, if there is a checkout and git won't read it.
    refusal: str | None = None


def ask_git(folder: Path, *arguments: str, lines: str = "", may_find_nothing: bool = False) -> bytes:
    """The output of a git command that is given `lines` to read. Some commands exit with 1 if they find nothing."""
    environment = {**os.environ, "LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0"}
    command = ["git", *arguments]
    try:
        done = subprocess.run(command, cwd=folder, env=environment, input=lines.encode(), capture_output=True)
    except OSError as error:
        raise GitRefused(f"git can't be started: {error.strerror}") from None
    if done.returncode == 0 or (done.returncode == 1 and may_find_nothing):
        return done.stdout
    complaint = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    raise GitRefused(complaint.removeprefix("fatal: "))


def find_checkout(folder: Path) -> Checkout:
    questions = ("--is-shallow-repository", "--show-toplevel", "--verify", "--quiet", "HEAD")
    try:
        output = ask_git(folder, "rev-parse", *questions, may_find_nothing=True)
    except GitRefused as error:
        has_repository = any((parent / ".git").exists() for parent in (folder, *folder.parents))
        if not has_repository or str(error).startswith("not a git repository (or any"):
            return Checkout()
        return Checkout(refusal=str(error))
    is_shallow, top, *head = os.fsdecode(output).splitlines()
    return Checkout(Path(top), head[0] if head else None, is_shallow == "true")


def uncommitted_edits(registry: Path, commit: str = "HEAD") -> str | None:
    """A digest of how the tracked files outside the registry differ from a commit's, if they do."""
    options = ("--patch", "--unified=0", "--full-index", "--ignore-submodules=dirty")
    outside_registry = (":/", f":(exclude,literal){registry.name}")
    patch = ask_git(registry.parent, "diff-index", *options, commit, "--", *outside_registry)
    return hashlib.sha256(patch).hexdigest() if patch else None
