"""Works out what is left of an entry's conditions once it is no longer to apply under some facts."""

from typing import NamedTuple

from skip_registry.decision import conditions_hold
from skip_registry.model.condition import Clause, Condition, accepts, evaluate_clause, fixed, merged
from skip_registry.model.entry import Entry
from skip_registry.model.fact import FactValues, each_value
from skip_registry.model.manifest import Manifest
from skip_registry.model.target import declared_targets


class Where(NamedTuple):
    """Where a person wants tests taken off the list."""

    #: Only what they named: the target, and the facts that they set. Empty means everywhere.
    named: Clause
    #: All that is known to hold there, the target's own facts included.
    facts: FactValues


class Remainder(NamedTuple):
    when: Condition
    unless: Condition


def remainder(entry: Entry, where: Where, own_facts: FactValues, manifest: Manifest) -> Remainder | None:
    """The conditions under which the entry is still to apply to a test, or None if it is to apply nowhere."""
    # What the test brings itself is the same on every machine, so it can't tell one from another.
    named = {fact: values for fact, values in where.named.items() if fact not in own_facts}
    named = _not_implied(named, entry.file_when)
    if not named:
        return None

    facts = {**where.facts, **own_facts}
    rest = _without_clauses(entry, named, facts, own_facts)
    if rest is None:
        return None
    if "target" in named and not _may_apply_on_a_target(entry._replace(**rest._asdict()), own_facts, manifest):
        return None
    return rest


def _not_implied(named: Clause, condition: Condition) -> Clause:
    """The named facts that may have other values where the condition holds."""
    open_facts = {}
    for fact, values in named.items():
        if not condition or not all(_implies(clause, fact, values) for clause in condition):
            open_facts[fact] = values
    return open_facts


def _implies(clause: Clause, fact: str, values: list[str]) -> bool:
    if fact == "has":
        return set(values) <= set(clause.get("has", ()))
    return fact in clause and set(clause[fact]) <= set(values)


def _without_clauses(entry: Entry, named: Clause, facts: FactValues, own_facts: FactValues) -> Remainder | None:
    """Takes values out of `when` if that says it exactly, and otherwise adds to `unless`."""
    when: Condition = []
    for clause in entry.when or [{}]:
        if evaluate_clause(clause, fixed(facts)).value is False:
            when.append(clause)
        elif (rest := _subtract(clause, named)) is not None:
            when += rest
        else:
            return Remainder(entry.when, merged([*entry.unless, named]))
    if all(evaluate_clause(clause, fixed(own_facts)).value is False for clause in when):
        return None
    return Remainder(merged(when), entry.unless)


def _subtract(clause: Clause, named: Clause) -> Condition | None:
    """Clauses that hold where this one does and the named facts don't. None if only an `unless` can say that."""
    rest = []
    for fact, values in _not_implied(named, [clause]).items():
        if fact == "has" or fact not in clause:
            return None
        others = [value for value in clause[fact] if value not in values]
        if accepts(fact, others, tuple(values)) is not False:  # A range or a pattern still takes them in.
            return None
        rest.append(clause | {fact: others})
    return rest


def _may_apply_on_a_target(entry: Entry, own_facts: FactValues, manifest: Manifest) -> bool:
    """With no targets declared, there may be any."""
    targets = declared_targets(manifest).values()
    truths = [conditions_hold(entry, fixed({**facts, **own_facts})) for facts in targets]
    return not truths or any(truth.value is not False for truth in truths)


def clause_of(facts: FactValues) -> Clause:
    """The clause that holds where facts have these values. No clause can say that a capability is lacking."""
    clause: Clause = {}
    for fact, value in facts.items():
        if not fact.startswith("has."):
            clause[fact] = list(each_value(value))
        elif value == "true":
            clause.setdefault("has", []).append(fact.removeprefix("has."))
    return clause
