"""The one function that decides what happens to a test. The plugin and every command call it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from skip_registry.model.condition import TRUE, Facts, Truth, evaluate, evaluate_clause, questions
from skip_registry.model.entry import ACTIONS, Action, Entry, Listing
from skip_registry.model.test_id import TestId
from skip_registry.store.index import Index

#: A listing that names a test, with the facts that keep it from applying.
Obstacle = tuple[Listing, tuple[str, ...]]


class Decision(NamedTuple):
    """The listings that name a test, sorted by what became of them."""

    applied: Sequence[Listing] = ()
    #: Each with the facts that ruled it out.
    unmet: Sequence[Obstacle] = ()
    #: Each with the unknown facts that it depends on. Always empty in a run.
    undecided: Sequence[Obstacle] = ()
    #: The `except` selectors that took the test out of their entries.
    excepted: Sequence[Listing] = ()

    @property
    def action(self) -> Action | None:
        """The strongest action among the entries that apply, or None if none does."""
        if not self.applied:
            return None
        if len(self.applied) == 1:
            return self.applied[0].entry.action
        return min((listing.entry.action for listing in self.applied), key=ACTIONS.index)

    @property
    def disables(self) -> bool:
        """Whether the test is known to fail here: it is a skip or an xfail."""
        return self.action in ("skip", "xfail")

    @property
    def deciding(self) -> Sequence[Listing]:
        """The applied listings that have the decision's action."""
        if len(self.applied) == 1:
            return self.applied
        action = self.action
        return [listing for listing in self.applied if listing.entry.action == action]

    @property
    def expecting(self) -> Sequence[Listing]:
        """The applied listings whose signatures excuse a failure."""
        return [listing for listing in self.applied if listing.entry.action in ("xfail", "allow")]

    @property
    def strict(self) -> bool:
        return all(listing.entry.strict for listing in self.applied)

    @property
    def depends_on(self) -> list[str]:
        """The unknown facts that could still change the action."""
        action = self.action
        stronger = ACTIONS if action is None else ACTIONS[: ACTIONS.index(action)]
        open_facts: set[str] = set()
        for listing, facts in self.undecided:
            if listing.entry.action in stronger:
                open_facts.update(facts)
        return sorted(open_facts)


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
        if listing.excluded or not _is_about(entry, test):
            continue
        if entry.number in exceptions:
            excepted.append(exceptions[entry.number])
            continue
        truth = conditions_hold(entry, facts)
        if truth.value:
            applied.append(listing)
        elif truth.value is None:
            undecided.append((listing, truth.facts))
        else:
            unmet.append((listing, truth.facts))
    return Decision(tuple(applied), tuple(unmet), tuple(undecided), tuple(excepted))


def _is_about(entry: Entry, test: TestId) -> bool:
    """The phase `import` is about a module itself, and the other phases are about the tests in it."""
    phases = entry.signature.during
    if test.names:
        return phases != ("import",)
    return "import" in phases


def conditions_hold(entry: Entry, facts: Facts) -> Truth:
    """Whether the entry's `when` and its file's hold, and its `unless` doesn't."""
    unknown: tuple[str, ...] = ()
    # A file's condition is mostly about the machine, which can be costly to ask about, so it comes second.
    for condition in (entry.when, entry.file_when):
        if condition:
            truth = evaluate(condition, facts)
            if truth.value is False:
                return truth
            unknown += truth.facts
    for clause in entry.unless:
        truth = evaluate_clause(clause, facts)
        if truth.value:
            return Truth(False, tuple(fact for fact, _ in questions(clause)))
        if truth.value is None:
            unknown += truth.facts
    return Truth(None, unknown) if unknown else TRUE
