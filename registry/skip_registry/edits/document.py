"""Changes the entries of one file while every other line stays byte for byte."""

import codecs
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ruamel.yaml.error import YAMLError

from skip_registry.edits.render import Data as Data
from skip_registry.edits.render import dump, entry_lines, inline, key_lines, node, round_trip_yaml
from skip_registry.errors import InvalidInput, Problem, SkipperError, decode
from skip_registry.store.yaml_reader import Map, Seq, read_yaml, split_lines

#: Replace the lines from the first number up to the second, counted from 0, with these.
Splice = tuple[int, int, list[str]]


def edit(content: bytes, document: Map, changed: Mapping[int, Data | None], added: Sequence[Data], file: str) -> bytes:
    """The file with entries changed or removed by position, and others added at its end."""
    kept = (changed.get(position, entry) for position, entry in enumerate(document["entries"]))
    wanted = {**document, "entries": [*(entry for entry in kept if entry is not None), *added]}
    lines = split_lines(decode(content, file))
    bom = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    newline = "\r\n" if lines[0].endswith("\r\n") else "\n"
    # Line edits fail only where anchors, or brackets around all the entries, tie one entry's lines to another's.
    for method in (_edit_lines, _edit_whole):
        problems: list[Problem] = []
        try:
            result = bom + _apply(lines, list(method(lines, document, changed, added)), newline).encode()
            if read_yaml(result, file, problems) == wanted and not problems:
                return result
        except (InvalidInput, YAMLError, KeyError, UnicodeEncodeError):
            continue
    raise SkipperError(f"{file}: this edit can't be made safely, so nothing was changed. Make it by hand.")


def _apply(lines: list[str], splices: list[Splice], newline: str) -> str:
    output: list[str] = []
    position = 0
    for start, end, new in sorted(splices, key=lambda splice: splice[:2]):
        output += lines[position:start]
        if new and output and not output[-1].endswith(("\n", "\r")):
            output.append(newline)
        output += [line + newline for line in new]
        position = max(position, end)
    return "".join(output + lines[position:])


def _edit_whole(
    lines: list[str], document: Map, changed: Mapping[int, Data | None], added: Sequence[Data]
) -> Iterator[Splice]:
    tree = round_trip_yaml().load("".join(lines).replace("\r\n", "\n"))
    for position in sorted(changed, reverse=True):
        if (entry := changed[position]) is None:
            del tree["entries"][position]
        else:
            tree["entries"][position] = _patch(tree["entries"][position], document["entries"][position], entry)
    tree["entries"].extend(map(node, added))
    yield 0, len(lines), dump(tree).splitlines()


def _edit_lines(
    lines: list[str], document: Map, changed: Mapping[int, Data | None], added: Sequence[Data]
) -> Iterator[Splice]:
    entries: Seq = document["entries"]
    start, end = _key_spans(lines, document, len(lines))["entries"]
    spans = _item_spans(lines, entries, end)
    removed = [position for position, entry in changed.items() if entry is None]
    head, colon, tail = lines[start].rstrip("\r\n").partition(":")
    if not entries:
        yield start, start + 1, [head + colon + tail.replace("[]", "", 1).rstrip()]
    elif len(removed) == len(entries) and not added:
        yield start, start + 1, [f"{head}: []{tail}"]
    last_kept = max(set(range(len(entries))).difference(removed), default=-1)
    for position, entry in changed.items():
        first, last = spans[position]
        if entry is not None:
            yield from _edit_entry(lines, entries[position], entry, first, last)
        # One blank line goes with the entry: the one after it or, at the end of the list, the one before.
        elif position > last_kept:
            yield first - (not lines[first - 1].strip()), last, []
        else:
            yield first, last + (not lines[last].strip()), []
    if added:
        indent = _indent(lines[spans[0][0]]) if entries else _indent(lines[start]) + "  "
        new = [indent + line if line else "" for entry in added for line in ("", *entry_lines(entry))]
        yield end, end, new[last_kept < 0 :]


