"""What an importer makes of each line of a legacy list."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skip_registry.conditions import Condition
from skip_registry.errors import decode, shown
from skip_registry.location import read_limited
from skip_registry.selectors import Selector

#: The phases that pytest's own xfail mark covers.
MARK_PHASES = ("setup", "call", "teardown")


class Claim(NamedTuple):
    """What a list or a decorator says of a test: an entry's keys, less its tests."""

    action: str = "skip"
    reason: str = ""
    issue: str | None = None
    strict: bool = True
    during: Sequence[str] = ("call",)
    raises: Sequence[str] = ()
    when: Condition = []  # noqa: RUF012
    unless: Condition = []  # noqa: RUF012
    naming: str = "pytest"


class Item(NamedTuple):
    """A line that disables tests. `group` suggests the registry file that it belongs in."""

    file: str
    line: int
    selector: Selector
    claim: Claim
    group: str
    #: A later line replaces this one, so the legacy tool never used it.
    superseded: bool = False


class Rejected(NamedTuple):
    file: str
    line: int
    cause: str


class Note(NamedTuple):
    """Something about a line that the summary should tell. The line is also an Item."""

    file: str
    line: int
    topic: str
    detail: str


Found = Item | Rejected | Note


def read_text(path: Path) -> tuple[str, str]:
    """A file's name as it is shown, and its text."""
    return shown(path), decode(read_limited(path), shown(path))


def item(file: str, line: int, text: str, claim: Claim, group: str, regex: str | None = None) -> Item | Rejected:
    try:
        return Item(file, line, Selector.parse(text, regex), claim, group)
    except ValueError as error:
        return Rejected(file, line, str(error).partition("\n")[0])


def with_comment(claim: Claim, comment: Iterable[str]) -> Claim:
    """The claim with a comment as its reason and the comment's first link as its issue."""
    text = " ".join(" ".join(comment).split())
    if not (link := re.search(r"https?://[^\s<>\"']*[^\s<>\"'.,;:)\]]", text)):
        return claim._replace(reason=text)
    rest = f"{text[: link.start()].rstrip()} {text[link.end() :].lstrip()}".strip()
    if (link.start() and text[link.end() :].strip(" .")) or not rest:
        rest = text if rest else ""
    return claim._replace(reason=rest, issue=link[0])


def files_in(paths: Iterable[Path], *suffixes: str) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from sorted(file for file in path.rglob("*") if file.suffix.lower() in suffixes and file.is_file())
        else:
            yield path
