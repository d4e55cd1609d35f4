"""Finds the selectors that match a test, at a cost that doesn't grow with the registry.

The index only proposes candidates; `Selector.matches` has the last word. A selector without wildcards is filed under
its own text, and a test asks for each text that could name it. A selector with wildcards is filed under its rarest
run of literal characters, and a test asks for each run of characters in its id. The selector's longest literal is
kept beside it, which turns away nearly all that merely share a run.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from skip_registry.model.entry import Entry, Listing
from skip_registry.model.pattern import pieces
from skip_registry.model.selector import Selector, pytorch_methods
from skip_registry.model.test_id import TestId

_RUN = 6
_WILD = "\0wild\0"
_PYTORCH = "\0pytorch\0"
#: Holds the ways in which exact selectors start, so that a test asks for no text that none could have.
_STARTS = "\0starts\0"

#: A listing as JSON holds it: entry number, selector text, regex, line, position, excluded.
Row = Sequence[Any]


class Index:
    def __init__(self, lookup: Callable[[str], Any], listing: Callable[[Any], Listing]) -> None:
        self._lookup = lookup
        self._listing = listing
        self._starts = lookup(_STARTS) or ()
        self._files: dict[str, tuple[list[Any], list[dict[str, Any]]]] = {}

    @classmethod
    def of(cls, listings: Iterable[Listing]) -> "Index":
        return cls(build_table(listings, lambda listing: listing).get, lambda listing: listing)

    def matching(self, test: TestId) -> list[Listing]:
        """Every listing whose selector matches the test, in the registry's order."""
        return [listing for listing in self.candidates(test) if listing.selector.matches(test, listing.naming)]

    def candidates(self, test: TestId) -> list[Listing]:
        if not (stored := self._stored(test)):
            return []
        if len(stored) == 1:
            return [self._listing(stored[0])]
        found = {(it.entry.number, it.excluded, it.position): it for it in map(self._listing, stored)}
        return [found[key] for key in sorted(found)]

    def _stored(self, test: TestId) -> list[Any]:
        lookup = self._lookup
        above, wild_tables = self._files.get(test.path) or self._open(test.path)
        candidates = list(above)
        for key in _exact_keys(test, self._starts):
            candidates += lookup(key) or ()
        if wild_tables:
            text = "\0".join((str(test), *test.origin)).lower()
            for table in wild_tables:
                runs = table["runs"]
                for width in table["widths"]:
                    for run in runs.keys() & {text[i : i + width] for i in range(len(text) - width + 1)}:
                        candidates += [stored for literal, stored in runs[run] if literal in text]
        return candidates

    def _open(self, path: str) -> tuple[list[Any], list[dict[str, Any]]]:
        """What all tests in one file share: selectors of the file and its folders, and the wildcard tables."""
        parts = path.split("/")
        keys = ["/".join(parts[:depth]) + "\0" for depth in range(len(parts) + 1)]
        above = [candidate for key in keys for candidate in self._lookup(key) or ()]
        tables = [table for scope in {"", path} if (table := self._lookup(_WILD + scope))]
        self._files[path] = above, tables
        return above, tables


def _exact_keys(test: TestId, starts: Sequence[str]) -> list[str]:
    keys = []
    suffix = "" if test.params is None else f"[{test.params}]"
    for names in test.spellings() if "path" in starts or "name" in starts else ():
        beginnings = [(test.path, names)] if "path" in starts else []
        if "name" in starts:
            beginnings += [("", names[start:]) for start in range(len(names))]
        for key, rest in beginnings:
            separator = "\0"
            for name in rest:
                keys.append(key := f"{key}{separator}{name}")
                separator = "::"
            if suffix:
                keys.append(key + suffix)
    if "pytorch" in starts and len(test.names) > 1:
        keys += [_PYTORCH + method for method in pytorch_methods(test.names[-1] + suffix)]
    return keys


def _exact_key(listing: Listing) -> str:
    _, path, names, params, regex = listing.selector
    if listing.naming == "pytorch" and len(names) == 2 and params is regex is None:
        key = _PYTORCH + names[1]
    else:
        key = f"{path or ''}\0{'::'.join(names)}" + ("" if params is None else f"[{params}]")
    return key.replace("\\*", "*")


def _literals(selector: Selector, scope: str) -> list[str]:
    """Texts that the id of every matching test holds."""
    patterns = [*selector.names, selector.params or "", *([] if scope else (selector.path or "").split("/"))]
    return [piece.lower() for pattern in patterns for piece in pieces(pattern) if piece] or [""]


def build_table(listings: Iterable[Listing], stored: Callable[[Listing], Any]) -> dict[str, Any]:
    """The lookup table, holding `stored(listing)` for each listing."""
    table: dict[str, Any] = {}
    starts = set()
    wild: dict[str, list[Listing]] = {}
    for listing in listings:
        selector = listing.selector
        if selector.is_wild or listing.naming == "keyword":
            scope = selector.path if selector.names and selector.path and "*" not in selector.path else ""
            wild.setdefault(scope, []).append(listing)
        else:
            table.setdefault(key := _exact_key(listing), []).append(stored(listing))
            starts.add("pytorch" if key.startswith(_PYTORCH) else "name" if key[0] == "\0" else "path")
    table[_STARTS] = sorted(starts)
    for scope, members in wild.items():
        table[_WILD + scope] = _wildcard_table([(_literals(it.selector, scope), stored(it)) for it in members])
    return table


def _wildcard_table(members: list[tuple[list[str], Any]]) -> dict[str, Any]:
    runs = [
        {piece[i : i + _RUN] for piece in literals for i in range(max(1, len(piece) - _RUN + 1))}
        for literals, _ in members
    ]
    frequency = Counter(run for own in runs for run in own)
    filed: dict[str, list[Any]] = {}
    for (literals, stored), own in zip(members, runs, strict=True):
        # A short run is in many ids even when few selectors have it.
        rarest = min(own, key=lambda run: (frequency[run] * 8 ** (_RUN - len(run)), run))
        filed.setdefault(rarest, []).append((max(literals, key=len), stored))
    return {"widths": sorted({len(run) for run in filed}), "runs": filed}


def to_row(listing: Listing) -> Row:
    return listing.entry.number, listing.selector.text, listing.selector.regex, *listing[2:]


def from_row(row: Row, entry: Callable[[int], Entry]) -> Listing:
    return Listing(entry(row[0]), Selector.parse(row[1], row[2]), row[3], row[4], row[5])
