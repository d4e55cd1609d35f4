"""A decorator's condition, in the form in which entries can state it: an OR of `when` and `unless` pairs."""

from typing import NamedTuple

from skip_registry.model.condition import Clause, Condition, both

_MOST_WAYS = 16


class Unstatable(Exception):
    """The decorator has to stay in the source, and the message says why."""


class Way(NamedTuple):
    """One way for a predicate to be true: `when` holds, and no clause of `unless` does."""

    when: Clause
    unless: Condition


#: A predicate is true if any of its ways is.
Predicate = list[Way]
ALWAYS: Predicate = [Way({}, [])]
NEVER: Predicate = []


def any_of(condition: Condition) -> Predicate:
    return [Way(clause, []) for clause in condition]


def conjunction(first: Predicate, second: Predicate) -> Predicate:
    ways = []
    for one in first:
        for other in second:
            for when in _both_clauses(one.when, other.when):
                ways.append(Way(when, [*one.unless, *other.unless]))
    if len(ways) > _MOST_WAYS:
        raise Unstatable("its condition is too involved")
    return ways


def _both_clauses(first: Clause, second: Clause) -> Condition:
    """One clause that holds where both do, or none if they exclude each other."""
    if not first and not second:
        return [{}]
    if "python" not in first or "python" not in second:
        return both([first], [second])
    # Two ranges of versions make one specifier.
    versions = f"{first['python'][0]},{second['python'][0]}"
    return both([first | {"python": [versions]}], [second | {"python": [versions]}])


def negation(predicate: Predicate) -> Predicate:
    """Every way must be false: either its `when` doesn't hold, or a clause of its `unless` does."""
    result = ALWAYS
    for way in predicate:
        when_fails = [Way({}, [way.when])] if way.when else NEVER
        result = conjunction(result, when_fails + any_of(way.unless))
    return result


def is_requirement(predicate: Predicate) -> bool:
    """Whether it holds wherever something is lacking, rather than on some one kind of machine."""
    for way in predicate:
        needs_newer_python = any(versions.startswith("<") for versions in way.when.get("python", ()))
        if needs_newer_python or (way.unless and not way.when):
            return True
    return False
