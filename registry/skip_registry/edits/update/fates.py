"""What a history says should become of the test's entries, and what the test should newly be listed for."""

from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, NamedTuple

from skip_registry.analysis.implication import has_triage_of
from skip_registry.decision import Decision, decide
from skip_registry.edits.update.log import Did, Left
from skip_registry.edits.update.options import Options
from skip_registry.edits.update.problems import (
    UNEXPECTED_SUCCESS,
    Problem,
    Problems,
    death_in,
    failures_in,
    reason_with_victim,
    succeeds_unexpectedly,
)
from skip_registry.edits.update.pruning import Renamed
from skip_registry.model.entry import NO_REASON, Entry
from skip_registry.results.evidence import History
from skip_registry.signatures.fitting import fits


class Fate(NamedTuple):
    """What becomes of one entry for one history. `describe` keeps its triage, and says better what goes wrong."""

    kind: Literal["keep", "remove", "loosen", "describe"]
    problems: tuple[Problem, ...] = ()


KEEP = Fate("keep")
REMOVE = Fate("remove")
LOOSEN = Fate("loosen")


@dataclass
class Plan:
    """All that one history calls for."""

    #: Names the change, if there is one.
    did: Did | None = None
    #: By entry number. An entry that isn't here is kept.
    fates: dict[int, Fate] = field(default_factory=dict)
    #: What the test gets new listings for.
    additions: tuple[Problem, ...] = ()
    #: Why nothing is done, if a person might expect something.
    left: Left | None = None

    def fate_of(self, entry: Entry) -> Fate:
        return self.fates.get(entry.number, KEEP)


def plan_for(history: History, problems: Problems, options: Options) -> Plan:
    decision = history.decision
    if decision.action == "pass" and _source_needs_no_overriding(history):
        return Plan(Did.REMOVED, {listing.entry.number: REMOVE for listing in decision.deciding})
    if history.latest is None:
        return Plan()
    if not decision.disables:
        return Plan() if decision.depends_on else _for_unlisted(history)
    if history.standing == "fixed":
        return _for_fixed(history)
    if decision.action == "skip":
        return _for_skip(history, problems)
    return _for_xfail(history, problems, options)


def plan_after_rename(history: History, renamed: Renamed) -> Plan | None:
    """Takes an xfail that has just followed a rename off the targets where it doesn't belong."""
    decision = history.decision
    followed = [it.entry for it in decision.deciding if it.selector.key in renamed.successors]
    if decision.action != "xfail" or not followed:
        return None
    before = decide(renamed.before.index, history.test, history.lookup)
    if before.disables:
        return _for_listed_successor(history, followed, before)
    if decision.strict and history.standing in ("recovering", "fell_back"):
        # The test has been unlisted there, and green.
        return Plan(Did.KEPT_UNLISTED, {entry.number: REMOVE for entry in followed})
    return None


def _for_listed_successor(history: History, followed: list[Entry], before: Decision) -> Plan | None:
    """A strict xfail for the same bug under the new name is the later word, so the old entry doesn't loosen it."""
    if before.action != "xfail" or not before.strict or history.is_flaky:
        return None
    newer = [listing.entry for listing in before.deciding]
    fates = {old.number: REMOVE for old in followed if not old.strict and any(_repeats(new, old) for new in newer)}
    return Plan(Did.KEPT_STRICT, fates) if fates else None


def _repeats(new: Entry, old: Entry) -> bool:
    return (new.signature, new.reason) == (old.signature, old.reason) and has_triage_of(new, old)


def _disabling(history: History) -> list[Entry]:
    return [listing.entry for listing in history.decision.applied if listing.entry.disables]


def _source_needs_no_overriding(history: History) -> bool:
    """Whether the test's source has stopped expecting a failure, or is right to expect one again."""
    attempts = [it for it in history.attempts if it.result.outcome in ("passed", "failed", "excused")]
    if not attempts or not attempts[-1].result.entries:
        return False
    latest = [result for run, result in attempts if run.build == attempts[-1].run.build]
    return latest[-1].outcome != "failed" and not any(result.unexpected_success for result in latest)


def _for_unlisted(history: History) -> Plan:
    """This only proposes. The options and the registry's past decide whether the test is listed, and for what."""
    if history.standing not in ("new_failure", "flaky") or _now_declines_to_run(history):
        return Plan()
    if history.standing == "flaky" and history.latest:
        was_removed_for_passing = history.latest.result.verdict == "newly_passing"
        if was_removed_for_passing or not any(history.is_failure(result) for _, result in history.recent):
            return Plan()
    return Plan(Did.ADDED)


