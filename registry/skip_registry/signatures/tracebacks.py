"""Reads a Python traceback that a child process, a thread or a wrapper has relayed as text."""

import re
from typing import NamedTuple

_START = "Traceback (most recent call last):\n"
_FRAME = r'(?m)^ +File "([^"\n]+)", line (\d+), in (\S+)'
#: Every line of a traceback is indented, up to the one that names the exception.
_EXCEPTION = r"(?m)^(?:[A-Za-z_][\w<>]*\.)*([A-Za-z_]\w*)(?:: ?|$)"


class RelayedFrame(NamedTuple):
    file: str
    line: int
    function: str


class RelayedError(NamedTuple):
    #: The exception's class, without its module.
    name: str
    message: str

    def __str__(self) -> str:
        return f"{self.name}: {self.message}" if self.message else self.name


def relayed_frames(text: str) -> list[RelayedFrame]:
    """The frames of the last traceback in the text, outermost first."""
    _, start, last = text.rpartition(_START)
    if not start:
        return []
    return [RelayedFrame(file, int(line), function) for file, line, function in re.findall(_FRAME, last)]


def relayed_error(text: str) -> RelayedError | None:
    """The exception that ends the last traceback in the text."""
    found = find_exception(text)
    return RelayedError(found[1], text[found.end() :].rstrip()) if found else None


def find_exception(text: str) -> re.Match[str] | None:
    """Where the last traceback in the text names its exception. The first group is the class."""
    start = text.rfind(_START)
    return re.compile(_EXCEPTION).search(text, start + len(_START)) if start >= 0 else None
