"""Takes decorators and marks out of a module with LibCST, and with them any import that only they used."""

import ast
import codecs
import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, TypeVar

import libcst as cst

from skip_registry.analysis.modules import Module
from skip_registry.analysis.syntax import Definition, parse

_Placed = TypeVar("_Placed", ast.expr, ast.keyword)
_Decorated = TypeVar("_Decorated", cst.FunctionDef, cst.ClassDef)
_Statement = cst.SimpleStatementLine | cst.BaseCompoundStatement


def strip(module: Module, nodes: Collection[ast.expr], comment_lines: Collection[int]) -> bytes:
    """The source without these nodes of its tree, or these lines. Raises SyntaxError if that can't be done exactly."""
    lines = module.source.splitlines(keepends=True)
    source = b"".join(line for number, line in enumerate(lines, 1) if number not in comment_lines)
    if module.source.startswith(codecs.BOM_UTF8) and not source.startswith(codecs.BOM_UTF8):
        source = codecs.BOM_UTF8 + source
    try:
        stripped = cst.parse_module(source).visit(_Stripper(module.tree, nodes))
    except (cst.ParserSyntaxError, RecursionError) as error:
        raise SyntaxError(str(error).partition("\n")[0]) from None
    result = _without_imports(stripped, _names_used_only_by(nodes, module.tree)).bytes
    parse(result)
    return result


def _names_used_only_by(nodes: Collection[ast.expr], tree: ast.Module) -> set[str]:
    uses = _count_names(tree)
    for node in nodes:
        uses.subtract(_count_names(node))
    # A name in a string may be in `__all__`, or in a condition that pytest evaluates.
    words: set[str] = set()
    for inner in ast.walk(tree):
        if isinstance(inner, ast.Constant) and isinstance(inner.value, str):
            words.add(inner.value)
            words.update(re.findall(r"(\w+)\.\w", inner.value) if _is_a_condition(inner.value) else ())
    return {name for name, left in uses.items() if left == 0 and name not in words}


def _is_a_condition(text: str) -> bool:
    return "\n" not in text and re.search(r"[<>]|[=!]=|\(.*\)$", text) is not None


def _count_names(tree: ast.AST) -> Counter[str]:
    return Counter(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))


def _in_order(nodes: list[_Placed]) -> list[_Placed]:
    return sorted(nodes, key=lambda node: (node.lineno, node.col_offset))


class _Stripper(cst.CSTTransformer):
    """Knows decorators and `marks=` arguments by their order in the source, which both kinds of tree share."""

    def __init__(self, tree: ast.Module, nodes: Collection[ast.expr]) -> None:
        decorators: list[ast.expr] = []
        arguments: list[ast.keyword] = []
        for node in ast.walk(tree):
            if isinstance(node, Definition):
                decorators += node.decorator_list
            elif isinstance(node, ast.keyword) and node.arg == "marks":
                arguments.append(node)
        self._has_marks = bool(arguments)
        self._decorators_go = (decorator in nodes for decorator in _in_order(decorators))
        self._marks_go = (_which_go(argument.value, nodes) for argument in _in_order(arguments))
        self._going: set[cst.Decorator] = set()
        #: For each `marks=`, whether each of its marks goes.
        self._going_marks: dict[cst.Arg, list[bool]] = {}

    def visit_SimpleStatementLine(self, node: cst.SimpleStatementLine) -> bool:
        return self._has_marks  # Most of a module is in these, and they hold no decorators.

    def visit_Decorator(self, node: cst.Decorator) -> None:
        if next(self._decorators_go):
            self._going.add(node)

    def visit_Arg(self, node: cst.Arg) -> None:
        if node.keyword and node.keyword.value == "marks":
            self._going_marks[node] = next(self._marks_go)

    def leave_FunctionDef(self, original_node: cst.FunctionDef, updated_node: cst.FunctionDef) -> cst.FunctionDef:
        return self._undecorated(original_node, updated_node)

    def leave_ClassDef(self, original_node: cst.ClassDef, updated_node: cst.ClassDef) -> cst.ClassDef:
        return self._undecorated(original_node, updated_node)

    def _undecorated(self, original: _Decorated, updated: _Decorated) -> _Decorated:
        """The comments that are left above a decorator pass to whatever follows it."""
        kept = []
        orphans: list[cst.EmptyLine] = []
        for position, decorator in enumerate(updated.decorators):
            if original.decorators[position] in self._going:
                orphans += decorator.leading_lines
            else:
                kept.append(decorator.with_changes(leading_lines=[*orphans, *decorator.leading_lines]))
                orphans = []
        return updated.with_changes(decorators=kept, lines_after_decorators=[*orphans, *updated.lines_after_decorators])

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        arguments = list(updated_node.args)
        for position, original in enumerate(original_node.args):
            going = self._going_marks.get(original, [])
            if going and all(going):
                is_marks = [argument is original for argument in original_node.args]
                return updated_node.with_changes(args=_without(arguments, is_marks))
            marks = arguments[position].value
            if any(going) and isinstance(marks, cst.List | cst.Tuple):
                fewer = marks.with_changes(elements=_without(marks.elements, going))
                arguments[position] = arguments[position].with_changes(value=fewer)
        return updated_node.with_changes(args=arguments)


def _which_go(marks: ast.expr, nodes: Collection[ast.expr]) -> list[bool]:
    each = marks.elts if isinstance(marks, ast.List | ast.Tuple) else [marks]
    return [mark in nodes for mark in each]


def _without(items: Sequence[Any], going: Sequence[bool]) -> list[Any]:
    """A comma-separated list less some items. It ends as it did before, unless that would lose a comment."""
    kept = [item for item, goes in zip(items, going, strict=True) if not goes]
    if not kept or not going[-1]:
        return kept
    after_comma = cst.Module([]).code_for_node(kept[-1]).rpartition(",")[2]
    if "#" not in after_comma:
        kept[-1] = kept[-1].with_changes(comma=items[-1].comma)
        if isinstance(kept[-1], cst.Arg):
            kept[-1] = kept[-1].with_changes(whitespace_after_arg=items[-1].whitespace_after_arg)
    return kept


def _without_imports(module: cst.Module, unused: set[str]) -> cst.Module:
    """An import inside `try` or `if` may be there for what its failure does, so only those at the top level go."""
    body = []
    orphans: list[cst.EmptyLine] = []
    for statement in module.body:
        if shorter := _without_names(statement, unused):
            body.append(shorter.with_changes(leading_lines=[*orphans, *shorter.leading_lines]))
            orphans = []
        else:
            orphans += statement.leading_lines
    return module.with_changes(body=body, footer=[*orphans, *module.footer])


def _without_names(statement: _Statement, unused: set[str]) -> _Statement | None:
    """None if the statement is an import, and none of its names is left."""
    if not isinstance(statement, cst.SimpleStatementLine) or len(statement.body) != 1:
        return statement
    inner = statement.body[0]
    if not isinstance(inner, cst.Import | cst.ImportFrom) or isinstance(inner.names, cst.ImportStar):
        return statement
    going = [(alias.evaluated_alias or alias.evaluated_name) in unused for alias in inner.names]
    if all(going):
        return None
    return statement.with_changes(body=[inner.with_changes(names=_without(inner.names, going))])
