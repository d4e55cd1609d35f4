"""What an attempt at a test means, given the decision for it. Runs and their replays share this logic."""

from collections.abc import Mapping, Sequence

from skip_registry.decision import Decision
from skip_registry.model.failure import Failure
from skip_registry.model.manifest import Policy
from skip_registry.model.pattern import glob
from skip_registry.model.result import FAILING, Fallback, Result, Usage, Verdict
from skip_registry.signatures.fitting import fits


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


def describe_usage(usage: Mapping[str, int], unobserved: int) -> str:
    """How many passes were real, in words."""
    return (
        f"of the passes, the backend ran {usage.get('all', 0):,} wholly, {usage.get('part', 0):,} in part"
        f" and {usage.get('none', 0):,} not at all; {unobserved:,} unobserved"
    )
