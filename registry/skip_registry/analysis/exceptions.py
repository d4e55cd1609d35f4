"""What an entry's `except` does to selectors, its own and other entries'."""

from collections.abc import Iterator
from functools import cached_property

from skip_registry.analysis.overlap import OverlapIndex, as_test, covers, intersection
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.selector import Selector
from skip_registry.store.registry import Registry


class Exceptions:
    """An entry can have thousands of exceptions, so each entry's are indexed when they are first asked about."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._by_entry: dict[int, _EntrySelectors] = {}

    def _of(self, entry: Entry) -> "_EntrySelectors":
        if entry.number not in self._by_entry:
            self._by_entry[entry.number] = _EntrySelectors(self._registry, entry)
        return self._by_entry[entry.number]

    def has_any(self, entry: Entry) -> bool:
        return self._registry.listed[entry.number][-1].excluded

    def may_leave_out(self, entry: Entry, listing: Listing) -> bool:
        """Whether the entry may except a test of the listing that the listing's own entry doesn't."""
        if not self.has_any(entry):
            return False
        theirs, own = self._of(entry), self._of(listing.entry)
        if listing.naming != "pytest":  # Its text doesn't tell which tests it has.
            return not theirs.excepted <= own.excepted
        return any(selector.key not in own.excepted for selector in theirs.exceptions.overlapping(listing.selector))

    def is_idle(self, exception: Listing) -> bool:
        """Whether the exception is sure to name none of its entry's tests."""
        if exception.entry.naming != "pytest" or any(self._covering(exception)):
            return False
        return not any(self._of(exception.entry).tests.overlapping(exception.selector))

    def cancelling(self, listing: Listing) -> Listing | None:
        """An exception of the listing's own entry that is sure to take out all of its tests."""
        return next(self._covering(listing), None) if self.has_any(listing.entry) else None

    def taken_out_by(self, exception: Listing) -> Iterator[Selector]:
        """What an exception takes out of each of its entry's selectors: `a.py::test_x` for `test_x` and `a.py`."""
        if exception.entry.naming == "pytest" and not any(self._covering(exception)):
            for selector in self._of(exception.entry).tests.overlapping(exception.selector):
                if common := intersection(selector, exception.selector):
                    yield common

    def _covering(self, listing: Listing) -> Iterator[Listing]:
        """The listings that cover this one from the other list of its entry: `except` for `tests`, and the reverse."""
        test = as_test(listing.selector)
        for other in self._registry.index.candidates(test):
            if other.entry is listing.entry and other.excluded != listing.excluded and covers(other, listing, test):
                yield other


class _EntrySelectors:
    def __init__(self, registry: Registry, entry: Entry) -> None:
        self._tests: list[Selector] = [listing.selector for listing in registry.tests(entry)]
        self._exceptions: list[Selector] = [listing.selector for listing in registry.exceptions(entry)]
        self.excepted = {selector.key for selector in self._exceptions}

    @cached_property
    def tests(self) -> OverlapIndex:
        return OverlapIndex(self._tests)

    @cached_property
    def exceptions(self) -> OverlapIndex:
        return OverlapIndex(self._exceptions)
