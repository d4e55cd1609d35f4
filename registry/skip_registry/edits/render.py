"""Writes values as YAML that reads back as the same text, for Skipper and for any other parser."""

import io
import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.scalarstring import DoubleQuotedScalarString, SingleQuotedScalarString

from skip_registry.model.condition import Condition
from skip_registry.model.fact import FAMILIES
from skip_registry.store.file_models import EntryModel

KEY_ORDER = [field.alias or name for name, field in EntryModel.model_fields.items()]

_KEYWORDS = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_NOT_TEXT = ("strict", "expires")


def round_trip_yaml() -> YAML:
    yaml = YAML()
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
    return (
        (text[:1].isalpha() or text[:1] == "_")
        and text.isprintable()
        and text[-1] not in ": "
        and ": " not in text
        and " #" not in text
        and text.lower() not in _KEYWORDS
    )


def node(value: Any, key: str | None = None) -> Any:
    """The value as ruamel.yaml writes it on one line, quoted wherever a parser might misread it."""
    if key == "strict" and value in ("true", "false"):
        return value == "true"
    if isinstance(value, str):
        if _is_plain(value) and re.fullmatch(r"[\w./ *-]+", value):
            return value
        return SingleQuotedScalarString(value) if value.isprintable() else DoubleQuotedScalarString(value)
    container: CommentedMap | CommentedSeq
    if isinstance(value, Mapping):
        container = CommentedMap((node(name), node(member, name)) for name, member in value.items())
    else:
        container = CommentedSeq(map(node, value))
    container.fa.set_flow_style()
    return container


def inline(value: Any) -> str:
    # ruamel.yaml takes a tenth of a millisecond for each value, and an import writes tens of thousands.
    if isinstance(value, str) and value.isprintable():
        return value if _is_plain(value) else "'" + value.replace("'", "''") + "'"
    return _dumped(json.dumps(value))


@lru_cache(maxsize=4096)
def _dumped(as_json: str) -> str:
    return dump({"k": node(json.loads(as_json))})[3:-1]


def key_lines(key: str, value: Any) -> list[str]:
    """One key and its value. Selectors go one to a line, so that the file merges line by line."""
    if key in ("tests", "except") and isinstance(value, list):
        return [f"{key}:", *(f"  - {inline(selector)}" for selector in value)]
    is_bare = key in _NOT_TEXT and re.fullmatch(r"[\w-]+", value)
    return [f"{key}: {value if is_bare else inline(value)}"]


def entry_lines(entry: Mapping[str, Any]) -> list[str]:
    first, *rest = (line for key in KEY_ORDER if key in entry for line in key_lines(key, entry[key]))
    return [f"- {first}", *(f"  {line}" for line in rest)]


def short(values: list[Any]) -> Any:
    """A list as people write it: a single item stands alone."""
    return values[0] if len(values) == 1 else values


def condition_data(condition: Condition) -> Any:
    """A flattened condition in the nested form of the files."""
    clauses = []
    for clause in condition:
        nested: dict[str, Any] = {}
        for fact, values in clause.items():
            family, _, name = fact.partition(".")
            if family in FAMILIES:
                nested.setdefault(family, {})[name] = short(values)
            else:
                nested[fact] = short(values)
        clauses.append(nested)
    return short(clauses)


def entry_data(**keys: Any) -> dict[str, Any]:
    """An entry as it would be typed, from flattened conditions and without the keys that say nothing."""
    for key in ("when", "unless"):
        keys[key] = keys.get(key) and condition_data(keys[key])
    for key in ("raises", "during"):
        keys[key] = keys.get(key) and short(list(keys[key]))
    keys["strict"] = None if keys.get("strict", True) else "false"
    defaults = {"action": "xfail", "during": "call", "naming": "pytest"}
    return {key: value for key, value in keys.items() if value and value != defaults.get(key)}
