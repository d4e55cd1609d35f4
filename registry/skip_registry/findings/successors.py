"""Finds what a selector that matches nothing has become.

A similar name is not enough: `test_conv3d` is not the successor of a deleted `test_conv2d`. A successor is a test that
is new since the selector last matched, as earlier runs or the source's history show. Where neither can tell, or a
word of the name has been swapped for another, it also has to fail now as the entry says.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Protocol

from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.implication import has_triage_of, implies
from skip_registry.analysis.overlap import as_test
from skip_registry.decision import conditions_hold
from skip_registry.findings.similar_names import Proposal, SimilarNames, is_respelling
from skip_registry.model.entry import Entry, Listing, ListingKey
from skip_registry.model.names import DEVICES, DTYPES
from skip_registry.model.pattern import literal
from skip_registry.model.result import FAILING, Result
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.results.coverage import Coverage
from skip_registry.results.replay import recorded_facts
from skip_registry.results.run import Run
from skip_registry.signatures.fitting import fits
from skip_registry.store.registry import Registry


class SourceHistory(Protocol):
    """What version control knows of the tests' source. Paths start from the registry's root."""

    def renamed_to(self, path: str) -> str | None:
        """What a file that was renamed is called now."""

    def last_words_with(self, path: str, words: frozenset[str]) -> frozenset[str] | None:
        """All words of the file's last committed version that had these, or None if none had."""


def find_successors(
    coverage: Coverage, unmatched: Iterable[Listing], earlier: Sequence[Run] = (), history: SourceHistory | None = None
) -> dict[ListingKey, Selector]:
    """The successor of each listing that has one. The `earlier` runs, oldest first, came before the coverage's."""
    search = _Search(coverage, earlier, history)
    successors = {}
    for listing in unmatched:
        if successor := search.successor_of(listing):
            successors[listing.key] = successor
    return successors


def superseded(registry: Registry, listing: Listing, successor: Selector) -> list[Listing]:
    """The listings of a successor that say nothing which its old entry doesn't, as those of `update --add` may."""
    found = []
    for other in () if listing.excluded else registry.index.candidates(as_test(successor)):
        if other.selector.key != successor.key or other.excluded or other.entry is listing.entry:
            continue
        old, new = listing.entry, other.entry
        if _effect(old) == _effect(new) and has_triage_of(old, new) and implies(new, old):
            found.append(other)
    return found


_effect = attrgetter("action", "cause", "strict", "signature")


