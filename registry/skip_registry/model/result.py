"""What a run records about one attempt at one test."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from skip_registry.model.fact import FactValue
from skip_registry.model.failure import Failure

#: What happened, whatever the registry says.
Outcome = Literal[
    "passed",
    "failed",
    "skipped",  # The test skipped itself.
    "excused",  # It failed, and its source expects that.
    "not_run",  # The registry or a sample kept it from running.
    "crashed",
    "hung",
    "unconfirmed",  # Its process died, but a fresh one survived it.
]
FAILING: tuple[Outcome, ...] = ("failed", "crashed", "hung")

#: What the outcome means, given the registry.
Verdict = Literal[
    "passed",
    "failed",
    "skipped",
    "xfailed",
    "changed_failure",  # A listed test failed, but not as its entries say.
    "newly_passing",
    "inconclusive",  # A listed test passed, but on too few examples to count as fixed.
    "fell_back",  # A listed test passed, but its backend didn't do the work.
    "not_exercised",  # A listed test skipped itself.
    "still_failing",  # A skipped test was tried again, and failed.
]

#: How much of a test's work its backend ran.
Usage = Literal["all", "part", "none"]


class Fallback(NamedTuple):
    """Work that ran somewhere else than on the backend. `op` is empty if it isn't known."""

    op: str
    cause: str

    def __str__(self) -> str:
        return f"{self.op} ({self.cause})" if self.op else self.cause


@dataclass(slots=True)
class Result:
    """One attempt at one test."""

    test: str
    outcome: Outcome
    verdict: Verdict
    #: The test's own facts, and those that were detected to decide it. None is for a fact that wasn't set.
    facts: dict[str, FactValue | None] | None = None
    #: For a test that torch generated: the function it came from, then the other names of its class.
    origin: tuple[str, ...] = ()
    #: The `file:line` of each listing that decided the test.
    entries: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()
    #: None if the backend's use wasn't observed.
    usage: Usage | None = None
    fallbacks: tuple[Fallback, ...] = ()
    #: How many examples Hypothesis was allowed.
    examples: int | None = None
    #: Seconds, over all of the test's phases.
    duration: float | None = None
    #: Names the process that ran the test, where the run also records how its processes ended.
    process: str | None = None
    #: The test isn't listed. A recheck ran it to show that the machine is healthy.
    control: bool = False
    #: The outcome is `failed` only because the test's source expects a failure, and none came.
    unexpected_success: bool = False
