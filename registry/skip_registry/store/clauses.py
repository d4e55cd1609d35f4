"""Validates one mapping of a condition. Which keys exist depends on the manifest, so no model can list them."""

from typing import Any

from pydantic import ValidationError, ValidationInfo
from pydantic_core import InitErrorDetails

from skip_registry.model.condition import Clause
from skip_registry.model.fact import FACTS, FAMILIES, is_version
from skip_registry.model.vocabulary import Vocabulary
from skip_registry.store.values import as_list

#: The keys that lead to a value within the mapping.
_Path = tuple[str, ...]


def validate(typed: Any, info: ValidationInfo) -> Clause:
    """The flattened clause. The context is the project's vocabulary."""
    if not isinstance(typed, dict) or not typed:
        raise ValueError("a condition maps facts to values.\nWrite it like {device: cuda}.")
    return _ClauseReader(info.context or Vocabulary({})).read(typed)


class _ClauseReader:
    """Goes on past a mistake, so that each is reported at its own line."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._clause: Clause = {}
        self._errors: list[InitErrorDetails] = []

    def read(self, typed: dict[str, Any]) -> Clause:
        for key, value in typed.items():
            try:
                members = _members(key, value)
            except ValueError as error:
                self._report((key,), error)
                continue
            for path, wanted in members.items():
                self._read_fact(path, wanted)
        if self._errors:
            raise ValidationError.from_exception_data("condition", self._errors)
        return self._clause

    def _read_fact(self, path: _Path, wanted: Any) -> None:
        try:
            fact = self._vocabulary.check_fact(".".join(path))
        except ValueError as error:
            self._report(path, error)
            return
        self._clause[fact] = []
        for position, value in enumerate(as_list(wanted) or [None]):
            try:
                self._clause[fact].append(self._checked(fact, value))
            except ValueError as error:
                self._report((*path, position), error)

    def _checked(self, fact: str, value: Any) -> str:
        if not isinstance(value, str) or not value.strip():
            raise ValueError(f"{fact} needs a value, or a list of values.\nGive it one, and quote this if it has one.")
        return self._vocabulary.check(fact, value.strip())

    def _report(self, path: tuple[str | int, ...], error: ValueError) -> None:
        self._errors.append({"type": "value_error", "loc": path, "input": "", "ctx": {"error": error}})


def _members(key: str, value: Any) -> dict[_Path, Any]:
    """What is wanted of each fact under a key. A family holds several, and any other key is one."""
    if key.startswith("has."):
        raise ValueError(f"unknown fact {key!r}.\nWrite has: {key.removeprefix('has.')}, under when or under unless.")
    if key not in FAMILIES:
        return {(key,): value}
    if not isinstance(value, dict) or not value:
        raise ValueError(f"{key} maps names to values.\nWrite it like {key}: {{name: value}}.")
    return {(key, name): wanted for name, wanted in value.items()}


def as_target(clause: Clause) -> dict[str, str]:
    """A target is written like a clause, but fixes its facts."""
    facts = {f"has.{name}": "true" for name in clause.pop("has", ())}
    for fact, (value, *others) in clause.items():
        is_range = is_version(fact) and not value[0].isdigit()
        if others or is_range:
            raise ValueError(f"a target has one {fact}, not a choice.\nDeclare a target for each.")
        facts[fact] = value
    return facts


def json_schema() -> dict[str, Any]:
    properties = {fact.name: _values_schema(fact.values) for fact in FACTS.values() if not fact.is_family}
    for family in FAMILIES:
        properties[family] = {"type": "object", "additionalProperties": _values_schema(None)}
    return {
        "type": "object",
        "minProperties": 1,
        "properties": properties,
        "additionalProperties": _values_schema(None),
    }


def _values_schema(known: frozenset[str] | None) -> dict[str, Any]:
    value: dict[str, Any] = {"type": ["string", "number", "boolean"]}
    if known:  # Editors offer the built-in values, and a manifest may declare more.
        value = {"anyOf": [{"enum": sorted(known)}, {"type": "string"}]}
    return {"anyOf": [value, {"type": "array", "items": value, "minItems": 1}]}
