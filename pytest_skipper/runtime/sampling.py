"""Chooses the few tests of each xfail entry that stand for all of them in `sample` mode.

The choice starts from the entry's selectors, which every shard of a run can see, and not from the tests that one shard
has collected. The selectors are ranked by a hash of the commit, so each commit gives other tests their turn.
"""

import hashlib
import time
from collections import defaultdict
from collections.abc import Callable, Iterable

from pytest_skipper.runtime.case import Case
from pytest_skipper.runtime.registry import AppliedRegistry
from skip_registry.model.entry import Entry, ListingKey
from skip_registry.model.selector import Selector


def choose_sample(
    registry: AppliedRegistry, xfails: Iterable[Case], may_be_elsewhere: Callable[[Selector], bool]
) -> set[str]:
    """The ids of the tests to run, among all the xfails that were collected.

    `may_be_elsewhere` says whether a selector that matched none of them may match a test of another shard. Such a
    selector keeps its place in the sample. Any other is stale, and gives its place to the next.
    """
    entries: dict[int, Entry] = {}
    matched: defaultdict[ListingKey, set[str]] = defaultdict(set)
    for case in xfails:
        for listing in case.decision.deciding:
            entries[listing.entry.number] = listing.entry
            matched[listing.key].add(case.id)

    rank = _ranking(registry)
    size = registry.policy.sample
    sample: set[str] = set()
    for entry in entries.values():
        listings = [listing for listing in registry.compiled.listings_of(entry) if not listing.excluded]
        listings.sort(key=lambda listing: rank(str(listing.selector)))
        queues: list[list[str]] = []
        for listing in listings:
            if len(queues) == size:
                break
            if listing.key in matched or may_be_elsewhere(listing.selector):
                queues.append(sorted(matched.get(listing.key, ()), key=rank))
        sample.update(_deal(queues, size))
    return sample


def _ranking(registry: AppliedRegistry) -> Callable[[str], bytes]:
    """Outside git the date takes the commit's place."""
    turn = registry.header.commit or time.strftime("%Y-%m-%d", time.gmtime())
    return lambda text: hashlib.sha256(f"{turn} {text}".encode(errors="replace")).digest()


def _deal(queues: list[list[str]], places: int) -> list[str]:
    """Share the places among the selectors, each of which has a queue of tests."""
    chosen: list[str] = []
    for position, queue in enumerate(queues):
        share = len(range(position, places, len(queues)))
        chosen += queue[:share]
    return chosen
