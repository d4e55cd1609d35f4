"""Builds the dashboard: one HTML file that needs no network."""

import datetime
import re
from collections import Counter
from collections.abc import Iterable
from importlib import resources
from typing import Any

import jinja2

from skip_registry.decision import conditions_hold
from skip_registry.findings.explain import action_in_words, conditions_in_words
from skip_registry.findings.report import Report
from skip_registry.model.condition import fixed
from skip_registry.model.entry import Entry, Listing
from skip_registry.review.history.timeline import Point, Timeline
from skip_registry.store.registry import Registry

_AGES = ((30, "under a month"), (182, "1 to 6 months"), (365, "6 to 12 months"), (730, "1 to 2 years"))
_WIDTH, _HEIGHT = 1000, 200


def dashboard(registry: Registry, history: Timeline | str, report: Report | None, today: datetime.date) -> str:
    """`history` is the reason that there is none, if there is none."""
    listings = [listing for listing in registry.listings if not listing.excluded]
    sizes = Counter(listing.entry.number for listing in listings)
    weighted = [(registry.entries[number], size) for number, size in sizes.items()]
    since = (
        {}
        if isinstance(history, str)
        else dict(zip((it.key for it in listings), history.dates_listed(listings), strict=True))
    )

    def days(listing: Listing) -> int | None:
        date = since.get(listing.key)
        return max((today - date).days, 0) if date else None

    ages = Counter(_age(days(listing)) for listing in listings)
    order = [*(label for _, label in _AGES), "over 2 years", "not committed"]
    template = resources.files(__package__).joinpath("dashboard.html").read_text("utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["number"] = "{:,}".format
    return environment.from_string(template).render(
        project=registry.root.name,
        today=today,
        total=len(listings),
        skips=sum(size for entry, size in weighted if entry.is_skip),
        untriaged=sum(size for entry, size in weighted if entry.cause == "untriaged"),
        no_history=history if isinstance(history, str) else None,
        chart=None if isinstance(history, str) else _chart(history.points),
        matrix=_matrix(registry, weighted),
        debts={
            "owner": _ranked((entry.owner or "nobody", size) for entry, size in weighted),
            "cause": _ranked((entry.cause or "xfail", size) for entry, size in weighted),
            "age": [(label, ages[label]) for label in order if ages[label]] if since else [],
        },
        report=report,
        data={
            "entries": [_entry_cells(registry, entry) for entry in registry.entries],
            "rows": [(str(it.selector), it.entry.number, it.line, days(it)) for it in listings],
        },
    )


def _entry_cells(registry: Registry, entry: Entry) -> dict[str, Any]:
    return {
        "action": action_in_words(entry),
        "where": conditions_in_words(entry),
        "reason": entry.reason,
        "owner": entry.owner or "",
        "issue": entry.issue or "",
        "link": bool(entry.issue and re.fullmatch(r"(?i)https?://\S+", entry.issue)),
        "file": entry.file,
    }


def _age(days: int | None) -> str:
    return "not committed" if days is None else next((label for most, label in _AGES if days < most), "over 2 years")


def _ranked(weights: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    totals: Counter[str] = Counter()
    for name, size in weights:
        totals[name] += size
    ranked = totals.most_common()
    return ranked if len(ranked) <= 8 else [*ranked[:7], ("others", sum(size for _, size in ranked[7:]))]


def _matrix(registry: Registry, weighted: list[tuple[Entry, int]]) -> dict[str, Any]:
    """How many selectors can apply for each device and backend that the registry names."""
    alike: dict[str, tuple[Entry, int]] = {}
    for entry, size in weighted:
        key = repr((entry.file_when, entry.when, entry.unless))
        alike[key] = entry, size + alike.get(key, (entry, 0))[1]
    clauses = [clause for entry, _ in alike.values() for clause in entry.conditions]
    clauses += [{fact: [value] for fact, value in facts.items()} for facts in registry.manifest.targets.values()]

    def named(*facts: str) -> list[str]:
        return sorted({value for clause in clauses for fact in facts for value in clause.get(fact, ())})

    def cell(device: str, backend: str | None) -> int:
        facts = fixed({"device": device, "accelerator": None if device == "cpu" else device, "backend": backend})
        return sum(size for entry, size in alike.values() if conditions_hold(entry, facts).value is not False)

    backends = [None, *named("backend")]
    rows = {
        device: [cell(device, it) for it in backends]
        for device in dict.fromkeys(["cpu", *named("device", "accelerator")])
    }
    return {"backends": backends, "rows": rows, "most": max(max(row) for row in rows.values()) or 1}


def _chart(counts: list[Point]) -> dict[str, Any] | None:
    """The outlines of a stacked step chart: skips below, xfails above."""
    if not counts:
        return None
    dates = [it.revision.date for it in counts]
    start, span = min(dates), (max(dates) - min(dates)).total_seconds()
    highest = max(it.size.skips + it.size.xfails for it in counts) or 1
    places, furthest = [], 0.0
    for number, date in enumerate(dates):
        # Commits' dates can run backwards. The last 2% shows the present, and within a day commits are spread evenly.
        share = (date - start).total_seconds() / span if span > 86400 else number / len(dates)
        places.append(furthest := max(furthest, share * _WIDTH * 0.98))

    def outline(heights: Iterable[int]) -> str:
        steps = (f"H{x:.1f}V{_HEIGHT * (1 - height / highest):.1f}" for x, height in zip(places, heights, strict=True))
        return f"M0 {_HEIGHT}{''.join(steps)}H{_WIDTH}V{_HEIGHT}Z"

    return {
        "all": outline(it.size.skips + it.size.xfails for it in counts),
        "skips": outline(it.size.skips for it in counts),
        "highest": highest,
        "first": start.date(),
        "last": max(dates).date(),
        "commits": len(counts),
    }
