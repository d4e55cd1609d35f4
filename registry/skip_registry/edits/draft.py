"""Changes to a registry that have been decided and not yet written."""

import bisect
from collections import defaultdict
from typing import Any

from skip_registry.edits import document
from skip_registry.edits.document import Data
from skip_registry.errors import SkipperError
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.selector import Selector
from skip_registry.store.discovery import MANIFEST
from skip_registry.store.loader import BLANK_MANIFEST, load
from skip_registry.store.registry import Registry
from skip_registry.store.snapshot import Snapshot, is_registry_file
from skip_registry.store.values import FORMAT_VERSION, as_list, selector_data
from skip_registry.store.yaml_reader import read_yaml, split_lines


class Draft:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        #: New content for the manifest, if it is to change.
        self.manifest: bytes | None = None
        self._dropped: defaultdict[int, set[tuple[bool, int]]] = defaultdict(set)
        self._listed: defaultdict[int, dict[tuple[bool, Selector], None]] = defaultdict(dict)
        self._keys: defaultdict[int, Data] = defaultdict(dict)
        self._added: defaultdict[str, list[Data]] = defaultdict(list)

    def drop(self, listing: Listing) -> None:
        """Remove a selector, and its entry if that leaves it with no tests."""
        self._dropped[listing.entry.number].add((listing.excluded, listing.position))

    def drops(self, listing: Listing) -> bool:
        return (listing.excluded, listing.position) in self._dropped.get(listing.entry.number, ())

    def changes_keys_of(self, entry: Entry) -> bool:
        """Whether anything but the entry's `tests` is to change."""
        return entry.number in self._keys or any(excluded for excluded, _ in self._listed.get(entry.number, ()))

    def list_in(self, entry: Entry, selector: Selector, *, excluded: bool = False) -> None:
        self._listed[entry.number][excluded, selector] = None

    def set(self, entry: Entry, key: str, value: Any) -> None:
        """Give a key of an entry a value as it would be typed, or remove the key with None."""
        self._keys[entry.number][key] = value

    def add(self, file: str, entry: Data) -> None:
        """Add an entry at the end of a file, which need not exist yet."""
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
        axis = f"{name}: {{param: {param}}}{newline}"
        if "axes" not in typed:
            lines[-1] = f"{lines[-1].rstrip()}{newline}axes:{newline}  {axis}"
        elif typed["axes"].flow:
            raise SkipperError(f"{self.registry.shown(MANIFEST)}: first add `{axis.strip()}` under axes.")
        else:
            sibling = lines[typed["axes"].line - 1]
            lines.insert(typed.lines["axes"], sibling[: len(sibling) - len(sibling.lstrip())] + axis)
        self.manifest = "".join(lines).encode()

    def snapshot(self) -> Snapshot:
        """The registry's files with the changes made. Each changed file has been read back."""
        registry = self.registry
        first_in_file = {entry.file: entry.number for entry in reversed(registry.entries)}
        changed: defaultdict[str, dict[int, Data | None]] = defaultdict(dict)
        for number in {*self._dropped, *self._listed, *self._keys}:
            file = registry.entries[number].file
            changed[file][number - first_in_file[file]] = self._revised(number)
        snapshot = dict(registry.snapshot)
        for file in {*changed, *self._added}:
            if file in snapshot:
                content, typed = snapshot[file], registry.documents[file]
            else:
                content = b"version: %d\nentries: []\n" % FORMAT_VERSION
                typed = read_yaml(content, file, [])
            snapshot[file] = document.edit(
                content, typed, changed[file], self._added.get(file, ()), registry.shown(file)
            )
        if self.manifest:
            snapshot[MANIFEST] = self.manifest
        if snapshot:
            snapshot.setdefault(MANIFEST, BLANK_MANIFEST)
        return dict(sorted(snapshot.items()))

    def checked_snapshot(self) -> Snapshot:
        """Like `snapshot`, but raises InvalidInput if a changed file wouldn't be valid."""
        snapshot = self.snapshot()
        if self._keys or self._added or self._listed:
            before = self.registry.snapshot
            load(self.registry.folder, {n: it for n, it in snapshot.items() if n == MANIFEST or before.get(n) != it})
        return snapshot

    def _revised(self, number: int) -> Data | None:
        typed = self.registry.typed[number]
        revised = {**typed, **self._keys.get(number, {})}
        dropped = self._dropped.get(number, ())
        for key, excluded in (("tests", False), ("except", True)):
            before = as_list(typed.get(key)) or []
            after = [item for position, item in enumerate(before) if (excluded, position) not in dropped]
            new = [selector_data(selector) for where, selector in self._listed.get(number, ()) if where == excluded]
            if new and after == sorted(after, key=str):
                for item in new:
                    bisect.insort(after, item, key=str)
            else:
                after += new
            if after != before:
                stays_single = len(after) == 1 and key in typed and not isinstance(typed[key], list)
                revised[key] = after[0] if stays_single else after or None
        return {key: value for key, value in revised.items() if value is not None} if revised["tests"] else None
