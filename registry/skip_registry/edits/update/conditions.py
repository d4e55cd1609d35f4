"""Finds the fewest conditions that hold in some places and not in others."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from skip_registry.edits.update.place import Place
from skip_registry.model.condition import Clause, Condition, accepts, both, merged
from skip_registry.model.entry import Entry
from skip_registry.model.fact import is_version
from skip_registry.model.version import has_operator

_MOST_FACTS = 3


class Scope(NamedTuple):
    """An entry's own conditions."""

    when: Condition
    unless: Condition

    @classmethod
    def of(cls, entry: Entry | None) -> "Scope":
        return cls(entry.when, entry.unless) if entry else cls([], [])


class Separator:
    """Remembers its answers, as thousands of tests tend to have the same few places."""

    def __init__(self) -> None:
        self._answers: dict[object, list[Scope] | None] = {}

    def narrow(
        self, entry: Entry | None, inside: Iterable[Place], outside: Iterable[Place], *, remainder: bool = False
    ) -> list[Scope] | None:
        inside, outside = tuple(dict.fromkeys(inside)), tuple(dict.fromkeys(outside))
        question = (entry and entry.number, inside, outside, remainder)
        if question not in self._answers:
            self._answers[question] = narrow(Scope.of(entry), inside, outside, remainder=remainder)
        return self._answers[question]


def narrow(scope: Scope, inside: Sequence[Place], outside: Sequence[Place], *, remainder: bool) -> list[Scope] | None:
    """Scopes that together still hold `inside` and no longer `outside`, or None if the facts can't tell them apart.

    A `remainder` is what is left of an entry. It says where it no longer applies, and so keeps all that is unknown.
    """
    if not outside:
        return [scope]
    if fewer := _without_values(scope.when, inside, outside):
        return [scope._replace(when=fewer)]

    excluding = _cover(outside, inside)
    including = _cover(inside, outside)
    if remainder and not including:
        # A run that never needed its accelerator didn't record it. If it had one after all, its entry merely stays.
        including = _cover(inside, [place.assuming("accelerator", None) for place in outside])
    if excluding and (remainder or not including):
        return [scope._replace(unless=merged([*scope.unless, *excluding]))]
    if including:
        return [scope._replace(when=_restricted(scope.when, including, inside))]
    return _one_for_each(scope, inside, outside)


def _without_values(when: Condition, inside: Sequence[Place], outside: Sequence[Place]) -> Condition | None:
    """The condition less the alternatives that only `outside` uses, if that is enough."""
    fewer = []
    for clause in when:
        users = [place for place in inside if place.needs(clause)]
        leavers = [place for place in outside if place.may_meet(clause)]
        if users or not leavers:
            fewer.append(_without_leavers(clause, users, leavers))
    for clause in fewer:
        if any(place.may_meet(clause) for place in outside):
            return None
    return fewer


def _without_leavers(clause: Clause, users: list[Place], leavers: list[Place]) -> Clause:
    """Drop the values that only the leavers have, one fact at a time, until none of them meets the clause."""
    for fact, values in clause.items():
        if fact == "has" or not leavers:
            continue
        clause = {**clause, fact: [value for value in values if not _only_leavers_have(fact, value, users, leavers)]}
        leavers = [place for place in leavers if place.may_meet(clause)]
    return clause


def _only_leavers_have(fact: str, value: str, users: list[Place], leavers: list[Place]) -> bool:
    if any(place.needs({fact: [value]}) for place in users):
        return False
    return any(accepts(fact, [value], place.facts.get(fact)) for place in leavers)


def _cover(inside: Sequence[Place], outside: Sequence[Place]) -> Condition | None:
    """Clauses that are true of each place inside and false of each outside."""
    clauses: Condition = []
    for place in inside:
        if any(map(place.meets, clauses)):
            continue
        clause = next((it for it in _clauses_for(place) if all(other.fails(it) for other in outside)), None)
        if clause is None:
            return None
        clauses.append(clause)
    return merged(clauses)


def _clauses_for(place: Place) -> Iterator[Clause]:
    """The clauses that are true of the place, shortest and best first."""
    for size in range(1, _MOST_FACTS + 1):
        for facts in combinations(place.names, size):
            yield place.clause(facts)


def _one_for_each(scope: Scope, inside: Sequence[Place], outside: Sequence[Place]) -> list[Scope] | None:
    """Where no one condition will do: for each place, the facts that it differs in, less the places that share them."""
    scopes = []
    for place in inside:
        clause = place.clause(fact for fact in place.names if place.differs_from(outside, fact))
        excluding = _cover([other for other in outside if not other.fails(clause)], [place])
        if excluding is None:
            return None
        scopes.append(Scope(_restricted(scope.when, [clause], [place]), merged([*scope.unless, *excluding])))
    return scopes


def _restricted(when: Condition, clauses: Condition, inside: Sequence[Place]) -> Condition:
    """The condition that holds where both do, less the combinations that no place inside has."""
    restricted: Condition = []
    for wide in when or [{}]:
        restricted += both([wide], [_within_ranges(wide, clause) for clause in clauses])
    return merged([clause for clause in restricted if any(place.may_meet(clause) for place in inside)] or restricted)


def _within_ranges(wide: Clause, clause: Clause) -> Clause:
    """Two ranges of versions are ANDed by a comma."""
    joined = dict(clause)
    for fact, values in clause.items():
        if fact in wide and is_version(fact) and all(map(has_operator, values)):
            joined[fact] = [f"{outer},{inner}" for outer in wide[fact] for inner in values]
    return joined
