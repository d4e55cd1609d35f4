"""The causes that no entry cites an issue for."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from skip_registry.findings.triage.ranking import RankedCause, rank_causes
from skip_registry.model.entry import Entry
from skip_registry.results.evidence import Evidence
from skip_registry.store.registry import Registry
from skip_registry.tracker.replies import RemoteIssue
from skip_registry.tracker.stamp import OwnIssue, Stamp


class Untracked(NamedTuple):
    cause: RankedCause
    #: The entries that are about this cause alone, and so can take its issue.
    own_entries: list[Entry]
    stamp: Stamp
    #: The issue that Skipper has opened for it already, if its URL never reached the entries.
    opened: RemoteIssue | None


def find_untracked(
    causes: Sequence[RankedCause], registry: Registry, home: str, own: Sequence[OwnIssue]
) -> list[Untracked]:
    causes_by_entry = Counter(entry.number for cause in causes for entry in cause.entries)
    untracked = []
    for cause in causes:
        if cause.issue or not cause.is_known or _is_no_bug(cause):
            continue
        own_entries = [entry for entry in cause.entries if causes_by_entry[entry.number] == 1]
        stamp = Stamp.of(cause, own_entries, registry, home)
        opened = _opened_for(stamp, own)
        # A cause that has no entry to hold the URL is tracked by the issue alone.
        if own_entries or not opened:
            untracked.append(Untracked(cause, own_entries, stamp, opened))
    return untracked


def all_causes(registry: Registry, evidence: Evidence | None) -> list[RankedCause]:
    """Those in the results, and those of the entries whose tests the results don't hold. Largest first."""
    stated = rank_causes(registry, None).causes
    if evidence is None:
        return stated
    seen = rank_causes(registry, evidence).causes
    names = {cause.failure for cause in seen}
    run_entries: set[int] = set()
    for history in evidence.each_history():
        run_entries.update(listing.entry.number for listing in history.decision.applied)
    unseen = [
        cause
        for cause in stated
        if cause.failure not in names and run_entries.isdisjoint(entry.number for entry in cause.entries)
    ]
    return sorted([*seen, *unseen], key=lambda cause: (-len(cause.tests), cause.failure))


def _is_no_bug(cause: RankedCause) -> bool:
    return bool(cause.entries) and all(entry.cause == "unsupported" for entry in cause.entries)


def _opened_for(stamp: Stamp, own: Sequence[OwnIssue]) -> RemoteIssue | None:
    """A cause that comes back after its issue was completed needs a new one. One that was turned down doesn't."""
    for remote, earlier in own:
        is_current = remote.is_open or remote.state_reason in ("not_planned", "duplicate")
        if is_current and earlier.is_for_the_cause_of(stamp):
            return remote
    return None
