"""Finds the listings that another listing makes pointless, wholly or for some known tests."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from skip_registry.analysis.exceptions import Exceptions
from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.implication import accepts_all_of, has_triage_of, implies
from skip_registry.analysis.overlap import as_test, covers
from skip_registry.model.entry import Entry, Listing, ListingKey
from skip_registry.model.target import declared_targets
from skip_registry.model.test_id import TestId
from skip_registry.store.registry import Registry

#: What the wider listing does to the narrower one.
Kind = Literal[
    "duplicate",  # They say the same.
    "redundant",  # It does all that the narrower one does.
    "masked",  # Its action is stronger, so the narrower one never decides.
    "void",  # It accepts any failure, so the narrower one's signature turns none away.
]


class Extent(NamedTuple):
    """How far two wildcards overlap, among the tests that are known."""

    affected: int
    known: int
    example: TestId


class Conflict(NamedTuple):
    kind: Kind
    narrow: Listing
    wide: Listing
    #: Whether removing the narrow listing is sure to alter no decision.
    is_removable: bool = False
    #: None if the selectors' text shows that it holds for every test.
    extent: Extent | None = None

    @property
    def is_partial(self) -> bool:
        return self.extent is not None and self.extent.affected < self.extent.known


class _Relation(NamedTuple):
    """What one entry does to another, for the tests that both name."""

    kind: Kind
    #: It holds on any machine and not just on the declared targets, and no cause, issue or owner would be lost.
    is_certain: bool


KnownTests = Callable[[Listing], list[TestId]]


def find_conflicts(registry: Registry, exceptions: Exceptions, known_tests: KnownTests) -> list[Conflict]:
    """At most one conflict for each listing."""
    search = _Search(registry, exceptions, known_tests)
    conflicts = []
    for listing in registry.listings:
        if conflict := search.by_text(listing) or search.by_known_tests(listing):
            conflicts.append(conflict)
    return conflicts


class _Search:
    def __init__(self, registry: Registry, exceptions: Exceptions, known_tests: KnownTests) -> None:
        self._index = registry.index
        self._targets = list(declared_targets(registry.manifest).values())
        self._exceptions = exceptions
        self._known_tests = known_tests
        self._relations: dict[tuple[int, int], _Relation | None] = {}

    def by_text(self, listing: Listing) -> Conflict | None:
        """A conflict with a listing whose selector covers this one's."""
        as_written = as_test(listing.selector)
        # What torch generated a test from is only a guess, good enough to report and not to edit by.
        test = guess(as_written)[0] if listing.naming == "pytest" else as_written
        for other in self._index.candidates(test):
            if other is listing or other.excluded != listing.excluded or not covers(other, listing, test):
                continue
            relation = self._between_listings(listing, other)
            if relation is None:
                continue
            if relation.kind != "redundant":
                return Conflict(relation.kind, listing, other)
            are_equals = self._makes_redundant(listing, other)
            if are_equals and _order_of_keeping(listing) < _order_of_keeping(other):
                continue
            is_duplicate = are_equals and other.selector.key == listing.selector.key
            is_removable = relation.is_certain and covers(other, listing, as_written)
            return Conflict("duplicate" if is_duplicate else "redundant", listing, other, is_removable)
        return None

    def by_known_tests(self, listing: Listing) -> Conflict | None:
        """Two wildcards can overlap without either covering the other. The suite's own tests show whether they do."""
        if listing.excluded or listing.entry.is_skip or not listing.selector.is_wild:
            return None
        tests = self._known_tests(listing)
        affected = [test for test in tests if self._for_one_test(listing, test)]
        conflict = self._for_one_test(listing, affected[0]) if affected else None
        return conflict and conflict._replace(extent=Extent(len(affected), len(tests), affected[0]))

    def _for_one_test(self, listing: Listing, test: TestId) -> Conflict | None:
        matching = self._index.matching(test)
        excepting = {other.entry.number for other in matching if other.excluded}
        if listing.entry.number in excepting:
            return None
        for other in matching:
            if other.selector.is_wild and other.entry is not listing.entry and other.entry.number not in excepting:
                relation = self._between_entries(listing.entry, other.entry)
                if relation and relation.kind != "redundant":
                    return Conflict(relation.kind, listing, other)
        return None

    def _makes_redundant(self, wide: Listing, narrow: Listing) -> bool:
        if not covers(wide, narrow, as_test(narrow.selector)):
            return False
        relation = self._between_listings(narrow, wide)
        return relation is not None and relation.kind == "redundant"

    def _between_listings(self, narrow: Listing, wide: Listing) -> _Relation | None:
        if narrow.entry is wide.entry:
            return _Relation("redundant", is_certain=True)
        if narrow.excluded:
            return None
        relation = self._between_entries(narrow.entry, wide.entry)
        if relation is None or self._exceptions.may_leave_out(wide.entry, narrow):
            return None
        return relation

    def _between_entries(self, narrow: Entry, wide: Entry) -> _Relation | None:
        key = narrow.number, wide.number
        if key not in self._relations:
            self._relations[key] = self._relate(narrow, wide)
        return self._relations[key]

    def _relate(self, narrow: Entry, wide: Entry) -> _Relation | None:
        kind = _effect_on(narrow, wide)
        if kind is None:
            return None
        if implies(narrow, wide):
            return _Relation(kind, is_certain=narrow.cause == wide.cause and has_triage_of(wide, narrow))
        # An entry that no target can meet is covered by anything, even by one that holds nowhere. That is no conflict.
        nowhere = wide._replace(when=[{"target": [""]}])
        if self._implies_on_every_target(narrow, wide) and not self._implies_on_every_target(narrow, nowhere):
            return _Relation(kind, is_certain=False)
        return None

    def _implies_on_every_target(self, narrow: Entry, wide: Entry) -> bool:
        return all(implies(narrow, wide, target) for target in self._targets)


def _order_of_keeping(listing: Listing) -> tuple[int, ListingKey]:
    """Of two equal listings, the one to keep is that which says more about its triage, or else the earlier."""
    return [listing.entry.issue, listing.entry.owner].count(None), listing.key


def _effect_on(narrow: Entry, wide: Entry) -> Kind | None:
    """What is wrong with the narrow entry wherever the wide one applies too."""
    if narrow.action == "pass":
        if wide.action == "pass":
            return "redundant"
        return "masked" if wide.disables and _is_about_tests(wide) else None
    if wide.is_skip:
        return _effect_of_skip(narrow, wide)
    if narrow.is_skip or wide.action == "pass":
        return None
    if narrow.action == "xfail" and wide.action == "allow":
        return None  # Only the xfail notices a fix.
    if not accepts_all_of(wide.signature, narrow.signature):
        return None
    if narrow.is_signed and not wide.is_signed:
        return "void"
    return "redundant" if narrow.strict or not wide.strict else None


def _effect_of_skip(narrow: Entry, skip: Entry) -> Kind | None:
    if narrow.action == "allow":
        return None  # It states a gap, whichever tests happen to run.
    stops_the_import = "import" in skip.during
    if stops_the_import and not narrow.is_skip:
        return "masked"
    if "import" in narrow.during and not stops_the_import:
        return None
    if _is_about_tests(narrow) and not _is_about_tests(skip):
        return None
    return "redundant" if narrow.is_skip else "masked"


def _is_about_tests(entry: Entry) -> bool:
    return entry.during != ("import",)
