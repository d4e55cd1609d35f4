"""The facts that one project knows, and the values that each may take."""

import re
from collections.abc import Iterable, Mapping

from skip_registry.model.fact import FACTS, FAMILIES, canonical, fact_named, is_version
from skip_registry.model.version import specifiers
from skip_registry.wording import did_you_mean


class Vocabulary:
    """The built-in facts, with the axes and targets that a manifest declares."""

    def __init__(self, axes: Mapping[str, Iterable[str]], targets: Iterable[str] = ()) -> None:
        #: By fact, families aside. None is for a fact that takes any value.
        self.values = {fact.name: fact.values for fact in FACTS.values() if not fact.is_family}
        self.values["target"] = frozenset(targets) or None
        for axis, values in axes.items():
            for fact in _sharing_values_with(axis):
                self._extend(fact, values)

    def _extend(self, fact: str, values: Iterable[str]) -> None:
        known = self.values.get(fact, frozenset())
        if known is not None:
            declared = {canonical(fact, value) for value in values}
            self.values[fact] = (known | declared) or None

    def holds(self, fact: str, value: str) -> bool:
        """Whether a canonical value is one that the fact takes."""
        known = self.values[fact]
        return known is None or value in known

    def check_fact(self, fact: str) -> str:
        """The canonical name of a flattened fact. Raises ValueError."""
        family, _, member = fact.partition(".")
        if family == "packages" and member:
            return f"packages.{package_name(member)}"
        if family == "has" and member:
            return f"has.{self.check('has', member)}"
        if fact in self.values or (family in FAMILIES and member):
            return fact
        raise ValueError(
            f"unknown fact {fact!r}. {did_you_mean(fact, [*self.values, *FAMILIES])}\n"
            "To add a fact, declare it under axes in skipper.yaml."
        )

    def check(self, fact: str, value: str) -> str:
        """The canonical spelling of a value. Raises ValueError."""
        if is_version(fact):
            specifiers(value)
        spelled = canonical(fact, value)
        if "." in fact or self.holds(fact, spelled):
            return spelled
        noun = "capability" if fact == "has" else fact
        where = "targets" if fact == "target" else f"axes.{fact}.values"
        raise ValueError(
            f"unknown {noun} {value!r}. {did_you_mean(value, self.values[fact] or ())}\n"
            f"To add one, list it under {where} in skipper.yaml."
        )


def package_name(name: str) -> str:
    """A distribution's name as PEP 503 normalises it."""
    return re.sub(r"[-_.]+", "-", name).lower()


def _sharing_values_with(axis: str) -> list[str]:
    """A device that a project declares can be both a test's device and a machine's accelerator."""
    if fact_named(axis).names_a_device:
        return [fact.name for fact in FACTS.values() if fact.names_a_device]
    return [axis]
