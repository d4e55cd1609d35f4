"""Changes the entries of one file while every other line stays byte for byte."""

import codecs
import zlib
from collections.abc import Iterable, Iterator, Sequence

from ruamel.yaml.error import YAMLError

from skip_registry.edits import round_trip
from skip_registry.edits.line_edits import FileChanges, LineEditor, Span, Splice
from skip_registry.edits.render import Data as Data
from skip_registry.edits.render import dump, node
from skip_registry.errors import InvalidInput, Problem, SkipperError, decode
from skip_registry.store.values import as_list
from skip_registry.store.yaml_reader import Map, read_yaml, split_lines


def edit(
    content: bytes, document: Map, revised: dict[int, Data | None], added: Sequence[Data], file: str
) -> tuple[bytes, Map]:
    """The file with entries revised or removed by position and others added, and what it then reads back as."""
    changes = FileChanges(revised, added, _place_for(added, document, revised))
    wanted = {**document, "entries": _entries_after(changes, document)}
    lines = split_lines(decode(content, file))
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""

    # Anchors, or brackets around all the entries, tie one entry's lines to another's. Then the whole is rewritten.
    attempts = [_rewrite_whole(lines, document, changes)]
    if not _is_bracketed(document):
        attempts.insert(0, LineEditor(lines).splices(document, changes))
    for splices in attempts:
        problems: list[Problem] = []
        try:
            edited = bom + _apply(splices, lines).encode()
            read_back = read_yaml(edited, file, problems)
        except (InvalidInput, YAMLError, KeyError, UnicodeEncodeError):
            continue
        if read_back == wanted and not problems:
            return edited, read_back
    raise SkipperError(f"{file}: this edit can't be made safely, so nothing was changed. Make it by hand.")


def _is_bracketed(document: Map) -> bool:
    entries = document["entries"]
    return document.flow or bool(entries and entries.flow)


def _place_for(added: Sequence[Data], document: Map, revised: dict[int, Data | None]) -> int | None:
    """The entry that new ones follow, or None for the top.

    Two branches that both appended would always conflict, and sorting would bring together those that work on related
    tests. A hash spreads them evenly, so two edits to a file with n entries meet once in n + 1 times.
    """
    if not added:
        return None
    staying = [position for position, entry in enumerate(document["entries"]) if revised.get(position, entry)]
    places = [None, *staying]
    first_test = as_list(added[0]["tests"])[0]
    return places[zlib.crc32(ascii(first_test).encode()) % len(places)]


def _entries_after(changes: FileChanges, document: Map) -> list[Data]:
    entries = list(changes.added) if changes.added_after is None else []
    for position, old in enumerate(document["entries"]):
        if entry := changes.revised.get(position, old):
            entries.append(entry)
        if position == changes.added_after:
            entries += changes.added
    return entries


def _rewrite_whole(lines: list[str], document: Map, changes: FileChanges) -> Iterator[Splice]:
    tree = round_trip.parse(lines)
    entries = tree["entries"]

    def insert_added(position: int) -> None:
        for entry in reversed(changes.added):
            entries.insert(position, node(entry))

    # From the end, so that the positions still hold.
    for position, old in reversed(list(enumerate(document["entries"]))):
        if position == changes.added_after:
            insert_added(position + 1)
        if new := changes.revised.get(position, old):
            entries[position] = round_trip.patch(entries[position], old, new)
        else:
            del entries[position]
    if changes.added_after is None:
        insert_added(0)
    yield Splice(Span(0, len(lines)), dump(tree).splitlines())


def _apply(splices: Iterable[Splice], lines: list[str]) -> str:
    newline = "\r\n" if lines[0].endswith("\r\n") else "\n"
    output: list[str] = []
    position = 0
    for span, new in sorted(splices, key=lambda splice: splice.span):
        output += lines[position : span.start]
        if new and output and not output[-1].endswith(("\n", "\r")):  # The file's last line had no ending.
            output.append(newline)
        output += [line + newline for line in new]
        position = max(position, span.end)
    return "".join(output + lines[position:])
