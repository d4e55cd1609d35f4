"""Translates a decorator's condition into facts, when they can state it exactly."""

import ast
from collections.abc import Callable
from typing import Any, NamedTuple

from skip_registry.analysis.claim import PLATFORMS
from skip_registry.model.condition import Clause, Condition, both


class Unstatable(Exception):
    """The decorator has to stay in the source, and the message says why."""


class Way(NamedTuple):
    """One way for a predicate to be true: `when` holds, and no clause of `unless` does."""

    when: Clause
    unless: Condition


#: A predicate is true if any of its ways is.
Predicate = list[Way]
ALWAYS: Predicate = [Way({}, [])]

_TORCH_FLAGS = {
    "IS_WINDOWS": PLATFORMS["windows"],
    "IS_MACOS": PLATFORMS["macos"],
    "IS_LINUX": PLATFORMS["linux"],
    "TEST_WITH_ROCM": PLATFORMS["rocm"],
    "TEST_WITH_ASAN": PLATFORMS["asan"],
    "TEST_WITH_TORCHDYNAMO": PLATFORMS["dynamo"],
    "TEST_WITH_TORCHINDUCTOR": PLATFORMS["inductor"],
}
#: For each expression that names the system: the fact that it is, and the fact's value for each of its own.
_SYSTEM = {
    "sys.platform": ("os", {"win32": "windows", "darwin": "macos", "linux": "linux"}),
    "platform.system()": ("os", {"Windows": "windows", "Darwin": "macos", "Linux": "linux"}),
    "os.name": ("os", {"nt": "windows"}),
    "platform.machine()": ("machine", {"s390x": "s390x", "ppc64le": "ppc64le"}),
}
_OPERATORS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_MOST_WAYS = 16


def any_of(condition: Condition) -> Predicate:
    return [Way(clause, []) for clause in condition]


def conjunction(first: Predicate, second: Predicate) -> Predicate:
    ways = []
    for one in first:
        for other in second:
            if "python" in one.when and "python" in other.when:
                joined = [one.when | other.when | {"python": [f"{one.when['python'][0]},{other.when['python'][0]}"]}]
            else:
                joined = both([one.when], [other.when]) if one.when or other.when else [{}]
            ways += [Way(when, [*one.unless, *other.unless]) for when in joined]
    if len(ways) > _MOST_WAYS:
        raise Unstatable("its condition is too involved")
    return ways


def negation(predicate: Predicate) -> Predicate:
    result = ALWAYS
    for when, unless in predicate:
        result = conjunction(result, [*([Way({}, [when])] if when else []), *any_of(unless)])
    return result


def constant(node: ast.expr | None) -> Any:
    try:
        return ast.literal_eval(node)  # type: ignore[arg-type]
    except (ValueError, TypeError):
        raise Unstatable("it has an argument that isn't a literal") from None


def translate(node: ast.expr, qualify: Callable[[ast.expr], str]) -> Predicate:
    """`qualify` gives the full dotted name that an expression was imported by."""
    match node:
        case ast.Constant(bool(truth)):
            return ALWAYS if truth else []
        case ast.UnaryOp(ast.Not(), operand):
            return negation(translate(operand, qualify))
        case ast.BoolOp(ast.Or(), values):
            return [way for value in values for way in translate(value, qualify)]
        case ast.BoolOp(ast.And(), values):
            result = ALWAYS
            for value in values:
                result = conjunction(result, translate(value, qualify))
            return result
        case ast.Compare(left, [operator], [right]) if found := _comparison(left, operator, right, qualify):
            return found
        case ast.Call(
            ast.Attribute(subject, "startswith"), [ast.Constant("win" | "win32" | "linux" | "darwin" as start)]
        ):
            if qualify(subject) == "sys.platform":
                return any_of(
                    [{"os": [{"win": "windows", "win32": "windows", "darwin": "macos"}.get(str(start), "linux")]}]
                )
    module, _, name = qualify(node).rpartition(".")
    if module.startswith("torch.testing") and name in _TORCH_FLAGS:
        return any_of(_TORCH_FLAGS[name])
    raise Unstatable("it states a requirement, or a condition that facts can't state exactly")


def _comparison(
    left: ast.expr, operator: ast.cmpop, right: ast.expr, qualify: Callable[[ast.expr], str]
) -> Predicate | None:
    if not isinstance(right, ast.Constant | ast.Tuple | ast.List | ast.Set):
        return None
    value = constant(right)
    sliced = isinstance(left, ast.Subscript) and ast.unparse(left.slice) in (":2", "0:2")
    if qualify(left.value if isinstance(left, ast.Subscript) and sliced else left) == "sys.version_info":
        return _python_version(type(operator), value, sliced)
    values = list(value) if isinstance(operator, ast.In | ast.NotIn) and not isinstance(right, ast.Constant) else None
    if isinstance(operator, ast.Eq | ast.NotEq):
        values = [value]
    if not values or not all(isinstance(it, str) and it and it == it.strip() for it in values):
        return None
    subject = f"{qualify(left.func)}()" if isinstance(left, ast.Call) else qualify(left)
    if subject in _SYSTEM and all(it in _SYSTEM[subject][1] for it in values):
        fact, spellings = _SYSTEM[subject]
        clause = {fact: [spellings[it] for it in values]}
    elif subject in ("os.getenv()", "os.environ.get()") and isinstance(left, ast.Call) and not left.keywords:
        name, *default = list(map(constant, left.args)) or [""]
        if not (isinstance(name, str) and name.isidentifier()) or any(it in values for it in default):
            return None
        clause = {f"env.{name}": values}
    else:
        return None
    return any_of([clause]) if isinstance(operator, ast.Eq | ast.In) else [Way({}, [clause])]


def _python_version(operator: type[ast.cmpop], value: Any, sliced: bool) -> Predicate | None:
    if operator not in _OPERATORS or not isinstance(value, tuple) or not all(type(it) is int for it in value):
        return None
    relation = _OPERATORS[operator]
    if not sliced:  # The whole tuple is longer than the one it is compared with, and so never equal to it.
        relation = {">": ">=", "<=": "<", "==": "", "!=": ""}.get(relation, relation)
    if not relation or len(value) not in ((2,) if sliced else (1, 2, 3)):
        return None
    return any_of([{"python": [relation + ".".join(map(str, value))]}])
