"""Takes decorators and marks out of a module with LibCST, and with them any import that only they used."""

import ast
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

import libcst as cst

from skip_registry.analysis.outline import parse


def strip(source: bytes, tree: ast.Module, nodes: Collection[ast.expr]) -> bytes:
    """The source without these nodes of its tree. Raises SyntaxError if that can't be done exactly."""

    def in_order(found: list[Any]) -> list[Any]:
        return sorted(found, key=lambda node: (node.lineno, node.col_offset))

    everything = list(ast.walk(tree))
    decorators = in_order([it for node in everything for it in getattr(node, "decorator_list", ())])
    marks = in_order([node for node in everything if isinstance(node, ast.keyword) and node.arg == "marks"])
    uses = Counter(node.id for node in everything if isinstance(node, ast.Name))
    dropped_uses = Counter(it.id for node in nodes for it in ast.walk(node) if isinstance(it, ast.Name))
    in_text = {it.value for it in everything if isinstance(it, ast.Constant) and isinstance(it.value, str)}
    unused = {name for name in dropped_uses if uses[name] == dropped_uses[name] and name not in in_text}
    stripper = _Stripper(
        {position for position, node in enumerate(decorators) if node in nodes},
        [[mark in nodes for mark in getattr(it.value, "elts", [it.value])] for it in marks],
    )
    try:
        module = cst.parse_module(source).visit(stripper)
    except (cst.ParserSyntaxError, RecursionError) as error:
        raise SyntaxError(str(error).partition("\n")[0]) from None
    result = _without_imports(module, unused).bytes
    parse(result)
    return result


def _attach(lines: Sequence[cst.EmptyLine], node: Any, field: str = "leading_lines") -> Any:
    return node.with_changes(**{field: [*lines, *getattr(node, field)]})


class _Stripper(cst.CSTTransformer):
    """Knows decorators and `marks=` arguments by their order in the source, which both trees share."""

    def __init__(self, decorators: set[int], marks: list[list[bool]]) -> None:
        self.decorators, self.marks = decorators, iter(marks)
        self.position, self.has_marks = 0, bool(marks)
        self.doomed: dict[cst.CSTNode, list[bool]] = {}

    def visit_SimpleStatementLine(self, node: cst.SimpleStatementLine) -> bool:
        return self.has_marks  # Most of a module is in these, and they hold no decorators.

    def visit_Decorator(self, node: cst.Decorator) -> None:
        self.doomed[node] = [self.position in self.decorators]
        self.position += 1

    def visit_Arg(self, node: cst.Arg) -> None:
        if node.keyword and node.keyword.value == "marks":
            self.doomed[node] = next(self.marks)

    def leave_FunctionDef(self, original_node: cst.FunctionDef, updated_node: cst.FunctionDef) -> Any:
        return self._undecorate(original_node, updated_node)

    def leave_ClassDef(self, original_node: cst.ClassDef, updated_node: cst.ClassDef) -> Any:
        return self._undecorate(original_node, updated_node)

    def _undecorate(self, original: Any, updated: Any) -> Any:
        kept = []
        orphans: list[cst.EmptyLine] = []
        for before, after in zip(original.decorators, updated.decorators, strict=True):
            if not self.doomed[before][0]:
                kept.append(_attach(orphans, after))
                orphans = []
            else:  # Comments above it and beside it stay.
                comment = after.trailing_whitespace.comment
                orphans += [*after.leading_lines, *([cst.EmptyLine(comment=comment)] if comment else [])]
        return _attach(orphans, updated.with_changes(decorators=kept), "lines_after_decorators")

    def leave_Call(self, original_node: cst.Call, updated_node: cst.Call) -> cst.Call:
        arguments: list[Any] = list(updated_node.args)
        for position, before in enumerate(original_node.args):
            if any(doomed := self.doomed.get(before, ())):
                if all(doomed):
                    return updated_node.with_changes(
                        args=_without(arguments, [it is before for it in original_node.args])
                    )
                marks = arguments[position].value
                elements = _without(marks.elements, doomed)
                arguments[position] = arguments[position].with_changes(value=marks.with_changes(elements=elements))
        return updated_node.with_changes(args=arguments)


def _without(items: Sequence[Any], doomed: Sequence[bool]) -> list[Any]:
    """A comma-separated list less some items. It ends as it did before."""
    kept = [item for item, goes in zip(items, doomed, strict=True) if not goes]
    if kept and doomed[-1] and "#" not in cst.Module([]).code_for_node(kept[-1]).rpartition(",")[2]:
        ending = ("comma", "whitespace_after_arg") if isinstance(kept[-1], cst.Arg) else ("comma",)
        kept[-1] = kept[-1].with_changes(**{name: getattr(items[-1], name) for name in ending})
    return kept


def _without_imports(module: cst.Module, unused: set[str]) -> cst.Module:
    """An import inside `try` or `if` may be there for what its failure does, so only those at the top level go."""
    body = []
    orphans: list[cst.EmptyLine] = []
    for statement in module.body:
        inner = (
            statement.body[0] if isinstance(statement, cst.SimpleStatementLine) and len(statement.body) == 1 else None
        )
        if isinstance(inner, cst.Import | cst.ImportFrom) and isinstance(inner.names, Sequence):
            doomed = [(it.evaluated_alias or it.evaluated_name) in unused for it in inner.names]
            if all(doomed):
                orphans += statement.leading_lines
                continue
            if any(doomed):
                statement = statement.with_changes(body=[inner.with_changes(names=_without(inner.names, doomed))])
        body.append(_attach(orphans, statement))
        orphans = []
    return module.with_changes(body=body, footer=[*orphans, *module.footer])
