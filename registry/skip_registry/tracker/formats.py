"""A comparison of the registry with its issues, as text, Markdown or JSON."""

import json
from collections.abc import Callable, Iterator
from typing import NamedTuple

from skip_registry.escaping import code, one_line
from skip_registry.store.registry import Registry
from skip_registry.tracker.comparison import Comparison, Drift
from skip_registry.tracker.untracked import Untracked
from skip_registry.wording import count

_MOST_SHOWN = 20
_MOST_LOCATIONS = 3


class _Section(NamedTuple):
    title: str
    lines: list[str]
    remedy: str


def _sections(comparison: Comparison) -> Iterator[_Section]:
    registry = comparison.registry

    def lines(drifts: list[Drift]) -> list[str]:
        return [_describe(drift, registry) for drift in drifts]

    yield _Section(
        "Closed, but still listed",
        lines(comparison.closed_but_listed),
        "Run one's tests with `pytest --skipper-only URL`, then `skipper update`, or reopen it.",
    )
    yield _Section(
        "Fixed, but still open", lines(comparison.fixed_but_open), "`--close` closes those that `--file` opened."
    )
    yield _Section("Moved", lines(comparison.moved), "Cite the new one with `skipper edit OLD --issue NEW`.")
    yield _Section(
        "Causes without an issue",
        [f"{count(len(it.cause.tests), 'test')}: {it.cause.failure}" for it in comparison.untracked],
        "`--file` opens issues for the largest.",
    )
    yield _Section("Unchecked", lines(comparison.unchecked), "")


def _describe(drift: Drift, registry: Registry) -> str:
    line = f"{drift.issue}: {drift.detail}"
    if not drift.entries:
        return line
    locations = [registry.entry_location(entry) for entry in drift.entries]
    if len(locations) > _MOST_LOCATIONS:
        locations[_MOST_LOCATIONS:] = [f"{len(locations) - _MOST_LOCATIONS:,} more"]
    return f"{line} ({count(_selectors(drift, registry), 'selector')} at {', '.join(locations)})"


def _selectors(drift: Drift, registry: Registry) -> int:
    return sum(len(registry.tests(entry)) for entry in drift.entries)


def _page(comparison: Comparison, heading: str, item: Callable[[str], str], aside: str) -> str:
    """`heading` and `aside` are templates for one line each."""
    page = []
    for title, lines, remedy in _sections(comparison):
        if not lines:
            continue
        page.append(heading.format(f"{title} ({len(lines):,})"))
        page += map(item, lines[:_MOST_SHOWN])
        if len(lines) > _MOST_SHOWN:
            page.append(aside.format(f"… and {len(lines) - _MOST_SHOWN:,} more. `--format json` has them all."))
        if remedy:
            page.append(aside.format(remedy))
        page.append("")
    return "\n".join([*page, f"Checked {count(comparison.checked, 'issue')}."])


def as_text(comparison: Comparison) -> str:
    return _page(comparison, "{}", lambda line: f"  {one_line(line)}", "  {}")


def as_markdown(comparison: Comparison) -> str:
    return _page(comparison, "### {}\n", lambda line: f"- {code(line)}", "\n{}")


def as_json(comparison: Comparison) -> str:
    registry = comparison.registry

    def items(drifts: list[Drift]) -> list[dict[str, object]]:
        return [_drift_data(drift, registry) for drift in drifts]

    data = {
        "checked": comparison.checked,
        "closed_but_listed": items(comparison.closed_but_listed),
        "fixed_but_open": items(comparison.fixed_but_open),
        "moved": items(comparison.moved),
        "untracked": [_untracked_data(untracked, registry) for untracked in comparison.untracked],
        "unchecked": items(comparison.unchecked),
    }
    return json.dumps(data, indent=2)


def _drift_data(drift: Drift, registry: Registry) -> dict[str, object]:
    data: dict[str, object] = {
        "issue": drift.issue,
        "detail": drift.detail,
        "entries": [registry.entry_location(entry) for entry in drift.entries],
        "selectors": _selectors(drift, registry),
    }
    if remote := drift.remote:
        data |= {"title": remote.title, "state": remote.state, "state_reason": remote.state_reason}
        data["now_at"] = remote.html_url
    return data


def _untracked_data(untracked: Untracked, registry: Registry) -> dict[str, object]:
    cause = untracked.cause
    return {
        "failure": cause.failure,
        "tests": len(cause.tests),
        "targets": cause.targets,
        "entries": [registry.entry_location(entry) for entry in cause.entries],
    }


RENDERERS = {"text": as_text, "markdown": as_markdown, "json": as_json}
