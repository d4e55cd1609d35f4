"""Tells without a run where a condition can hold, and whether one condition or signature implies another."""

from collections.abc import Iterator, Mapping
from itertools import islice, product

from skip_registry.decision import conditions_hold
from skip_registry.model.condition import Clause, Condition, accepts, evaluate, fixed
from skip_registry.model.entry import Entry
from skip_registry.model.fact import FactValue
from skip_registry.model.signature import Signature, Tolerance

MAX_ALTERNATIVES = 1000

#: One value for each of some facts, by their flattened names.
Situation = dict[str, str]


def choices(clause: Clause) -> Iterator[Situation]:
    """Each choice of single values that meets the clause."""
    capabilities = {f"has.{name}": "true" for name in clause.get("has", ())}
    facts = [fact for fact in clause if fact != "has"]
    for values in product(*(clause[fact] for fact in facts)):
        yield dict(zip(facts, values, strict=True)) | capabilities


def situations(entry: Entry) -> list[Situation] | None:
    """Each way in which the entry's `when` and its file's can both hold, or None if there are too many to try."""
    of_file = list(islice(_ways_to_meet(entry.file_when), MAX_ALTERNATIVES + 1))
    of_entry = list(islice(_ways_to_meet(entry.when), MAX_ALTERNATIVES + 1))
    if len(of_file) * len(of_entry) > MAX_ALTERNATIVES:
        return None
    return [outer | inner for outer, inner in product(of_file, of_entry) if compatible(outer, inner)]


def _ways_to_meet(condition: Condition) -> Iterator[Situation]:
    for clause in condition or [{}]:
        yield from choices(clause)


def compatible(wanted: Mapping[str, str], facts: Mapping[str, FactValue | None]) -> bool:
    """Whether nothing in the facts rules the wanted values out."""
    in_both = wanted.keys() & facts.keys()
    return all(accepts(fact, [wanted[fact]], facts[fact]) is not False for fact in in_both)


def implies(narrow: Entry, wide: Entry, target: Mapping[str, FactValue] | None = None) -> bool:
    """Whether `wide` is sure to apply wherever `narrow` does: anywhere, or on one target."""
    if (narrow.file_when, narrow.when, narrow.unless) == (wide.file_when, wide.when, wide.unless):
        return True
    ways = situations(narrow)
    if ways is None:
        return False
    target = target or {}
    # Where an `unless` that both have holds, `narrow` doesn't apply either.
    wide = wide._replace(unless=[clause for clause in wide.unless if clause not in narrow.unless])
    for way in ways:
        facts = fixed({**way, **target})
        can_happen = compatible(way, target) and not evaluate(narrow.unless, facts).value
        if can_happen and not conditions_hold(wide, facts).value:
            return False
    return True


def has_triage_of(entry: Entry, other: Entry) -> bool:
    """Whether the entry has whatever issue and owner the other has, so that neither goes if the other does."""
    return other.issue in (None, entry.issue) and other.owner in (None, entry.owner)


def accepts_all_of(wide: Signature, narrow: Signature) -> bool:
    """Whether every failure that fits `narrow` is sure to fit `wide`."""
    if not set(narrow.during) <= set(wide.during):
        return False
    if wide.raises and not (narrow.raises and set(narrow.raises) <= set(wide.raises)):
        return False
    if wide.match not in (None, narrow.match):
        return False
    if wide.at and _without_whitespace(wide.at) not in _without_whitespace(narrow.at or ""):
        return False
    return wide.within is None or _tolerates_all_of(wide.within, narrow.within or Tolerance())


def _without_whitespace(statement: str) -> str:
    return "".join(statement.split())


def _tolerates_all_of(wide: Tolerance, narrow: Tolerance) -> bool:
    for wide_limit, narrow_limit in zip(wide, narrow, strict=True):
        if wide_limit is not None and (narrow_limit is None or narrow_limit > wide_limit):
            return False
    return True
