"""What the steps of one round of planning share."""

from skip_registry.edits.draft import Draft
from skip_registry.edits.filing import Filing
from skip_registry.edits.update.conditions import Separator
from skip_registry.edits.update.fates import Plan
from skip_registry.edits.update.log import Did, Log
from skip_registry.edits.update.places import Places
from skip_registry.results.evidence import Evidence, History


class Workspace:
    def __init__(self, evidence: Evidence, log: Log) -> None:
        self.evidence = evidence
        self.registry = evidence.registry
        self.log = log
        self.draft = Draft(self.registry)
        self.filing = Filing(self.draft)
        self.places = Places(evidence)
        self.separator = Separator()
        #: For each history that calls for a change. A plan that turns out to be impossible is taken out again.
        self.plans: dict[History, Plan] = {}
        self.has_edits = False
        #: The ids of the edited tests that may call for another edit.
        self.unsettled: set[str] = set()

    def plan_of(self, history: History) -> Plan:
        return self.plans.get(history, _NO_CHANGE)

    def histories_of(self, history: History) -> list[History]:
        """All histories of the same test."""
        return self.evidence.histories[history.name]

    def note_done(self, history: History) -> None:
        if did := self.plan_of(history).did:
            self.log.did(did, history)
            self.has_edits = True
            if did is not Did.REMOVED or self._uncovers_something(history):
                self.unsettled.add(history.name)

    def _uncovers_something(self, removed: History) -> bool:
        """Another entry may lie under the removed one, or a failure elsewhere may have waited on its conditions."""
        return len(removed.decision.applied) > 1 or any(it.decision.undecided for it in self.histories_of(removed))


_NO_CHANGE = Plan()