def _now_declines_to_run(history: History) -> bool:
    outcomes = (result.outcome for _, result in history.newest_first() if result.outcome != "not_run")
    return next(outcomes) in ("skipped", "excused")


def _for_fixed(history: History) -> Plan:
    """Where the source expects a failure, the test would be red without any entry."""
    fates = {entry.number: REMOVE for entry in _disabling(history)}
    is_overridden = any(listing.entry.action == "pass" for listing in history.decision.applied)
    additions = (UNEXPECTED_SUCCESS,) if succeeds_unexpectedly(history) and not is_overridden else ()
    return Plan(Did.MADE_TO_PASS if additions else Did.REMOVED, fates, additions)


def _for_skip(history: History, problems: Problems) -> Plan:
    skips = [listing.entry for listing in history.decision.deciding]
    if death := death_in(history):
        vague = [it for it in skips if it.is_untriaged or reason_with_victim(it.reason, death) != it.reason]
        fates = {entry.number: Fate("describe", (death,)) for entry in vague}
        return Plan(Did.SKIPPED if fates else None, fates)
    if not any(history.is_failure(result) for _, result in history.recent):
        return Plan(left=Left.TOO_FEW_PASSES if history.standing in ("recovering", "flaky") else None)
    if not _is_safe_to_run(history):
        return Plan()
    found = problems.of(history)
    if found is None:
        return Plan(left=Left.NO_EXCEPTION)

    # A skip that gave no cause was there for this failure. One for a crash, a hang or slowness was not.
    heirs = [entry for entry in skips if entry.cause in ("untriaged", "unsupported")]
    has_triage = any(entry.issue or not entry.reason.startswith(NO_REASON) for entry in heirs)
    has_entries = all(problem.known_as is not None for problem in found)
    fates = {entry.number: REMOVE for entry in skips}
    if heirs and found and (has_triage or not has_entries):
        fates.update((entry.number, Fate("describe", found)) for entry in heirs)
        return Plan(Did.SIGNED, fates)
    return Plan(Did.SIGNED, fates, additions=found)


def _is_safe_to_run(history: History) -> bool:
    """Whether the rechecks show that a skipped test now fails in the ordinary way."""
    failure = history.last_failure
    if failure is None or failure.result.verdict != "still_failing" or not history.can_lift_a_skip(failure):
        return False
    killed_its_process = any(result.outcome == "unconfirmed" for _, result in history.recent)
    return not killed_its_process and not _dies_now_and_then(history)


def _dies_now_and_then(history: History) -> bool:
    """A crash that has come back once isn't over after one night without it."""
    telling = [result for result in history.results if result.outcome in ("passed", "failed", "crashed", "hung")]
    deaths = [result.outcome in ("crashed", "hung") for result in telling]
    streaks = [(is_death, len(list(streak))) for is_death, streak in groupby(deaths)]
    came_back = sum(is_death for is_death, _ in streaks) > 1
    return came_back and streaks[-1][1] < history.policy.flaky_passes


def _for_xfail(history: History, problems: Problems, options: Options) -> Plan:
    standing = history.standing
    if standing == "changed_failure":
        return _for_changed(history, problems) if options.accept_changed else Plan(left=Left.CHANGED)
    if standing == "flaky" and history.decision.strict:
        return Plan(Did.MADE_NON_STRICT, {entry.number: LOOSEN for entry in _disabling(history)})
    if standing == "recovering":
        return Plan(left=Left.TOO_FEW_PASSES)
    return _tightened(history, problems)


def _for_changed(history: History, problems: Problems) -> Plan:
    """The test leaves each entry that none of its failures fits any more."""
    found = problems.of(history)
    if not found:
        return Plan(left=Left.NO_EXCEPTION)
    failures = failures_in(history.recent, history)
    if any(failure.fuzzed for failure in failures):  # Hypothesis finds one bug at a time, so the others may be there.
        return Plan(Did.MOVED, additions=found)
    left_behind = [it for it in _disabling(history) if not any(fits(it.signature, failure) for failure in failures)]
    return Plan(Did.MOVED, {entry.number: REMOVE for entry in left_behind}, found)


def _tightened(history: History, problems: Problems) -> Plan:
    fates = {}
    for entry in _disabling(history):
        if found := problems.tighter_than(entry, history):
            fates[entry.number] = Fate("describe", found)
    return Plan(Did.TIGHTENED if fates else None, fates)
