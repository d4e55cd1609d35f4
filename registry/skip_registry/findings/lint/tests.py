"""Rules that compare selectors with the tests: with their source, which is never run, and with results."""

import re
from collections.abc import Iterator

from skip_registry.findings.lint.core import Context, Finding
from skip_registry.findings.similar_names import SimilarNames
from skip_registry.model.entry import Listing
from skip_registry.wording import count

BROAD = 20
_SPEAKS_OF_MANY = re.compile(r"(?i)\b(all|any|every|each|whole|entire|module|file|folder|suite|class)\b")


def missing_tests(context: Context) -> Iterator[Finding]:
    coverage = context.coverage
    unmatched = {id(listing) for listing in coverage.unmatched()} if coverage else set()
    successors = SimilarNames(coverage) if coverage else None
    for listing in context.registry.listings:
        if successors and id(listing) in unmatched:
            nearest = successors.nearest(listing.selector)
            remedy = "Remove it, or run `skipper update --prune`."
            if nearest:
                remedy = f"The nearest name is {nearest.selector}."
            yield context.finding("unmatched", listing, f"{listing.selector} matches no collected test. {remedy}")
        elif (what := _missing(context, listing)) and not (coverage and coverage.tests_of(listing)):
            yield context.finding("missing-test", listing, f"{what}. Correct the selector, or remove it.")


def _missing(context: Context, listing: Listing) -> str | None:
    selector, sources = listing.selector, context.sources
    path, names = selector.path, selector.names
    if path is not None and "*" not in path:
        if not sources.exists(path):
            return f"there is no file or folder {path}"
    elif path is not None and not any(map(selector.may_be_in, sources.files)):
        return f"no file matches {path}"
    # Imported lists name thousands of tests from other repositories, and a doctest's name is a module's.
    if not names or listing.naming != "pytest" or "." in names[0]:
        return None
    if path is None and (listing.entry.cause == "untriaged" or not sources.modules):
        return None
    for file in sources.holders(selector):
        outline = context.outline(file)
        if outline is None or (outline.may_have(names) if path else outline.may_have_anywhere(names)):
            return None
    return f"{path or 'the suite'} has no {'::'.join(names)}"


def broad_selectors(context: Context) -> Iterator[Finding]:
    for entry in context.triaged:
        if _SPEAKS_OF_MANY.search(entry.reason) or "import" in entry.during:
            continue
        for listing in context.registry.tests(entry):
            selector = listing.selector
            is_one_function = selector.names and selector.names[-1].startswith("test") and "*" not in selector.text
            if selector.is_wild or (entry.is_skip and (context.coverage or not is_one_function)):
                tests = context.coverage.tests_of(listing) if context.coverage else context.written_tests(listing)
                if len(tests) >= BROAD:
                    message = (
                        f"{selector} covers {count(len(tests), 'test')}, and its reason doesn't say that all fail. "
                        "Narrow it, or say so."
                    )
                    yield context.finding("broad-selector", listing, message)
