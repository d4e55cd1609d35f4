"""Finds entries that say the same about their tests, and could say it in fewer lines.

Two entries are alike if they differ only in their tests and in where they apply. Entries add up, so all that a group of
alike entries decides is, for each selector, the union of the conditions that it is listed under. Any regrouping that
keeps those unions keeps every decision.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from skip_registry.model.condition import ClauseKey, Condition, clause_key, condition_key, merged
from skip_registry.model.entry import NO_REASON, Entry
from skip_registry.model.selector import SelectorKey
from skip_registry.store.registry import Registry

#: Equal for entries that are alike.
Likeness = Hashable

_QUOTED = re.compile(rb"""(?<=[-:,\[{])\s*(?:'(?:[^'\n]|'')*'|"(?:[^"\\\n]|\\.)*")""")
_COMMENT = re.compile(rb"(?:^|\s)#")


class Merge(NamedTuple):
    """Alike entries, of which some list the same selector, or have the same conditions and file."""

    likeness: Likeness
    entries: list[Entry]


def find_merges(registry: Registry) -> list[Merge]:
    """An entry with a comment takes no part, as the comment could lose its place."""
    merges = []
    comments = _Comments(registry)
    for likeness, alike in group_alike(registry).items():
        if len(alike) > 1 and _can_be_shorter(alike, registry):
            free = [entry for entry in alike if not comments.is_on(entry)]
            if len(free) == len(alike) or _can_be_shorter(free, registry):
                merges.append(Merge(likeness, free))
    return merges


def group_alike(registry: Registry) -> dict[Likeness, list[Entry]]:
    groups = defaultdict(list)
    for entry in registry.entries:
        groups[_likeness(entry, registry)].append(entry)
    return groups


def _likeness(entry: Entry, registry: Registry) -> Likeness:
    # An import that has no reason to give names its list there, which is no difference.
    reason = NO_REASON if entry.is_untriaged and entry.reason.startswith(NO_REASON) else entry.reason
    verdict = (entry.action, entry.cause, entry.strict, entry.signature)
    triage = (reason, entry.issue, entry.owner, entry.expires)
    limits = (condition_key(outer_condition(entry)), condition_key(entry.unless))
    # Exceptions belong with the selectors that they are taken from, so those can't be regrouped.
    listings = registry.listed[entry.number]
    has_exceptions = listings[-1].excluded
    selectors = frozenset((it.excluded, it.selector.key) for it in listings) if has_exceptions else None
    return verdict, triage, limits, entry.naming, selectors


def own_condition(entry: Entry) -> Condition:
    """The condition in which alike entries may differ. It is empty if the entry applies everywhere."""
    return entry.when or entry.file_when


def outer_condition(entry: Entry) -> Condition:
    """What is ANDed with the entry's own condition."""
    return entry.file_when if entry.when else []


def union(entries: Iterable[Entry]) -> Condition:
    """The condition that holds wherever any of the entries' own does."""
    conditions = [own_condition(entry) for entry in entries]
    if not all(conditions):
        return []
    if len(conditions) == 1:
        return conditions[0]
    return merged([clause for condition in conditions for clause in condition])


def claims(entries: Iterable[Entry], registry: Registry) -> set[tuple[SelectorKey, ClauseKey]]:
    """Each selector of the entries, with each clause that it is listed under."""
    pairs: set[tuple[SelectorKey, ClauseKey]] = set()
    for entry in entries:
        for clause in own_condition(entry) or [{}]:
            key = clause_key(clause)
            pairs.update((listing.selector.key, key) for listing in registry.tests(entry))
    return pairs


def _can_be_shorter(alike: list[Entry], registry: Registry) -> bool:
    """Entries in several files with different tests are left apart: that is how a long list stays reviewable."""
    headings = {(entry.file, condition_key(own_condition(entry))) for entry in alike}
    if len(headings) < len(alike):
        return True
    seen: set[SelectorKey] = set()
    for entry in alike:
        selectors = {listing.selector.key for listing in registry.tests(entry)}
        if not seen.isdisjoint(selectors):
            return True
        seen |= selectors
    return False


def has_comment(content: bytes) -> bool:
    return b"#" in content and _COMMENT.search(_QUOTED.sub(b"", content)) is not None


def comment_in(line: bytes) -> str | None:
    """The comment that ends a line, with its `#`."""
    unquoted = _QUOTED.sub(lambda quoted: b"_" * len(quoted[0]), line)
    start = _COMMENT.search(unquoted)
    return line[start.start() :].decode().strip() if start else None


class _Comments:
    """Tells which entries have a comment among their lines, or just above or below them."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._lines: dict[str, list[bytes]] = {}

    def is_on(self, entry: Entry) -> bool:
        if entry.file not in self._lines:
            self._lines[entry.file] = self._registry.snapshot[entry.file].splitlines()
        lines = self._lines[entry.file]
        following = self._registry.entries[entry.number + 1 : entry.number + 2]
        end = len(lines)
        if following and following[0].file == entry.file:
            end = _start_with_comments(following[0], lines)
        return has_comment(b"\n".join(lines[_start_with_comments(entry, lines) : max(end, entry.line)]))


def _start_with_comments(entry: Entry, lines: list[bytes]) -> int:
    start = entry.line - 1
    while start > 0 and lines[start - 1].lstrip().startswith(b"#"):
        start -= 1
    return start
