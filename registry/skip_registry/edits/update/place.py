"""The facts of one place where a test may run, and how a condition can name it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cached_property

from skip_registry.model.condition import Clause, accepts, evaluate_clause, fixed
from skip_registry.model.fact import FactValue, FactValues, fact_named
from skip_registry.model.pattern import is_wild
from skip_registry.model.version import has_operator

#: The facts that explain a result best come first. The project's own axes go between the two.
_BEST = ("device", "backend", "accelerator")
_NEXT_BEST = ("dtype", "target", "chip", "os", "machine", "python")


def is_span(fact: str, value: str) -> bool:
    """Whether a condition's value stands for many: a pattern, or a range of versions."""
    match fact_named(fact).compared_as:
        case "version":
            return has_operator(value) and not value.lstrip().startswith("==")
        case "pattern":
            return is_wild(value)
    return False


class Place:
    """In `facts`, None is for a fact that isn't set, and one that is missing is unknown."""

    def __init__(
        self, facts: FactValues, versions: Mapping[str, str] | None = None, untried: str | None = None
    ) -> None:
        self.facts = facts
        #: The specifier by which a condition may name a package here. No other package is ever named.
        self.versions = versions or {}
        #: This fact holds a pattern or a range, and stands for the values in it that no run had.
        self.untried = untried
        self._key = (frozenset(facts.items()), frozenset(self.versions.items()), untried)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Place) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    def __repr__(self) -> str:
        return f"Place({self.facts}, {self.versions}, {self.untried})"

    def assuming(self, fact: str, value: FactValue | None) -> Place:
        """The place with a value for a fact, if that is unknown."""
        return Place({fact: value, **self.facts}, self.versions, self.untried)

    def meets(self, clause: Clause) -> bool:
        return evaluate_clause(clause, fixed(self.facts)).value is True

    def may_meet(self, clause: Clause) -> bool:
        return evaluate_clause(clause, fixed(self.facts)).value is not False

    def needs(self, clause: Clause) -> bool:
        """Whether an entry's clause has to stay for this place. One that stands for a range needs only that range."""
        return self.may_meet(clause) and all(span in clause[fact] for fact, span in self._spans(clause).items())

    def fails(self, clause: Clause) -> bool:
        """Whether a clause that names another place is false here."""
        if self.untried in clause or not self.may_meet(clause):
            return True
        spans = self._spans(clause).items()
        return any(accepts(fact, [span], tuple(clause[fact])) is False for fact, span in spans)

    def _spans(self, clause: Clause) -> dict[str, str]:
        """The clause's facts for which this place holds a pattern or a range."""
        values = {fact: self.facts.get(fact) for fact in clause}
        return {fact: value for fact, value in values.items() if isinstance(value, str) and is_span(fact, value)}

    def differs_from(self, others: Iterable[Place], fact: str) -> bool:
        value = self.facts[fact]
        return any(other.facts.get(fact, value) != value for other in others)

    @cached_property
    def names(self) -> list[str]:
        """The facts that a condition can name the place by, best first."""
        others = sorted(fact for fact in self.facts if fact not in (*_BEST, *_NEXT_BEST))
        axes = [fact for fact in others if "." not in fact]
        members = [fact for fact in others if "." in fact]
        return [fact for fact in (*_BEST, *axes, *_NEXT_BEST, *members) if self._can_be_named(fact)]

    def _can_be_named(self, fact: str) -> bool:
        value = self.facts.get(fact)
        if not value or not isinstance(value, str) or fact == self.untried:
            return False
        match fact_named(fact).name:
            case "env":  # Its value may be a secret.
                return False
            case "packages":
                return fact in self.versions
            case "has":
                return value == "true"
        return True

    def clause(self, facts: Iterable[str]) -> Clause:
        """The clause that asks for this place's values of some of its `names`."""
        clause: Clause = {}
        for fact in facts:
            if fact.startswith("has."):
                clause.setdefault("has", []).append(fact.removeprefix("has."))
            else:
                clause[fact] = [self.versions.get(fact) or str(self.facts[fact])]
        return clause
