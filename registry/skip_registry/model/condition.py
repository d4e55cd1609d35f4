"""Conditions, evaluated in three-valued logic: outside a run a fact can be unknown.

A clause maps flattened fact names to the values that they may take, and holds if all of its facts do. A condition is a
list of clauses, and holds if any of them does. An entry that has no `when` has an empty list there, which callers
check for before they evaluate it.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator
from typing import NamedTuple

from skip_registry.model import version
from skip_registry.model.fact import FactValue, FactValues, fact_named
from skip_registry.model.pattern import glob


class Unknown(enum.Enum):
    UNKNOWN = enum.auto()


UNKNOWN = Unknown.UNKNOWN

Clause = dict[str, list[str]]
Condition = list[Clause]
#: Gives a fact's value, None if it isn't set, or UNKNOWN. A capability is asked for as `has.rocm`, and is "true".
Facts = Callable[[str], FactValue | Unknown | None]

ClauseKey = frozenset[tuple[str, frozenset[str]]]
ConditionKey = frozenset[ClauseKey]


class Truth(NamedTuple):
    """A condition's value, None for unknown, and the facts that made it false or unknown."""

    value: bool | None
    facts: tuple[str, ...] = ()


TRUE = Truth(True)


def fixed(values: FactValues) -> Facts:
    """Facts of which only these are known."""
    return lambda fact: values.get(fact, UNKNOWN)


def evaluate(condition: Condition, facts: Facts) -> Truth:
    """Whether any clause holds."""
    false_facts: tuple[str, ...] = ()
    unknown_facts: tuple[str, ...] = ()
    for clause in condition:
        truth = evaluate_clause(clause, facts)
        if truth.value:
            return TRUE
        if truth.value is None:
            unknown_facts += truth.facts
        else:
            false_facts += truth.facts
    return Truth(None, unknown_facts) if unknown_facts else Truth(False, false_facts)


def evaluate_clause(clause: Clause, facts: Facts) -> Truth:
    """Whether all of the clause's facts hold. No fact is asked for once a cheaper one has settled it."""
    unknown: list[str] = []
    for fact, wanted in questions(clause):
        actual = facts(fact)
        holds = None if actual is UNKNOWN else accepts(fact, wanted, actual)
        if holds is None:
            unknown.append(fact)
        elif not holds:
            return Truth(False, (fact,))
    return Truth(None, tuple(unknown)) if unknown else TRUE


def questions(clause: Clause) -> Iterator[tuple[str, list[str]]]:
    """Each flattened fact that the clause asks about, cheapest first, with the values that would do."""
    for fact in sorted(clause, key=_cost):
        if fact == "has":
            for capability in clause[fact]:
                yield f"has.{capability}", ["true"]
        else:
            yield fact, clause[fact]


def _cost(fact: str) -> int:
    return fact_named(fact).cost


def accepts(fact: str, wanted: list[str], actual: FactValue | None) -> bool | None:
    """Whether the value is one of those wanted. None if it is itself a range, as it is when conditions are compared."""
    if actual is None:
        return False
    if not isinstance(actual, str):
        return _any_holds([accepts(fact, wanted, value) for value in actual])
    if actual in wanted:
        return True
    match fact_named(fact).compared_as:
        case "version":
            return _any_holds([version.meets(specifier, actual) for specifier in wanted])
        case "pattern":
            if any(glob(pattern.lower(), actual.lower()) for pattern in wanted):
                return True
            return None if "*" in actual else False
        case "parameter" if actual in ("True", "False", "None"):
            # People write these in YAML's lower case.
            return any(value.capitalize() == actual for value in wanted)
    return False


def _any_holds(answers: list[bool | None]) -> bool | None:
    if True in answers:
        return True
    return None if None in answers else False


def clause_key(clause: Clause) -> ClauseKey:
    """Equal for clauses that differ only in the order of their facts and values."""
    return frozenset((fact, frozenset(values)) for fact, values in clause.items())


def condition_key(condition: Condition) -> ConditionKey:
    return frozenset(map(clause_key, condition))


def describe(condition: Condition) -> str:
    """A condition in words."""
    return ", or ".join(map(_describe_clause, condition))


def _describe_clause(clause: Clause) -> str:
    phrases = []
    for fact, values in clause.items():
        if fact == "has":
            phrases.append(f"has {' and '.join(values)}")
        else:
            phrases.append(f"{fact} is {' or '.join(values)}")
    return " and ".join(phrases)


def merged(clauses: Condition) -> Condition:
    """The same condition, with the clauses joined that differ in the values of one fact."""
    result: Condition = []
    for clause in clauses:
        for position, earlier in enumerate(result):
            if joined := _joined(earlier, clause):
                result[position] = joined
                break
        else:
            if clause not in result:
                result.append(clause)
    return result


def _joined(first: Clause, second: Clause) -> Clause | None:
    """One clause that holds where either does, if there is one."""
    if first.keys() != second.keys():
        return None
    differing = [fact for fact in first if first[fact] != second[fact]]
    if not differing:
        return first
    fact, *others = differing
    # Capabilities in one list must all hold, so their lists can't be joined.
    if others or fact == "has":
        return None
    return first | {fact: sorted({*first[fact], *second[fact]})}


def both(first: Condition, second: Condition) -> Condition:
    """The condition that holds where both do, or an empty list if they exclude each other.

    An empty `first` is one that isn't there. Where both name a fact, the values of `second` must not be ranges.
    """
    clauses = []
    for wide in first or [{}]:
        for exact in second:
            clause = _intersection(wide, exact)
            if clause and all(clause.values()):
                clauses.append(clause)
    return merged(clauses)


def _intersection(wide: Clause, exact: Clause) -> Clause:
    clause = dict(wide)
    for fact, values in exact.items():
        if fact == "has":
            clause[fact] = list(dict.fromkeys([*wide.get(fact, ()), *values]))
        elif fact in wide:
            clause[fact] = [value for value in values if accepts(fact, wide[fact], value) is not False]
        else:
            clause[fact] = list(values)
    return clause
