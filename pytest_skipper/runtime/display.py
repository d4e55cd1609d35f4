"""What a runner shows for a result. It follows from the verdict that is recorded."""

import shlex
from typing import Literal, NamedTuple

from pytest_skipper.runtime.case import Case
from pytest_skipper.runtime.removal import removal_command
from skip_registry.model.entry import Listing
from skip_registry.model.fact import show_value
from skip_registry.model.result import Result
from skip_registry.signatures.fitting import describe, difference, fits
from skip_registry.wording import count

#: `xpassed` doesn't fail the run.
Status = Literal["passed", "failed", "skipped", "xfailed", "xpassed"]

_BOTH_CLAIM = "an expectedFailure in the source and the registry both claim this test"
_MOST_LINES = 5
_MOST_FALLBACKS = 8


class Display(NamedTuple):
    #: None if the runner's own outcome stands.
    status: Status | None = None
    #: The reason for a skip, an xfail or an xpass. Otherwise, lines to show with the failure.
    text: str = ""


def display(case: Case, result: Result, device_problem: str | None = None) -> Display:
    match result.verdict:
        case "passed":
            return Display("passed" if result.unexpected_success else None)
        case "skipped":
            return Display("skipped", case.reason()) if result.outcome == "not_run" else Display()
        case "failed":
            return _failure(case, result)
        case "xfailed":
            return Display("xfailed", case.reason(_excusing(case, result)))
        case "still_failing" if result.outcome == "failed":
            return Display("xfailed", case.reason())
        case "changed_failure" | "still_failing":
            return Display("failed", _changed_failure(case, result, device_problem))
        case "newly_passing":
            return _newly_passing(case, result)
        case "inconclusive":
            return Display("xpassed", f"{_too_few_examples(case, result)}. {case.reason()}")
        case "fell_back":
            return Display("xfailed", f"{_fallback(result)}. {case.reason()}")
        case "not_exercised" if result.outcome == "excused":
            return Display("xfailed", f"{_BOTH_CLAIM}; remove one of them. {case.reason()}")
        case "not_exercised":
            return Display("skipped", "every subtest skipped itself")


def _excusing(case: Case, result: Result) -> list[Listing]:
    """The xfails that apply, and any `allow` that the test ran into."""
    expecting = list(case.decision.expecting)
    if all(listing.entry.action == "xfail" for listing in expecting):
        return expecting
    excusing = []
    for listing in expecting:
        if any(fits(listing.entry.signature, failure) for failure in result.failures):
            excusing.append(listing)
    return excusing


def _failure(case: Case, result: Result) -> Display:
    """The verdict is `failed`: no skip or xfail applies."""
    must_pass = case.decision.action == "pass"
    if result.outcome == "passed" or (must_pass and result.unexpected_success):
        return Display("failed", f"The test passed but {_fallback(result)}.\nThe policy is `fallback: fail`.")
    if not must_pass:
        return Display(None, _near_misses(case))
    claim = f"The registry says that this test passes here: {case.reason()}"
    if result.outcome == "excused":
        return Display("failed", f"It failed as its source expects.\n{claim}")
    return Display(None, claim)


def _near_misses(case: Case) -> str:
    """Why the entries that name a failing test didn't apply to it."""
    lines = []
    for listing, facts in case.decision.unmet[:_MOST_LINES]:
        here = ", ".join(f"{fact} is {show_value(case.fact(fact))}" for fact in dict.fromkeys(facts))
        lines.append(f"{case.registry.location(listing)} names this test, but its conditions don't hold here: {here}.")
    return "\n".join(lines)


def _changed_failure(case: Case, result: Result, device_problem: str | None) -> str:
    lines = ["This is not the failure that the registry lists."]
    listings = case.decision.deciding
    for listing in listings:
        expected = "a skip" if listing.entry.is_skip else describe(listing.entry.signature)
        lines.append(f"expected: {expected} ({case.registry.location(listing)})")
    lines += [f"seen:     {failure}" for failure in result.failures[:_MOST_LINES]]
    if result.outcome != "failed":
        lines.append(f"The test {result.outcome}, which no xfail excuses. {device_problem or ''}".rstrip())
    elif result.failures[0].types:  # The first is one that doesn't fit.
        differences = [difference(listing.entry.signature, result.failures[0]) for listing in listings]
        lines += [f"differs:  {words}" for words in differences if words]
    return "\n".join(lines)


def _newly_passing(case: Case, result: Result) -> Display:
    mode = case.registry.settings.mode
    rest = _rest_of_entry(case) if mode == "sample" and case.decision.action == "xfail" else None
    if case.decision.action == "skip" or not case.decision.strict or mode == "observe":
        return Display("xpassed", f"{case.reason()}. To run the rest of its entry: {rest}" if rest else case.reason())

    lines = [f"[XPASS(strict)] {case.reason()}"]
    if result.unexpected_success:
        lines.append(f"This test now passes, and {_BOTH_CLAIM}.")
        lines.append("Remove both, or make the entry `action: pass`, as `skipper update --add` does.")
    elif not case.test.names:  # To `skipper remove`, a module's path stands for all the tests in it.
        lines.append("This module now imports. Run `skipper update`, or delete that line.")
    else:
        lines.append("This test now passes. To take it off the list:")
        lines.append(f"  {removal_command(case)}")
        lines.append("Or run `skipper update`, which changes only what this run's evidence covers.")
    if rest:
        lines.append(f"It stood for its whole entry in this sample. To run the rest:\n  {rest}")
    return Display("failed", "\n".join(lines))


def _rest_of_entry(case: Case) -> str:
    registry = case.registry
    command = ["pytest"]
    for location in dict.fromkeys(registry.entry_location(listing.entry) for listing in case.decision.deciding):
        command += ["--skipper-only", location]
    if registry.settings.target:
        command += ["--skipper-target", registry.settings.target]
    for facts in filter(None, registry.settings.facts):
        command += ["--skipper-set", facts]
    if registry.needs_naming:
        command += ["--skipper-registry", registry.shown_folder]
    return shlex.join(command)


def _too_few_examples(case: Case, result: Result) -> str:
    examples = count(result.examples or 0, "example")
    return f"passed on {examples}, and a fix takes {case.registry.policy.min_examples:,} (policy.min_examples)"


def _fallback(result: Result) -> str:
    how_much = "none" if result.usage == "none" else "only part"
    fallbacks = "; ".join(map(str, result.fallbacks[:_MOST_FALLBACKS]))
    return f"fell back, and the backend ran {how_much} of the work: {fallbacks}"
