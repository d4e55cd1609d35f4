"""Rules about an entry's `except`."""

from collections.abc import Iterator

from skip_registry.findings.lint.context import Context
from skip_registry.findings.lint.rule import Violation, rule
from skip_registry.model.entry import Listing
from skip_registry.model.test_id import TestId
from skip_registry.wording import count


@rule("idle-except", "error")
def idle_except(context: Context) -> Iterator[Violation]:
    """An `except` names none of its entry's tests, which is usually a typo.

    Correct it, or use `--fix`.
    """
    for listing in context.registry.listings:
        if listing.excluded and context.exceptions.is_idle(listing):
            message = f"{listing.selector} is not among this entry's tests, so it excepts nothing. Remove it."
            yield Violation(listing, message, fix="drop")


@rule("all-excepted", "advice")
def all_excepted(context: Context) -> Iterator[Violation]:
    """Every test that a selector matches is under its own entry's `except`, so it lists nothing.

    Remove it. `--fix` does when one exception covers the whole selector. When only `--results` show it, the selector
    would still list a test that is added later, so `--fix` leaves it to you or to `skipper update`.
    """
    for listing in context.registry.listings:
        if listing.excluded or not context.exceptions.has_any(listing.entry):
            continue
        if exception := context.exceptions.cancelling(listing):
            message = f"{listing.selector} lists nothing: line {exception.line} excepts all of it. Remove it."
            yield Violation(listing, message, fix="drop")
        elif tests := _collected_if_all_excepted(context, listing):
            matches = count(len(tests), "collected test")
            yield Violation(listing, f"{listing.selector} lists nothing: `except` has its {matches}. Remove it.")


def _collected_if_all_excepted(context: Context, listing: Listing) -> list[TestId]:
    if not context.coverage or not context.coverage.sees_all(listing.selector, listing.naming):
        return []
    tests = context.known_tests(listing)
    for test in tests:
        matching = context.registry.index.matching(test)
        if not any(other.excluded and other.entry is listing.entry for other in matching):
            return []
    return tests
