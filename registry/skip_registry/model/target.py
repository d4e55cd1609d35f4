"""Which facts exist in a project, and the facts that a person or a target fixes."""

import re
from collections.abc import Iterable

from skip_registry.errors import SkipperError
from skip_registry.model.condition import Clause
from skip_registry.model.manifest import Manifest
from skip_registry.model.vocabulary import Vocabulary
from skip_registry.wording import did_you_mean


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
