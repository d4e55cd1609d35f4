"""Reads facts from a test's parameters, which can be any objects at all."""

import enum
import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from skip_registry.model.fact import FactValue, canonical, fact_value
from skip_registry.model.manifest import Manifest
from skip_registry.model.vocabulary import Vocabulary

#: The facts that are read from a parameter of the same name, unless the manifest names another.
_NAMESAKES = ("device", "backend", "dtype", "op")
#: An object's address, as a default `repr` or a mock prints it. It differs from run to run.
_ADDRESS = r"0x[0-9a-fA-F]{6,}|\bid='\d+'"


class _Source(NamedTuple):
    """Where a fact is found: in a parameter, or in a chain of its attributes."""

    fact: str
    parameter: str
    attributes: Sequence[str]


class ParameterReader:
    def __init__(self, manifest: Manifest) -> None:
        self._vocabulary = Vocabulary(manifest.axes)
        self._sources = []
        for fact, path in ({fact: fact for fact in _NAMESAKES} | manifest.axis_params).items():
            parameter, *attributes = path.split(".")
            self._sources.append(_Source(fact, parameter, attributes))

    def facts(self, params: Mapping[str, Any]) -> dict[str, FactValue]:
        """The facts that the parameters give. A value that its fact doesn't take, or can't be read, gives none."""
        facts = {}
        for source in self._sources:
            if source.parameter in params:
                texts = _spellings(source, params[source.parameter])
                spelled = [canonical(source.fact, text) for text in texts]
                if value := fact_value(text for text in spelled if self._vocabulary.holds(source.fact, text)):
                    facts[source.fact] = value
        return facts


def parameter_text(value: Any) -> str | None:
    """A parameter's value as a condition spells it. None if it has no text that would be the same in the next run."""
    try:
        return _text(value)
    except KeyboardInterrupt:
        raise
    except BaseException:  # A lazy object may even exit, or skip the test, when it is first touched.
        return None


def _text(value: Any) -> str | None:
    if isinstance(value, enum.Enum):
        return value.name
    if type(value) is str:
        return value
    name = getattr(value, "__name__", None)
    if isinstance(name, str):
        return name
    text = str(value)
    holds_address = re.search(_ADDRESS, text) or str(id(value)) in text
    return None if holds_address else text


def _spellings(source: _Source, parameter: Any) -> list[str]:
    try:
        texts = map(_text, _values(source, parameter))
        return [text for text in texts if text]
    except KeyboardInterrupt:
        raise
    except BaseException:
        return []


def _values(source: _Source, value: Any) -> Sequence[Any]:
    for attribute in source.attributes:
        value = getattr(value, attribute, None)
    if value is None:
        return ()
    if source.fact == "op" and hasattr(value, "full_name"):  # An OpInfo answers to its name with and without variant.
        return value.full_name, value.name
    if source.fact == "dtype" and isinstance(value, tuple | list):
        return value
    return (value,)
