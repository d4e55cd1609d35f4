"""Renders a diff for a terminal, for a pull request or for a program."""

import json
from itertools import groupby
from typing import NamedTuple

from skip_registry.escaping import code, one_line
from skip_registry.findings.report_text import COMMENT_LIMIT, within
from skip_registry.review.diff.changes import Change
from skip_registry.wording import count

_NOTHING = "No decision changes."
_MOST_SECTIONS = 60
_LONGEST_HEADING = 200


class _Section(NamedTuple):
    target: str
    kind: str
    changes: list[Change]


def _sections(changes: list[Change]) -> list[_Section]:
    groups = groupby(changes, key=lambda change: (change.target, change.kind))
    return [_Section(target, kind, list(members)) for (target, kind), members in groups]


def _reach(change: Change) -> str:
    if change.tests is None or change.tests == 1:
        return ""
    return f" ({count(change.tests, 'test')})"


def as_json(changes: list[Change]) -> str:
    return json.dumps({"changes": [change._asdict() for change in changes]}, indent=2)


def as_text(changes: list[Change]) -> str:
    lines = []
    for section in _sections(changes):
        lines.append(f"{one_line(section.target)}: {section.kind} ({len(section.changes):,})")
        lines += [f"  {one_line(change.test)}{_reach(change)}" for change in section.changes]
    return "\n".join(lines) or _NOTHING


def as_markdown(changes: list[Change]) -> str:
    """It fits in one comment on GitHub, with the room shared evenly among its sections."""
    lines = ["## Skipper: effect of this change", ""]
    sections = _sections(changes)
    shown, hidden = sections[:_MOST_SECTIONS], sections[_MOST_SECTIONS:]
    for section in shown:
        heading = f"### {code(section.target[:_LONGEST_HEADING])}: {section.kind} ({len(section.changes):,})"
        room = COMMENT_LIMIT // len(shown) - len(heading)
        bullets = (f"- {code(change.test)}{_reach(change)}" for change in section.changes)
        lines += [heading, "", *within(room, bullets, len(section.changes)), ""]
    if hidden:
        more = sum(len(section.changes) for section in hidden)
        lines.append(f"… and {count(more, 'more change')}; run `skipper diff` to see them.")
    if not sections:
        lines.append(_NOTHING)
    return "\n".join(lines)


RENDERERS = {"text": as_text, "json": as_json, "markdown": as_markdown}
