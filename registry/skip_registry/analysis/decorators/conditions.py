"""Translates a decorator's condition into facts, when they can state it exactly."""

import ast
from functools import reduce
from typing import Any, NamedTuple

from skip_registry.analysis.decorators.predicates import (
    ALWAYS,
    NEVER,
    Predicate,
    Unstatable,
    any_of,
    conjunction,
    negation,
)
from skip_registry.analysis.modules import Module
from skip_registry.analysis.torch_platforms import PLATFORMS
from skip_registry.model.condition import Clause

REQUIREMENT = "it states a requirement, or a condition that facts can't state exactly"

_TORCH_FLAGS = {
    "IS_WINDOWS": PLATFORMS["windows"],
    "IS_MACOS": PLATFORMS["macos"],
    "IS_LINUX": PLATFORMS["linux"],
    "TEST_WITH_ROCM": PLATFORMS["rocm"],
    "TEST_WITH_ASAN": PLATFORMS["asan"],
    "TEST_WITH_TORCHDYNAMO": PLATFORMS["dynamo"],
    "TEST_WITH_TORCHINDUCTOR": PLATFORMS["inductor"],
}


class _SystemName(NamedTuple):
    """An expression that names the system."""

    fact: str
    #: The fact's value for each of the expression's own.
    spellings: dict[str, str]


_SYSTEM_NAMES = {
    "sys.platform": _SystemName("os", {"win32": "windows", "darwin": "macos", "linux": "linux"}),
    "platform.system()": _SystemName("os", {"Windows": "windows", "Darwin": "macos", "Linux": "linux"}),
    "os.name": _SystemName("os", {"nt": "windows"}),
    "platform.machine()": _SystemName("machine", {"s390x": "s390x", "ppc64le": "ppc64le"}),
}
_PLATFORM_STARTS = _SYSTEM_NAMES["sys.platform"].spellings | {"win": "windows"}
_GETENV = ("os.getenv()", "os.environ.get()")

_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
#: All of `sys.version_info` is longer than the tuple that it is compared with, and so never equal to it.
_RELATIONS_OF_WHOLE_VERSION = {ast.Lt: "<", ast.LtE: "<", ast.Gt: ">=", ast.GtE: ">="}


def constant(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise Unstatable("it has an argument that isn't a literal") from None


def translate(node: ast.expr, module: Module) -> Predicate:
    """Raises Unstatable."""
    match node:
        case ast.Constant(bool(truth)):
            return ALWAYS if truth else NEVER
        case ast.UnaryOp(ast.Not(), operand):
            return negation(translate(operand, module))
        case ast.BoolOp(ast.Or(), operands):
            return translate_any(operands, module)
        case ast.BoolOp(ast.And(), operands):
            return reduce(conjunction, [translate(operand, module) for operand in operands])
        case ast.Compare(left, [operator], [right]) if predicate := _comparison(left, operator, right, module):
            return predicate
        case ast.Call(ast.Attribute(subject, "startswith"), [ast.Constant(str(start))]):
            if module.qualify(subject) == "sys.platform" and start in _PLATFORM_STARTS:
                return any_of([{"os": [_PLATFORM_STARTS[start]]}])
    origin, _, name = module.qualify(node).rpartition(".")
    if origin.startswith("torch.testing") and name in _TORCH_FLAGS:
        return any_of(_TORCH_FLAGS[name])
    raise Unstatable(REQUIREMENT)


def translate_any(nodes: list[ast.expr], module: Module) -> Predicate:
    ways: Predicate = []
    for node in nodes:
        ways += translate(node, module)
    return ways


def _comparison(left: ast.expr, operator: ast.cmpop, right: ast.expr, module: Module) -> Predicate | None:
    if not isinstance(right, ast.Constant | ast.Tuple | ast.List | ast.Set):
        return None
    value = constant(right)
    if module.qualify(left) == "sys.version_info":
        return _python_version(_RELATIONS_OF_WHOLE_VERSION.get(type(operator)), value, lengths=(1, 2, 3))
    if isinstance(left, ast.Subscript) and module.qualify(left.value) == "sys.version_info":
        is_major_and_minor = ast.unparse(left.slice) in (":2", "0:2")
        return _python_version(_RELATIONS.get(type(operator)), value, lengths=(2,)) if is_major_and_minor else None

    values = _compared_texts(operator, value)
    clause = _clause_for(left, values, module) if values else None
    if clause is None:
        return None
    return any_of([clause]) if isinstance(operator, ast.Eq | ast.In) else negation(any_of([clause]))


def _python_version(relation: str | None, version: Any, lengths: tuple[int, ...]) -> Predicate | None:
    is_version = isinstance(version, tuple) and all(type(part) is int and part >= 0 for part in version)
    if relation is None or not is_version or len(version) not in lengths:
        return None
    return any_of([{"python": [relation + ".".join(map(str, version))]}])


def _compared_texts(operator: ast.cmpop, value: Any) -> list[str]:
    """The texts of which the left side must be one, or none of. It is empty for any other comparison."""
    values = []
    if isinstance(operator, ast.Eq | ast.NotEq):
        values = [value]
    elif isinstance(operator, ast.In | ast.NotIn) and isinstance(value, tuple | list | set):
        values = sorted(value, key=str)
    # The registry reads values without the space around them.
    is_plain_text = all(isinstance(text, str) and text and text == text.strip() for text in values)
    return values if is_plain_text else []


def _clause_for(subject: ast.expr, values: list[str], module: Module) -> Clause | None:
    name = f"{module.qualify(subject.func)}()" if isinstance(subject, ast.Call) else module.qualify(subject)
    if system := _SYSTEM_NAMES.get(name):
        if all(value in system.spellings for value in values):
            return {system.fact: [system.spellings[value] for value in values]}
    if name in _GETENV and isinstance(subject, ast.Call) and subject.args and not subject.keywords:
        variable, *default = map(constant, subject.args)
        # A variable that isn't set equals no value, whatever default the test gives it.
        if isinstance(variable, str) and variable.isidentifier() and not any(it in values for it in default):
            return {f"env.{variable}": values}
    return None
