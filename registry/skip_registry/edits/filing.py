"""Files tests under entries, so that tests with one reason share one entry and none is listed twice."""

import json
from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property

from skip_registry.edits.document import Data
from skip_registry.edits.draft import Draft
from skip_registry.model.entry import Entry
from skip_registry.model.selector import Selector
from skip_registry.store.values import selector_data

#: A file with more selectors than this is hard to review, so new tests go to the next.
FILE_SIZE = 2000


class Filing:
    """Collects new listings, and adds them to a draft on `flush`."""

    def __init__(self, draft: Draft) -> None:
        self.draft, self.registry = draft, draft.registry
        self._groups: dict[tuple[str, str], tuple[Data, dict[object, Selector]]] = {}

    def file(self, file: str, entry: Data, selectors: Iterable[Selector]) -> None:
        """List the selectors in the file, under an entry with these other keys."""
        _, members = self._groups.setdefault((file, _identity(entry)), (entry, {}))
        members.update((selector.key, selector) for selector in selectors)

    def flush(self) -> None:
        for (file, identity), (keys, members) in self._groups.items():
            selectors = sorted(members.values(), key=str)
            twin = self._existing.get((file, identity))
            if twin and not self.draft.changes_keys_of(twin):
                kept = {it.selector.key for it in self.registry.tests(twin) if not self.draft.drops(it)}
                for selector in selectors:
                    if selector.key not in kept:
                        self.draft.list_in(twin, selector)
            else:
                self.draft.add(file, {"tests": list(map(selector_data, selectors)), **keys})
        self._groups.clear()

    @cached_property
    def _existing(self) -> dict[tuple[str, str], Entry]:
        files = {file for file, _ in self._groups}
        return {
            (entry.file, _identity(self.registry.typed[entry.number])): entry
            for entry in self.registry.entries
            if entry.file in files
        }

    def roomy_file(self, stem: str) -> str:
        """The first of stem.yaml, stem-2.yaml and so on that has room, and no conditions of its own."""
        number = 1
        while True:
            name = f"{stem}.yaml" if number == 1 else f"{stem}-{number}.yaml"
            is_plain = "when" not in self.registry.documents.get(name, ()) and name != "skipper.yaml"
            if is_plain and self._sizes[name] < FILE_SIZE:
                return name
            number += 1

    def file_under(self, stem: str, entry: Data, selectors: Iterable[Selector]) -> None:
        """Like `file`, spreading the selectors over files of reviewable size."""
        left = sorted(selectors, key=str)
        while left:
            name = self.roomy_file(stem)
            room = FILE_SIZE - self._sizes[name]
            self.file(name, entry, left[:room])
            self._sizes[name] += len(left[:room])
            left = left[room:]

    @cached_property
    def _sizes(self) -> defaultdict[str, int]:
        sizes: defaultdict[str, int] = defaultdict(int)
        for entry, listings in zip(self.registry.entries, self.registry.listed, strict=True):
            sizes[entry.file] += len(listings)
        return sizes


def _identity(entry: Data) -> str:
    return json.dumps({key: value for key, value in entry.items() if key != "tests"}, sort_keys=True)
