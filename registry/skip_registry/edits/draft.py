"""Changes to a registry that have been decided and not yet written."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from skip_registry.edits import document
from skip_registry.edits.render import Data
from skip_registry.errors import SkipperError
from skip_registry.model.entry import Entry, Listing, ListingKey
from skip_registry.model.selector import Selector
from skip_registry.store.discovery import MANIFEST
from skip_registry.store.loader import BLANK_MANIFEST, load
from skip_registry.store.registry import Registry
from skip_registry.store.snapshot import Snapshot, is_registry_file
from skip_registry.store.values import FORMAT_VERSION, as_list, selector_data
from skip_registry.store.yaml_reader import Map, read_yaml, split_lines

_BLANK_FILE = b"version: %d\nentries: []\n" % FORMAT_VERSION


@dataclass
class _Revision:
    """What is to change in one entry."""

    dropped: set[ListingKey] = field(default_factory=set)
    #: These two are sets that keep their order.
    new_tests: dict[Selector, None] = field(default_factory=dict)
    new_exceptions: dict[Selector, None] = field(default_factory=dict)
    keys: Data = field(default_factory=dict)


class Draft:
    """Collects changes. `registry` stays as it was loaded, so its entries and listings stay valid throughout."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        #: New content for the manifest, if it is to change.
        self.manifest: bytes | None = None
        self._revisions: defaultdict[int, _Revision] = defaultdict(_Revision)
        self._added: defaultdict[str, list[Data]] = defaultdict(list)

    def drop(self, listing: Listing) -> None:
        """Remove a selector, and its entry if that leaves it with no tests."""
        self._revisions[listing.entry.number].dropped.add(listing.key)

    def drops(self, listing: Listing) -> bool:
        revision = self._revisions.get(listing.entry.number)
        return revision is not None and listing.key in revision.dropped

    def changes_keys_of(self, entry: Entry) -> bool:
        """Whether anything but the entry's `tests` is to change."""
        revision = self._revisions.get(entry.number)
        return revision is not None and bool(revision.keys or revision.new_exceptions)

    def list_in(self, entry: Entry, selector: Selector, *, excluded: bool = False) -> None:
        revision = self._revisions[entry.number]
        selectors = revision.new_exceptions if excluded else revision.new_tests
        selectors[selector] = None

    def set(self, entry: Entry, key: str, value: Any) -> None:
        """Give a key of an entry a value as it would be typed, or remove the key with None."""
        self._revisions[entry.number].keys[key] = value

    def add(self, file: str, entry: Data) -> None:
        """Add an entry to a file, which need not exist yet."""
        if file == MANIFEST or not is_registry_file(file) or file.startswith("/") or ":" in file:
            raise SkipperError(f"{file!r} can't hold entries. Name a .yaml file inside the registry's folder.")
        self._added[file].append(entry)

    def start(self) -> None:
        """Write a manifest if there is none, even with no entries to add."""
        if MANIFEST not in self.registry.snapshot:
            self.manifest = self.manifest or BLANK_MANIFEST

    def declare_axis(self, name: str, param: str) -> None:
        """Add a fact to the manifest, unless it is there."""
        if name in self.registry.manifest.axes:
            return
        typed = self.registry.documents[MANIFEST]
        lines = split_lines(self.registry.snapshot.get(MANIFEST, BLANK_MANIFEST).decode())
        newline = "\r\n" if lines[0].endswith("\r\n") else "\n"
        axis = f"{name}: {{param: {param}}}"
        if "axes" not in typed:
            lines[-1] = lines[-1].rstrip() + newline
            lines += [f"axes:{newline}", f"  {axis}{newline}"]
        elif typed["axes"].flow:
            raise SkipperError(f"{self.registry.shown(MANIFEST)}: first add `{axis}` under axes.")
        else:
            first_axis = lines[typed["axes"].line - 1]
            indent = first_axis.removesuffix(first_axis.lstrip())
            lines.insert(typed.lines["axes"], indent + axis + newline)
        self.manifest = "".join(lines).encode()

    def snapshot(self) -> Snapshot:
        """The registry's files with the changes made. Each changed file has been read back."""
        return self._edited()[0]

    def result(self) -> Registry:
        """The registry with the changes made. Raises InvalidInput if it wouldn't be valid."""
        snapshot, read_back = self._edited()
        return load(self.registry.folder, snapshot, earlier=self.registry, parsed=read_back)

    def checked_snapshot(self) -> Snapshot:
        """Like `snapshot`, but raises InvalidInput if the registry wouldn't be valid."""
        revisions = self._revisions.values()
        only_drops = not self._added and not any(it.keys or it.new_tests or it.new_exceptions for it in revisions)
        return self.snapshot() if only_drops else self.result().snapshot

    def _edited(self) -> tuple[Snapshot, dict[str, Map]]:
        """The new snapshot, and what each changed file reads back as."""
        registry = self.registry
        revised = self._revised_by_file()
        snapshot = dict(registry.snapshot)
        read_back = {}
        for file in {*revised, *self._added}:
            content = snapshot.get(file, _BLANK_FILE)
            typed = registry.documents[file] if file in snapshot else read_yaml(content, file, [])
            added = self._added.get(file, ())
            snapshot[file], read_back[file] = document.edit(content, typed, revised[file], added, registry.shown(file))
        if self.manifest:
            snapshot[MANIFEST] = self.manifest
        if snapshot:
            snapshot.setdefault(MANIFEST, BLANK_MANIFEST)
        return dict(sorted(snapshot.items())), read_back

    def _revised_by_file(self) -> defaultdict[str, dict[int, Data | None]]:
        """Each revised entry, by its file and its position there."""
        first_number = {entry.file: entry.number for entry in reversed(self.registry.entries)}
        revised: defaultdict[str, dict[int, Data | None]] = defaultdict(dict)
        for number, revision in self._revisions.items():
            entry = self.registry.entries[number]
            revised[entry.file][number - first_number[entry.file]] = self._revised(entry, revision)
        return revised

    def _revised(self, entry: Entry, revision: _Revision) -> Data | None:
        """The entry as it is to be typed, or None if it has no tests left."""
        typed = self.registry.typed[entry.number]
        revised = {**typed, **revision.keys}
        for key, excluded, new in (("tests", False, revision.new_tests), ("except", True, revision.new_exceptions)):
            before = as_list(typed.get(key)) or []
            dropped = {position for _, under_except, position in revision.dropped if under_except == excluded}
            kept = [item for position, item in enumerate(before) if position not in dropped]
            after = _extended(kept, [selector_data(selector) for selector in new])
            if after != before:
                was_single = key in typed and not isinstance(typed[key], list)
                revised[key] = after[0] if was_single and len(after) == 1 else after or None
        if not revised["tests"]:
            return None
        return {key: value for key, value in revised.items() if value is not None}


def _extended(items: list[Any], new: list[Any]) -> list[Any]:
    """A list that is sorted stays so. Any other keeps its order, and gets the new items at its end."""
    if not new or items != sorted(items, key=str):
        return items + new
    return sorted(items + new, key=str)
