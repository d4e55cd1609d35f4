"""Reads a list with one test on each line, in which a comment explains the lines under it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skip_registry.analysis.issue_mentions import comment_text
from skip_registry.legacy.lines import Place
from skip_registry.legacy.request import ListFile

SUFFIXES = (".txt", ".list")
#: Ids are often pasted from a run's output.
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_COMMENTED_OUT = re.compile(r"#+\s*\S+\.py::")


class CommentedLine(NamedTuple):
    place: Place
    text: str
    comment: tuple[str, ...]


def commented_lines(file: ListFile) -> Iterator[CommentedLine]:
    """Each line that isn't blank or a comment. A comment holds up to the next blank line or comment."""
    comment: tuple[str, ...] = ()
    comment_is_open = False
    for number, line in enumerate(map(str.strip, _COLOUR.sub("", file.text).split("\n")), 1):
        if not line:
            comment = ()
        elif not line.startswith("#"):
            comment_is_open = False
            yield CommentedLine(file.at(number), line, comment)
        elif not _COMMENTED_OUT.match(line):
            comment = (*comment, comment_text(line)) if comment_is_open else (comment_text(line),)
            comment_is_open = True
