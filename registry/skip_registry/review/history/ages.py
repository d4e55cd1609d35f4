"""Since when each listing has been in the registry.

A listing keeps its age when it moves to another file or entry, when its conditions are narrowed or widened, when a skip
becomes an xfail, and when its test's file is moved. Another entry for the same test has an age of its own.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from skip_registry.analysis.implication import implies
from skip_registry.model.condition import Condition
from skip_registry.model.entry import ACTIONS, Entry, Listing
from skip_registry.model.selector import Selector


class Age(NamedTuple):
    #: The position of the commit that started it, among those that changed the registry.
    since: int
    #: How many listings there are that say this.
    copies: int


#: Tells whether the file of an old selector has become that of a new one.
WasMoved = Callable[[Selector, Selector], bool]


@dataclass
class Ages:
    #: By what an entry does and where, then by selector. The keys are texts, so that they can be stored.
    by_entry: dict[str, dict[str, Age]] = field(default_factory=dict)

    def since(self, listings: Iterable[Listing]) -> list[int | None]:
        """None for a listing that hasn't been committed."""
        ages = [self._table_of(entry).get(key) for entry, key in _keyed(listings)]
        return [age.since if age else None for age in ages]

    def record(self, removed: list[Listing], added: list[Listing], commit: int, was_moved: WasMoved) -> None:
        """Take in the change that one commit made."""
        forerunners = defaultdict(list)
        for listing, since in zip(removed, self.since(removed), strict=True):
            if since is not None:
                forerunners[_test_without_path(listing)].append((since, listing))
        # Adding comes first, so that a listing which is on both sides never falls to no copies.
        for listing, (entry, key) in zip(added, _keyed(added), strict=True):
            table = self._table_of(entry)
            if age := table.get(key):
                table[key] = age._replace(copies=age.copies + 1)
            else:
                candidates = forerunners.get(_test_without_path(listing), ())
                inherited = [since for since, old in candidates if _carries_on(old, listing, was_moved)]
                table[key] = Age(min(inherited, default=commit), copies=1)
        for entry, key in _keyed(removed):
            table = self._table_of(entry)
            age = table.pop(key, None)
            if age and age.copies > 1:
                table[key] = age._replace(copies=age.copies - 1)

    def _table_of(self, entry_key: str) -> dict[str, Age]:
        return self.by_entry.setdefault(entry_key, {})


def _keyed(listings: Iterable[Listing]) -> Iterable[tuple[str, str]]:
    """The two keys of each listing. Those of one entry follow each other, so its key is made once."""
    entry, entry_key = None, ""
    for listing in listings:
        if listing.entry is not entry:
            entry = listing.entry
            entry_key = _entry_key(entry)
        yield entry_key, f"{listing.selector.path}\0{_test_without_path(listing)}"


def _entry_key(entry: Entry) -> str:
    conditions: list[Condition] = [entry.file_when, entry.when, entry.unless]
    return json.dumps([entry.action, conditions], sort_keys=True) if any(conditions) else entry.action


def _test_without_path(listing: Listing) -> str:
    selector = listing.selector
    return f"{'::'.join(selector.names)}\0{selector.params}\0{selector.regex}"


def _carries_on(old: Listing, new: Listing, was_moved: WasMoved) -> bool:
    """Whether a listing takes the place of one for the same names that the same commit removed."""
    old_path, new_path = old.selector.path, new.selector.path
    if old_path and new_path and old_path != new_path and not was_moved(old.selector, new.selector):
        return False
    is_stronger = ACTIONS.index(new.entry.action) < ACTIONS.index(old.entry.action)
    return not is_stronger and (implies(new.entry, old.entry) or implies(old.entry, new.entry))
