"""Compares conditions without a run: where one can hold, and whether one implies another."""

from collections.abc import Iterator, Mapping
from itertools import islice, product

from skip_registry.decision import conditions_hold
from skip_registry.model.condition import Clause, accepts, evaluate, fixed
from skip_registry.model.entry import Entry
from skip_registry.model.fact import FactValue

MAX_ALTERNATIVES = 1000


def choices(clause: Clause) -> Iterator[dict[str, str]]:
    """Each choice of single values that meets the clause."""
    capabilities = {f"has.{name}": "true" for name in clause.get("has", ())}
    facts = [fact for fact in clause if fact != "has"]
    for values in product(*(clause[fact] for fact in facts)):
        yield dict(zip(facts, values, strict=True)) | capabilities


def situations(entry: Entry) -> list[dict[str, str]] | None:
    """Each way in which the entry's `when` can hold, or None if there are too many to try."""
    pairs = product(*(
        list(islice((choice for clause in condition or [{}] for choice in choices(clause)), MAX_ALTERNATIVES + 1))
        for condition in (entry.file_when, entry.when)
    ))  # fmt: skip
    found = list(islice(pairs, MAX_ALTERNATIVES + 1))
    if len(found) > MAX_ALTERNATIVES:
        return None
    return [outer | inner for outer, inner in found if compatible(outer, inner)]


def compatible(wanted: Mapping[str, str], facts: Mapping[str, FactValue | None]) -> bool:
    """Whether nothing in the facts rules the wanted values out."""
    return all(
        (actual := facts[fact]) is not None and accepts(fact, [value], actual) is not False
        for fact, value in wanted.items()
        if fact in facts
    )


def implies(narrow: Entry, wide: Entry, target: Mapping[str, FactValue] | None = None) -> bool:
    """Whether `wide` is sure to apply wherever `narrow` does: anywhere, or on one target."""
    if (narrow.file_when, narrow.when, narrow.unless) == (wide.file_when, wide.when, wide.unless):
        return True
    if (ways := situations(narrow)) is None:
        return False
    wide = wide._replace(unless=[clause for clause in wide.unless if clause not in narrow.unless])
    for way in ways:
        facts = fixed({**way, **(target or {})})
        possible = compatible(way, target or {}) and not (narrow.unless and evaluate(narrow.unless, facts).value)
        if possible and not conditions_hold(wide, facts).value:
            return False
    return True
