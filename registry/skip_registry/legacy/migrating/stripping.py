"""Takes decorators and marks out of a module's source, and with them any import that only they used.

Whole lines are simply cut. LibCST, which is slow, sees only a call or an import that loses some of its parts.
"""

import ast
import io
import re
import tokenize
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from skip_registry.analysis.decorators.cases import marks_in
from skip_registry.analysis.modules import Module
from skip_registry.analysis.syntax import Definition, parse

#: How the condition of a pytest mark looks, if it is given as a string for pytest to evaluate.
_CONDITION = re.compile(r".*(?:[<>]|[=!]=|\)$).*")


class _Edit(NamedTuple):
    """Offsets are in the text's UTF-8, as the parser's columns are."""

    start: int
    end: int
    replacement: str = ""


class _Text:
    def __init__(self, source: bytes) -> None:
        self.encoding, _ = tokenize.detect_encoding(io.BytesIO(source).readline)
        self.content = source.decode(self.encoding).encode()
        self._lines = self.content.splitlines(keepends=True)
        self._line_starts = [0, *accumulate(map(len, self._lines))]

    def span_of(self, node: ast.expr | ast.stmt) -> tuple[int, int]:
        assert node.end_lineno is not None and node.end_col_offset is not None
        start = self._line_starts[node.lineno - 1] + node.col_offset
        return start, self._line_starts[node.end_lineno - 1] + node.end_col_offset

    def without_lines(self, first: int, last: int) -> _Edit:
        return _Edit(self._line_starts[first - 1], self._line_starts[last])

    def is_alone(self, statement: ast.stmt) -> bool:
        """Whether no other statement shares its lines."""
        _, end = self.span_of(statement)
        rest = self.content[end : self._line_starts[statement.end_lineno or 0]].strip()
        return statement.col_offset == 0 and rest[:1] in (b"", b"#")

    def without_decorator(self, decorator: ast.expr) -> _Edit:
        """Brackets around a decorator aren't part of its node, so its lines are found from its `@`."""
        first = decorator.lineno
        while not self._lines[first - 1].lstrip().startswith(b"@"):
            first -= 1
        lines = (line.decode().rstrip("\r\n") + "\n" for line in self._lines[first - 1 :])
        tokens = tokenize.generate_tokens(lambda: next(lines, ""))
        end = next(token for token in tokens if token.type == tokenize.NEWLINE)
        return self.without_lines(first, first + end.start[0] - 1)

    def edited(self, edits: list[_Edit]) -> bytes:
        content = self.content
        for start, end, replacement in sorted(edits, reverse=True):
            content = content[:start] + replacement.encode() + content[end:]
        return content.decode().encode(self.encoding)


def strip(module: Module, nodes: Collection[ast.expr], comment_lines: Collection[int]) -> bytes:
    """The source without these nodes of its tree, or these lines. Raises SyntaxError if that can't be done exactly."""
    text = _Text(module.source)
    everything = list(ast.walk(module.tree))
    edits = [text.without_lines(line, line) for line in comment_lines]
    for node in everything:
        if isinstance(node, Definition):
            edits += [text.without_decorator(decorator) for decorator in node.decorator_list if decorator in nodes]
        elif isinstance(node, ast.Call) and any(going := [mark in nodes for mark in marks_in(node)]):
            start, end = text.span_of(node)
            edits.append(_Edit(start, end, _without_marks(text.content[start:end].decode(), going)))
    edits += _without_imports(module.tree, text, _names_used_only_by(nodes, everything))
    stripped = text.edited(edits)
    parse(stripped)
    return stripped


def _names_used_only_by(nodes: Collection[ast.expr], everything: list[ast.AST]) -> set[str]:
    uses = Counter(node.id for node in everything if isinstance(node, ast.Name))
    for node in nodes:
        uses.subtract(inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name))
    unused = {name for name, left in uses.items() if left == 0}
    # A name in a string may be in `__all__`, or in a condition.
    for other in everything:
        if isinstance(other, ast.Constant) and isinstance(other.value, str):
            unused.discard(other.value)
            if _CONDITION.fullmatch(other.value):
                unused.difference_update(re.findall(r"\b(\w+)\.\w", other.value))
    return unused


def _without_imports(tree: ast.Module, text: _Text, unused: set[str]) -> Iterator[_Edit]:
    """An import inside `try` or `if` may be there for what its failure does, so only those at the top level go."""
    for statement in tree.body:
        if not isinstance(statement, ast.Import | ast.ImportFrom) or not text.is_alone(statement):
            continue
        going = [(alias.asname or alias.name) in unused for alias in statement.names]
        if all(going):
            yield text.without_lines(statement.lineno, statement.end_lineno or statement.lineno)
        elif any(going):
            start, end = text.span_of(statement)
            snippet, node = _parsed(text.content[start:end].decode())
            yield _Edit(start, end, snippet.code_for_node(node.with_changes(names=_without(node.names, going))))


def _without_marks(call_text: str, going: list[bool]) -> str:
    """A `pytest.param(...)` less some of its marks."""
    snippet, statement = _parsed(call_text)
    call = statement.value
    arguments = list(call.args)
    is_marks = [argument.keyword is not None and argument.keyword.value == "marks" for argument in arguments]
    if all(going):
        arguments = _without(arguments, is_marks)
    else:
        position = is_marks.index(True)
        marks = arguments[position].value
        fewer = marks.with_changes(elements=_without(marks.elements, going))
        arguments[position] = arguments[position].with_changes(value=fewer)
    return str(snippet.code_for_node(call.with_changes(args=arguments)))


def _parsed(statement: str) -> tuple[Any, Any]:
    """One statement as LibCST's module, which knows its line endings, and as the node in that."""
    import libcst

    try:
        snippet: Any = libcst.parse_module(statement)
    except (libcst.ParserSyntaxError, RecursionError) as error:
        raise SyntaxError(str(error).partition("\n")[0]) from None
    return snippet, snippet.body[0].body[0]


def _without(items: Sequence[Any], going: Sequence[bool]) -> list[Any]:
    """LibCST's nodes of a comma-separated list, less some. It ends as it did, unless that would lose a comment."""
    import libcst

    kept = [item for item, goes in zip(items, going, strict=True) if not goes]
    if not kept or not going[-1]:
        return kept
    after_comma = libcst.Module([]).code_for_node(kept[-1]).rpartition(",")[2]
    if "#" not in after_comma:
        kept[-1] = kept[-1].with_changes(comma=items[-1].comma)
        if isinstance(kept[-1], libcst.Arg):
            kept[-1] = kept[-1].with_changes(whitespace_after_arg=items[-1].whitespace_after_arg)
    return kept
