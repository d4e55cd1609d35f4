"""Since when each listing has been in the registry.

A listing keeps its age when it moves to another file or entry, when its conditions are narrowed or widened, when a skip
becomes an xfail, and when its test's file is moved. Another entry for the same test has an age of its own.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from skip_registry.analysis.implication import implies
from skip_registry.model.entry import ACTIONS, Entry, Listing
from skip_registry.model.selector import Selector


class Age(NamedTuple):
    #: The position of the commit that started it, among those that changed the registry.
    since: int
    #: How many listings there are that say this.
    copies: int


#: Tells whether the file of an old selector has become that of a new one.
WasMoved = Callable[[Selector, Selector], bool]


class _Key(NamedTuple):
    """Texts, so that they can be stored."""

    #: What the entry does, and where.
    entry: str
    selector: str


class _Removed(NamedTuple):
    listing: Listing
    since: int


@dataclass
class Ages:
    #: By the two parts of a key.
    by_entry: dict[str, dict[str, Age]] = field(default_factory=dict)

    def since(self, listings: Iterable[Listing]) -> list[int | None]:
        """None for a listing that hasn't been committed."""
        ages = map(self._get, _keys(listings))
        return [age.since if age else None for age in ages]

    def record(self, removed: list[Listing], added: list[Listing], commit: int, was_moved: WasMoved) -> None:
        """Take in the change that one commit made."""
        forerunners = _Forerunners(was_moved)
        for listing, since in zip(removed, self.since(removed), strict=True):
            if since is not None:
                forerunners.add(_Removed(listing, since))
        # Adding comes first, so that a listing which is on both sides never falls to no copies.
        for listing, key in zip(added, _keys(added), strict=True):
            age = self._get(key)
            if age is None:
                inherited = forerunners.oldest_of(listing) if removed else None
                self._set(key, Age(commit if inherited is None else inherited, copies=1))
            else:
                self._set(key, Age(age.since, age.copies + 1))
        for key in _keys(removed):
            if age := self._get(key):
                self._set(key, Age(age.since, age.copies - 1))

    def _get(self, key: _Key) -> Age | None:
        ages = self.by_entry.get(key.entry)
        return ages.get(key.selector) if ages else None

    def _set(self, key: _Key, age: Age) -> None:
        ages = self.by_entry.setdefault(key.entry, {})
        if age.copies:
            ages[key.selector] = age
        else:
            del ages[key.selector]


class _Forerunners:
    """The listings that one commit removed, whose place those that it added may take."""

    def __init__(self, was_moved: WasMoved) -> None:
        self._was_moved = was_moved
        #: By all of the selector but its path, and then by that.
        self._removed: defaultdict[str, dict[str | None, list[_Removed]]] = defaultdict(dict)

    def add(self, removed: _Removed) -> None:
        selector = removed.listing.selector
        self._removed[_without_path(selector)].setdefault(selector.path, []).append(removed)

    def oldest_of(self, new: Listing) -> int | None:
        dates = [old.since for old in self._for_same_tests(new.selector) if _carries_on(old.listing.entry, new.entry)]
        return min(dates, default=None)

    def _for_same_tests(self, new: Selector) -> list[_Removed]:
        by_path = self._removed.get(_without_path(new), {})
        if new.path in by_path:
            return by_path[new.path]
        found = []
        for path, removed in by_path.items():
            # To give a selector a path, or to take it away, is a change of spelling.
            if not path or not new.path or self._was_moved(removed[0].listing.selector, new):
                found += removed
        return found


def _carries_on(old: Entry, new: Entry) -> bool:
    is_stronger = ACTIONS.index(new.action) < ACTIONS.index(old.action)
    return not is_stronger and (implies(new, old) or implies(old, new))


def _keys(listings: Iterable[Listing]) -> Iterator[_Key]:
    """The listings of one entry follow each other, so its part is made once."""
    entry, entry_key = None, ""
    for listing in listings:
        if listing.entry is not entry:
            entry = listing.entry
            entry_key = _entry_key(entry)
        yield _Key(entry_key, f"{listing.selector.path}\0{_without_path(listing.selector)}")


def _entry_key(entry: Entry) -> str:
    conditions = [entry.file_when, entry.when, entry.unless]
    return json.dumps([entry.action, conditions], sort_keys=True) if any(conditions) else entry.action


def _without_path(selector: Selector) -> str:
    return f"{'::'.join(selector.names)}\0{selector.params}\0{selector.regex}"
