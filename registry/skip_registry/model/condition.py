"""Conditions, evaluated in three-valued logic: outside a run a fact can be unknown.

A clause maps flattened fact names to the values that they may take. A condition is a list of clauses, any of which
may hold.
"""

import enum
import operator
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from skip_registry.model.pattern import glob


class Unknown(enum.Enum):
    UNKNOWN = enum.auto()


UNKNOWN = Unknown.UNKNOWN

Clause = dict[str, list[str]]
Condition = list[Clause]
#: Gives a fact's value, None if it isn't set, or UNKNOWN. A capability is asked for as `has.rocm`, and is "true".
Facts = Callable[[str], "str | Unknown | None"]

#: Facts that may cost an import of torch or the start of a device. They are asked for last, if at all.
_COST = {"accelerator": 1, "has": 2, "chip": 2}
_COMPARE = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


class Truth(NamedTuple):
    """A condition's value, None for unknown, and the facts that made it false or unknown."""

    value: bool | None
    facts: tuple[str, ...] = ()


TRUE = Truth(True)


def fixed(values: Mapping[str, str | None]) -> Facts:
    """Facts of which only these are known."""
    return lambda fact: values.get(fact, UNKNOWN)


def evaluate(condition: Condition, facts: Facts) -> Truth:
    """Whether any clause holds."""
    failed: dict[bool | None, tuple[str, ...]] = {}
    for clause in condition:
        truth = _evaluate_clause(clause, facts)
        if truth.value:
            return TRUE
        failed[truth.value] = failed.get(truth.value, ()) + truth.facts
    return Truth(None, failed[None]) if None in failed else Truth(False, failed.get(False, ()))


def _evaluate_clause(clause: Clause, facts: Facts) -> Truth:
    unknown: list[str] = []
    for key in sorted(clause, key=lambda key: _COST.get(key, 0)):
        tests = [(f"has.{name}", ["true"]) for name in clause[key]] if key == "has" else [(key, clause[key])]
        for fact, wanted in tests:
            actual = facts(fact)
            holds = None if actual is UNKNOWN else actual is not None and accepts(fact, wanted, actual)
            if holds is None:
                unknown.append(fact)
            elif not holds:
                return Truth(False, (fact,))
    return Truth(None, tuple(unknown)) if unknown else TRUE


def accepts(fact: str, wanted: list[str], actual: str) -> bool | None:
    """Whether the value is one of those wanted. None if it is itself a range, as it is when conditions are compared."""
    if actual in wanted:
        return True
    if is_version(fact):
        answers = {_meets(specifier, actual) for specifier in wanted}
        return True if True in answers else None if None in answers else False
    if fact == "chip":
        return any(glob(chip.lower(), actual.lower()) for chip in wanted) or (None if "*" in actual else False)
    if fact in ("dtype", "op"):  # A test can have several dtypes, and an op's variant also has the op's name.
        return any(part in wanted for part in actual.split(","))
    if fact.startswith("params.") and actual in ("True", "False", "None"):
        return any(value.capitalize() == actual for value in wanted)
    return False


def is_version(fact: str) -> bool:
    return fact == "python" or fact.startswith("packages.")


def specifiers(text: str) -> list[tuple[str, str]]:
    """The operators and versions in `>=2.9,<2.11`. A bare version means `==`. Raises ValueError."""
    from packaging.specifiers import InvalidSpecifier, Specifier

    try:
        parsed = [Specifier(part if re.match(r"\s*[<>=!~]", part) else f"=={part}") for part in text.split(",")]
    except InvalidSpecifier:
        raise ValueError(f"{text!r} is not a version specifier.\nWrite it like '>=2.9,<2.11' or '3.10'.") from None
    return [(specifier.operator, specifier.version) for specifier in parsed]


@lru_cache(maxsize=1024)
def _meets(specifier: str, actual: str) -> bool | None:
    from packaging.specifiers import Specifier
    from packaging.version import InvalidVersion, Version

    try:
        version = Version(actual)
    except InvalidVersion:
        return None

    def meets(relation: str, bound: str) -> bool:
        if relation == "===" or not re.fullmatch(r"\d+(\.\d+)*(\.\*)?", bound):
            return Specifier(relation + bound).contains(version, prereleases=True)
        wanted = tuple(map(int, bound.removesuffix(".*").split(".")))
        release = (version.release + (0,) * len(wanted))[: len(wanted)]
        if relation == "~=":
            return release >= wanted and release[:-1] == wanted[:-1]
        return bool(_COMPARE[relation](release, wanted))

    return all(meets(*part) for part in specifiers(specifier))


def describe(condition: Condition) -> str:
    """A condition in words."""
    return ", or ".join(
        " and ".join(
            f"has {' and '.join(values)}" if fact == "has" else f"{fact} is {' or '.join(values)}"
            for fact, values in clause.items()
        )
        for clause in condition
    )


def merged(clauses: Condition) -> Condition:
    """Join the clauses that differ in the values of one fact."""
    joined: Condition = []
    for clause in clauses:
        for position, other in enumerate(joined):
            differing = [fact for fact in clause if clause[fact] != other.get(fact)]
            if clause.keys() == other.keys() and len(differing) <= 1 and differing != ["has"]:
                joined[position] = other | {fact: sorted({*other[fact], *clause[fact]}) for fact in differing}
                break
        else:
            joined.append(clause)
    return joined


def both(first: Condition, second: Condition) -> Condition:
    """The condition that holds where both do. Where both name a fact, the second's values must be single ones."""
    clauses = []
    for wide in first or [{}]:
        for exact in second:
            clause = dict(wide)
            for fact, values in exact.items():
                if fact == "has":
                    clause[fact] = list(dict.fromkeys([*wide.get(fact, ()), *values]))
                else:
                    clause[fact] = [v for v in values if fact not in wide or accepts(fact, wide[fact], v) is not False]
            if clause and all(clause.values()):
                clauses.append(clause)
    return merged(clauses)