class _Search:
    def __init__(self, coverage: Coverage, earlier: Sequence[Run], history: SourceHistory | None) -> None:
        self._coverage = coverage
        self._earlier = [Coverage(coverage.registry, [run], coverage.sources) for run in earlier]
        self._history = history
        self._similar = SimilarNames(coverage)
        self._results_now = _Results(coverage.runs)
        self._results_before = _Results(earlier)

    def successor_of(self, listing: Listing) -> Selector | None:
        """Only the nearest of the new names can be it. If that one needs no entry, the next is another test."""
        for proposal in self._propose(listing):
            if _dtypes_and_devices(proposal.selector) != _dtypes_and_devices(listing.selector):
                continue
            if self._is_renaming(listing, proposal):
                is_needed = not self._is_listed(listing, proposal) and not self._would_turn_red(listing, proposal)
                return proposal.selector if is_needed else None
        return None

    def _is_renaming(self, listing: Listing, proposal: Proposal) -> bool:
        is_new = self._is_new_by_runs(listing, proposal)
        if is_new is None:
            is_new = self._is_new_by_source(listing.selector, proposal)
        if is_new is False:
            return False
        # One commit can delete a test and add an unrelated one, so to be new is enough only under much the same name.
        is_plain_rename = is_new and is_respelling(listing.selector, proposal.selector)
        return is_plain_rename or self._behaves_as_listed(listing, proposal)

    def _propose(self, listing: Listing) -> list[Proposal]:
        selector = listing.selector
        if selector.path is None or selector.path in self._coverage.by_file:
            return self._similar.nearest(selector)
        path = self._renamed_to(selector.path) or self._only_namesake(selector.path)
        if path is None or path not in self._coverage.by_file:
            return []
        _, separator, names = selector.text.partition("::")
        moved = Selector.parse(literal(path) + separator + names, selector.regex)
        tests = map(self._coverage.identify, self._coverage.by_file[path])
        matched = [test for test in tests if moved.matches(test, listing.naming)]
        return [Proposal(moved, matched)] if matched else self._similar.nearest(moved)

    def _renamed_to(self, path: str) -> str | None:
        return self._history.renamed_to(path) if self._history else None

    def _only_namesake(self, path: str) -> str | None:
        name = path.rpartition("/")[2]
        namesakes = [file for file in self._coverage.by_file if file.rpartition("/")[2] == name]
        return namesakes[0] if len(namesakes) == 1 else None

    def _is_listed(self, listing: Listing, proposal: Proposal) -> bool:
        """Whether the registry already says as much of the proposed name, as when somebody has followed the rename."""
        for other in self._coverage.registry.index.matching(proposal.tests[0]):
            if other.selector.key != proposal.selector.key or other.excluded != listing.excluded:
                continue
            if other.entry is listing.entry:
                return True
            is_as_strong = other.entry.is_skip or other.entry.action == listing.entry.action
            says_as_much = is_as_strong and has_triage_of(other.entry, listing.entry)
            if says_as_much and not listing.excluded and implies(listing.entry, other.entry):
                return True
        return False

    def _is_new_by_runs(self, listing: Listing, proposal: Proposal) -> bool | None:
        """None if no earlier run can tell."""
        matched_at = [position for position, past in enumerate(self._earlier) if past.tests_of(listing)]
        if not matched_at:
            return None
        until_then = self._earlier[: matched_at[-1] + 1]
        ids = [str(test) for test in proposal.tests]
        if any(not past.origins.keys().isdisjoint(ids) for past in until_then):
            return False
        files = {test.path for test in proposal.tests}
        return True if any(files <= self._earlier[position].files for position in matched_at) else None

    def _is_new_by_source(self, old: Selector, proposal: Proposal) -> bool | None:
        """None if the source's history can't tell, as for a parameter's id that the source doesn't spell out."""
        if self._history is None:
            return None
        file = proposal.tests[0].path
        if old.path not in (None, file) and self._renamed_to(old.path or "") != file:
            return None
        old_words, new_words = _source_words(old), _source_words(proposal.selector)
        if old_words == new_words:
            return True if old.path not in (None, file) else None
        lost, gained = old_words - new_words, new_words - old_words
        words_then = self._history.last_words_with(old.path or file, lost) if lost and gained else None
        return None if words_then is None else not gained <= words_then

    def _would_turn_red(self, listing: Listing, proposal: Proposal) -> bool:
        """A strict xfail fails the run if its test passes."""
        entry = listing.entry
        if listing.excluded or entry.action != "xfail" or not entry.strict:
            return False
        results = self._results_now.under(entry, proposal.tests)
        return bool(results) and all(result.outcome == "passed" for result in results)

    def _behaves_as_listed(self, listing: Listing, proposal: Proposal) -> bool:
        entry = listing.entry
        results = self._results_now.under(entry, proposal.tests)
        if listing.excluded:
            return any(result.verdict == "newly_passing" for result in results)
        if entry.action == "pass":
            return any(result.unexpected_success for result in results)
        failing = {result.test for result in results if _fails_as_expected(entry, result)}
        earlier = self._results_before.under(entry, proposal.tests)
        return bool(failing - {result.test for result in earlier if result.outcome == "passed"})


class _Results:
    """Some runs' results, by test. They are indexed only if they are asked for."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self._runs = runs

    def under(self, entry: Entry, tests: Iterable[TestId]) -> list[Result]:
        """The tests' results, wherever the entry could apply."""
        results = []
        for test in tests:
            for run, result in self._by_test.get(str(test), ()):
                if conditions_hold(entry, recorded_facts(run, result.facts)).value is not False:
                    results.append(result)
        return results

    @cached_property
    def _by_test(self) -> dict[str, list[tuple[Run, Result]]]:
        results = defaultdict(list)
        for run in self._runs:
            for result in run.results:
                results[result.test].append((run, result))
        return results


def _dtypes_and_devices(selector: Selector) -> set[str]:
    """A case for another dtype or device is another test, however new it is."""
    words = re.findall(r"[a-z0-9]+", f"{' '.join(selector.names[-1:])} {selector.params or ''}")
    return {word for word in words if word in DTYPES or word in DEVICES}


def _fails_as_expected(entry: Entry, result: Result) -> bool:
    if result.outcome not in FAILING:
        return False
    return entry.is_skip or any(fits(entry.signature, failure) for failure in result.failures)


def _source_words(selector: Selector) -> frozenset[str]:
    """The words that the source of the selector's tests is likely to hold."""
    test, _ = guess(as_test(selector))
    names = test.origin[:2] or test.names
    return frozenset(re.findall(r"\w+", " ".join([*names, test.params or ""])))
