"""Finds the entries that a person names on a command line: by `file:line`, or by the issue that they cite."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from skip_registry.errors import SkipperError
from skip_registry.model.entry import Entry
from skip_registry.model.issue import Issue
from skip_registry.wording import shown

_LOCATION = re.compile(r"(?P<file>.+\.ya?ml):(?P<line>\d{1,9}):?", re.IGNORECASE)


def find_entries(reference: str, entries: Sequence[Entry], folder: Path) -> list[Entry]:
    """The entries that the reference stands for, of which there is at least one. `folder` is the registry's."""
    reference = reference.strip()
    if location := _LOCATION.fullmatch(reference):
        return [_entry_at(location["file"], int(location["line"]), entries, folder)]
    if citing := _entries_citing(reference, entries):
        return citing
    raise SkipperError(
        f"no entry is at {reference!r} or cites it.\n"
        "  Name an entry as file:line, as `skipper list` prints it, or by its issue's URL or '#number'."
    )


def _entry_at(file: str, line: int, entries: Sequence[Entry], folder: Path) -> Entry:
    """Any of an entry's lines stands for it, as messages print the line of a selector."""
    name = _name_in_registry(file, folder)
    lines = (folder / name).read_bytes().splitlines()
    # A blank line or a comment may as well belong to the next entry, and a guess could remove the wrong one.
    content = lines[line - 1].strip() if 0 < line <= len(lines) else b""
    started = [entry for entry in entries if entry.file == name and entry.line <= line]
    if not started or not content or content.startswith(b"#"):
        raise SkipperError(f"{shown(folder / name)}:{line}: no entry is at this line. `skipper list` shows each one's.")
    return started[-1]


def _name_in_registry(file: str, folder: Path) -> str:
    """A path may start from the working directory, from the registry's folder or from the folder above it."""
    for start in (Path.cwd(), folder, folder.parent):
        path = start / file.replace("\\", "/")
        for inner, outer in ((path, folder), (path.parent.resolve() / path.name, folder.resolve())):
            name = Path(os.path.relpath(inner, outer)).as_posix()
            if not name.startswith("../") and (folder / name).is_file():
                return name
    raise SkipperError(f"{file} is not a file of the registry in {shown(folder)}.")


def _entries_citing(reference: str, entries: Sequence[Entry]) -> list[Entry]:
    wanted = Issue.parse(reference)
    if wanted is None:
        return [entry for entry in entries if entry.issue == reference]

    citing, repositories = [], set()
    for entry in entries:
        cited = Issue.parse(entry.issue or "")
        if cited and _answers_to(cited, wanted):
            citing.append(entry)
            repositories.add(cited.repository)
    if len(named := sorted(filter(None, repositories))) > 1:
        raise SkipperError(f"entries cite issue {wanted.number} of {' and of '.join(named)}. Name one by its URL.")
    return citing


def _answers_to(cited: Issue, wanted: Issue) -> bool:
    if cited.host and wanted.host and cited.host != wanted.host:
        return False
    return cited.number == wanted.number and wanted.repository in (None, cited.repository)
