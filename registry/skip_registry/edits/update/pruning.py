"""Deals with the selectors that match no test, or none that their entry doesn't except."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from skip_registry.edits.draft import Draft
from skip_registry.edits.update.log import Did, Left, Log
from skip_registry.edits.update.places import Places, is_excepted
from skip_registry.findings.successors import SourceHistory, find_successors, superseded
from skip_registry.model.entry import Listing
from skip_registry.model.selector import SelectorKey
from skip_registry.model.test_id import TestId
from skip_registry.results.evidence import Evidence
from skip_registry.store.registry import Registry


class Renamed(NamedTuple):
    before: Registry
    after: Registry
    #: The selectors that took the place of others.
    successors: Collection[SelectorKey] = ()


def follow_renames(evidence: Evidence, history: SourceHistory | None, log: Log, *, prune: bool) -> Renamed:
    """Report each selector that matches nothing. With `prune`, replace those that have a successor."""
    registry, coverage = evidence.registry, evidence.coverage
    unmatched = evidence.unmatched
    if not unmatched:
        return Renamed(registry, registry)
    latest = set(coverage.runs)
    earlier = [run for run in evidence.runs if run not in latest]
    successors = find_successors(coverage, unmatched, earlier, history)

    draft = Draft(registry)
    for listing in unmatched:
        line = f"{registry.location(listing)}: {listing.selector}"
        if successor := successors.get(listing.key):
            draft.drop(listing)
            draft.list_in(listing.entry, successor, excluded=listing.excluded)
            for duplicate in superseded(registry, listing, successor):
                draft.drop(duplicate)
            line += f" -> {successor}"
        if prune:
            log.did(Did.RENAMED if successor else Did.GONE, line)
        else:
            log.leave(Left.RENAMED if successor else Left.GONE, line)
    if not (prune and successors):
        return Renamed(registry, registry)
    return Renamed(registry, draft.result(), {successor.key for successor in successors.values()})


def with_successors(evidence: Evidence, renamed: Renamed) -> Evidence:
    """The evidence after the renames. A successor gets a history even if it has only ever passed, unlisted."""
    if not renamed.successors:
        return evidence
    evidence = evidence.under(renamed.after)
    tests = set().union(*(run.notable_tests for run in evidence.runs))
    for listing in renamed.after.listings:
        if listing.selector.key in renamed.successors:
            tests.update(evidence.coverage.tests_of(listing))
    return evidence.about(tests)


def drop_gone_selectors(evidence: Evidence, gone: Iterable[Listing]) -> Registry:
    """This comes after the other edits. A test whose rename went unnoticed can then still join its old entry."""
    draft = Draft(evidence.registry)
    keys = {listing.selector.key for listing in gone}
    for listing in evidence.coverage.unmatched():
        if listing.selector.key in keys:
            draft.drop(listing)
    return draft.result()


def drop_emptied_selectors(evidence: Evidence, log: Log) -> Registry:
    """Remove each selector whose every test, on every target, is under `except`, and those exceptions with it."""
    registry = evidence.registry
    places = Places(evidence)
    draft = Draft(registry)
    is_edited = False
    for entry in registry.entries:
        if not registry.listed[entry.number][-1].excluded:
            continue
        listings = registry.tests(entry)
        emptied = [listing for listing in listings if _is_emptied(listing, evidence, places)]
        if not emptied:
            continue
        for listing in emptied:
            draft.drop(listing)
            log.did(Did.EMPTIED, f"{registry.shown(entry.file)}: {listing.selector}")
        for exception in registry.exceptions(entry):
            test = evidence.identify(exception.selector.text)
            if test and not any(it.entry is entry and _stays(it, draft) for it in registry.index.matching(test)):
                draft.drop(exception)
        is_edited = True
    return draft.result() if is_edited else registry


def _stays(listing: Listing, draft: Draft) -> bool:
    return not listing.excluded and not draft.drops(listing)


def _is_emptied(listing: Listing, evidence: Evidence, places: Places) -> bool:
    tests: dict[str, TestId] = {}
    for site in evidence.sites:
        for name in site.coverage.tests_of(listing):
            test = tests.get(name) or site.coverage.identify(name)
            if name not in tests and not site.has_lost(test):
                if not is_excepted(evidence.registry, listing.entry, test):
                    return False
                tests[name] = test
    return bool(tests) and not places.may_have_unknown_tests(listing)
