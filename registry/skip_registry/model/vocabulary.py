"""The facts that one project knows, and the values that each may take."""

import re
from collections.abc import Iterable, Mapping

from skip_registry.model.condition import is_version, specifiers
from skip_registry.model.fact import BUILT_IN, FAMILIES, canonical
from skip_registry.wording import did_you_mean


class Vocabulary:
    """The built-in facts, with the axes and targets that a manifest declares."""

    def __init__(self, axes: Mapping[str, Iterable[str]], targets: Iterable[str] = ()) -> None:
        self.values = dict(BUILT_IN)
        self.values["target"] = frozenset(targets) or None
        for axis, values in axes.items():
            for fact in ("device", "accelerator") if axis in ("device", "accelerator") else (axis,):
                if (known := self.values.get(fact, frozenset())) is not None:
                    self.values[fact] = known | {canonical(fact, value) for value in values} or None

    def holds(self, fact: str, value: str) -> bool:
        """Whether a canonical value is one that the fact takes."""
        return (known := self.values[fact]) is None or value in known

    def check_fact(self, fact: str) -> str:
        """The canonical name of a flattened fact. Raises ValueError."""
        family, _, name = fact.partition(".")
        if family == "packages" and name:
            return "packages." + re.sub(r"[-_.]+", "-", name).lower()
        if family == "has" and name:
            return "has." + self.check("has", name)
        if fact in self.values or (family in FAMILIES and name):
            return fact
        raise ValueError(
            f"unknown fact {fact!r}. {did_you_mean(fact, [*self.values, *FAMILIES])}\n"
            "To add a fact, declare it under axes in skipper.yaml."
        )

    def check(self, fact: str, value: str) -> str:
        """The canonical spelling of a value. Raises ValueError."""
        if is_version(fact):
            specifiers(value)
        if "." in fact or self.holds(fact, spelled := canonical(fact, value)):
            return value if "." in fact else spelled
        noun = "capability" if fact == "has" else fact
        where = "targets" if fact == "target" else f"axes.{fact}.values"
        raise ValueError(
            f"unknown {noun} {value!r}. {did_you_mean(value, self.values[fact] or ())}\n"
            f"To add one, list it under {where} in skipper.yaml."
        )
