"""Turns changes to a file's entries into the few lines that have to be replaced."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from skip_registry.edits import round_trip
from skip_registry.edits.list_changes import Insertion, list_changes
from skip_registry.edits.render import Data, dump, entry_lines, inline, key_lines
from skip_registry.store.yaml_reader import Map, Seq


class FileChanges(NamedTuple):
    #: By position in the file. None removes the entry.
    revised: dict[int, Data | None]
    added: Sequence[Data]
    #: The position of the entry that the added ones follow. It is one that stays, or None for the top.
    added_after: int | None


class Span(NamedTuple):
    """Lines from `start` up to `end`, counted from 0."""

    start: int
    end: int


class Splice(NamedTuple):
    """New lines, without their endings, in place of a span's."""

    span: Span
    lines: Sequence[str] = ()


def _insertion(line: int, new: Sequence[str]) -> Splice:
    return Splice(Span(line, line), new)


class LineEditor:
    """Plans splices for one file. `lines` have their endings."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines

    def splices(self, document: Map, changes: FileChanges) -> Iterator[Splice]:
        entries: Seq = document["entries"]
        whole = self._key_spans(document, len(self._lines))["entries"]
        spans = self._item_spans(entries, whole.end)
        removed = {position for position, entry in changes.revised.items() if entry is None}
        last_kept = max(set(range(len(entries))) - removed, default=-1)

        if not entries:
            yield self._open_list(whole.start)
        elif last_kept < 0 and not changes.added:
            yield self._close_list(whole.start)

        for position, entry in changes.revised.items():
            if entry is None:
                yield self._remove_entry(spans[position], is_at_the_end=position > last_kept)
            else:
                yield from self._revise_entry(entries[position], entry, spans[position])

        if changes.added:
            indent = self._indent(spans[0].start) if entries else self._indent(whole.start) + "  "
            block = _block_of(changes.added, indent)
            if changes.added_after is not None:
                yield _insertion(spans[changes.added_after].end, ["", *block])
            elif last_kept >= 0:
                yield _insertion(whole.start + 1, [*block, ""])
            else:
                yield _insertion(whole.end, block)

    def _open_list(self, line: int) -> Splice:
        """Takes the brackets off `entries: []`."""
        key, _, rest = self._lines[line].partition(":")
        return Splice(Span(line, line + 1), [f"{key}:{rest.replace('[]', '', 1).rstrip()}"])

    def _close_list(self, line: int) -> Splice:
        key, _, rest = self._lines[line].rstrip("\r\n").partition(":")
        return Splice(Span(line, line + 1), [f"{key}: []{rest}"])

    def _remove_entry(self, span: Span, *, is_at_the_end: bool) -> Splice:
        """One blank line goes with the entry: the one after it or, at the end of the list, the one before."""
        if is_at_the_end and self._is_blank(span.start - 1):
            return Splice(Span(span.start - 1, span.end))
        if not is_at_the_end and self._is_blank(span.end):
            return Splice(Span(span.start, span.end + 1))
        return Splice(span)

    def _revise_entry(self, old: Map, new: Data, span: Span) -> Iterator[Splice]:
        if old.flow:
            yield self._rewrite_flow_entry(old, new, span)
            return
        key_spans = self._key_spans(old, span.end)
        opening = self._lines[min(key_spans.values()).start]
        depth = len(opening) - len(opening.lstrip(" -"))
        for key, key_span in key_spans.items():
            # The first key's line may start with the entry's dash.
            lead = self._lines[key_span.start][:depth]
            if key not in new:
                yield Splice(key_span, [lead.rstrip()] if "-" in lead else [])
            elif new[key] != old[key]:
                yield from self._revise_key(key, old[key], new[key], key_span, lead)
        for key in new:
            if key not in old:
                yield _insertion(span.end, _led_by(" " * depth, key_lines(key, new[key])))

    def _revise_key(self, key: str, old: Any, new: Any, span: Span, lead: str) -> Iterator[Splice]:
        may_have_comment = any("#" in line for line in self._lines[span.start : span.end])
        if isinstance(new, list) and _has_one_item_to_a_line(old, span):
            yield from self._revise_list(old, new, span)
        elif may_have_comment or isinstance(old, Seq | Map):
            tree = round_trip.patch(self._parse(span, lead), {key: old}, {key: new})
            yield Splice(span, _led_by(lead, dump(tree).splitlines()))
        else:
            yield Splice(span, _led_by(lead, key_lines(key, new)))

    def _revise_list(self, old: Seq, new: list[Any], span: Span) -> Iterator[Splice]:
        spans = [Span(line - 1, line) for line in old.lines] if old.flow else self._item_spans(old, span.end)
        indent = self._indent(spans[0].start)
        for change in list_changes(old, new):
            if isinstance(change, Insertion):
                line = spans[change.position - 1].end if change.position else spans[0].start
                item = f"{inline([change.item])[1:-1]}," if old.flow else f"- {inline(change.item)}"
                yield _insertion(line, [indent + item])
            else:
                yield Splice(spans[change.position])

    def _rewrite_flow_entry(self, old: Map, new: Data, span: Span) -> Splice:
        indent = self._indent(span.start)
        tree = self._parse(span, indent)
        tree[0] = round_trip.patch(tree[0], old, new)
        # Our dumper indents a list's dashes by two.
        return Splice(span, _led_by(indent, [line[2:] for line in dump(tree).splitlines()]))

    def _parse(self, span: Span, lead: str) -> Any:
        return round_trip.parse([line[len(lead) :] for line in self._lines[span.start : span.end]])

    def _key_spans(self, mapping: Map, end: int) -> dict[str, Span]:
        keys = sorted(mapping, key=mapping.lines.__getitem__)
        starts = [mapping.lines[key] - 1 for key in keys]
        return dict(zip(keys, self._spans(starts, end), strict=True))

    def _item_spans(self, items: Seq, end: int) -> list[Span]:
        starts = []
        for number in items.lines:
            line = number - 1
            has_dash_above = self._lines[line - 1].strip() == "-"
            starts.append(line - 1 if has_dash_above else line)
        return self._spans(starts, end)

    def _spans(self, starts: list[int], end: int) -> list[Span]:
        """The lines of each value, less the blank lines and comments that come before the next."""
        spans = []
        for start, stop in zip(starts, [*starts[1:], end], strict=False):
            while stop > start + 1 and self._lines[stop - 1].lstrip()[:1] in ("", "#"):
                stop -= 1
            spans.append(Span(start, stop))
        return spans

    def _indent(self, line: int) -> str:
        text = self._lines[line]
        return text[: len(text) - len(text.lstrip(" "))]

    def _is_blank(self, line: int) -> bool:
        return not self._lines[line].strip()


def _has_one_item_to_a_line(value: Any, key_span: Span) -> bool:
    if not isinstance(value, Seq):
        return False
    starts_below_its_key = value.lines[0] > key_span.start + 1
    return starts_below_its_key and len(set(value.lines)) == len(value)


def _led_by(lead: str, lines: list[str]) -> list[str]:
    """The first line follows the lead, and the others are indented as far."""
    first, *rest = lines
    return [lead + first, *(" " * len(lead) + line for line in rest)]


def _block_of(entries: Sequence[Data], indent: str) -> list[str]:
    """The entries' lines, with a blank one between any two entries."""
    block: list[str] = []
    for entry in entries:
        if block:
            block.append("")
        block += [indent + line for line in entry_lines(entry)]
    return block
