"""What is listed, as `skipper list` shows it."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from skip_registry.analysis.overlap import inside
from skip_registry.decision import conditions_hold
from skip_registry.escaping import one_line
from skip_registry.findings.explain import action_in_words, conditions_in_words
from skip_registry.model.condition import fixed
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.fact import FactValues
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.store.registry import Registry


class Wanted(NamedTuple):
    """Values that an entry's keys of these names must have. None asks for nothing."""

    action: str | None = None
    cause: str | None = None
    owner: str | None = None

    def admits(self, entry: Entry) -> bool:
        actual = (entry.action, entry.cause, entry.owner)
        return all(wanted in (None, value) for wanted, value in zip(self, actual, strict=True))


class Group(NamedTuple):
    """An entry, and those of its tests that are to be shown."""

    entry: Entry
    listings: list[Listing]
    #: The unknown facts that decide whether it applies.
    depends_on: list[str]


def select(registry: Registry, entries: Iterable[Entry], facts: FactValues, wanted: Wanted) -> list[Group]:
    """The wanted entries that may apply under the facts."""
    known = fixed(facts)
    groups = []
    for entry in filter(wanted.admits, entries):
        truth = conditions_hold(entry, known)
        if truth.value is not False:
            groups.append(Group(entry, registry.tests(entry), sorted(set(truth.facts))))
    return groups


def related_to(selector: Selector, test: TestId, groups: list[Group], registry: Registry) -> list[Group]:
    """Keeps the listings that lie inside the selector, and the wider ones that take in the test that it names."""
    related = [*inside(selector, registry.listings), *registry.index.matching(test)]
    keys = {listing.key for listing in related}
    return [group._replace(listings=[it for it in group.listings if it.key in keys]) for group in groups]


def as_json(groups: list[Group], registry: Registry) -> str:
    rows = []
    for entry, listings, depends_on in groups:
        file = registry.shown(entry.file)
        shared = {
            "action": entry.action,
            "cause": entry.cause,
            "strict": entry.strict,
            "reason": entry.reason,
            "issue": entry.issue,
            "owner": entry.owner,
            "expires": entry.expires,
            "summary": action_in_words(entry),
            "conditions": conditions_in_words(entry),
            "depends_on": depends_on,
        }
        rows += [{"test": str(it.selector), "file": file, "line": it.line, **shared} for it in listings]
    return json.dumps({"tests": rows}, indent=2)


def as_text(groups: list[Group], registry: Registry, *, has_facts: bool) -> str:
    """If no facts were given, what an entry depends on would only repeat its conditions."""
    lines = []
    for entry, listings, depends_on in groups:
        details = [action_in_words(entry), conditions_in_words(entry)]
        if has_facts and depends_on:
            details.append(f"depends on {', '.join(depends_on)}")
        description = one_line(f"[{'; '.join(filter(None, details))}]  {entry.reason}")
        for listing in listings:
            name = one_line(f"{registry.location(listing)}: {listing.selector}")
            lines.append(f"{name}  {description}\n")
    return "".join(lines)
