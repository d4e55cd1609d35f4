"""Finds the selectors for which two registries decide differently, and on which targets."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from skip_registry.analysis.exceptions import Exceptions
from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.overlap import ANY, as_test, covers
from skip_registry.decision import decide_among
from skip_registry.model.condition import Clause, fixed
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.fact import FactValue
from skip_registry.model.target import declared_targets
from skip_registry.model.test_id import TestId
from skip_registry.results.coverage import Coverage
from skip_registry.review.diff.effects import KINDS, Kind, kinds_of_change
from skip_registry.review.diff.trials import Trials
from skip_registry.store.discovery import MANIFEST
from skip_registry.store.index import Index
from skip_registry.store.registry import Registry


class Change(NamedTuple):
    #: A declared target, the facts under which the change happens, or both.
    target: str
    kind: Kind
    #: A selector.
    test: str
    #: How many of the tests in the results it reaches, if results were given.
    tests: int | None


class _Effect(NamedTuple):
    target: str
    kind: Kind


class _Sides(NamedTuple):
    """The listings that name a test, in the old registry and in the new."""

    before: list[Listing]
    after: list[Listing]


def diff(old: Registry, new: Registry, coverage: Coverage | None) -> list[Change]:
    comparison = _Comparison(old, new, coverage)
    changes = set()
    for listing in comparison.changed:
        effects = comparison.effects_on_selector(listing)
        counts = comparison.count_collected_tests(listing) if coverage and effects else None
        for effect in effects:
            tests = None if counts is None else counts[effect]
            changes.add(Change(effect.target, effect.kind, str(listing.selector), tests))
    return sorted(changes, key=lambda change: (change.target, KINDS.index(change.kind), change.test))


class _Comparison:
    def __init__(self, old: Registry, new: Registry, coverage: Coverage | None) -> None:
        self._old, self._new, self._coverage = old, new, coverage
        self._targets = declared_targets(new.manifest) or declared_targets(old.manifest) or {"": {}}
        self._effects: dict[Hashable, list[_Effect]] = {}
        #: One listing for each selector that is under other entries than it was. Only these can have changed.
        self.changed = _changed_listings(old, new)

    def effects_on_selector(self, listing: Listing) -> set[_Effect]:
        test = as_test(listing.selector)
        own_facts: Mapping[str, str] = {}
        if listing.naming == "pytest":
            test, own_facts = guess(test)
        sides = _Sides(_covering(self._old, listing, test), _covering(self._new, listing, test))
        effects = set(self._effects_on(test, own_facts, sides))
        if not test.names:  # A file's selector stands for the module's import, and also for the tests in it.
            effects.update(self._effects_on(test._replace(names=(ANY,)), own_facts, sides))
        return effects

    def count_collected_tests(self, listing: Listing) -> Counter[_Effect]:
        counts: Counter[_Effect] = Counter()
        for test in self._collected_tests[listing.selector.key, listing.naming]:
            sides = _Sides(self._old.index.matching(test), self._new.index.matching(test))
            counts.update(self._effects_on(test, {}, sides))
        return counts

    @cached_property
    def _collected_tests(self) -> defaultdict[Hashable, list[TestId]]:
        """The tests in the results that each changed selector matches."""
        assert self._coverage is not None
        # An index tells listings apart by their positions, which those of two registries can share.
        index = Index.of(listing._replace(position=position) for position, listing in enumerate(self.changed))
        tests: defaultdict[Hashable, list[TestId]] = defaultdict(list)
        for test in map(self._coverage.identify, self._coverage.origins):
            for listing in index.matching(test):
                tests[listing.selector.key, listing.naming].append(test)
        return tests

    def _effects_on(self, test: TestId, own_facts: Mapping[str, str], sides: _Sides) -> list[_Effect]:
        """Thousands of tests can be under the same entries, and are worked out once."""
        key = bool(test.names), tuple(own_facts.items()), _entries_of(sides.before), _entries_of(sides.after)
        if key not in self._effects:
            effects = self._effects[key] = []
            for name, facts in self._targets.items():
                effects += _effects_on_target(test, name, {**facts, **own_facts}, sides)
        return self._effects[key]


def _changed_listings(old: Registry, new: Registry) -> list[Listing]:
    meanings: dict[Hashable, int] = {}
    same_files = {name for name, content in new.snapshot.items() if old.snapshot.get(name) == content}
    if MANIFEST not in same_files:  # It says how the other files are read.
        same_files.clear()
    before, after = _by_meaning(old, same_files, meanings), _by_meaning(new, same_files, meanings)
    changed = {}
    for these, others in ((before, after), (after, before)):
        for key, listing in these.items():
            if key not in others:
                changed[listing.selector.key, listing.naming] = listing
    return list(changed.values())


def _by_meaning(registry: Registry, left_out: set[str], meanings: dict[Hashable, int]) -> dict[Hashable, Listing]:
    """`meanings` numbers each different meaning of an entry, as a number is quicker to compare."""
    exceptions = Exceptions(registry)
    listings: dict[Hashable, Listing] = {}
    for entry in registry.entries:
        if entry.file in left_out:
            continue
        meaning = meanings.setdefault(_meaning(entry), len(meanings))
        for listing in registry.listed[entry.number]:
            listings[listing.selector.key, listing.excluded, meaning] = listing
            for selector in exceptions.taken_out_by(listing) if listing.excluded else ():
                listings[selector.key, True, meaning] = listing._replace(selector=selector)
    return listings


def _meaning(entry: Entry) -> Hashable:
    """All that a decision depends on, but for the selectors."""
    return entry.action, entry.strict, entry.signature, entry.naming, entry.applicability


def _covering(registry: Registry, listing: Listing, test: TestId) -> list[Listing]:
    return [other for other in registry.index.candidates(test) if covers(other, listing, test)]


def _entries_of(listings: list[Listing]) -> Hashable:
    return tuple((listing.entry.number, listing.excluded) for listing in listings)


def _effects_on_target(test: TestId, name: str, known: Mapping[str, FactValue], sides: _Sides) -> Iterator[_Effect]:
    clauses: list[Clause] = []
    for listing in (*sides.before, *sides.after):
        clauses += listing.entry.conditions
    trials = Trials(clauses, known)

    by_kind = defaultdict(list)
    for trial in trials:
        facts = fixed({**known, **trials.facts_of(trial)})
        old, new = decide_among(sides.before, test, facts), decide_among(sides.after, test, facts)
        for kind in kinds_of_change(old, new):
            by_kind[kind].append(trial)

    for kind, changed in by_kind.items():
        for circumstances in trials.describe(changed):
            target = " where ".join(filter(None, (name, circumstances)))
            yield _Effect(target or "everywhere", kind)
