"""Finds the entry that a test had, if it was removed lately and the test now fails again in the same way."""

from collections.abc import Iterable
from typing import NamedTuple

from skip_registry.edits.update.log import SUBJECT, says_it_pruned
from skip_registry.edits.update.problems import Problem, failures_in, names_one_bug, uncovered_failures
from skip_registry.model.entry import Entry
from skip_registry.results.evidence import Evidence, History
from skip_registry.results.evidence.delisting import Delisting
from skip_registry.signatures.fitting import fits
from skip_registry.store.registry import Registry


class Precedent(NamedTuple):
    """An entry that already describes a problem, in the registry as it is or as it was."""

    entry: Entry
    registry: Registry


class Comeback(NamedTuple):
    """A problem as it is listed again, and the entry that the test had for it."""

    problem: Problem
    precedent: Precedent
    #: The entry went because the test passed.
    was_taken_for_fixed: bool


def recent_removals(histories: Iterable[History], evidence: Evidence) -> dict[History, list[Delisting]]:
    """For each of the failing tests, the changes that took it off an entry in the month before, newest first."""
    failing = {history: history.last_failure.run for history in histories if history.last_failure}
    return evidence.past.recent_delistings(failing) if failing else {}


def failed_since(history: History, removal: Delisting, evidence: Evidence) -> bool:
    return history.last_failure is not None and evidence.past.follows(history.last_failure.run, removal, history)


def was_taken_for_fixed(history: History, removal: Delisting) -> bool:
    """A squashed pull request may have lost `update`'s message, so the results are asked too."""
    if not _was_unlisted(removal):
        return False
    return SUBJECT in removal.change.message or any(result.verdict == "newly_passing" for result in history.results)


def find_comeback(problem: Problem, history: History, removals: Iterable[Delisting]) -> Comeback | None:
    for removal in removals:
        for listing in removal.decision.applied:
            if _was_for(listing.entry, problem, history):
                precedent = Precedent(listing.entry, removal.registry)
                if problem.action == "xfail" and _was_unlisted(removal) and not _never_passed(history):
                    problem = problem._replace(strict=False)
                return Comeback(problem, precedent, was_taken_for_fixed(history, removal))
    return None


def _was_unlisted(removal: Delisting) -> bool:
    """Whether the test was left without an entry. One that `--prune` found gone wasn't there, and never passed."""
    selectors = [str(listing.selector) for listing in removal.decision.applied]
    return removal.action_after is None and not says_it_pruned(removal.change.message, selectors)


def _never_passed(history: History) -> bool:
    """Whether the results show the test failing under its old entry, and ever since."""
    verdicts = {result.verdict for result in history.results}
    return "xfailed" in verdicts and all(result.outcome != "passed" for result in history.results)


def _was_for(entry: Entry, problem: Problem, history: History) -> bool:
    if problem.action != "xfail":
        # A death has no signature, so any of the same kind counts as the same.
        return problem.action == "skip" and entry.is_skip and entry.cause == problem.death
    failures = [failure for failure in uncovered_failures(history) if fits(problem.signature, failure)]
    fits_them = entry.action == "xfail" and all(fits(entry.signature, failure) for failure in failures)
    if fits_them and names_one_bug(entry.signature):
        return True

    # Its signature can't tell one bug from another, so what the test did under the entry has the last word.
    while_listed = [it for it in history.attempts if it.result.verdict == "xfailed"]
    failures_then = failures_in(while_listed, history)
    failed_so_before = any(fits(problem.signature, failure) for failure in failures_then)
    # A failure that is known under another entry is another cause.
    return fits_them and (failed_so_before or not (failures_then or problem.known_as is not None))
