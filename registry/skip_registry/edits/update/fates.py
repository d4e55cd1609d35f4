"""What the attempts in one cell say should become of its entries."""

from typing import NamedTuple

from skip_registry.edits.update.evidence import Cell
from skip_registry.model.entry import Entry
from skip_registry.model.failure import Failure
from skip_registry.model.manifest import Policy
from skip_registry.model.result import FAILING, Result
from skip_registry.results.run import Run
from skip_registry.signatures.learning import Signature, sign
from skip_registry.verdict import fell_back, judge

#: Signs an entry for a pass that the policy counts as a failure. No exception has this name, so it hides none.
FALLBACK = Failure("call", ("BackendFallback",), "")


class Fate(NamedTuple):
    """`kind` is keep, remove, flaky, xfail or skip. The last two take the rest of the fields."""

    kind: str
    signatures: frozenset[Signature] = frozenset()
    strict: bool = True
    cause: str | None = None
    during: str = "call"


KEEP, REMOVE, FLAKY = Fate("keep"), Fate("remove"), Fate("flaky")


class Tally:
    def __init__(self, cell: Cell, policy: Policy) -> None:
        self.cell, self.policy = cell, policy
        self.passes: list[tuple[Run, Result]] = []
        self.failures: list[tuple[Run, Result]] = []
        for run, result in cell.attempts:
            if result.outcome in (*FAILING, "unconfirmed"):
                self.failures.append((run, result))
            elif result.outcome == "passed" and not fell_back(policy, result.usage, result.fallbacks):
                self.passes.append((run, result))
        self.is_mixed = bool({run.build for run, _ in self.passes} & {run.build for run, _ in self.failures})
        self.has_changed = any(judge(cell.decision, it, policy) == "changed_failure" for _, it in self.failures)

    @property
    def needed(self) -> int:
        decision, policy = self.cell.decision, self.policy
        if decision.action == "skip":
            return policy.skip_passes
        return policy.strict_passes if decision.strict else policy.flaky_passes

    @property
    def counted(self) -> int:
        fewest = self.policy.min_examples
        return sum(result.examples is None or result.examples >= fewest for _, result in self.passes)

    def fate_of(self, entry: Entry, *, accept_changed: bool) -> Fate:
        if not self.failures:
            return REMOVE if self.counted >= self.needed else KEEP
        if self.cell.decision.action == "skip":
            if not entry.is_skip or (fate := self.observed()) is None:
                return KEEP
            return KEEP if fate.kind == "skip" and entry.cause != "untriaged" else fate
        if self.has_changed:
            return (accept_changed and self.observed()) or KEEP
        is_confirmed = all(result.outcome == "failed" for _, result in self.failures)
        return FLAKY if self.is_mixed and is_confirmed and self.cell.decision.strict else KEEP

    def observed(self) -> Fate | None:
        """The entry that the latest build's failures call for, or None if there is nothing that one can describe."""
        results = [(run, r) for run, r in self.cell.attempts if r.outcome in (*FAILING, "unconfirmed", "passed")]
        latest = [result for run, result in results if run.build == results[-1][0].build]
        outcomes = {result.outcome for result in latest}
        for outcome, cause in (("crashed", "crash"), ("hung", "hang")):
            if outcome in outcomes:
                return Fate("skip", cause=cause, during="call" if self.cell.test.names else "import")
        failures = self.latest_failures(latest)
        if not failures or not all(failure.types for failure in failures) or "unconfirmed" in outcomes:
            return None
        strict = not any(r.outcome == "passed" and not fell_back(self.policy, r.usage, r.fallbacks) for r in latest)
        return Fate("xfail", frozenset(map(sign, failures)), strict)

    def latest_failures(self, latest: list[Result]) -> list[Failure]:
        failures = [failure for result in latest for failure in result.failures]
        if not failures and self.policy.fallback == "fail":
            return [FALLBACK for result in latest if fell_back(self.policy, result.usage, result.fallbacks)]
        return failures
