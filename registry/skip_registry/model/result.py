"""What a run records about one attempt at one test."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from skip_registry.model.failure import Failure

#: What happened, whatever the registry says. `not_run` is the registry's doing and `skipped` the test's own.
#: `excused` failed under an expectation in its source. `unconfirmed` killed its process, but not a fresh one.
Outcome = Literal["passed", "failed", "skipped", "excused", "not_run", "crashed", "hung", "unconfirmed"]


Verdict = Literal[
    "passed", "failed", "skipped",
    "xfailed", "changed_failure", "newly_passing", "fell_back", "not_exercised", "still_failing",
]  # fmt: skip


#: How much of a test's work its backend ran. None is for work that wasn't observed.
Usage = Literal["all", "part", "none"]


FAILING = ("failed", "crashed", "hung")


class Fallback(NamedTuple):
    op: str
    cause: str

    def __str__(self) -> str:
        return f"{self.op} ({self.cause})" if self.op else self.cause


@dataclass(slots=True)
class Result:
    """One attempt at one test, as a run records it."""

    test: str
    outcome: Outcome
    verdict: Verdict
    #: The test's own facts, and those that were detected to decide it. None is for a fact that wasn't set.
    facts: dict[str, str | None] | None = None
    origin: tuple[str, ...] = ()
    #: The `file:line` of each listing that decided the test.
    entries: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()
    usage: Usage | None = None
    fallbacks: tuple[Fallback, ...] = ()
    #: How many examples Hypothesis was allowed.
    examples: int | None = None
