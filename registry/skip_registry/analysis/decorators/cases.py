"""Finds the marked cases of a `pytest.mark.parametrize`, and what tells each from the others."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from skip_registry.analysis.modules import Module
from skip_registry.analysis.syntax import Definition, last_name
from skip_registry.model.condition import Clause

#: A row's values as the `params` fact spells them. None is for a value that isn't a literal.
_Row = list[str | None]


class MarkedCase(NamedTuple):
    """A `pytest.param` with marks. If it has neither `values` nor an `id`, nothing in the source tells it apart."""

    marks: list[ast.expr]
    values: Clause | None
    id: str | None


def marks_in(node: ast.AST) -> list[ast.expr]:
    """The marks in `pytest.param(…, marks=…)` or in `pytestmark = …`."""
    match node:
        case ast.Assign([target, *_], value) if last_name(target) == "pytestmark":
            return _one_or_many(value)
        case ast.Call(keywords=keywords):
            for keyword in keywords:
                if keyword.arg == "marks":
                    return _one_or_many(keyword.value)
    return []


def _one_or_many(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.List | ast.Tuple) else [node]


def marked_cases(parametrize: ast.expr, subject: Definition, module: Module) -> Iterator[MarkedCase]:
    match parametrize:
        case ast.Call(args=[ast.Constant(str(text)), ast.List(rows) | ast.Tuple(rows), *_]):
            columns = [name.strip() for name in text.split(",") if name.strip()]
            rows_are_bare = "," not in text
        case ast.Call(args=[ast.List(names) | ast.Tuple(names), ast.List(rows) | ast.Tuple(rows), *_]):
            columns = [str(_spelled(name)) for name in names]
            rows_are_bare = False
        case _:
            return
    table = [_values_in(row, module, is_bare=rows_are_bare) for row in rows]
    for position, row in enumerate(rows):
        if marks := marks_in(row):
            values = _telling_values(columns, table[position], table[:position] + table[position + 1 :])
            yield MarkedCase(marks, values, None if values else _sure_id(row, rows, columns, subject))


def _values_in(row: ast.expr, module: Module, *, is_bare: bool) -> _Row:
    if isinstance(row, ast.Call) and module.qualify(row.func) == "pytest.param":
        return list(map(_spelled, row.args))
    if is_bare:
        return [_spelled(row)]
    return list(map(_spelled, row.elts)) if isinstance(row, ast.List | ast.Tuple) else []


def _spelled(node: ast.expr) -> str | None:
    try:
        value = ast.literal_eval(node)
    except (ValueError, TypeError):
        return None
    text = str(value)
    is_scalar = isinstance(value, str | int | float | None)
    return text if is_scalar and text and text == text.strip() else None


def _telling_values(columns: list[str], row: _Row, others: list[_Row]) -> Clause | None:
    """The row's literal values, if every other row certainly differs from it in one of them."""
    if len(row) != len(columns) or not all(map(str.isidentifier, columns)):
        return None
    if not all(_differs(row, other) for other in others):
        return None
    return {f"params.{column}": [value] for column, value in zip(columns, row, strict=True) if value} or None


def _differs(row: _Row, other: _Row) -> bool:
    pairs = zip(row, other, strict=False)
    return any(mine and theirs and mine.lower() != theirs.lower() for mine, theirs in pairs)


def _sure_id(row: ast.expr, rows: list[ast.expr], columns: list[str], subject: Definition) -> str | None:
    """The case's id, if it is given and nothing can add to it: no other parameter or fixture, and no namesake."""
    given = _given_id(row)
    if given is None or not given.isascii() or not given.isprintable() or "\\" in given:
        return None
    if isinstance(subject, ast.ClassDef) or list(map(_given_id, rows)).count(given) > 1:
        return None
    parameters = {parameter.arg for parameter in (*subject.args.args, *subject.args.kwonlyargs)}
    return given if parameters <= {"self", *columns} else None


def _given_id(row: ast.expr) -> str | None:
    for keyword in row.keywords if isinstance(row, ast.Call) else ():
        if keyword.arg == "id":
            return _spelled(keyword.value)
    return None
