"""What an attempt at a test means, given the decision for it. Runs and their replays share this logic."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from skip_registry.decision import Decision
from skip_registry.entries import Entry, Policy
from skip_registry.patterns import glob, search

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


class Failure(NamedTuple):
    phase: str
    #: The exception's class and its bases. Empty when no exception was raised, as for a source mark's XPASS.
    types: Sequence[str]
    message: str
    #: The `match` expressions found in the whole message, when `message` is only its start.
    matched: Sequence[str] = ()

    def __str__(self) -> str:
        headline = self.message.strip().partition("\n")[0][:200]
        text = ": ".join(filter(None, (*self.types[:1], headline)))
        return text if self.phase == "call" else f"{text} (during {self.phase})"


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


def fits(entry: Entry, failure: Failure) -> bool:
    """Whether the failure is the one that the entry describes."""
    if failure.phase not in entry.during or not failure.types:
        return False
    if entry.raises and not any(name.rpartition(".")[2] in failure.types for name in entry.raises):
        return False
    return entry.match is None or entry.match in failure.matched or search(entry.match, failure.message)


def is_expected(decision: Decision, failure: Failure) -> bool:
    return any(not listing.entry.is_skip and fits(listing.entry, failure) for listing in decision.applied)


def fell_back(policy: Policy, usage: Usage | None, fallbacks: Sequence[Fallback]) -> bool:
    """Whether a pass left more to another backend than the policy accepts."""
    if usage != "part":
        return usage == "none"
    if "all" in policy.accept_partial:
        return False
    return not all(any(glob(op, fallback.op) for op in policy.accept_partial) for fallback in fallbacks)


def judge(decision: Decision, result: Result, policy: Policy) -> Verdict:
    listed, outcome = bool(decision.applied), result.outcome
    if outcome == "passed":
        if not fell_back(policy, result.usage, result.fallbacks):
            return "newly_passing" if listed else "passed"
        return "fell_back" if listed else "failed" if policy.fallback == "fail" else "passed"
    if outcome not in FAILING:
        return "not_exercised" if listed and outcome != "not_run" else "skipped"
    if not listed:
        return "failed"
    if decision.action == "skip":  # A recheck of a skipped test: any failure bears the skip out.
        return "still_failing"
    expected = outcome == "failed" and all(is_expected(decision, failure) for failure in result.failures)
    return "xfailed" if expected else "changed_failure"


def signature(entry: Entry) -> str:
    """The failure that an entry expects, in words."""
    text = " or ".join(entry.raises) or "any exception"
    if entry.match:
        text += f" matching {entry.match!r}"
    return f"{text} during {' or '.join(entry.during)}"


def describe_usage(usage: Mapping[str, int], unobserved: int) -> str:
    """How many passes were real, in words."""
    return (
        f"of the passes, the backend ran {usage.get('all', 0):,} wholly, {usage.get('part', 0):,} in part"
        f" and {usage.get('none', 0):,} not at all; {unobserved:,} unobserved"
    )
