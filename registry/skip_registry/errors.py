"""Errors that are the user's to mend. They are shown as a message, never as a traceback."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple


class SkipperError(Exception):
    """The job could not be done, and the message says why."""


class Problem(NamedTuple):
    """A mistake at one line of one file. The message's later lines hold the remedy."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}".replace("\n", "\n  ")


class InvalidInput(SkipperError):
    """One or more files have problems, and all of them are listed."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(map(str, self.problems)))


def shown(path: Path) -> str:
    """A path as a person wants to read it: relative to the working directory when it is near."""
    try:
        relative = os.path.relpath(path)
    except ValueError:  # On another Windows drive.
        return path.as_posix()
    return path.as_posix() if relative.count("..") > 3 else relative.replace(os.sep, "/")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that follows "unknown thing 'word'." and offers the nearest choice, or all of them."""
    import difflib

    known = sorted(choices)
    if close := difflib.get_close_matches(word.lower(), known, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(known)}." if known else "None is declared."


def decode(content: bytes, file: str) -> str:
    """The text of a UTF-8 file, with or without a BOM."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidInput([Problem(file, line, "this is not UTF-8 text.\nSave the file as UTF-8.")]) from None


def count(number: int, noun: str) -> str:
    """A number with its noun: 1 entry, 2,000 entries."""
    if number != 1:
        noun = noun[:-1] + "ies" if noun.endswith("y") else noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {noun}"
