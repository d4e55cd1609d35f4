"""Finds where the registry's own past took a test off its entry.

A result from before that says nothing about the entries that the test has now, and the old entry holds the reason, the
owner and the issue that the test gets back if it fails again.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property
from typing import NamedTuple

from skip_registry.decision import Decision, decide
from skip_registry.model.entry import Action
from skip_registry.model.selector import SelectorKey
from skip_registry.model.signature import Signature
from skip_registry.results.evidence.git import Git, RegistryChange
from skip_registry.results.evidence.history import History
from skip_registry.results.evidence.lineage import Lineage
from skip_registry.results.run import Run
from skip_registry.store.registry import Registry

#: How long a removed entry is remembered.
MEMORY = timedelta(days=30)


class Delisting(NamedTuple):
    """A change that took a test off a skip or an xfail on one target."""

    change: RegistryChange
    #: The registry before the change, and its decision for the test.
    registry: Registry
    decision: Decision
    action_after: Action | None

    @property
    def changed_the_action(self) -> bool:
        """Otherwise the test only moved to another entry."""
        return self.action_after != self.decision.action


class Past:
    """The changes to the registry, from a month before the oldest run. git is asked only when they matter."""

    def __init__(self, git: Git, runs: Sequence[Run]) -> None:
        self._git = git
        self._runs = runs

    @cached_property
    def _changes(self) -> Sequence[RegistryChange]:
        return self._git.registry_changes(min(run.started for run in self._runs) - MEMORY)

    @cached_property
    def _lineage(self) -> Lineage:
        commits = [(run.started, run.header.commit) for run in self._runs]
        commits += [(change.time, change.commit) for change in self._changes]
        commits.sort(key=lambda dated: dated[0])
        return Lineage(self._git, [commit for _, commit in commits])

    def delistings_after(self, oldest: dict[History, Run]) -> dict[History, Delisting]:
        """The latest change to each test's action that came after the given run."""
        found: dict[History, Delisting] = {}
        for change in self._changes:
            waiting = [it for it, run in oldest.items() if it not in found and not self._came_after(run, change)]
            found |= {history: it for history, it in _delistings_in(change, waiting).items() if it.changed_the_action}
        return found

    def recent_delistings(self, failing: dict[History, Run]) -> dict[History, list[Delisting]]:
        """Each test's delistings, newest first, back to a month before the given run."""
        found = defaultdict(list)
        for change in self._changes:
            waiting = [history for history, run in failing.items() if change.time >= run.started - MEMORY]
            for history, delisting in _delistings_in(change, waiting).items():
                found[history].append(delisting)
        return found

    def selectors_added_after(self, runs: Sequence[Run]) -> set[SelectorKey]:
        """The selectors that some of the runs can't have known. Their tests may be just as new."""
        added: set[SelectorKey] = set()
        for change in self._changes if runs else ():
            if not all(self._came_after(run, change) for run in runs):
                added |= _selectors(change.after()) - _selectors(change.before())
        return added

    def follows(self, run: Run, delisting: Delisting, history: History) -> bool:
        """Whether the run was made after the delisting, which may not have been committed by then."""
        if self._came_after(run, delisting.change):
            return True
        if run.header.digest != history.site.registry.digest or delisting.action_after != history.decision.action:
            return False
        # The registry may also be as it was because an entry came and went.
        earlier = self._changes[self._changes.index(delisting.change) + 1 :]
        return all(self._came_after(run, change) for change in earlier)

    def _came_after(self, run: Run, change: RegistryChange) -> bool:
        return change.commit is not None and self._lineage.includes(run.header.commit, change.commit)


def _delistings_in(change: RegistryChange, histories: list[History]) -> dict[History, Delisting]:
    """Loading a past registry is the costly part, so each is loaded once for all tests, and only if need be."""
    if not histories:
        return {}
    before = change.before()
    decisions = {history: decide(before.index, history.test, history.lookup) for history in histories}
    disabled = {history: decision for history, decision in decisions.items() if decision.disables}
    if not disabled:
        return {}
    after = change.after()
    found = {}
    for history, decision in disabled.items():
        later = decide(after.index, history.test, history.lookup)
        if later.action != decision.action or _signatures(decision) - _signatures(later):
            found[history] = Delisting(change, before, decision, later.action)
    return found


def _selectors(registry: Registry) -> set[SelectorKey]:
    return {listing.selector.key for listing in registry.listings}


def _signatures(decision: Decision) -> set[Signature]:
    return {listing.entry.signature for listing in decision.applied}
