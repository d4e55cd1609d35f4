"""The small phrases that messages are built from."""

import os
from collections.abc import Iterable
from pathlib import Path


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


def count(number: int, noun: str) -> str:
    """A number with its noun: 1 entry, 2,000 entries."""
    if number != 1:
        noun = noun[:-1] + "ies" if noun.endswith("y") else noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {noun}"
