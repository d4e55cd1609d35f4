"""Renders a diff for a terminal, for a pull request or for a program."""

import json
from itertools import groupby

from skip_registry.escaping import code, one_line
from skip_registry.findings.report_text import COMMENT_LIMIT, within
from skip_registry.review.diff import Change
from skip_registry.wording import count

_NOTHING = "No decision changes."
_MOST_SECTIONS = 60


def _sections(changes: list[Change]) -> list[tuple[str, str, list[Change]]]:
    return [(target, kind, list(members)) for (target, kind), members in groupby(changes, key=lambda it: it[:2])]


def _reach(change: Change) -> str:
    return "" if change.tests in (None, 1) else f" ({count(change.tests or 0, 'test')})"


def as_json(changes: list[Change]) -> str:
    return json.dumps({"changes": [change._asdict() for change in changes]}, indent=2)


def as_text(changes: list[Change]) -> str:
    lines = []
    for target, kind, members in _sections(changes):
        lines.append(f"{one_line(target)}: {kind} ({len(members):,})")
        lines += [f"  {one_line(change.test)}{_reach(change)}" for change in members]
    return "\n".join(lines) or _NOTHING


def as_markdown(changes: list[Change]) -> str:
    sections = _sections(changes)
    shown = sections[:_MOST_SECTIONS]
    lines = ["## Skipper: effect of this change", ""]
    for target, kind, members in shown:
        heading = f"### {code(target[:200])}: {kind} ({len(members):,})"
        bullets = (f"- {code(change.test)}{_reach(change)}" for change in members)
        lines += [heading, "", *within(COMMENT_LIMIT // len(shown) - len(heading), bullets, len(members)), ""]
    if hidden := sum(len(members) for _, _, members in sections[_MOST_SECTIONS:]):
        lines.append(f"… and {count(hidden, 'more change')}; run `skipper diff` to see them.")
    return "\n".join(lines if changes else [*lines, _NOTHING])


RENDERERS = {"text": as_text, "json": as_json, "markdown": as_markdown}
