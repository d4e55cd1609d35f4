"""The small phrases that messages are built from."""

import os
from collections.abc import Iterable
from pathlib import Path

#: A relative path that climbs more folders than this is harder to read than an absolute one.
_MOST_PARENTS = 3


def shown(path: Path) -> str:
    """A path as a person wants to read it: relative to the working directory when it is near."""
    try:
        relative = os.path.relpath(path)
    except ValueError:  # It is on another Windows drive.
        return path.as_posix()
    if relative.count("..") > _MOST_PARENTS:
        return path.as_posix()
    return relative.replace(os.sep, "/")


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence that follows "unknown thing 'word'." and offers the nearest choice, or all of them."""
    import difflib

    known = sorted(choices)
    if close := difflib.get_close_matches(word.lower(), known, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Choose from: {', '.join(known)}." if known else "None is declared."


def count(number: int, noun: str) -> str:
    """A number with its noun: 1 entry, 2,000 entries."""
    return f"{number:,} {noun if number == 1 else _plural(noun)}"


def _plural(noun: str) -> str:
    if noun.endswith("y") and not noun.endswith(("ay", "ey")):
        return noun[:-1] + "ies"
    return noun + ("es" if noun.endswith(("s", "x", "sh", "ch")) else "s")


def hanging(message: str) -> str:
    """A message with its later lines, which hold the remedy, indented under the first."""
    return message.replace("\n", "\n  ")
