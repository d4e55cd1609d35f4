"""What an importer makes of each line of a legacy list."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from skip_registry.analysis.claim import Claim
from skip_registry.errors import decode
from skip_registry.model.selector import Selector
from skip_registry.store.snapshot import read_limited
from skip_registry.wording import shown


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


def files_in(paths: Iterable[Path], *suffixes: str) -> Iterator[Path]:
    for path in paths:
        if path.is_dir():
            yield from sorted(file for file in path.rglob("*") if file.suffix.lower() in suffixes and file.is_file())
        else:
            yield path
