"""Rules that compare selectors with the tests: with their source, which is never run, and with results."""

import re
from collections.abc import Iterator

from skip_registry.findings.lint.context import Context
from skip_registry.findings.lint.rule import Violation, rule
from skip_registry.findings.similar_names import SimilarNames
from skip_registry.model.entry import Listing
from skip_registry.wording import count

_BROAD = 20
_SPEAKS_OF_MANY = re.compile(r"(?i)\b(all|any|every|each|whole|entire|module|file|folder|suite|class)\b")


@rule("unmatched", "error")
def unmatched(context: Context) -> Iterator[Violation]:
    """With `--results`: the selector matches no test, although its targets searched wherever one could be.

    The message gives the nearest name, and `skipper update --prune` replaces or removes the selector.
    """
    if context.coverage is None:
        return
    similar = SimilarNames(context.coverage)
    for listing in context.unmatched.values():
        remedy = "Remove it, or run `skipper update --prune`."
        if nearest := similar.nearest(listing.selector):
            remedy = f"The nearest name is {nearest[0].selector}."
        yield Violation(listing, f"{listing.selector} matches no collected test. {remedy}")


@rule("missing-test", "error", spares_untriaged=True)
def missing_test(context: Context) -> Iterator[Violation]:
    """The selector's file, class or function isn't in the source.

    Correct the selector, or remove it. Tests that may be generated or inherited raise no alarm.
    """
    paths = {listing.selector.path: listing for listing in context.registry.listings}
    missing_paths = {path: _missing_path(context, listing) for path, listing in paths.items()}
    for listing in context.registry.listings:
        missing = missing_paths[listing.selector.path] or _missing_name(context, listing)
        if missing is None or listing.key in context.unmatched:
            continue
        was_collected = context.coverage and context.coverage.tests_of(listing)
        if not was_collected:
            yield Violation(listing, f"{missing}. Correct the selector, or remove it.")


def _missing_path(context: Context, listing: Listing) -> str | None:
    path = listing.selector.path
    if path is None:
        return None
    if "*" not in path:
        return None if context.sources.exists(path) else f"there is no file or folder {path}"
    anything_there = listing.selector._replace(names=())
    return None if any(map(anything_there.may_be_in, context.sources.files)) else f"no file matches {path}"


def _missing_name(context: Context, listing: Listing) -> str | None:
    path, names = listing.selector.path, listing.selector.names
    if not names or listing.naming != "pytest":
        return None
    if "." in names[0]:  # It is a doctest, which is named for a module.
        return None
    # An imported list names thousands of tests from other repositories.
    if path is None and (listing.entry.is_untriaged or not context.sources.modules):
        return None
    for file in context.sources.holders(listing.selector):
        outline = context.outline(file)
        if outline is None:
            return None
        if outline.may_have(names) if path else outline.may_have_anywhere(names):
            return None
    return f"{path or 'the suite'} has no {'::'.join(names)}"


@rule("broad-selector", "advice")
def broad_selector(context: Context) -> Iterator[Violation]:
    """A wildcard or a skip disables 20 tests or more, and its reason has no word such as "all", "every" or "whole".

    It may hide healthy tests. Narrow it, or say in the reason that all of them fail.
    """
    for entry in context.triaged:
        if not entry.disables or "import" in entry.during or _SPEAKS_OF_MANY.search(entry.reason):
            continue
        for listing in context.registry.tests(entry):
            size = len(context.known_tests(listing)) if _may_be_broad(context, listing) else 0
            if size >= _BROAD:
                message = (
                    f"{listing.selector} covers {count(size, 'test')}, and its reason doesn't say that all fail. "
                    "Narrow it, or say so."
                )
                yield Violation(listing, message)


def _may_be_broad(context: Context, listing: Listing) -> bool:
    selector = listing.selector
    if selector.is_wild:
        return True
    # Only results can show how many cases one function has.
    is_one_function = bool(selector.names) and selector.names[-1].startswith("test")
    return listing.entry.is_skip and (context.coverage is not None or not is_one_function)
