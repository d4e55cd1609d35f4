"""Renders a history for a terminal or for a program."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from skip_registry.escaping import one_line
from skip_registry.review.history.events import Event
from skip_registry.review.history.timeline import Point


def as_json(rows: Sequence[Point | Event]) -> str:
    return json.dumps({"history": [_record(row) for row in rows]}, indent=2)


def _record(row: Point | Event) -> dict[str, Any]:
    revision = row.revision
    details = row.size._asdict() if isinstance(row, Point) else {"what": row.what, "entries": row.entries}
    return {
        **details,
        "commit": revision.commit,
        "date": revision.date.isoformat(),
        "author": revision.author,
        "subject": revision.subject,
    }


def as_text(rows: Sequence[Point | Event]) -> str:
    lines: list[str] = []
    for row in rows:
        lines += map(one_line, _lines(row))
    return "\n".join(lines)


def _lines(row: Point | Event) -> Iterator[str]:
    revision = row.revision
    what = row.what if isinstance(row, Event) else _size_in_words(row)
    yield f"{revision.date:%Y-%m-%d}  {revision.commit[:12]}  {what}  {revision.subject} ({revision.author})"
    if isinstance(row, Event):
        yield from (f"  {entry}" for entry in row.entries)


def _size_in_words(point: Point) -> str:
    size = point.size
    return f"{size.xfails:>7,} xfails {size.skips:>7,} skips {size.untriaged:>7,} untriaged"


RENDERERS = {"text": as_text, "json": as_json}