def _edit_entry(lines: list[str], old: Map, new: Data, first: int, last: int) -> Iterator[Splice]:
    if old.flow:
        yield _round_trip(lines, first, last, _indent(lines[first]), [old], [new])
        return
    spans = _key_spans(lines, old, last)
    opening = lines[min(spans.values())[0]]
    indent = " " * (len(opening) - len(opening.lstrip(" -")))
    for key, (start, end) in spans.items():
        value, lead = old[key], lines[start][: len(indent)]
        if key not in new:
            yield start, end, [lead.rstrip()] if "-" in lead else []
        elif new[key] == value:
            continue
        elif isinstance(new[key], list) and _is_one_to_a_line(value, start + 1):
            yield from _edit_list(lines, value, new[key], end)
        elif "#" in "".join(lines[start:end]) or isinstance(value, Seq | Map):
            yield _round_trip(lines, start, end, lead, {key: value}, {key: new[key]})
        else:
            yield start, end, _indented(key_lines(key, new[key]), lead)
    yield last, last, [indent + line for key in new if key not in old for line in key_lines(key, new[key])]


def _is_one_to_a_line(value: Any, key_line: int) -> bool:
    return isinstance(value, Seq) and value.lines[0] > key_line and len(set(value.lines)) == len(value)


def _edit_list(lines: list[str], old: Seq, new: list[Any], end: int) -> Iterator[Splice]:
    spans = [(line - 1, line) for line in old.lines] if old.flow else _item_spans(lines, old, end)
    indent = _indent(lines[spans[0][0]])
    for position, item in _differences(old, new):
        if item is None:
            yield *spans[position], []
        else:
            at = spans[position - 1][1] if position else spans[0][0]
            yield at, at, [f"{indent}{inline([item])[1:-1]}," if old.flow else f"{indent}- {inline(item)}"]


def _differences(old: list[Any], new: list[Any]) -> Iterator[tuple[int, Any]]:
    """Each old position that goes, with None, and each new item with the old position that it goes before."""
    places = {str(item): position for position, item in reversed(list(enumerate(old)))}
    position = 0
    for item in new:
        stays = position < len(old) and old[position] == item
        if (place := position if stays else places.get(str(item), -1)) < position:
            yield position, item
        else:
            yield from ((gone, None) for gone in range(position, place))
            position = place + 1
    yield from ((gone, None) for gone in range(position, len(old)))


def _round_trip(lines: list[str], start: int, end: int, lead: str, old: Any, new: Any) -> Splice:
    """Rewrite a few lines through ruamel.yaml, which keeps their comments and quotes."""
    tree = round_trip_yaml().load("".join(line[len(lead) :] for line in lines[start:end]).replace("\r\n", "\n"))
    if isinstance(old, list):
        tree[0] = _patch(tree[0], old[0], new[0])
        return start, end, _indented([line[2:] for line in dump(tree).splitlines()], lead)
    return start, end, _indented(dump(_patch(tree, old, new)).splitlines(), lead)


def _patch(tree: Any, old: Any, new: Any, under: str | None = None) -> Any:
    """Change ruamel.yaml's tree from the old value to the new. What an anchor shares is replaced, not changed."""
    if old == new:
        return tree
    shared = getattr(getattr(tree, "anchor", None), "value", None)
    if isinstance(old, dict) and isinstance(new, dict) and not shared:
        for key in old.keys() - new.keys():
            del tree[key]
        for key, value in new.items():
            if value != old.get(key):
                tree[key] = _patch(tree[key], old[key], value, key) if key in old else node(value, key)
        return tree
    if isinstance(old, list) and isinstance(new, list) and not shared:
        for position, item in reversed(list(_differences(old, new))):
            if item is None:
                del tree[position]
            else:
                tree.insert(position, node(item))
        return tree
    return node(new, under)


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" "))]


def _indented(new: list[str], lead: str) -> list[str]:
    return [(" " * len(lead) if number else lead) + line for number, line in enumerate(new)]


def _spans(lines: list[str], starts: list[int], end: int) -> list[tuple[int, int]]:
    """The lines of each value, less the blank lines and comments that come before the next."""
    spans = []
    for start, stop in zip(starts, [*starts[1:], end], strict=False):
        while stop > start + 1 and lines[stop - 1].lstrip()[:1] in ("", "#"):
            stop -= 1
        spans.append((start, stop))
    return spans


def _key_spans(lines: list[str], mapping: Map, end: int) -> dict[str, tuple[int, int]]:
    keys = sorted(mapping, key=mapping.lines.__getitem__)
    return dict(zip(keys, _spans(lines, [mapping.lines[key] - 1 for key in keys], end), strict=True))


def _item_spans(lines: list[str], items: Seq, end: int) -> list[tuple[int, int]]:
    return _spans(lines, [line - 1 - (lines[line - 2].strip() == "-") for line in items.lines], end)
