"""Errors that are the user's to mend. They are shown as a message, never as a traceback."""

from collections.abc import Iterable
from typing import NamedTuple

from skip_registry.wording import hanging


class SkipperError(Exception):
    """The job could not be done, and the message says why."""


class Problem(NamedTuple):
    """A mistake at one line of one file. The message's later lines hold the remedy."""

    file: str
    line: int
    message: str

    def __str__(self) -> str:
        return hanging(f"{self.file}:{self.line}: {self.message}")


class InvalidInput(SkipperError):
    """One or more files have problems, and all of them are listed."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = sorted(set(problems))
        super().__init__("\n".join(map(str, self.problems)))


def decode(content: bytes, file: str) -> str:
    """The text of a UTF-8 file, with or without a BOM."""
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InvalidInput([Problem(file, line, "this is not UTF-8 text.\nSave the file as UTF-8.")]) from None
