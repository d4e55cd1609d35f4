"""Writes a ranking for a terminal, for a page or for a program."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from skip_registry.escaping import code, one_line
from skip_registry.findings.triage.ranking import RankedCause, Ranking
from skip_registry.store.registry import Registry
from skip_registry.wording import count

#: So many causes fit a screen.
SHOWN = 10
_FIXES = 5
_EXAMPLES = 3
_NAMED = 3
_LONGEST_LABEL = 160

Quote = Callable[[str], str]


class Page(NamedTuple):
    """A ranking, with what it takes to write it."""

    ranking: Ranking
    registry: Registry | None
    #: What didn't count, a line each.
    notes: Sequence[str]
    #: None shows every cause.
    most: int | None = SHOWN


def as_text(page: Page) -> str:
    lines = list(headline(page.ranking))
    width = len(f"{page.ranking.blocked:,}")
    if page.ranking.causes:
        lines.append("")
    for cause in page.ranking.causes[: page.most]:
        figures = f"{len(cause.tests):>{width},} {_share(len(cause.tests), page.ranking):>4}  "
        lines.append(figures + one_line(_label(cause)))
        for details in (extent(cause, one_line), _whereabouts(cause, page, one_line)):
            if text := "; ".join(details):
                lines.append(" " * len(figures) + text)
    return "\n".join([*lines, *_rest(page)])


def as_markdown(page: Page) -> str:
    lines = ["## What to fix next", "", " ".join(headline(page.ranking)), ""]
    if page.ranking.causes:
        lines += [f"| {page.ranking.unit.title()}s | Share | Cause | Extent | Entries |", "|--:|--:|---|---|---|"]
    for cause in page.ranking.causes[: page.most]:
        cells = [
            f"{len(cause.tests):,}",
            _share(len(cause.tests), page.ranking),
            code_in_table(_label(cause)),
            "; ".join(extent(cause, code_in_table)),
            "; ".join(_whereabouts(cause, page, code_in_table)),
        ]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join([*lines, "", *_rest(page)]).rstrip()


def as_json(page: Page) -> str:
    ranking = page.ranking
    causes = [_cause_data(cause, page) for cause in ranking.causes]
    return json.dumps(
        {"causes": causes, "blocked": ranking.blocked, "unit": ranking.unit, "notes": page.notes}, indent=2
    )


def code_in_table(text: str) -> str:
    """A bar ends a table's cell even inside a code span."""
    return code(text).replace("|", "\\|")


def _cause_data(cause: RankedCause, page: Page) -> dict[str, object]:
    return {
        "tests": len(cause.tests),
        "failure": cause.failure,
        "kind": cause.kind,
        "targets": cause.targets,
        "ops": cause.ops,
        "dtypes": cause.dtypes,
        "examples": cause.tests[: _EXAMPLES if page.most else None],
        "entries": _locations(cause, page),
        "unlisted": cause.unlisted,
        "owner": cause.owner,
        "issue": cause.issue,
    }


def headline(ranking: Ranking) -> Iterator[str]:
    """The sentences that say how much a few fixes would do."""
    if not ranking.causes:
        yield "Nothing is listed." if ranking.unit == "selector" else "No test fails, falls back or is disabled."
        return
    blocked = count(ranking.blocked, ranking.unit)
    yield f"{count(len(ranking.causes), 'cause')} behind {blocked}."
    fixes = [cause for cause in ranking.causes if cause.is_known][:_FIXES]
    if fixes and len(ranking.causes) > 1:
        # Two fixes can be worth nearly as much as five, which is worth knowing before one starts.
        sizes = sorted({min(2, len(fixes)), len(fixes)} - {len(ranking.causes)}) or [1]
        shares = [_share(ranking.freed_by(fixes[:size]), ranking) for size in sizes]
        first = "The first fix" if sizes[0] == 1 else f"The first {sizes[0]} fixes"
        more = f", and the first {sizes[1]} would free {shares[1]}" if len(sizes) > 1 else ""
        yield f"{first} would free {shares[0]} of them{more}."


def _share(tests: int, ranking: Ranking) -> str:
    """Rounded down, so that 100% means all."""
    percent = 100 * tests // ranking.blocked
    return "<1%" if tests and not percent else f"{percent}%"


def _label(cause: RankedCause) -> str:
    label = cause.failure
    return label if len(label) <= _LONGEST_LABEL else f"{label[:_LONGEST_LABEL]}…"


def extent(cause: RankedCause, quote: Quote) -> Iterator[str]:
    """A phrase each for the cause's targets, ops and dtypes."""
    if cause.targets not in ((), ("default",)):
        yield f"on {_some(cause.targets, quote)}"
    for noun, values in (("op", cause.ops), ("dtype", cause.dtypes)):
        if values:
            yield f"{noun}{'s' if len(values) > 1 else ''} {_some(values, quote)}"


def _whereabouts(cause: RankedCause, page: Page, quote: Quote) -> Iterator[str]:
    """Where to start: the entries and who has them, or else a test to run."""
    locations = _locations(cause, page)
    if not locations:
        yield f"{'not listed; ' if page.registry else ''}such as {quote(cause.tests[0])}"
        return
    yield _some(locations, quote, most=1)
    if cause.unlisted:
        yield f"{cause.unlisted:,} not listed"
    yield from map(quote, filter(None, (cause.owner, cause.issue)))


def _locations(cause: RankedCause, page: Page) -> list[str]:
    if page.registry is None:
        return []
    return [f"{page.registry.shown(entry.file)}:{entry.line}" for entry in cause.entries]


def _some(values: Sequence[str], quote: Quote, most: int = _NAMED) -> str:
    named = ", ".join(map(quote, values[:most]))
    return f"{named} and {len(values) - most:,} more" if len(values) > most else named


def _rest(page: Page) -> Iterator[str]:
    ranking = page.ranking
    if page.most is not None and (rest := ranking.causes[page.most :]):
        tests = ranking.blocked - ranking.freed_by(ranking.causes[: page.most])
        yield f"… and {count(len(rest), 'more cause')}, behind {count(tests, ranking.unit)}. `--all` shows them."


RENDERERS = {"text": as_text, "markdown": as_markdown, "json": as_json}
