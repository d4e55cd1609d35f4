"""Proposes what a selector that matches nothing has become, from what was collected and from git's renames."""

import difflib
import re
from collections.abc import Mapping
from functools import cached_property

from skip_registry.model.entry import Listing
from skip_registry.model.pattern import literal
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.results.coverage import Coverage

_SIMILAR = 0.8
#: Comparing names is slow, so a selector is compared with this many: those that share the most words with it.
_SHORTLIST = 30


class Successors:
    def __init__(self, coverage: Coverage, renames: Mapping[str, str]) -> None:
        self.coverage, self.renames = coverage, renames
        self._pools: dict[object, _Pool] = {}

    def of(self, listing: Listing, *, unlisted_only: bool = True) -> Selector | None:
        selector, coverage = listing.selector, self.coverage
        path = selector.path
        if path is not None and path not in coverage.by_file:
            same_name = [file for file in coverage.by_file if file.endswith("/" + path.rpartition("/")[2])]
            path = self.renames.get(path) or (same_name[0] if len(same_name) == 1 else None)
            if path is None or path not in coverage.by_file:
                return None
            _, separator, rest = selector.text.partition("::")
            moved = Selector.parse(literal(path) + separator + rest, selector.regex)
            if any(moved.matches(coverage.identify(test), listing.naming) for test in coverage.by_file[path]):
                return moved
        if selector.is_wild or not selector.names:
            return None
        wanted = str(TestId("", selector.names, selector.params))
        pool = self._pool(path, len(selector.names), selector.params is not None, unlisted_only)
        if (name := pool.nearest(wanted)) is None:
            return None
        return Selector.parse(literal(f"{path}::{name}" if path else name), selector.regex)

    def _pool(self, path: str | None, depth: int, with_params: bool, unlisted_only: bool) -> "_Pool":
        key = path, depth, with_params, unlisted_only
        if key not in self._pools:
            names: set[str] = set()
            for text in self.coverage.by_file[path] if path else self.coverage.origins:
                test = self.coverage.identify(text)
                if not (unlisted_only and any(it.selector.names for it in self.coverage.registry.index.matching(test))):
                    params = test.params if with_params else None
                    spellings = (s[:depth] if path or depth > 1 else s[-1:] for s in test.spellings())
                    names.update(str(TestId("", spelling, params)) for spelling in spellings)
            self._pools[key] = _Pool(sorted(names))
        return self._pools[key]


class _Pool:
    def __init__(self, names: list[str]) -> None:
        self.names = names

    @cached_property
    def _by_shape(self) -> dict[str, list[str]]:
        shapes: dict[str, list[str]] = {}
        for name in self.names:
            shapes.setdefault(_unnumbered(name), []).append(name)
        return shapes

    @cached_property
    def _by_word(self) -> dict[str, list[str]]:
        words: dict[str, list[str]] = {}
        for name in self.names:
            for word in _words(name):
                words.setdefault(word, []).append(name)
        return words

    def nearest(self, wanted: str) -> str | None:
        if len(renumbered := self._by_shape.get(_unnumbered(wanted), [])) == 1:
            return renumbered[0]
        rarest_first = sorted((self._by_word.get(word, []) for word in _words(wanted)), key=len)
        shortlist = dict.fromkeys(name for names in rarest_first for name in names[:_SHORTLIST])
        close = difflib.get_close_matches(wanted, list(shortlist)[:_SHORTLIST], n=1, cutoff=_SIMILAR)
        return close[0] if close else None


def _words(name: str) -> list[str]:
    return sorted(set(re.findall(r"[^\W_]+", name)))


def _unnumbered(name: str) -> str:
    """pytest calls a parameter that it can't print by its name and position, as in `shape3`."""
    return re.sub(r"(?<=[\[-])([A-Za-z_]+)\d+(?=[-\]])", _drop_position, name)


def _drop_position(found: re.Match[str]) -> str:
    return found[0] if re.fullmatch(r"u?int|b?float|complex", found[1]) else found[1]
