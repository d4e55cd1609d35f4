"""Which facts exist in a project, and the facts that a person or a target fixes."""

import re
from collections.abc import Iterable, Mapping

from skip_registry.conditions import Clause, is_version, specifiers
from skip_registry.entries import Manifest
from skip_registry.errors import SkipperError, did_you_mean
from skip_registry.vocabulary import BUILT_IN, FAMILIES, canonical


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


def parse_settings(settings: Iterable[str], manifest: Manifest) -> list[tuple[str, str]]:
    """Checked pairs from `KEY=VALUE` strings, each of which may hold several pairs."""
    vocabulary = Vocabulary(manifest.axes, manifest.targets)
    pairs = []
    for setting in settings:
        for pair in filter(None, re.split(r"[,;\s]+(?=[A-Za-z_][\w.-]*=)", setting.strip())):
            key, _, value = (part.strip() for part in pair.partition("="))
            try:
                if not value:
                    raise ValueError("write it as KEY=VALUE, such as device=cuda.")
                fact = vocabulary.check_fact(key if "." in key or key in vocabulary.values else key.lower())
                if fact.startswith("has.") and (value := value.lower()) not in ("true", "false"):
                    raise ValueError("a capability is true or false.")
                several = vocabulary.values.get(fact) is not None
                pairs += [(fact, vocabulary.check(fact, v.strip())) for v in (value.split(",") if several else [value])]
            except ValueError as error:
                raise SkipperError(f"in {pair!r}: {error}".replace("\n", "\n  ")) from None
    return pairs


def parse_clause(settings: Iterable[str], manifest: Manifest) -> Clause:
    """A condition from `KEY=VALUE` strings. Values of one key are alternatives."""
    clause: Clause = {}
    for fact, value in parse_settings(settings, manifest):
        clause.setdefault(fact, []).append(value)
    return clause


def target_facts(manifest: Manifest, target: str | None, settings: Iterable[str] = ()) -> dict[str, str]:
    """The facts fixed by a target's declaration and then by settings."""
    pairs = parse_settings(settings, manifest)
    target = target or dict(pairs).get("target")
    facts: dict[str, str] = {}
    if target:
        if manifest.targets and target not in manifest.targets:
            raise SkipperError(f"unknown target {target!r}. {did_you_mean(target, manifest.targets)}")
        facts = {**manifest.targets.get(target, {})}
    facts.update((f"has.{value}", "true") if fact == "has" else (fact, value) for fact, value in pairs)
    if target:
        facts["target"] = target
    if facts.get("device", "cpu") != "cpu":
        facts.setdefault("accelerator", facts["device"])
    return facts


def declared_targets(manifest: Manifest) -> dict[str, dict[str, str]]:
    return {name: target_facts(manifest, name) for name in manifest.targets}
