"""Turns pydantic's errors into problems that name the line and the remedy."""

import re
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from skip_registry.errors import Problem
from skip_registry.store import file_models as models
from skip_registry.store.yaml_reader import line_of
from skip_registry.wording import did_you_mean

_MODEL_UNDER: dict[object, type[models.Model]] = {
    "entries": models.EntryModel,
    "axes": models.AxisModel,
    "policy": models.PolicyModel,
    "decorators": models.DecoratorModel,
}
_SHAPES = {
    "string_type": "text.\nQuote this if it holds ': ' or starts with [ or {",
    "list_type": "a list.\nStart each item with '- '",
    "dict_type": "a mapping.\nWrite `key: value` under it",
    "model_type": "a mapping.\nWrite `key: value` under it",
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "float_parsing": "a number",
    "float_type": "a number",
}


def problems_from(error: ValidationError, model: type[models.Model], document: Any, file: str) -> list[Problem]:
    details = error.errors(include_url=False)
    # A file of a newer format may differ in any way, so its version is all there is to say.
    newer = [detail for detail in details if detail["loc"] == ("version",) and "newer" in detail["msg"]]
    return [Problem(file, line_of(document, detail["loc"]), _message(detail, model)) for detail in newer or details]


def _message(detail: ErrorDetails, model: type[models.Model]) -> str:
    kind, path, given = detail["type"], detail["loc"], detail["input"]
    key = next((step for step in reversed(path) if isinstance(step, str)), "the file")
    if kind == "extra_forbidden":
        owner = _MODEL_UNDER[path[0]] if len(path) > 1 else model
        fields = (models.ToleranceModel if "within" in path[:-1] else owner).model_fields
        return f"unknown key {key!r}. {did_you_mean(key, [field.alias or name for name, field in fields.items()])}"
    if kind == "missing":
        return f"{key} is missing.\n" + ("Add `version: 1`." if key == "version" else f"Add `{key}:` here.")
    if given is None and not path:
        return "the file is empty.\nDelete it, or start it with `version: 1`."
    if given is None or kind in ("too_short", "string_too_short"):
        return f"{key} is empty.\nGive it a value or remove it. Quote this if it starts with #."
    if kind == "value_error":
        return str(detail["ctx"]["error"])
    if kind == "literal_error":
        choices = re.findall(r"'(\w+)'", detail["ctx"]["expected"])
        return f"unknown {key} {given!r}. {did_you_mean(str(given), choices)}"
    if kind in _SHAPES:
        return f"{'each entry' if path[:-1] == ('entries',) else key} must be {_SHAPES[kind]}."
    return f"{key} can't be {given!r}.\n{detail['msg']}."
