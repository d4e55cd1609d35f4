"""Renders a report for a terminal, for a pull request or for a program."""

import json
from collections.abc import Callable, Iterator

from skip_registry.escaping import code, one_line
from skip_registry.findings.report import Item, Report
from skip_registry.model.result import Fallback
from skip_registry.verdict import describe_usage
from skip_registry.wording import count

TITLES = {
    "newly_passing": "Newly passing",
    "changed_failures": "Failing in another way",
    "new_failures": "New failures",
    "unfinished": "Unfinished",
    "missing_targets": "Targets that sent no results",
    "flaky": "Flaky",
    "fell_back": "Passed, but fell back",
    "not_exercised": "Listed, but not exercised",
    "unmatched": "Selectors that match no test",
}
#: GitHub refuses a comment of over 65,536 characters.
COMMENT_LIMIT = 60_000
_MOST_LOST = 20

Quote = Callable[[str], str]


def as_json(report: Report) -> str:
    summary = {"runs": report.runs, "targets": report.targets, "verdicts": report.verdicts, "passes": report.passes}
    return json.dumps({**report.lists, "summary": summary}, indent=2)


def as_text(report: Report) -> str:
    lines = []
    for name, title in TITLES.items():
        if items := report.lists[name]:
            lines.append(f"{title} ({len(items):,})")
            shown = _abridged(items) if name == "unfinished" else items
            for subject, *details in (list(_describe(item, one_line)) for item in shown):
                lines += [f"  {subject}", *(f"    {detail}" for detail in details)]
            lines.append("")
    return "\n".join([*lines, *_totals(report, one_line)])


def as_markdown(report: Report) -> str:
    lines = ["## Skipper report", "", *(f"{line}\n" for line in _totals(report, code))]
    sections = {title: report.lists[name] for name, title in TITLES.items() if report.lists[name]}
    for title, items in sections.items():
        described = (list(_describe(item, code)) for item in items)
        bullets = ("\n  - ".join([f"- {subject}", *details]) for subject, *details in described)
        lines += [f"### {title} ({len(items):,})", "", *within(COMMENT_LIMIT // len(sections), bullets, len(items)), ""]
    return "\n".join(lines)


def within(budget: int, bullets: Iterator[str], total: int) -> Iterator[str]:
    """As many bullets as fit in so many characters, and then how many didn't."""
    for number, bullet in enumerate(bullets):
        if (budget := budget - len(bullet) - 1) < 0:
            yield f"- … and {total - number:,} more"
            return
        yield bullet


def _abridged(unfinished: list[Item]) -> Iterator[Item]:
    """Each run, with the first of the tests that it lost."""
    since_run = 0
    for item in unfinished:
        since_run = since_run + 1 if "test" in item else 0
        if since_run <= _MOST_LOST:
            yield item


def _totals(report: Report, quote: Quote) -> Iterator[str]:
    verdicts = ", ".join(f"{number:,} {name.replace('_', ' ')}" for name, number in report.verdicts.most_common())
    yield f"{count(report.runs, 'run')} on {', '.join(map(quote, report.targets[:20]))}: {verdicts or 'no results'}."
    if report.passes.keys() - {"unobserved"}:
        yield f"{describe_usage(report.passes, report.passes['unobserved']).capitalize()}."
    if report.lists["newly_passing"]:
        yield "`skipper update` removes what has been fixed."


def _describe(item: Item, quote: Quote) -> Iterator[str]:
    """The item's subject, then its details."""

    def names(key: str) -> str:
        return ", ".join(map(quote, item[key]))

    if "lost" in item:
        partial = "; the file is partial, cut off in mid-line" if item["partial"] else ""
        lost = count(item["lost"], "test")
        yield f"{quote(item['results'])}: the run on {names('targets')} didn't finish; {lost} never ran{partial}"
        return
    yield quote(item.get("test") or item.get("selector") or item["target"])
    for entry in item.get("entries", [item] if "file" in item else ()):
        yield quote(f"{entry['file']}:{entry['line']}") + (f": {quote(entry['reason'])}" if "reason" in entry else "")
    if "passes_on" in item:
        still = f"; still fails on {names('fails_on')}" if item["fails_on"] else ""
        usage = {"unobserved": "backend use unobserved", "all": "the backend ran it", "part": "accepted fallback"}
        yield f"passes on {names('passes_on')} ({usage[item['usage']]}){still}"
    elif "failure" in item:
        if "expected" in item:
            yield f"expected {quote(item['expected'])}"
        yield f"{item['outcome']} on {names('targets')}: {quote(item['failure'])}"
    elif "fallbacks" in item:
        fallbacks = "; ".join(quote(str(Fallback(**fallback))) for fallback in item["fallbacks"][:8])
        yield f"on {names('targets')} the backend ran {item['usage']} of it: {fallbacks}"
    elif "targets" in item and "results" not in item:
        yield f"on {names('targets')}"


RENDERERS = {"text": as_text, "json": as_json, "markdown": as_markdown}
