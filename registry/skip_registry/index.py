"""Finds the selectors that match a test, at a cost that doesn't grow with the registry.

The index only proposes candidates; `Selector.matches` has the last word. A selector without wildcards is filed under
its own text, and a test asks for each text that could name it. A selector with wildcards is filed under its rarest
run of literal characters, and a test asks for each run of characters in its id.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from skip_registry.entries import Entry, Listing
from skip_registry.identity import TestId
from skip_registry.patterns import pieces
from skip_registry.selectors import Selector, pytorch_methods

_RUN = 6
_WILD = "\0wild\0"
_PYTORCH = "\0pytorch\0"

#: A listing as JSON holds it: entry number, selector text, regex, line, position, excluded.
Row = Sequence[Any]


class Index:
    def __init__(self, lookup: Callable[[str], Any], listing: Callable[[Any], Listing]) -> None:
        self._lookup = lookup
        self._listing = listing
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
        found = {(it.entry.number, it.excluded, it.position): it for it in map(self._listing, stored)}
        return [found[key] for key in sorted(found)]

    def _stored(self, test: TestId) -> list[Any]:
        lookup = self._lookup
        above, wild_tables = self._files.get(test.path) or self._open(test.path)
        candidates = list(above)
        for key in _exact_keys(test):
            candidates += lookup(key) or ()
        if wild_tables:
            text = "\0".join((str(test), *test.origin)).lower()
            for table in wild_tables:
                runs = table["runs"]
                for width in table["widths"]:
                    for run in runs.keys() & {text[i : i + width] for i in range(len(text) - width + 1)}:
                        candidates += runs[run]
        return candidates

    def _open(self, path: str) -> tuple[list[Any], list[dict[str, Any]]]:
        """What all tests in one file share: selectors of the file and its folders, and the wildcard tables."""
        parts = path.split("/")
        keys = ["/".join(parts[:depth]) + "\0" for depth in range(len(parts) + 1)]
        above = [candidate for key in keys for candidate in self._lookup(key) or ()]
        tables = [table for scope in {"", path} if (table := self._lookup(_WILD + scope))]
        self._files[path] = above, tables
        return above, tables


def _exact_keys(test: TestId) -> Iterator[str]:
    suffix = None if test.params is None else f"[{test.params}]"
    for names in test.spellings():
        for start in range(len(names)):
            for end in range(start + 1, len(names) + 1):
                text = "::".join(names[start:end])
                for key in (f"\0{text}", f"{test.path}\0{text}") if start == 0 else (f"\0{text}",):
                    yield key
                    if suffix and end == len(names):
                        yield key + suffix
    if len(test.names) > 1:
        for method in pytorch_methods(test.names[-1] + (suffix or "")):
            yield _PYTORCH + method


def _exact_key(listing: Listing) -> str:
    _, path, names, params, regex = listing.selector
    if listing.naming == "pytorch" and len(names) == 2 and params is regex is None:
        key = _PYTORCH + names[1]
    else:
        key = f"{path or ''}\0{'::'.join(names)}" + ("" if params is None else f"[{params}]")
    return key.replace("\\*", "*")


def _runs(selector: Selector, scope: str) -> set[str]:
    """Runs of characters that the id of every matching test holds."""
    patterns = [*selector.names, selector.params or "", *([] if scope else (selector.path or "").split("/"))]
    literals = [piece.lower() for pattern in patterns for piece in pieces(pattern) if piece]
    return {piece[i : i + _RUN] for piece in literals for i in range(max(1, len(piece) - _RUN + 1))} or {""}


def build_table(listings: Iterable[Listing], stored: Callable[[Listing], Any]) -> dict[str, Any]:
    """The lookup table, holding `stored(listing)` for each listing."""
    table: dict[str, Any] = {}
    wild: dict[str, list[tuple[Listing, set[str]]]] = {}
    for listing in listings:
        selector = listing.selector
        if selector.is_wild or listing.naming == "keyword":
            scope = selector.path if selector.names and selector.path and "*" not in selector.path else ""
            wild.setdefault(scope, []).append((listing, _runs(selector, scope)))
        else:
            table.setdefault(_exact_key(listing), []).append(stored(listing))
    for scope, members in wild.items():
        frequency = Counter(run for _, runs in members for run in runs)
        filed: dict[str, list[Any]] = {}
        for listing, runs in members:
            # A short run is in many ids even when few selectors have it.
            rarest = min(runs, key=lambda run: (frequency[run] * 8 ** (_RUN - len(run)), run))
            filed.setdefault(rarest, []).append(stored(listing))
        table[_WILD + scope] = {"widths": sorted({len(run) for run in filed}), "runs": filed}
    return table


def to_row(listing: Listing) -> Row:
    return listing.entry.number, listing.selector.text, listing.selector.regex, *listing[2:]


def from_row(row: Row, entry: Callable[[int], Entry]) -> Listing:
    return Listing(entry(row[0]), Selector.parse(row[1], row[2]), row[3], row[4], row[5])
