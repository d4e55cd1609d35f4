"""The edits that a person asks for by name."""

from collections.abc import Mapping

from skip_registry.analysis.overlap import inside
from skip_registry.decision import conditions_hold, decide
from skip_registry.edits.draft import Draft
from skip_registry.model.condition import fixed
from skip_registry.model.entry import Listing
from skip_registry.model.fact import FactValue
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId

STARTER_MANIFEST = b"""\
version: 1

# What CI runs on. Name one with `pytest --skipper-target NAME`.
# targets:
#   cpu: {device: cpu}
#   compiled: {device: cpu, backend: inductor}

# policy: {require: [issue], max_skips: 200}
"""


def remove(draft: Draft, selector: Selector, test: TestId, facts: Mapping[str, FactValue | None]) -> list[Listing]:
    """Take tests off every entry that may apply under the facts. A wider selector stays, and gets an exception."""
    registry, known = draft.registry, fixed(facts)
    candidates = [listing for listing in inside(selector, registry.listings) if not listing.excluded]
    dropped = [listing for listing in candidates if conditions_hold(listing.entry, known).value is not False]
    decision = decide(registry.index, test, known)
    wider = [it for it in (*decision.applied, *(it for it, _ in decision.undecided)) if it not in dropped]
    for listing in list(wider):
        # A name without its file, as legacy lists have them, is still that test's own line.
        own = listing.selector
        if own.path is None and own.names == test.names and own.params == test.params and own.regex is None:
            wider.remove(listing)
            dropped.append(listing)
    for listing in dropped:
        draft.drop(listing)
    for listing in wider:
        draft.list_in(listing.entry, selector, excluded=True)
    return dropped + wider
