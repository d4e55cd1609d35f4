"""Tells what is new in a registry, for `lint --base`. Moving, narrowing or triaging a test isn't."""

from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.implication import implies
from skip_registry.analysis.overlap import as_test, covers
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.test_id import TestId
from skip_registry.store.registry import Registry


def new_listings(registry: Registry, base: Registry) -> list[Listing]:
    """The listings that do something to a test which the base didn't."""
    return [listing for listing in registry.listings if not listing.excluded and _is_new(listing, registry, base)]


def _is_new(listing: Listing, registry: Registry, base: Registry) -> bool:
    test = as_test(listing.selector)
    if listing.naming == "pytest":
        test, _ = guess(test)
    covering = _covering(listing, test, base)
    excepting = {old.entry.number for old in covering if old.excluded}
    for old in covering:
        is_listed = old.entry.number not in excepting
        if is_listed and _is_as_lenient(old.entry, listing.entry) and implies(listing.entry, old.entry):
            return False
    # A listing that its own entry still excepts does nothing, now as then.
    return not any(own.excluded and own.entry is listing.entry for own in _covering(listing, test, registry))


def _covering(listing: Listing, test: TestId, registry: Registry) -> list[Listing]:
    covering = []
    for other in registry.index.candidates(test):
        is_imported_name = other.naming != "pytest" and other.selector.matches(test, other.naming)
        if is_imported_name or covers(other, listing, test):
            covering.append(other)
    return covering


def _is_as_lenient(old: Entry, new: Entry) -> bool:
    """A skip lets off a test from more than an xfail does, and either from more than an `allow` or a `pass`."""
    if old.action == new.action or old.is_skip:
        return True
    return old.action == "xfail" and not new.is_skip
