"""What the plugin says about one test."""

import shlex

import pytest

from pytest_skipper.runtime.attempt import Attempt
from pytest_skipper.session.suite import Case
from skip_registry.model.fact import show_value
from skip_registry.model.result import Result
from skip_registry.signatures.fitting import describe
from skip_registry.store.discovery import nearest
from skip_registry.wording import shown

BOTH_CLAIM = "torch's expectedFailure decorator and the registry both claim this test; remove one of them"


def reason(case: Case) -> str:
    return "; ".join(f"{listing.entry.reason} ({case.suite.location(listing)})" for listing in case.decision.deciding)


def newly_passing(case: Case) -> str:
    suite = case.suite
    command = ["skipper", "remove", case.id]
    # Entries for other targets that name the test too must stay.
    for fact in dict.fromkeys(fact for _, facts in case.decision.unmet for fact in facts):
        value = case.fact(fact)
        command += ["--unset", fact] if value is None else ["--set", f"{fact}={show_value(value)}"]
    if nearest(suite.config.invocation_params.dir) != suite.folder:
        command += ["--registry", shown(suite.folder)]
    return (
        f"[XPASS(strict)] {reason(case)}\n"
        f"This test now passes. To take it off the list:\n  {shlex.join(command)}\n"
        "Or run `skipper update`, which changes only what this run's evidence covers."
    )


def fallback(result: Result) -> str:
    how_much = "none" if result.usage == "none" else "only part"
    return f"fell back, and the backend ran {how_much} of the work: {'; '.join(map(str, result.fallbacks[:8]))}"


def changed_failure(attempt: Attempt) -> list[str]:
    case = attempt.case
    lines = ["This is not the failure that the registry lists."]
    for listing in case.decision.deciding:
        expected = "a skip" if listing.entry.is_skip else describe(listing.entry.signature)
        lines.append(f"expected: {expected} ({case.suite.location(listing)})")
    lines += [f"seen:     {failure}" for failure in attempt.failures[:5]]
    if attempt.fatal:
        lines.append(f"The test {attempt.fatal}, which no xfail excuses. {attempt.poisoned or ''}".rstrip())
    return [*lines, attempt.trouble] if attempt.trouble else lines


def near_misses(case: Case) -> list[str]:
    """Why the entries that name a failing test didn't apply to it."""
    lines = []
    for listing, facts in case.decision.unmet[:5]:
        here = ", ".join(f"{fact} is {show_value(case.fact(fact))}" for fact in dict.fromkeys(facts))
        lines.append(f"{case.suite.location(listing)} names this test, but its conditions don't hold here: {here}.")
    return lines


def annotate(report: pytest.TestReport, lines: list[str]) -> None:
    if hasattr(report.longrepr, "addsection"):
        report.longrepr.addsection("skipper", "\n".join(lines))  # type: ignore[union-attr]
    else:
        report.longrepr = "\n".join([str(report.longrepr), "", *lines])
