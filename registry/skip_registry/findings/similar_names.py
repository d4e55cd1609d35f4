"""Finds the collected test whose name is nearest to a selector that matches nothing."""

import difflib
import re
from collections import defaultdict
from itertools import chain, islice
from typing import NamedTuple

from skip_registry.model.pattern import literal
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.results.coverage import Coverage

_SIMILAR = 0.8
_PROPOSED = 5
#: Comparing names is slow, so a selector is compared only with this many: those that share its rarest words.
_SHORTLIST = 30
#: pytest calls a parameter that it can't print by its name and position, as in `shape3`.
_NUMBERED_PARAMETER = re.compile(r"(?<=[\[-])([A-Za-z_]+)\d+(?=[-\]])")
_WORD_IN_A_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_DTYPE_STEM = re.compile(r"u?int|b?float|complex")


class Proposal(NamedTuple):
    selector: Selector
    #: The collected tests that it matches.
    tests: list[TestId]


class _Shape(NamedTuple):
    """How a selector is written. What is proposed for it is written in the same way."""

    path: str | None
    depth: int
    has_params: bool

    def names_of(self, test: TestId) -> set[str]:
        params = test.params if self.has_params else None
        is_bare_name = self.path is None and self.depth == 1
        chains = [names[-1:] if is_bare_name else names[: self.depth] for names in test.spellings()]
        return {str(TestId("", names, params)) for names in chains}


class SimilarNames:
    """Proposes names from among the collected tests."""

    def __init__(self, coverage: Coverage) -> None:
        self._coverage = coverage
        self._pools: dict[_Shape, _Pool] = {}

    def nearest(self, selector: Selector) -> list[Proposal]:
        """A few similar names, the nearest first."""
        if selector.is_wild or not selector.names:
            return []
        pool = self._pool(_Shape(selector.path, len(selector.names), selector.params is not None))
        proposals = []
        for name in pool.nearest(str(TestId("", selector.names, selector.params))):
            text = f"{selector.path}::{name}" if selector.path else name
            proposals.append(Proposal(Selector.parse(literal(text), selector.regex), pool.tests[name]))
        return proposals

    def _pool(self, shape: _Shape) -> "_Pool":
        if shape not in self._pools:
            coverage = self._coverage
            ids = coverage.by_file.get(shape.path, ()) if shape.path else coverage.origins
            tests = defaultdict(list)
            for test in map(coverage.identify, ids):
                for name in shape.names_of(test):
                    tests[name].append(test)
            self._pools[shape] = _Pool(tests)
        return self._pools[shape]


class _Pool:
    """Names of one shape, each with its tests."""

    def __init__(self, tests: dict[str, list[TestId]]) -> None:
        self.tests = tests
        self._by_unnumbered: defaultdict[str, list[str]] = defaultdict(list)
        self._by_word: defaultdict[str, list[str]] = defaultdict(list)
        for name in sorted(tests):
            self._by_unnumbered[_unnumbered(name)].append(name)
            for word in _words(name):
                self._by_word[word].append(name)

    def nearest(self, wanted: str) -> list[str]:
        renumbered = self._by_unnumbered.get(_unnumbered(wanted), [])
        if len(renumbered) == 1:
            return renumbered
        sharing_a_word = [self._by_word.get(word, []) for word in _words(wanted)]
        sharing_a_word.sort(key=len)
        shortlist = set(islice(chain.from_iterable(sharing_a_word), _SHORTLIST))
        return difflib.get_close_matches(wanted, shortlist, n=_PROPOSED, cutoff=_SIMILAR)


def is_respelling(old: Selector, new: Selector) -> bool:
    """Whether words were only added, dropped or spelt out, and none was swapped for another.

    `test_conv` and `test_convolution_v2` pass for one name. `test_sum_grad` and `test_sort_grad` don't, and neither do
    `test_conv2d` and `test_conv3d`, however alike they look.
    """
    old_words, new_words = _words_in_names(old), _words_in_names(new)
    lost, gained = old_words - new_words, new_words - old_words
    if not lost or not gained:
        return True
    return all(any(_is_same_word(word, other) for other in gained) for word in lost)


def _words_in_names(selector: Selector) -> set[str]:
    name = _unnumbered(str(TestId("", selector.names, selector.params)))
    return {word.lower() for word in _WORD_IN_A_NAME.findall(name)}


def _is_same_word(first: str, second: str) -> bool:
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False
    is_short_for = first.startswith(second) or second.startswith(first)
    return is_short_for or difflib.SequenceMatcher(None, first, second).ratio() >= _SIMILAR


def _words(name: str) -> list[str]:
    return sorted(set(re.findall(r"[^\W_]+", name)))


def _unnumbered(name: str) -> str:
    """The name without its parameters' positions. The number in `float16` is no position, and stays."""
    return _NUMBERED_PARAMETER.sub(lambda found: found[0] if _DTYPE_STEM.fullmatch(found[1]) else found[1], name)
