"""What an attempt at a test means, given the decision for it. Runs and their replays share this logic."""

from collections.abc import Mapping, Sequence

from skip_registry.decision import Decision
from skip_registry.model.failure import Failure
from skip_registry.model.manifest import Policy
from skip_registry.model.pattern import glob
from skip_registry.model.result import FAILING, Fallback, Result, Usage, Verdict
from skip_registry.signatures.fitting import fits


def judge(decision: Decision, result: Result, policy: Policy) -> Verdict:
    outcome = result.outcome
    if outcome == "not_run":
        return "skipped"
    if outcome == "passed" or (result.unexpected_success and _overrides_the_source(decision)):
        return _judge_pass(decision, result, policy)
    if outcome in FAILING:
        return _judge_failure(decision, result)
    if outcome == "excused" and decision.action == "pass":
        return "failed"
    return "not_exercised" if decision.disables else "skipped"


def _overrides_the_source(decision: Decision) -> bool:
    """Whether the registry has the say where the test's source expects a failure."""
    return decision.action not in (None, "allow")


def _judge_pass(decision: Decision, result: Result, policy: Policy) -> Verdict:
    is_fallback = fell_back(policy, result.usage, result.fallbacks)
    if not decision.disables:
        return "failed" if is_fallback and policy.fallback == "fail" else "passed"
    if is_fallback:
        return "fell_back"
    return "newly_passing" if tried_enough_examples(policy, result) else "inconclusive"


def _judge_failure(decision: Decision, result: Result) -> Verdict:
    action = decision.action
    if action == "skip":  # A skipped test was rechecked, and any failure bears the skip out.
        return "still_failing"
    if decision.expecting and result.outcome == "failed":
        if all(is_expected(decision, failure) for failure in result.failures):
            return "xfailed"
    return "changed_failure" if action == "xfail" else "failed"


def is_expected(decision: Decision, failure: Failure) -> bool:
    """Whether the failure fits the signature of an xfail or an `allow` that applies."""
    return any(fits(listing.entry.signature, failure) for listing in decision.expecting)


def fell_back(policy: Policy, usage: Usage | None, fallbacks: Sequence[Fallback]) -> bool:
    """Whether a pass left more to another backend than the policy accepts."""
    if usage != "part":
        return usage == "none"
    if "all" in policy.accept_partial:
        return False
    return not all(_is_accepted(policy, fallback) for fallback in fallbacks)


def _is_accepted(policy: Policy, fallback: Fallback) -> bool:
    return any(glob(pattern, fallback.op) for pattern in policy.accept_partial)


def tried_enough_examples(policy: Policy, result: Result) -> bool:
    """A Hypothesis test that passes on a few examples may only have missed the one that fails."""
    return result.examples is None or result.examples >= policy.min_examples


def is_real_pass(policy: Policy, result: Result) -> bool:
    """Whether the result is a pass that can count towards a fix."""
    if result.outcome != "passed" or fell_back(policy, result.usage, result.fallbacks):
        return False
    return tried_enough_examples(policy, result)


def describe_usage(usage: Mapping[str, int], unobserved: int) -> str:
    """How many passes were real, in words."""
    return (
        f"of the passes, the backend ran {usage.get('all', 0):,} wholly, {usage.get('part', 0):,} in part"
        f" and {usage.get('none', 0):,} not at all; {unobserved:,} unobserved"
    )
