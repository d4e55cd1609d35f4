"""The classes that an xfail mark's `raises` stands for.

An entry knows an exception by its class's own name, which an alias doesn't have: `IOError` is `OSError`, and
`pytest.fail.Exception` is `Failed`. So a name counts only if it leads to a built-in or to a `class` statement.
"""

import ast
import builtins

from skip_registry.analysis.decorators.predicates import Unstatable
from skip_registry.analysis.modules import Module, Modules

_UNSURE = "the source doesn't show which exceptions its `raises` stands for"
#: Well-known exceptions that no `class` statement in Python defines under the name that they go by.
_KNOWN = {
    "pytest.fail.Exception": "Failed",
    "os.error": "OSError",
    "socket.error": "OSError",
    "select.error": "OSError",
    "socket.timeout": "TimeoutError",
    "torch.OutOfMemoryError": "OutOfMemoryError",
    "torch.cuda.OutOfMemoryError": "OutOfMemoryError",
    "torch.linalg.LinAlgError": "_LinAlgError",
}
_MOST_STEPS = 10


def exception_names(node: ast.expr, module: Module, modules: Modules) -> tuple[str, ...]:
    """It is empty if any exception will do. Raises Unstatable."""
    if isinstance(node, ast.Constant) and node.value is None:
        return ()
    return tuple(dict.fromkeys(_names(node, module, modules, 0)))


def _names(node: ast.expr, module: Module, modules: Modules, steps: int) -> list[str]:
    if steps > _MOST_STEPS:
        raise Unstatable(_UNSURE)
    if name := _KNOWN.get(module.qualify(node)) or _builtin_name(node, module):
        return [name]
    if isinstance(node, ast.Tuple) and node.elts:
        names = []
        for member in node.elts:
            names += _names(member, module, modules, steps + 1)
        return names

    found = modules.find(module, node) if isinstance(node, ast.Name | ast.Attribute) else None
    if found is not None and isinstance(found.node, ast.expr):
        return _names(found.node, found.module, modules, steps + 1)
    # By its name alone, requests' ConnectionError couldn't be told from the built-in one.
    if found is not None and isinstance(found.node, ast.ClassDef) and not hasattr(builtins, found.node.name):
        return [found.node.name]
    raise Unstatable(_UNSURE)


def _builtin_name(node: ast.expr, module: Module) -> str | None:
    origin, _, name = module.qualify(node).rpartition(".")
    if isinstance(node, ast.Name) and not module.binds(node.id):
        origin, name = "builtins", node.id
    cls = getattr(builtins, name, None) if origin == "builtins" else None
    return cls.__name__ if isinstance(cls, type) and issubclass(cls, BaseException) else None
