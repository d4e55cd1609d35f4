"""Files tests under entries, so that tests with one reason share one entry and none is listed twice."""

import itertools
import json
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

from skip_registry.edits.draft import Draft
from skip_registry.edits.render import Data
from skip_registry.model.entry import Entry
from skip_registry.model.selector import Selector, SelectorKey
from skip_registry.store.discovery import MANIFEST
from skip_registry.store.values import selector_data

#: A file with more selectors than this is hard to review, so new tests go to the next.
FILE_SIZE = 2000
#: Names the files for entries that are about several targets.
COMMON_STEM = "common"


class _Heading(NamedTuple):
    """Tests under one heading share an entry."""

    file: str
    #: The entry's keys other than `tests`, as JSON.
    keys: str

    @classmethod
    def of(cls, file: str, entry: Data) -> "_Heading":
        others = {key: value for key, value in entry.items() if key != "tests"}
        return cls(file, json.dumps(others, sort_keys=True))


class _Group(NamedTuple):
    keys: Data
    selectors: dict[SelectorKey, Selector]


class Filing:
    """Collects new listings, and adds them to a draft on `flush`."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self.registry = draft.registry
        self._groups: dict[_Heading, _Group] = {}

    def file(self, file: str, entry: Data, selectors: Iterable[Selector]) -> None:
        """List the selectors in the file, under an entry with these other keys."""
        group = self._groups.setdefault(_Heading.of(file, entry), _Group(entry, {}))
        for selector in selectors:
            group.selectors[selector.key] = selector

    def file_under(self, stem: str, entry: Data, selectors: Iterable[Selector]) -> None:
        """Like `file`, spreading the selectors over files of reviewable size."""
        left = sorted(selectors, key=str)
        while left:
            name = self.roomy_file(stem)
            room = FILE_SIZE - self._sizes[name]
            fitting, left = left[:room], left[room:]
            self.file(name, entry, fitting)
            self._sizes[name] += len(fitting)

    def roomy_file(self, stem: str) -> str:
        """The first of stem.yaml, stem-2.yaml and so on that has room, and no conditions of its own."""
        numbered = (f"{stem}-{number}.yaml" for number in itertools.count(2))
        return next(filter(self._has_room, itertools.chain([f"{stem}.yaml"], numbered)))

    def _has_room(self, name: str) -> bool:
        has_conditions = "when" in self.registry.documents.get(name, ())
        return name != MANIFEST and not has_conditions and self._sizes[name] < FILE_SIZE

    def flush(self) -> None:
        existing = self._existing_entries()
        for heading, group in self._groups.items():
            selectors = sorted(group.selectors.values(), key=str)
            entry = existing.get(heading)
            if entry and not self.draft.changes_keys_of(entry):
                self._join(entry, selectors)
            else:
                self.draft.add(heading.file, {"tests": list(map(selector_data, selectors)), **group.keys})
        self._groups.clear()

    def _join(self, entry: Entry, selectors: list[Selector]) -> None:
        listed = {listing.selector.key for listing in self.registry.tests(entry) if not self.draft.drops(listing)}
        for selector in selectors:
            if selector.key not in listed:
                self.draft.list_in(entry, selector)

    def _existing_entries(self) -> dict[_Heading, Entry]:
        files = {heading.file for heading in self._groups}
        entries = [entry for entry in self.registry.entries if entry.file in files]
        return {_Heading.of(entry.file, self.registry.typed[entry.number]): entry for entry in entries}

    @cached_property
    def _sizes(self) -> Counter[str]:
        """How many selectors each file has, or will have."""
        sizes: Counter[str] = Counter()
        for entry, listings in zip(self.registry.entries, self.registry.listed, strict=True):
            sizes[entry.file] += len(listings)
        return sizes
