"""The commits that changed what the registry says of one test."""

from typing import Literal, NamedTuple

from skip_registry.analysis.overlap import inside
from skip_registry.findings.explain import action_in_words, conditions_in_words
from skip_registry.memory import without_gc
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.review.history.steps import Position, Walk
from skip_registry.store.repository import Repository, Revision

What = Literal["disabled", "changed", "enabled again"]


class Event(NamedTuple):
    revision: Revision
    what: What
    #: Each entry that lists the test after the commit, in words.
    entries: list[str]


@without_gc()
def events(repository: Repository, selector: Selector, test: TestId) -> list[Event]:
    """`test` is what the selector names. Moving an entry between files, or rewording it, is no event."""
    walk = Walk(repository, Position())
    by_file: dict[str, list[Entry]] = {}
    before: list[Entry] = []
    found = []
    for revision in repository.revisions():
        for change in walk.step(revision):
            if _naming(change.removed + change.added, selector, test):
                by_file[change.name] = _entries_for(walk.whole_file(change.name), selector, test)
        after = []
        for entries in by_file.values():
            after += entries
        if set(map(_meaning, after)) != set(map(_meaning, before)):
            found.append(Event(revision, _what_happened(before, after), sorted(set(map(_describe, after)))))
        before = after
    return found


def _naming(listings: list[Listing], selector: Selector, test: TestId) -> list[Listing]:
    return _matching(listings, test) + inside(selector, listings)


def _matching(listings: list[Listing], test: TestId) -> list[Listing]:
    return [listing for listing in listings if listing.selector.matches(test, listing.naming)]


def _entries_for(listings: list[Listing], selector: Selector, test: TestId) -> list[Entry]:
    naming = _naming(listings, selector, test)
    excepting = {listing.entry.number for listing in _matching(naming, test) if listing.excluded}
    return [listing.entry for listing in naming if not listing.excluded and listing.entry.number not in excepting]


def _what_happened(before: list[Entry], after: list[Entry]) -> What:
    was_disabled = any(entry.disables for entry in before)
    is_disabled = any(entry.disables for entry in after)
    if was_disabled == is_disabled:
        return "changed"
    return "disabled" if is_disabled else "enabled again"


def _meaning(entry: Entry) -> str:
    return f"{action_in_words(entry)} {conditions_in_words(entry)}".strip()


def _describe(entry: Entry) -> str:
    return f"{_meaning(entry)}: {entry.reason} ({entry.file})"
