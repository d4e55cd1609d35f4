"""Renders a history for a terminal or for a program."""

import json
from collections.abc import Iterator, Sequence

from skip_registry.escaping import one_line
from skip_registry.review.history import Counts, Event


def as_json(rows: Sequence[Counts | Event]) -> str:
    records = [row._asdict() for row in rows]
    for record in records:
        it = record.pop("revision")
        record.update(commit=it.commit, date=it.date.isoformat(), author=it.author, subject=it.subject)
    return json.dumps({"history": records}, indent=2)


def as_text(rows: Sequence[Counts | Event]) -> str:
    return "\n".join(one_line(line) for row in rows for line in _lines(row))


def _lines(row: Counts | Event) -> Iterator[str]:
    if isinstance(row, Event):
        what, entries = row.what, row.entries
    else:
        what, entries = f"{row.xfails:>7,} xfails {row.skips:>7,} skips {row.untriaged:>7,} untriaged", []
    it = row.revision
    yield f"{it.date:%Y-%m-%d}  {it.commit[:12]}  {what}  {it.subject} ({it.author})"
    yield from (f"  {entry}" for entry in entries)


RENDERERS = {"text": as_text, "json": as_json}
