"""Finds the fewest conditions that hold in some places and not in others."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from skip_registry.edits.update.evidence import Place
from skip_registry.model.condition import Clause, Condition, accepts, both, evaluate, fixed, merged

#: The facts that explain a result best come first. The project's own axes follow `accelerator`.
_FIRST = ("device", "backend", "accelerator")
_LAST = ("dtype", "target", "chip", "os", "machine", "python")
_MOST_FACTS = 3


class Scope(NamedTuple):
    """An entry's own conditions."""

    when: Condition
    unless: Condition


def narrow(scope: Scope, inside: Sequence[Place], outside: Sequence[Place], *, remainder: bool) -> list[Scope] | None:
    """Scopes that together still hold `inside` and no longer `outside`, or None if the facts can't tell them apart.

    A `remainder` is what is left of an entry. It says where it no longer applies, and so keeps all that is unknown.
    """
    inside, outside = _distinct(inside, scope), _distinct(outside, scope)
    if not outside:
        return [scope]
    if (fewer := _without_values(scope.when, inside, outside)) is not None:
        return [scope._replace(when=fewer)]
    excluding = _cover(outside, inside)
    including = _cover(inside, outside)
    if remainder and not including:
        # A run that never needed its accelerator didn't record it. If it had one after all, its entry merely stays.
        including = _cover(inside, [{"accelerator": None, **place} for place in outside])
    if excluding and (remainder or not including):
        return [scope._replace(unless=merged([*scope.unless, *excluding]))]
    if including:
        return [scope._replace(when=both(scope.when, including))]
    scopes = []
    for place in inside:
        clause = {
            fact: [str(value)] for fact in _facts(place) if (value := place[fact]) and _differs(fact, place, outside)
        }
        rest = [other for other in outside if evaluate([clause], fixed(other)).value is not False]
        if (excluding := _cover(rest, [place])) is None:
            return None
        scopes.append(Scope(both(scope.when, [clause]), merged([*scope.unless, *excluding])))
    return scopes


def _distinct(places: Sequence[Place], scope: Scope) -> list[Place]:
    """An op names tests rather than explains them, so it counts only for an entry that already goes by op."""
    by_op = any("op" in clause for clause in (*scope.when, *scope.unless))
    relevant = ({fact: value for fact, value in place.items() if by_op or fact != "op"} for place in places)
    return list({frozenset(place.items()): place for place in relevant}.values())


def _differs(fact: str, place: Place, others: Sequence[Place]) -> bool:
    return any(other.get(fact, place[fact]) != place[fact] for other in others)


def _facts(place: Place) -> list[str]:
    """The facts that a condition can name the place by, best first."""
    axes = sorted((fact for fact in place if fact not in (*_FIRST, *_LAST)), key=lambda fact: ("." in fact, fact))
    plain, dotted = [fact for fact in axes if "." not in fact], [fact for fact in axes if "." in fact]
    nameable = [fact for fact in dotted if fact.startswith(("env.", "params.")) or place[fact] == "true"]
    return [fact for fact in (*_FIRST, *plain, *_LAST, *nameable) if isinstance(place.get(fact), str) and place[fact]]


def _without_values(when: Condition, inside: Sequence[Place], outside: Sequence[Place]) -> Condition | None:
    """The condition less the alternatives that only `outside` uses, if that is enough."""

    def may_use(place: Place, clause: Clause) -> bool:
        return evaluate([clause], fixed(place)).value is not False

    fewer = []
    for clause in when:
        users = [place for place in inside if may_use(place, clause)]
        leavers = [place for place in outside if may_use(place, clause)]
        if leavers and not users:
            continue
        for fact, values in clause.items():
            if fact != "has" and leavers:
                kept = [
                    value
                    for value in values
                    if any(may_use(place, {fact: [value]}) for place in users)
                    or not any((actual := place.get(fact)) and accepts(fact, [value], actual) for place in leavers)
                ]
                clause = {**clause, fact: kept}
                leavers = [place for place in leavers if may_use(place, clause)]
        fewer.append(clause)
    return fewer if fewer and not any(may_use(place, clause) for place in outside for clause in fewer) else None


def _cover(inside: Sequence[Place], outside: Sequence[Place]) -> Condition | None:
    """Clauses that are true of each place inside and false of each outside."""
    clauses: Condition = []
    for place in inside:
        if not evaluate(clauses, fixed(place)).value:
            fitting = (c for c in _clauses(place) if all(evaluate([c], fixed(o)).value is False for o in outside))
            if (clause := next(fitting, None)) is None:
                return None
            clauses.append(clause)
    return merged(clauses)


def _clauses(place: Place) -> Iterator[Clause]:
    facts = _facts(place)
    for size in range(1, _MOST_FACTS + 1):
        for chosen in combinations(facts, size):
            clause: Clause = {}
            for fact in chosen:
                if fact.startswith("has."):
                    clause.setdefault("has", []).append(fact.removeprefix("has."))
                else:
                    clause[fact] = [str(place[fact])]
            yield clause
