"""The one function that decides what happens to a test. The plugin and every command call it."""

from collections.abc import Sequence
from typing import NamedTuple

from skip_registry.model.condition import TRUE, Facts, Truth, evaluate
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.test_id import TestId
from skip_registry.store.index import Index


class Decision(NamedTuple):
    """The listings that name a test, sorted by what became of them."""

    applied: Sequence[Listing] = ()
    #: Each with the facts that ruled it out.
    unmet: Sequence[tuple[Listing, tuple[str, ...]]] = ()
    #: Each with the unknown facts that it depends on. Always empty in a run.
    undecided: Sequence[tuple[Listing, tuple[str, ...]]] = ()
    #: The `except` selectors that took the test out of their entries.
    excepted: Sequence[Listing] = ()

    @property
    def action(self) -> str | None:
        """`skip`, `xfail`, or None for a test that no entry applies to."""
        for listing in self.applied:
            if listing.entry.action == "skip":
                return "skip"
        return "xfail" if self.applied else None

    @property
    def deciding(self) -> Sequence[Listing]:
        """The applied listings that have the decision's action."""
        if len(self.applied) == 1:
            return self.applied
        action = self.action
        return [listing for listing in self.applied if listing.entry.action == action]

    @property
    def strict(self) -> bool:
        return all(listing.entry.strict for listing in self.applied)

    @property
    def depends_on(self) -> list[str]:
        """The unknown facts that could still change the action."""
        action = self.action
        open_facts = (facts for listing, facts in self.undecided if action is None or listing.entry.is_skip)
        return [] if action == "skip" else sorted({fact for facts in open_facts for fact in facts})


UNLISTED = Decision()


def decide(index: Index, test: TestId, facts: Facts) -> Decision:
    return decide_among(index.matching(test), test, facts)


def decide_among(matching: Sequence[Listing], test: TestId, facts: Facts) -> Decision:
    """The decision, given the listings that match the test."""
    if not matching:
        return UNLISTED
    exceptions = {listing.entry.number: listing for listing in matching if listing.excluded}
    applied, unmet, undecided, excepted = [], [], [], []
    for listing in matching:
        entry = listing.entry
        # An entry about importing is about the module, and any other is about the tests in it.
        in_phase = any(phase != "import" for phase in entry.during) if test.names else "import" in entry.during
        if listing.excluded or not in_phase:
            continue
        if entry.number in exceptions:
            excepted.append(exceptions[entry.number])
        elif (truth := conditions_hold(entry, facts)).value:
            applied.append(listing)
        elif truth.value is None:
            undecided.append((listing, truth.facts))
        else:
            unmet.append((listing, truth.facts))
    return Decision(tuple(applied), tuple(unmet), tuple(undecided), tuple(excepted))


def conditions_hold(entry: Entry, facts: Facts) -> Truth:
    unknown: tuple[str, ...] = ()
    # A file's condition is mostly about the machine, which can be costly to ask about, so it comes second.
    for condition in (entry.when, entry.file_when):
        if condition:
            truth = evaluate(condition, facts)
            if truth.value is False:
                return truth
            unknown += truth.facts
    for clause in entry.unless:
        truth = evaluate([clause], facts)
        if truth.value:
            named = [f"has.{name}" for name in clause.get("has", ())]
            return Truth(False, (*(fact for fact in clause if fact != "has"), *named))
        if truth.value is None:
            unknown += truth.facts
    return Truth(None, unknown) if unknown else TRUE
