"""Finds the selectors that match a test, at a cost that doesn't grow with the registry.

The index only proposes candidates; `Selector.matches` has the last word. A selector without wildcards is filed under
its own text, and a test asks for each text that could name it. Selectors with wildcards are in tables of their own.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from skip_registry.model.entry import Listing
from skip_registry.model.pattern import pieces
from skip_registry.model.selector import Selector, pytorch_methods
from skip_registry.model.test_id import TestId
from skip_registry.store import wildcard_table
from skip_registry.store.wildcard_table import Stored, WildcardTable

#: By key: a list of stored listings, a wildcard table, or the kinds of key in use. It can be written as JSON.
Table = dict[str, Any]

# An exact key is a path, a NUL and names. No test's id holds a NUL, so the special keys can't clash with one.
_WILDCARDS = "\0wild\0"
_PYTORCH = "\0pytorch\0"
#: Holds the ways in which exact keys start, so that a test asks for no key that the table can't have.
_STARTS = "\0starts\0"


class _FileCandidates(NamedTuple):
    """What all tests in one file share."""

    #: The listings of the whole file, and of the folders above it.
    whole: list[Stored]
    wildcard_tables: list[WildcardTable]


class Index:
    def __init__(self, look_up: Callable[[str], Any], restore: Callable[[Stored], Listing]) -> None:
        """`look_up` reads a table that `build_table` made, and `restore` undoes its `store`."""
        self._look_up = look_up
        self._restore = restore
        self._starts = look_up(_STARTS) or ()
        self._files: dict[str, _FileCandidates] = {}

    @classmethod
    def of(cls, listings: Iterable[Listing]) -> Index:
        """An index that is held in memory."""
        return cls(build_table(listings, _itself).get, _itself)

    def matching(self, test: TestId) -> list[Listing]:
        """Every listing whose selector matches the test, in the registry's order."""
        return [listing for listing in self.candidates(test) if listing.selector.matches(test, listing.naming)]

    def candidates(self, test: TestId) -> list[Listing]:
        stored = self._stored_candidates(test)
        if not stored:
            return []
        if len(stored) == 1:
            return [self._restore(stored[0])]
        distinct = {listing.key: listing for listing in map(self._restore, stored)}
        return [distinct[key] for key in sorted(distinct)]

    def _stored_candidates(self, test: TestId) -> list[Stored]:
        file = self._files.get(test.path) or self._open_file(test.path)
        candidates = list(file.whole)
        for key in self._exact_keys(test):
            candidates += self._look_up(key) or ()
        if file.wildcard_tables:
            text = "\0".join((str(test), *test.origin)).lower()
            for table in file.wildcard_tables:
                candidates += wildcard_table.candidates(table, text)
        return candidates

    def _open_file(self, path: str) -> _FileCandidates:
        parts = path.split("/")
        whole: list[Stored] = []
        for depth in range(len(parts) + 1):
            whole += self._look_up("/".join(parts[:depth]) + "\0") or ()
        tables = [self._look_up(_WILDCARDS + scope) for scope in {"", path}]
        self._files[path] = _FileCandidates(whole, [table for table in tables if table])
        return self._files[path]

    def _exact_keys(self, test: TestId) -> list[str]:
        """The key of each selector without wildcards that could name the test, its class or its function."""
        keys = []
        params = "" if test.params is None else f"[{test.params}]"
        if "path" in self._starts:
            for names in test.spellings():
                keys += _keys_along(test.path, names, params)
        if "name" in self._starts:
            for names in test.spellings():
                for start in range(len(names)):
                    keys += _keys_along("", names[start:], params)
        if "pytorch" in self._starts and len(test.names) > 1:
            keys += [_PYTORCH + method for method in pytorch_methods(test.names[-1] + params)]
        return keys


def _keys_along(path: str, names: tuple[str, ...], params: str) -> list[str]:
    """The key that ends at each of the names, and the one that goes on to the parameters."""
    keys = []
    key, separator = path, "\0"
    for name in names:
        key = f"{key}{separator}{name}"
        keys.append(key)
        separator = "::"
    if params:
        keys.append(key + params)
    return keys


def _itself(listing: Listing) -> Listing:
    return listing


def build_table(listings: Iterable[Listing], store: Callable[[Listing], Stored]) -> Table:
    """The table that an `Index` reads. It holds `store(listing)` once for each listing."""
    table: Table = {}
    starts = set()
    wild_by_scope: dict[str, list[Listing]] = {}
    for listing in listings:
        if listing.selector.is_wild or listing.naming == "keyword":
            wild_by_scope.setdefault(_scope(listing.selector), []).append(listing)
        else:
            key = _exact_key(listing)
            table.setdefault(key, []).append(store(listing))
            starts.add(_start_of(key))
    table[_STARTS] = sorted(starts)
    for scope, wild in wild_by_scope.items():
        members = [(_literals(listing.selector, scope), store(listing)) for listing in wild]
        table[_WILDCARDS + scope] = wildcard_table.build(members)
    return table


def stored_in(table: Table) -> Iterator[Stored]:
    """Every listing that a table holds, or a part of a table."""
    for key, value in table.items():
        if key.startswith(_WILDCARDS):
            yield from wildcard_table.members(value)
        elif key != _STARTS:
            yield from value


def _exact_key(listing: Listing) -> str:
    _, path, names, params, regex = listing.selector
    if listing.naming == "pytorch" and len(names) == 2 and params is None and regex is None:
        key = _PYTORCH + names[1]
    elif params is None:
        key = f"{path or ''}\0{'::'.join(names)}"
    else:
        key = f"{path or ''}\0{'::'.join(names)}[{params}]"
    return key.replace("\\*", "*")


def _start_of(key: str) -> str:
    if key.startswith(_PYTORCH):
        return "pytorch"
    return "name" if key[0] == "\0" else "path"


def _scope(selector: Selector) -> str:
    """The one file that a selector with wildcards is confined to, or "" if it may reach several."""
    if selector.names and selector.path and "*" not in selector.path:
        return selector.path
    return ""


def _literals(selector: Selector, scope: str) -> list[str]:
    """Texts that the id of every matching test holds, in lower case."""
    patterns = [*selector.names, selector.params or ""]
    if not scope:
        patterns += (selector.path or "").split("/")
    literals: list[str] = []
    for pattern in patterns:
        literals += filter(None, pieces(pattern.lower()))
    return literals or [""]
