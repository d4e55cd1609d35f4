"""Writes values as YAML that reads back as the same text, for Skipper and for any other parser."""

import io
import json
import re
from collections.abc import Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any, TypeVar

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.nodes import ScalarNode
from ruamel.yaml.representer import RoundTripRepresenter
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

from skip_registry.model.condition import Clause, Condition
from skip_registry.model.fact import FAMILIES
from skip_registry.model.signature import Signature, Tolerance
from skip_registry.store.file_models import EntryModel

T = TypeVar("T")

#: An entry's keys and values as they would be typed: text, lists and mappings.
Data = dict[str, Any]

KEY_ORDER = [field.alias or name for name, field in EntryModel.model_fields.items()]

#: Words that some YAML parser reads as something other than text.
_KEYWORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
#: The keys whose values aren't text, and so are written without quotes.
_NOT_TEXT = ("strict", "expires")
_DEFAULTS = {"action": "xfail", "during": "call", "naming": "pytest"}


class Commented(str):
    """A selector that brings the comment from the end of its old line."""

    comment: str

    def __new__(cls, text: str, comment: str) -> "Commented":
        commented = super().__new__(cls, text)
        commented.comment = comment
        return commented


class _Number(str):
    """A number that is written just as it is spelt."""


class _Representer(RoundTripRepresenter):
    def represent_number(self, number: _Number) -> ScalarNode:
        tag = "tag:yaml.org,2002:int" if number.isdigit() else "tag:yaml.org,2002:float"
        node: ScalarNode = self.represent_scalar(tag, str(number))
        return node


_Representer.add_representer(_Number, _Representer.represent_number)


def round_trip_yaml() -> YAML:
    yaml = YAML()
    yaml.Representer = _Representer
    yaml.preserve_quotes = True
    yaml.width = 1 << 30
    yaml.brace_single_entry_mapping_in_flow_sequence = True  # Otherwise [a: 1, b: 2] reads like one mapping.
    yaml.indent(mapping=2, sequence=4, offset=2)
    return yaml


def dump(value: Any) -> str:
    stream = io.StringIO()
    round_trip_yaml().dump(value, stream)
    return stream.getvalue()


def _is_plain(text: str) -> bool:
    """Whether the text needs no quotes after a key or a dash."""
    return (
        (text[:1].isalpha() or text[:1] == "_")
        and text.isprintable()
        and text[-1] not in ": "
        and ": " not in text
        and " #" not in text
        and text.lower() not in _KEYWORDS
    )


def node(value: Any, key: str | None = None) -> Any:
    """The value of a key as ruamel.yaml writes it on one line, quoted wherever a parser might misread it."""
    if isinstance(value, str):
        return _scalar_node(str(value), key)
    container: CommentedMap | CommentedSeq
    if isinstance(value, Mapping):
        # Only an entry's own keys say anything about their values. A condition's may be any name.
        inner = "within" if key == "within" else None
        container = CommentedMap((node(name), node(member, inner or name)) for name, member in value.items())
    else:
        container = CommentedSeq(map(node, value))
    container.fa.set_flow_style()
    return container


def _scalar_node(text: str, key: str | None) -> Any:
    if key == "strict" and text in ("true", "false"):
        return text == "true"
    if key == "within" and re.fullmatch(r"\d+(\.\d+)?", text):
        return _Number(text)
    # Between brackets, commas and brackets need quotes too.
    if _is_plain(text) and re.fullmatch(r"[\w./ *-]+", text):
        return text
    return SingleQuotedScalarString(text) if text.isprintable() else DoubleQuotedScalarString(text)


def inline(value: Any, key: str | None = None) -> str:
    """The value on one line, to follow a key or a dash."""
    # ruamel.yaml takes a tenth of a millisecond for each value, and an import writes tens of thousands.
    if isinstance(value, str) and value.isprintable():
        return value if _is_plain(value) else "'" + value.replace("'", "''") + "'"
    return _dumped(json.dumps(value), key)


@lru_cache(maxsize=4096)
def _dumped(as_json: str, key: str | None) -> str:
    line = dump({"key": node(json.loads(as_json), key)})
    return line.removeprefix("key: ").removesuffix("\n")


def key_lines(key: str, value: Any) -> list[str]:
    """One key and its value. Selectors go one to a line, so that the file merges line by line."""
    if key in ("tests", "except") and isinstance(value, list):
        return [f"{key}:", *map(_selector_line, value)]
    if key in _NOT_TEXT and re.fullmatch(r"[\w-]+", value):
        return [f"{key}: {value}"]
    return [f"{key}: {inline(value, key)}"]


def _selector_line(selector: Any) -> str:
    line = f"  - {inline(selector)}"
    return f"{line}  {selector.comment}" if isinstance(selector, Commented) else line


def entry_lines(entry: Mapping[str, Any]) -> list[str]:
    """An entry as an item of a list, with no indent."""
    lines = []
    for key in KEY_ORDER:
        if key in entry:
            lines += key_lines(key, entry[key])
    first, *rest = lines
    return [f"- {first}", *(f"  {line}" for line in rest)]


def short(values: list[T]) -> T | list[T]:
    """A list as people write it: a single item stands alone."""
    return values[0] if len(values) == 1 else values


def condition_data(condition: Condition) -> Any:
    """A flattened condition in the nested form of the files."""
    return short([_clause_data(clause) for clause in condition])


def _clause_data(clause: Clause) -> Data:
    nested: Data = {}
    for fact, values in clause.items():
        family, _, member = fact.partition(".")
        if family in FAMILIES:
            nested.setdefault(family, {})[member] = short(values)
        else:
            nested[fact] = short(values)
    return nested


def tolerance_data(tolerance: Tolerance) -> Data:
    """Bounds are written without an exponent, as YAML 1.1 would take `1e-05` for text."""
    bounds = {name: bound for name, bound in tolerance._asdict().items() if bound is not None}
    return {name: f"{Decimal(repr(bound)).normalize():f}" for name, bound in bounds.items()}


def signature_data(signature: Signature) -> Data:
    """Each key of a signature as it would be typed, with None for those that it doesn't have."""
    return {key: key_data(key, value) for key, value in signature._asdict().items()}


def key_data(key: str, value: Any) -> Any:
    """A value of the model as it would be typed under its key. None if the key is better left out."""
    if key == "strict":
        return "false" if value is False else None
    if not value:
        return None
    if key in ("when", "unless"):
        return condition_data(value)
    if key == "within":
        return tolerance_data(value)
    if key in ("raises", "during"):
        value = short(list(value))
    return None if value == _DEFAULTS.get(key) else value


def entry_data(*, signature: Signature | None = None, **keys: Any) -> Data:
    """An entry as it would be typed, from the model's values and without the keys that say nothing."""
    if signature:
        keys = signature._asdict() | keys
    typed = {key: key_data(key, value) for key, value in keys.items()}
    return without_none(typed)


def without_none(keys: Data) -> Data:
    """An entry's keys, less those that are to be left out."""
    return {key: value for key, value in keys.items() if value is not None}
