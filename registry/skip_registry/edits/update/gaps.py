"""Finds the `allow` entries whose gap has been closed."""

from collections import defaultdict

from skip_registry.edits.update.log import Did
from skip_registry.edits.update.workspace import Workspace
from skip_registry.model.entry import Entry, ListingKey
from skip_registry.model.result import Result
from skip_registry.results.evidence import History
from skip_registry.signatures.fitting import fits
from skip_registry.verdict import tried_enough_examples


def drop_closed_gaps(work: Workspace) -> None:
    """An `allow` is fixed when runs that covered it on every target never hit it."""
    allowing = [entry for entry in work.registry.entries if entry.action == "allow"]
    histories: defaultdict[ListingKey, list[History]] = defaultdict(list)
    for history in work.evidence.each_history() if allowing else ():
        for listing in history.decision.applied:
            if listing.entry.action == "allow":
                histories[listing.key].append(history)

    for entry in allowing:
        listings = work.registry.tests(entry)
        covered = [history for listing in listings for history in histories[listing.key]]
        if not any(history.latest for history in covered) or not all(_stays_clear(it, entry) for it in covered):
            continue
        if any(work.places.unheard_for_selector(listing, histories[listing.key]) for listing in listings):
            continue
        for listing in listings:
            work.draft.drop(listing)
        work.log.did(Did.CLOSED_GAP, f"{work.registry.entry_location(entry)}: {entry.reason}")
        work.has_edits = True


def _stays_clear(history: History, entry: Entry) -> bool:
    """Whether the test is known not to run into the gap."""
    if history.latest is None:
        # A test that doesn't run on a target can't hit the gap there. One that a sample left out can.
        return history.decision.action == "skip" or any(it.outcome != "not_run" for it in history.results)

    def hits(result: Result) -> bool:
        return any(fits(entry.signature, failure) for failure in result.failures)

    latest = history.latest.result
    if not latest.entries or any(hits(result) for _, result in history.recent):
        return False
    got_no_chance = not history.body_ran(latest) or latest.outcome in ("crashed", "hung")
    if got_no_chance and history.standing != "known_failure":
        return False
    if history.is_flaky:
        results = [result for result in history.results if result.outcome in ("passed", "failed")]
        return not any(map(hits, results[-history.policy.flaky_passes :]))
    return latest.outcome != "passed" or tried_enough_examples(history.policy, latest)
