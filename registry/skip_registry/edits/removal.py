"""Takes tests or whole entries off the list, everywhere or only under some facts."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

from skip_registry.analysis.merges import comment_in
from skip_registry.analysis.outline import Outline
from skip_registry.analysis.overlap import inside, may_overlap
from skip_registry.analysis.source import Sources
from skip_registry.decision import conditions_hold, decide
from skip_registry.edits.draft import Draft
from skip_registry.edits.filing import Filing
from skip_registry.edits.narrowing import Remainder, Where, remainder
from skip_registry.edits.render import Commented, key_data
from skip_registry.model.condition import fixed
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.fact import FactValues
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.store.values import selector_data


class Removed(NamedTuple):
    """What became of one listing."""

    listing: Listing
    #: The tests that go: all of the listing's, or some of them, which go under `except`.
    selector: Selector
    is_exception: bool
    #: Where they stay listed. None is nowhere.
    remainder: Remainder | None


class Removal:
    """Collects what is to go, and puts it in the draft on `flush`."""

    def __init__(self, draft: Draft, where: Where) -> None:
        self._draft = draft
        self._registry = draft.registry
        self._where = where
        self._sources = Sources(draft.registry.root)
        self._removed: defaultdict[int, list[Removed]] = defaultdict(list)
        self._lines: dict[str, list[bytes]] = {}

    def remove_entry(self, entry: Entry) -> list[Removed]:
        """Nothing is removed if the entry can't apply under the facts."""
        if conditions_hold(entry, fixed(self._where.facts)).value is False:
            return []
        rest = remainder(entry, self._where, {}, self._registry.manifest)
        removed = [Removed(listing, listing.selector, False, rest) for listing in self._registry.tests(entry)]
        self._removed[entry.number] = removed
        return removed

    def remove_tests(
        self, selector: Selector, test: TestId, own_facts: FactValues, only_from: Collection[Entry] = ()
    ) -> list[Removed]:
        """`test` is what the selector names, and `own_facts` those that it brings to any target."""
        facts = fixed({**self._where.facts, **own_facts})
        whole = {}
        for listing in inside(selector, self._registry.listings):
            if not listing.excluded and conditions_hold(listing.entry, facts).value is not False:
                whole[listing.key] = listing

        decision = decide(self._registry.index, test, facts)
        wider = []
        for listing in (*decision.applied, *(listing for listing, _ in decision.undecided)):
            if listing.key in whole or self._names_only(listing, test):
                whole[listing.key] = listing
            else:
                wider.append(listing)

        removed = []
        for listing in (*whole.values(), *wider):
            if not only_from or listing.entry in only_from:
                rest = remainder(listing.entry, self._where, own_facts, self._registry.manifest)
                is_exception = listing.key not in whole
                removed.append(Removed(listing, selector if is_exception else listing.selector, is_exception, rest))
                self._removed[listing.entry.number].append(removed[-1])
        return removed

    def _names_only(self, listing: Listing, test: TestId) -> bool:
        """A name without its file, as legacy lists have them, is a test's own line unless another test shares it."""
        own = listing.selector
        if own.path is not None or own.regex is not None or (own.names, own.params) != (test.names, test.params):
            return False
        if listing.naming == "keyword" or set(self._sources.mentioning(own.names[0])) - {test.path}:
            return False
        try:
            in_the_file = Outline(self._sources.text(test.path).encode()).tests()
        except SyntaxError:
            return False
        others = (TestId(test.path, names, test.params) for names in in_the_file if names != test.names)
        return not any(own.matches(other, listing.naming) for other in others)

    def flush(self) -> None:
        filing = Filing(self._draft)
        for number, removed in self._removed.items():
            entry = self._registry.entries[number]
            if self._narrow_in_place(entry, removed):
                continue
            for it in removed:
                if it.is_exception:
                    self._draft.list_in(entry, it.selector, excluded=True)
                else:
                    self._draft.drop(it.listing)
                if it.remainder:
                    self._list_again(filing, it, it.remainder)
        filing.flush()

    def _narrow_in_place(self, entry: Entry, removed: list[Removed]) -> bool:
        """Where all of an entry's tests stay under the same conditions, it keeps its lines and comments."""
        rest = removed[0].remainder
        is_uniform = all(it.remainder == rest and not it.is_exception for it in removed)
        is_whole = len({it.listing.key for it in removed}) == len(self._registry.tests(entry))
        if not (rest and is_uniform and is_whole):
            return False
        for key, condition in rest._asdict().items():
            if condition != getattr(entry, key):
                self._draft.set(entry, key, key_data(key, condition))
        return True

    def _list_again(self, filing: Filing, removed: Removed, rest: Remainder) -> None:
        """Lists the tests under a copy of their entry, with the conditions that remain."""
        entry, selector, is_part = removed.listing.entry, removed.selector, removed.is_exception
        exceptions = [it.selector for it in self._registry.exceptions(entry)]
        if is_part or entry.naming == "pytest":
            exceptions = [exception for exception in exceptions if may_overlap(exception, selector)]
        keys = {
            **self._registry.typed[entry.number],
            "tests": None,
            "except": list(map(selector_data, exceptions)),
            "when": key_data("when", rest.when),
            "unless": key_data("unless", rest.unless),
        }
        if is_part:  # The selector is the person's, who names tests as pytest does.
            keys["naming"] = None
        keys = {key: value for key, value in keys.items() if value}
        typed = selector_data(selector)
        comment = None if is_part else self._comment_of(removed.listing)
        if comment and isinstance(typed, str):
            self._draft.add(entry.file, {"tests": [Commented(typed, comment)], **keys})
        else:
            filing.file(entry.file, keys, [selector])

    def _comment_of(self, listing: Listing) -> str | None:
        """The comment that would be lost with the listing's line, if the listing has that to itself."""
        entry = listing.entry
        if self._registry.typed[entry.number].lines["tests"] == listing.line:
            return None
        if entry.file not in self._lines:
            self._lines[entry.file] = self._registry.snapshot[entry.file].splitlines()
        return comment_in(self._lines[entry.file][listing.line - 1])
