"""Regroups alike entries so that each selector is listed once. `analysis/merges.py` says why no decision changes."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from skip_registry.analysis import merges
from skip_registry.analysis.merges import Merge, outer_condition, own_condition
from skip_registry.edits.draft import Draft
from skip_registry.edits.filing import COMMON_STEM, Filing
from skip_registry.edits.render import Data, key_data, without_none
from skip_registry.model.condition import Condition, ConditionKey, condition_key
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.selector import SelectorKey
from skip_registry.store.loader import load
from skip_registry.store.registry import Registry
from skip_registry.store.snapshot import Snapshot


def merged_registry(draft: Draft) -> Registry:
    """The draft's result, with what it newly lists merged with alike entries. Other entries are left alone."""
    after = draft.result()
    found = merges.find_merges(after)
    if found:
        alike_before = merges.group_alike(draft.registry)
        found = [merge for merge in found if _has_grown(merge, after, alike_before, draft.registry)]
    return _carry_out(found, after, draft.registry.snapshot)


def merged_snapshot(draft: Draft) -> Snapshot:
    return merged_registry(draft).snapshot


def merge_all(draft: Draft) -> Snapshot:
    """The draft's result, with every merge made that can be."""
    after = draft.result()
    return _carry_out(merges.find_merges(after), after, draft.registry.snapshot).snapshot


def _has_grown(
    merge: Merge, after: Registry, alike_before: dict[merges.Likeness, list[Entry]], before: Registry
) -> bool:
    return not merges.claims(merge.entries, after) <= merges.claims(alike_before.get(merge.likeness, ()), before)


def _carry_out(found: list[Merge], registry: Registry, stored_files: Collection[str]) -> Registry:
    if not found:
        return registry
    draft = Draft(registry)
    filing = Filing(draft)
    for merge in found:
        # A selector stays in the first entry that has it. To keep the diff small, that is one which is stored already.
        entries = sorted(merge.entries, key=lambda entry: entry.file not in stored_files)
        _Regrouping(entries, filing).plan()
    filing.flush()
    return _without_emptied_files(registry, draft.result())


class _Part(NamedTuple):
    """Some of one entry's listings, which are all to apply under one condition."""

    entry: Entry
    listings: list[Listing]
    condition: Condition
    #: The innermost folder that holds every entry that listed them.
    folder: str


class _Regrouping:
    """Plans the edits for one group of alike entries."""

    def __init__(self, entries: list[Entry], filing: Filing) -> None:
        self._entries = entries
        self._filing = filing
        self._draft = filing.draft
        self._registry = filing.registry
        #: The entries that stay, by their file and the condition that they end up with.
        self._hosts: dict[tuple[str, ConditionKey], Entry] = {}
        self._staying: set[int] = set()

    def plan(self) -> None:
        parts = self._parts()
        # An entry keeps its largest part, so that the fewest lines move.
        for part in sorted(parts, key=lambda part: -len(part.listings)):
            if not self._stays(part):
                self._move(part)

    def _parts(self) -> list[_Part]:
        """Drops every listing of a selector but its first, and sorts the others by the entries that list them."""
        listings_of: defaultdict[SelectorKey, list[Listing]] = defaultdict(list)
        for entry in self._entries:
            for listing in self._registry.tests(entry):
                listings_of[listing.selector.key].append(listing)

        by_entries: defaultdict[tuple[int, ...], list[Listing]] = defaultdict(list)
        for first, *repeats in listings_of.values():
            numbers = tuple(listing.entry.number for listing in (first, *repeats))
            by_entries[numbers].append(first)
            for listing in repeats:
                self._draft.drop(listing)

        parts: dict[tuple[int, ConditionKey], _Part] = {}
        for numbers, listings in by_entries.items():
            entries = [self._registry.entries[number] for number in dict.fromkeys(numbers)]
            condition = merges.union(entries)
            folder = posixpath.commonpath([posixpath.dirname(entry.file) for entry in entries])
            part = parts.setdefault((numbers[0], condition_key(condition)), _Part(entries[0], [], condition, folder))
            part.listings.extend(listings)
        return list(parts.values())

    def _stays(self, part: _Part) -> bool:
        """Makes the part's entry its host, if that can be."""
        entry = part.entry
        heading = (entry.file, condition_key(part.condition))
        if entry.number in self._staying or heading in self._hosts or not self._file_suits(part):
            return False
        self._staying.add(entry.number)
        self._hosts[heading] = entry
        if not _is_unchanged(part):
            self._draft.set(entry, "when", key_data("when", part.condition))
        return True

    def _move(self, part: _Part) -> None:
        entry = part.entry
        selectors = [listing.selector for listing in part.listings]
        for listing in part.listings:
            self._draft.drop(listing)

        keys = self._keys_but_conditions(entry)
        if not self._file_suits(part):
            keys |= {"when": key_data("when", part.condition), "owner": entry.owner}
            self._filing.file_under(posixpath.join(part.folder, COMMON_STEM), without_none(keys), selectors)
        elif host := self._hosts.get((entry.file, condition_key(part.condition))):
            for selector in selectors:
                self._draft.list_in(host, selector)
        else:
            keys["when"] = key_data("when", entry.when if _is_unchanged(part) else part.condition)
            self._filing.file(entry.file, without_none(keys), selectors)

    def _keys_but_conditions(self, entry: Entry) -> Data:
        return {key: value for key, value in self._registry.typed[entry.number].items() if key not in ("tests", "when")}

    def _file_suits(self, part: _Part) -> bool:
        """Whether an entry with the part's condition may be in the file that the part is in now."""
        entry = part.entry
        if _is_unchanged(part) or outer_condition(entry):
            return True
        if entry.file_when:
            return False
        return all(_is_confined_to(name, part.condition) for name in self._names_in_path(entry))

    def _names_in_path(self, entry: Entry) -> set[str]:
        """The targets, and the values of the entry's condition, that its file or a folder above is named after."""
        names = set(self._registry.manifest.targets)
        for clause in entry.when:
            names.update(*clause.values())
        path = posixpath.splitext(entry.file)[0]
        words = {*path.split("/"), re.sub(r"-\d+$", "", posixpath.basename(path))}
        return set(map(_as_file_name, names)) & set(map(_as_file_name, words))


def _is_unchanged(part: _Part) -> bool:
    return condition_key(part.condition) == condition_key(own_condition(part.entry))


def _is_confined_to(name: str, condition: Condition) -> bool:
    """Whether the condition holds only where some fact has this name as its value."""
    for clause in condition or [{}]:
        if not any(list(map(_as_file_name, values)) == [name] for values in clause.values()):
            return False
    return True


def _as_file_name(text: str) -> str:
    return re.sub(r"[^\w-]", "_", text.lower())


def _without_emptied_files(before: Registry, after: Registry) -> Registry:
    """A file goes once all of its entries have moved, unless somebody wrote a comment in it."""
    emptied = {entry.file for entry in before.entries} - {entry.file for entry in after.entries}
    gone = {file for file in emptied if not merges.has_comment(after.snapshot[file])}
    if not gone:
        return after
    snapshot = {file: content for file, content in after.snapshot.items() if file not in gone}
    return load(after.folder, snapshot, earlier=after)
