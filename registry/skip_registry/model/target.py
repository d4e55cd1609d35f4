"""The facts that a target's declaration or a person's `KEY=VALUE` settings fix."""

import re
from collections.abc import Iterable

from skip_registry.errors import SkipperError
from skip_registry.model.condition import Clause
from skip_registry.model.fact import FactValue, each_value, fact_named, fact_value
from skip_registry.model.manifest import Manifest
from skip_registry.model.version import has_operator
from skip_registry.model.vocabulary import Vocabulary
from skip_registry.wording import did_you_mean, hanging

#: A separator ends a pair only where the next one starts, so that a value can hold spaces and commas.
_BETWEEN_PAIRS = r"[,;\s]+(?=[A-Za-z_][\w.-]*=)"


def parse_clause(settings: Iterable[str], manifest: Manifest) -> Clause:
    """The checked values of each fact in `KEY=VALUE` strings, each of which may hold several pairs."""
    vocabulary = Vocabulary(manifest.axes, manifest.targets)
    clause: Clause = {}
    for setting in settings:
        for pair in filter(None, re.split(_BETWEEN_PAIRS, setting.strip())):
            try:
                fact, values = _parse_pair(pair, vocabulary)
            except ValueError as error:
                raise SkipperError(hanging(f"in {pair!r}: {error}")) from None
            clause.setdefault(fact, []).extend(values)
    return clause


def _parse_pair(pair: str, vocabulary: Vocabulary) -> tuple[str, list[str]]:
    key, _, text = map(str.strip, pair.partition("="))
    if not text.strip(","):
        raise ValueError("write it as KEY=VALUE, such as device=cuda.")
    keeps_its_case = "." in key or key in vocabulary.values
    fact = vocabulary.check_fact(key if keeps_its_case else key.lower())
    if fact.startswith("has."):
        if text.lower() not in ("true", "false"):
            raise ValueError("a capability is true or false.")
        return fact, [text.lower()]
    return fact, [vocabulary.check(fact, value) for value in _split_values(fact, text, vocabulary)]


def _split_values(fact: str, text: str, vocabulary: Vocabulary) -> list[str]:
    """Commas separate values, except where they belong to one: in free text, and in a range such as `>=2.9,<2.11`."""
    parts = [part.strip() for part in text.split(",") if part.strip()]
    compared_as = fact_named(fact).compared_as
    is_range = compared_as == "version" and any(map(has_operator, parts))
    is_declared_whole = text in (vocabulary.values.get(fact) or ())
    if is_range or is_declared_whole or compared_as in ("text", "parameter"):
        return [text]
    return parts


def set_facts(settings: Iterable[str], manifest: Manifest) -> dict[str, FactValue]:
    """The flattened facts that settings give. A later setting replaces an earlier one's value."""
    facts: dict[str, FactValue] = {}
    for setting in settings:
        clause = parse_clause([setting], manifest)
        for capability in clause.pop("has", ()):
            facts[f"has.{capability}"] = "true"
        for fact, values in clause.items():
            if value := fact_value(values):
                facts[fact] = value
    return facts


def target_facts(manifest: Manifest, target: str | None, settings: Iterable[str] = ()) -> dict[str, FactValue]:
    """The facts fixed by a target's declaration and then by settings. A machine can answer to several targets."""
    given = set_facts(settings, manifest)
    names = _target_names(manifest, target) if target else each_value(given.get("target"))

    facts: dict[str, FactValue] = {}
    for name in names:
        facts.update(manifest.targets.get(name, {}))
    facts.update(given)
    if named := fact_value(names):
        facts["target"] = named

    devices = each_value(facts.get("device"))
    if accelerator := fact_value(device for device in devices if device != "cpu"):
        facts.setdefault("accelerator", accelerator)
    return facts


def _target_names(manifest: Manifest, text: str) -> tuple[str, ...]:
    if text in manifest.targets:
        return (text,)
    names = tuple(name.strip() for name in text.split(",") if name.strip())
    for name in names:
        if manifest.targets and name not in manifest.targets:
            raise SkipperError(f"unknown target {name!r}. {did_you_mean(name, manifest.targets)}")
    return names


def declared_targets(manifest: Manifest) -> dict[str, dict[str, FactValue]]:
    return {name: target_facts(manifest, name) for name in manifest.targets}
