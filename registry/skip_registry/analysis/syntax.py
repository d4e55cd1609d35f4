"""Small helpers for reading Python's syntax trees."""

import ast
import warnings
from collections.abc import Iterator, Sequence

#: These only make variants of the tests that a class has, and name them after the originals.
INSTANTIATORS = frozenset({"instantiate_device_type_tests", "instantiate_parametrized_tests"})

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def parse(source: bytes) -> ast.Module:
    """Raises SyntaxError for anything that this Python can't parse."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # A bad escape in the user's strings is not our business.
            return ast.parse(source)
    except (ValueError, RecursionError, MemoryError) as error:
        raise SyntaxError(str(error)) from None


def last_name(node: ast.AST) -> str:
    """`c` for `c`, `a.b.c` and `a.b.c()`. Any other expression has none."""
    if isinstance(node, ast.Call):
        node = node.func
    if isinstance(node, ast.Attribute):
        return node.attr
    return node.id if isinstance(node, ast.Name) else ""


def in_scope(body: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """Every node that runs as part of a body. Definitions are among them, and their insides are not."""
    stack = list(reversed(body))
    while stack:
        node = stack.pop()
        yield node
        if not isinstance(node, Definition):
            stack += reversed(list(ast.iter_child_nodes(node)))
