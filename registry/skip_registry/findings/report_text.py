"""Lays a report out for a terminal or for a pull request."""

from collections.abc import Iterable, Iterator

from skip_registry.escaping import code, one_line
from skip_registry.findings.report import Report
from skip_registry.findings.report_sections import Group, Quote, Section, sections_of
from skip_registry.verdict import describe_usage
from skip_registry.wording import count

#: The lines that the sections may take in a terminal. Each section shows its first group, whatever that takes.
SCREEN = 40
#: GitHub refuses a comment of over 65,536 characters.
COMMENT_LIMIT = 60_000
_EXAMPLES_IN_MARKDOWN = 5
_MOST_TARGETS = 20


def as_text(report: Report, *, whole: bool = False) -> str:
    """Every test is named if that fits a screen, or if `whole` asks for it."""
    sections = sections_of(report, one_line)
    if whole or _height_in_full(sections) <= SCREEN:
        return "\n".join([*_in_full(sections), *_totals(report, one_line)])
    return "\n".join([*_abridged(sections), *_totals(report, one_line), "`skipper report --all` names every test."])


def _height_in_full(sections: list[Section]) -> int:
    height = 0
    for section in sections:
        height += 2 + sum(len(group.subjects) + len(group.details) for group in section.groups)
    return height


def _in_full(sections: list[Section]) -> Iterator[str]:
    for section in sections:
        yield section.heading
        for group in section.groups:
            yield from (f"  {one_line(subject)}" for subject in group.subjects)
            yield from (f"    {detail}" for detail in group.details)
        yield ""


def _abridged(sections: list[Section]) -> Iterator[str]:
    for section, shown in zip(sections, _groups_that_fit(sections), strict=True):
        yield section.heading
        for group in section.groups[:shown]:
            yield f"  {_subjects(group, one_line, most=1)}"
            yield from (f"    {detail}" for detail in group.details)
        if rest := section.groups[shown:]:
            yield f"  … and {sum(len(group.subjects) for group in rest):,} more, in {count(len(rest), 'group')}"
        yield ""


def _groups_that_fit(sections: list[Section]) -> list[int]:
    """How many groups each section shows. They take turns, so that a long section doesn't crowd out the others."""
    shown = [0] * len(sections)
    room = SCREEN - 3 * len(sections)
    for turn in range(SCREEN):
        for position, section in enumerate(sections):
            if shown[position] == turn < len(section.groups):
                height = 1 + len(section.groups[turn].details)
                if turn == 0 or height <= room:
                    shown[position] += 1
                    room -= height
    return shown


def _subjects(group: Group, quote: Quote, most: int) -> str:
    named = ", ".join(map(quote, group.subjects[:most]))
    others = len(group.subjects) - most
    return f"{named} and {others:,} more" if others > 0 else named


def as_markdown(report: Report) -> str:
    lines = ["## Skipper report", ""]
    for line in _totals(report, code):
        lines += [line, ""]
    sections = sections_of(report, code)
    for section in sections:
        bullets = within(COMMENT_LIMIT // len(sections), map(_bullet, section.groups), len(section.groups))
        lines += [f"### {section.heading}", "", *bullets, ""]
    return "\n".join(lines)


def _bullet(group: Group) -> str:
    return "\n  - ".join([f"- {_subjects(group, code, _EXAMPLES_IN_MARKDOWN)}", *group.details])


def within(budget: int, bullets: Iterable[str], total: int) -> Iterator[str]:
    """As many bullets as fit in so many characters, and then how many didn't."""
    for number, bullet in enumerate(bullets):
        budget -= len(bullet) + 1
        if budget < 0:
            yield f"- … and {total - number:,} more"
            return
        yield bullet


def _totals(report: Report, quote: Quote) -> Iterator[str]:
    totals = report.totals
    targets = ", ".join(map(quote, totals.targets[:_MOST_TARGETS]))
    yield f"{count(totals.runs, 'run')} on {targets}, with results for {count(totals.tests, 'test')}."
    if totals.passes.keys() - {"unobserved"}:
        yield f"{describe_usage(totals.passes, totals.passes['unobserved']).capitalize()}."
    if fixed := sum(bool(item.fixed_on) for item in report.newly_passing):
        yield f"`skipper update` removes what has been fixed: {count(fixed, 'test')}."
