"""Finds the entries that a person names on a command line: by `file:line`, or by the issue that they cite."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from skip_registry.errors import SkipperError
from skip_registry.model.entry import Entry
from skip_registry.model.issue import Issue
from skip_registry.wording import shown

_LOCATION = re.compile(r"(?P<file>.+\.ya?ml):(?P<line>\d{1,9}):?", re.IGNORECASE)
_TOP_LEVEL_KEY = re.compile(rb"""[\w'"]""")


def find_entries(reference: str, entries: Sequence[Entry], folder: Path) -> list[Entry]:
    """The entries that the reference stands for, of which there is at least one. `folder` is the registry's."""
    reference = reference.strip()
    if location := _LOCATION.fullmatch(reference):
        return [_entry_at(location["file"], int(location["line"]), entries, folder)]
    if citing := _entries_citing(reference, entries, folder):
        return citing
    raise SkipperError(
        f"no entry is at {reference!r} or cites it.\n"
        "  Name an entry as file:line, as `skipper list` prints it, or by its issue's URL or '#number'."
    )


def _entry_at(file: str, line: int, entries: Sequence[Entry], folder: Path) -> Entry:
    """Any of an entry's lines stands for it, as messages print the line of a selector."""
    name = _name_in_registry(file, folder)
    lines = (folder / name).read_bytes().splitlines()
    location = f"{shown(folder / name)}:{line}"
    started = [entry for entry in entries if entry.file == name and entry.line <= line]
    if not started or not _reaches(started[-1], line, lines):
        raise SkipperError(f"{location}: no entry is at this line. `skipper list` shows each one's.")
    if sum(entry.line == line for entry in started) > 1:
        raise SkipperError(f"{location}: several entries start on this line. Give each a line of its own.")
    return started[-1]


def _reaches(entry: Entry, line: int, lines: list[bytes]) -> bool:
    """A blank line or a comment may as well belong to the next entry, and a guess could remove the wrong one."""
    content = lines[line - 1].strip() if line <= len(lines) else b""
    is_past_the_entries = any(map(_TOP_LEVEL_KEY.match, lines[entry.line : line]))
    return bool(content) and not content.startswith(b"#") and not is_past_the_entries


def _name_in_registry(file: str, folder: Path) -> str:
    """A path may start from the working directory, from the registry's folder or from the folder above it."""
    for start in (Path.cwd(), folder, folder.parent):
        path = start / file.replace("\\", "/")
        for inner, outer in ((path, folder), (path.parent.resolve() / path.name, folder.resolve())):
            name = Path(os.path.relpath(inner, outer)).as_posix()
            if not name.startswith("../") and (folder / name).is_file():
                return name
    raise SkipperError(f"{file} is not a file of the registry in {shown(folder)}.")


def _entries_citing(reference: str, entries: Sequence[Entry], folder: Path) -> list[Entry]:
    wanted = Issue.parse(reference)
    if wanted is None:
        return [entry for entry in entries if entry.issue == reference]

    # None stands for the project's own repository, here and in `wanted`.
    by_repository: defaultdict[str | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        cited = Issue.parse(entry.issue or "")
        if cited and _may_be_the_same(cited, wanted):
            by_repository[cited.repository].append(entry)
    citing = []
    for repository in _repositories_meant(wanted, set(by_repository), folder):
        citing += by_repository[repository]
    return sorted(citing, key=lambda entry: entry.number)


def _may_be_the_same(cited: Issue, wanted: Issue) -> bool:
    on_other_hosts = cited.host and wanted.host and cited.host != wanted.host
    return cited.number == wanted.number and not on_other_hosts


def _repositories_meant(wanted: Issue, cited: set[str | None], folder: Path) -> set[str | None]:
    """Backends cite PyTorch's issues beside their own, so two citations with one number need not be of one issue."""
    if wanted.repository:
        is_own = None in cited and wanted.repository in _own_repositories(folder)
        return {wanted.repository, None} if is_own else {wanted.repository}
    if len(cited) <= 1:
        return cited

    own = _own_repositories(folder)
    named = sorted(filter(None, cited))
    if len(own) == 1 and (meant := cited & {None, *own}):
        return meant
    owners = ["this project", *named] if None in cited else named
    raise SkipperError(
        f"entries cite issue {wanted.number} of {' and of '.join(owners)}.\n"
        "  Name one by its URL or file:line, or set GITHUB_REPOSITORY to this project's OWNER/NAME."
    )


def _own_repositories(folder: Path) -> set[str]:
    if named := os.environ.get("GITHUB_REPOSITORY"):
        return {named.lower()}
    from skip_registry.store.repository import remote_names

    return remote_names(folder)
