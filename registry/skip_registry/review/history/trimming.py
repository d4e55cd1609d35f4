"""Cuts from two versions of a registry file what is the same in both.

A commit mostly changes a few lines of a large file, and loading the whole file for every commit would take minutes. So
the entries that both versions have are cut, and then the selectors that both versions of a changed entry have. What is
left is two small registry files, which differ as the whole ones do. This goes by the text's layout alone, and the
loader still reads all that is left.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

#: Stands on both sides in a list of selectors that was cut, which could otherwise be left empty.
PLACEHOLDER = "skipper-trimmed/none"

_ANCHOR = re.compile(rb"[\s\[{,]&")
_START_OF_ENTRY = re.compile(rb" *- +")
_NOTHING_BUT_A_COMMENT = rb"[ \t]*(?:#[^\r\n]*)?\r?"
_SELECTOR_KEYS = (b"tests", b"except")


class Versions(NamedTuple):
    old: bytes
    new: bytes


class _List(NamedTuple):
    """A text that holds a YAML list with a dash for each item."""

    before: bytes
    #: What each item starts with: a line break, the indentation and the dash.
    dash: bytes
    items: Counter[bytes]
    after: bytes

    def with_items(self, items: list[bytes]) -> bytes:
        return self.before + b"".join(self.dash + item for item in items) + self.after

    @property
    def frame(self) -> tuple[bytes, bytes, bytes]:
        return self.before, self.dash, self.after.rstrip()


def trimmed(whole: Versions) -> Versions | None:
    """None if the layout gives no safe way to cut."""
    old, new = _find_list(whole.old, b"entries", 0), _find_list(whole.new, b"entries", 0)
    if old is None or new is None or old.frame != new.frame:
        return None
    start = old.dash.removeprefix(b"\n")
    old_entries = [start + item for item in _only_in(old, new)]
    new_entries = [start + item for item in _only_in(new, old)]
    # An entry that reads the same can mean something else if it refers to an anchor in one that changed.
    if any(b"&" in entry and _ANCHOR.search(entry) for entry in old_entries + new_entries):
        return None
    for old_position, new_position in _pairs(old_entries, new_entries):
        entry = _without_common_selectors(Versions(old_entries[old_position], new_entries[new_position]))
        old_entries[old_position], new_entries[new_position] = entry
    return Versions(_file(old, old_entries), _file(new, new_entries))


def _file(whole: _List, entries: list[bytes]) -> bytes:
    if not entries:
        return re.sub(rb"(?m)^entries:", b"entries: []", whole.before, count=1) + whole.after
    return b"\n".join([whole.before, *entries]) + whole.after


def _pairs(old_entries: list[bytes], new_entries: list[bytes]) -> Iterator[tuple[int, int]]:
    """The positions of entries on the two sides that differ only in their selectors."""
    waiting = defaultdict(list)
    for position, entry in enumerate(old_entries):
        waiting[_without_selectors(entry)].append(position)
    for position, entry in enumerate(new_entries):
        if alike := waiting.get(_without_selectors(entry)):
            yield alike.pop(0), position


def _without_selectors(entry: bytes) -> bytes:
    for key in _SELECTOR_KEYS:
        if selectors := _find_selectors(entry, key):
            entry = selectors.with_items([PLACEHOLDER.encode()])
    return entry.rstrip()


def _without_common_selectors(entry: Versions) -> Versions:
    for key in _SELECTOR_KEYS:
        old, new = _find_selectors(entry.old, key), _find_selectors(entry.new, key)
        if old and new:
            kept = [PLACEHOLDER.encode()]
            entry = Versions(old.with_items(kept + _only_in(old, new)), new.with_items(kept + _only_in(new, old)))
    return entry


def _only_in(these: _List, others: _List) -> list[bytes]:
    """An item counts as often as it is listed. They are sorted, so that the outcome never varies."""
    surplus = []
    for item, times in these.items.items() - others.items.items():
        surplus += [item] * (times - others.items[item])
    return sorted(surplus)


def _find_selectors(entry: bytes, key: bytes) -> _List | None:
    start = _START_OF_ENTRY.match(entry)
    return _find_list(entry, key, start.end()) if start else None


@lru_cache(maxsize=16)  # One commit's new version is the next one's old.
def _find_list(text: bytes, key: bytes, column: int) -> _List | None:
    """The list under a key that starts at this column."""
    start_of_key = rb"^[ -]{%d}%s:" % (column, key)
    blank_lines = rb"(?:\n%s)*?" % _NOTHING_BUT_A_COMMENT
    opening = re.search(start_of_key + _NOTHING_BUT_A_COMMENT + blank_lines + rb"(?P<dash>\n *- )", text, re.MULTILINE)
    if opening is None:
        return None
    next_key = re.compile(rb"\n {0,%d}[^\s#-]" % column).search(text, opening.end())
    end = next_key.start() if next_key else len(text.rstrip())
    items = text[opening.end() : end].split(opening["dash"])
    return _List(text[: opening.start("dash")], opening["dash"], Counter(items), text[end:])
