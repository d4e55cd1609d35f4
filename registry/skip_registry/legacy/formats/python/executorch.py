"""ExecuTorch's flows: `TestFlow(name, skip_patterns=..., xfail_patterns=..., param_skip_reasons=...)`."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from skip_registry.analysis.claim import Claim
from skip_registry.analysis.syntax import last_name
from skip_registry.legacy.formats.python.module import SOUNDS_LIKE_A_LIST, ListModule
from skip_registry.legacy.lines import NOT_READ, Line, Listed, Note, Rejected, listed
from skip_registry.model.condition import Clause
from skip_registry.model.pattern import literal

_PATTERN_LISTS = {"skip_patterns": Claim(), "xfail_patterns": Claim.xfail_mark(strict=True)}
_BY_PARAMETER = "param_skip_reasons"
_FIELDS = (*_PATTERN_LISTS, _BY_PARAMETER)
_ANY_TEST = "*"


class _Call(NamedTuple):
    node: ast.Call
    #: The top-level function that it is in.
    function: ast.FunctionDef | None


def read_flows(module: ListModule, *, flow_is_set: bool) -> Iterator[Line]:
    calls = _calls(module)
    for call in calls:
        if not any(keyword.arg in _FIELDS for keyword in call.node.keywords):
            continue
        flows = _flow_names(call, calls, module)
        for keyword in call.node.keywords:
            if keyword.arg in _FIELDS:
                yield from _read_field(keyword.arg, keyword.value, flows, module, flow_is_set=flow_is_set)
            elif keyword.arg is None or SOUNDS_LIKE_A_LIST.search(keyword.arg):
                yield Note(module.at(keyword.value), NOT_READ, f"the field {keyword.arg or '**'}")
    for field in _FIELDS:
        if field in module.assigned and field not in names_passed_to_flows(module):
            module.mark_read(field)
            yield from _read_field(field, module.assigned[field], [], module, flow_is_set=flow_is_set)


def names_passed_to_flows(module: ListModule) -> set[str]:
    keywords = (node for node in ast.walk(module.tree) if isinstance(node, ast.keyword))
    return {last_name(keyword.value) for keyword in keywords if keyword.arg in _FIELDS}


def _read_field(
    field: str, value: ast.expr, flows: list[str], module: ListModule, *, flow_is_set: bool
) -> Iterator[Line]:
    clause: Clause = {"flow": flows} if flows else {}
    if field == _BY_PARAMETER:
        lines = _read_parameters(value, clause, module)
    else:
        lines = _read_patterns(value, replace(_PATTERN_LISTS[field], when=[clause] if clause else []), module)
    for line in lines:
        if isinstance(line, Listed) and not flows and not flow_is_set:
            yield Rejected(line.place, "the source doesn't show its flow; give it with --set flow=NAME")
        else:
            yield line


def _read_patterns(patterns: ast.expr, claim: Claim, module: ListModule) -> Iterator[Line]:
    """Each is looked for in a test's name without its parameters."""
    for name in module.names_in(patterns):
        if isinstance(name, Rejected):
            yield name
        elif re.search(r"\s|::|\[", name.text):
            yield Rejected(name.place, f"{name.text!r} can't be part of a function's name, so it disabled nothing")
        else:
            yield listed(name.place, f"*{literal(name.text)}*", claim.explained_by(name.comment), module.file.path.stem)


def _read_parameters(node: ast.expr, clause: Clause, module: ListModule) -> Iterator[Line]:
    """`{parameter: {value: reason}}` skips every test that has the parameter with that value."""
    place = module.at(node)
    try:
        reasons = {name: dict(by_value) for name, by_value in dict(module.value_of(node)).items()}
    except (ValueError, TypeError):
        yield Rejected(place, f"{_BY_PARAMETER} isn't a literal {{parameter: {{value: reason}}}}")
        return
    for parameter, by_value in reasons.items():
        for value, reason in by_value.items():
            if not str(parameter).isidentifier() or not _can_be_a_fact(value):
                yield Rejected(place, f"a condition can't state {parameter}={value!r}")
                continue
            claim = Claim(when=[clause | {f"params.{parameter}": [str(value)]}])
            yield listed(place, _ANY_TEST, claim.explained_by([str(reason)]), module.file.path.stem)


def _can_be_a_fact(value: object) -> bool:
    return isinstance(value, str | int | float | None) and str(value) == str(value).strip() != ""


def _calls(module: ListModule) -> list[_Call]:
    calls = []
    for statement in module.tree.body:
        function = statement if isinstance(statement, ast.FunctionDef) else None
        calls += [_Call(node, function) for node in ast.walk(statement) if isinstance(node, ast.Call)]
    return calls


def _flow_names(call: _Call, calls: list[_Call], module: ListModule) -> list[str]:
    """The names of the flows that a call makes, or none if one is unknown. It may be in a function for making them."""
    name = _argument(call.node, 0, "name")
    if name is None:
        return []
    bindings: list[dict[str, ast.expr]] = [{}]
    if call.function is not None:
        callers = [other.node for other in calls if last_name(other.node) == call.function.name]
        bindings = [_bind(call.function, caller) for caller in callers] or [{}]
    names = {_text_with(name, binding, module) for binding in bindings}
    return sorted(filter(None, names)) if all(names) else []


def _argument(call: ast.Call, position: int, name: str) -> ast.expr | None:
    for keyword in call.keywords:
        if keyword.arg == name:
            return keyword.value
    return call.args[position] if position < len(call.args) else None


def _bind(function: ast.FunctionDef, call: ast.Call) -> dict[str, ast.expr]:
    """The expression that each of the function's parameters has in the call."""
    parameters = [parameter.arg for parameter in function.args.args]
    binding = dict(zip(reversed(parameters), reversed(function.args.defaults), strict=False))
    for position, parameter in enumerate(parameters):
        if given := _argument(call, position, parameter):
            binding[parameter] = given
    return binding


def _text_with(node: ast.expr, binding: dict[str, ast.expr], module: ListModule) -> str | None:
    text = ""
    for part in node.values if isinstance(node, ast.JoinedStr) else [node]:
        part = part.value if isinstance(part, ast.FormattedValue) else part
        known = module.text_of(binding.get(part.id, part) if isinstance(part, ast.Name) else part)
        if known is None:
            return None
        text += known
    return text.strip()
