"""What is listed, as `skipper list` shows it."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from skip_registry.decision import conditions_hold
from skip_registry.escaping import one_line
from skip_registry.findings.explain import action_in_words, conditions_in_words
from skip_registry.model.condition import fixed
from skip_registry.model.entry import Listing
from skip_registry.model.fact import FactValue
from skip_registry.store.registry import Registry

Row = dict[str, Any]
_KEYS = ("action", "cause", "strict", "reason", "issue", "owner", "expires")


def rows(
    registry: Registry,
    listings: Iterable[Listing],
    facts: Mapping[str, FactValue | None],
    wanted: Mapping[str, FactValue | None],
) -> list[Row]:
    """The listings whose entries may apply under the facts, and have each wanted value that isn't None."""

    @cache
    def described(number: int) -> Row | None:
        entry = registry.entries[number]
        truth = conditions_hold(entry, fixed(facts))
        if truth.value is False or any(value not in (None, getattr(entry, key)) for key, value in wanted.items()):
            return None
        words = {"summary": action_in_words(entry), "conditions": conditions_in_words(entry)}
        return {key: getattr(entry, key) for key in _KEYS} | words | {"depends_on": sorted(set(truth.facts))}

    return [
        {"test": str(listing.selector), "file": registry.shown(listing.entry.file), "line": listing.line, **entry}
        for listing in listings
        if not listing.excluded and (entry := described(listing.entry.number))
    ]


def as_json(rows: list[Row]) -> str:
    return json.dumps({"tests": rows}, indent=2) + "\n"


def as_text(rows: list[Row], *, narrowed: bool) -> str:
    """Unless some facts `narrowed` the list, what an entry depends on would only repeat its conditions."""

    def line(row: Row) -> str:
        depends = f"depends on {', '.join(row['depends_on'])}" if narrowed and row["depends_on"] else ""
        details = "; ".join(filter(None, (row["summary"], row["conditions"], depends)))
        return one_line(f"{row['file']}:{row['line']}: {row['test']}  [{details}]  {row['reason']}") + "\n"

    return "".join(map(line, rows))
