"""Tells from a module's syntax whether a class or function is certainly not among its tests."""

import ast
import warnings
from collections.abc import Iterator, Sequence

from skip_registry.model.pattern import glob, is_wild, pieces

#: Calls through which a module or a class can gain names that its text doesn't show.
_DYNAMIC = frozenset({"globals", "locals", "vars", "setattr", "exec", "type", "modules", "__getattr__"})
#: These only make variants of the tests that a class has, and name them after the originals.
INSTANTIATORS = frozenset({"instantiate_device_type_tests", "instantiate_parametrized_tests"})
_EMPTY_BASES = frozenset({"object", "TestCase", "IsolatedAsyncioTestCase"})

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
    node = node.func if isinstance(node, ast.Call) else node
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def in_scope(body: Sequence[ast.AST]) -> Iterator[ast.AST]:
    """Every node that runs as part of a body. Definitions are among them, and their insides are not."""
    stack = list(reversed(body))
    while stack:
        yield (node := stack.pop())
        if not isinstance(node, Definition):
            stack += reversed(list(ast.iter_child_nodes(node)))


class Scope:
    """A module or a class: the names that it binds, and whether it can have others."""

    def __init__(self, body: Sequence[ast.AST]) -> None:
        self.definitions: dict[str, list[Definition]] = {}
        self.other_names: set[str] = set()
        self.used: set[str] = set()
        self.instantiated: set[str] = set()
        self.is_open = False
        harmless: set[ast.AST] = set()
        for node in in_scope(body):
            if isinstance(node, Definition):
                self.definitions.setdefault(node.name, []).append(node)
            elif isinstance(node, ast.alias):
                self.other_names.add(node.asname or node.name)
                self.is_open |= node.name == "*"
            elif isinstance(node, ast.Call) and last_name(node) in INSTANTIATORS and node.args:
                self.instantiated.add(last_name(node.args[0]))
                harmless.update(ast.walk(node))
            elif isinstance(node, ast.Name) and node not in harmless:
                (self.other_names if isinstance(node.ctx, ast.Store) else self.used).add(node.id)


class Outline:
    def __init__(self, source: bytes) -> None:
        tree = parse(source)
        self.module = Scope(tree.body)
        self._classes: dict[ast.ClassDef, Scope] = {}
        # Module-level code can make tests itself, or call a function of the module's that does.
        called = [node for name in self.module.used for node in self.module.definitions.get(name, ())]
        inner = {
            last_name(node)
            for definition in called
            if not isinstance(definition, ast.ClassDef)
            for node in ast.walk(definition)
        }
        outer = {last_name(node) for node in in_scope(tree.body) if isinstance(node, ast.Attribute)}
        self.is_dynamic = self.module.is_open or bool(_DYNAMIC & (self.module.used | inner | outer))
        self._touched = self.module.used | inner

    def tests(self) -> Iterator[tuple[str, ...]]:
        """The names of the test functions that are written out."""
        for name, (*_, node) in self.module.definitions.items():
            if isinstance(node, ast.ClassDef):
                yield from ((name, method) for method in Scope(node.body).definitions if method.startswith("test"))
            elif name.startswith("test"):
                yield (name,)

    def may_have(self, names: Sequence[str]) -> bool:
        return self.is_dynamic or self._in(self.module, names, generated=False)

    def may_have_anywhere(self, names: Sequence[str]) -> bool:
        """Like `may_have`, for names that may start inside any class."""
        return self.may_have(names) or self.may_have(("*", *names))

    def _in(self, scope: Scope, names: Sequence[str], *, generated: bool) -> bool:
        wanted, *rest = names
        if scope.is_open or any(_could_name(wanted, name, True) for name in scope.other_names):
            return True
        exact = scope.definitions.get(wanted, ())
        if exact and not rest:
            return True
        for name, definitions in scope.definitions.items():
            for node in definitions:
                makes_variants = generated or name in scope.instantiated or any(map(_may_generate, node.decorator_list))
                if _could_name(wanted, name, makes_variants):
                    if not rest or (not isinstance(node, ast.ClassDef) and name != wanted and generated):
                        return True
                    if isinstance(node, ast.ClassDef) and self._in_class(node, rest, name in scope.instantiated, ()):
                        return True
        return False

    def _in_class(self, node: ast.ClassDef, names: Sequence[str], generated: bool, seen: tuple[str, ...]) -> bool:
        if node.keywords or node.name in self._touched or any(map(_may_generate, node.decorator_list)):
            return True
        if node not in self._classes:
            scope = self._classes[node] = Scope(node.body)
            scope.is_open |= bool(_DYNAMIC & scope.used) or "__init_subclass__" in scope.definitions
        if self._in(self._classes[node], names, generated=generated):
            return True
        for base in map(last_name, node.bases):
            local = [
                it for it in self.module.definitions.get(base, ()) if isinstance(it, ast.ClassDef) and it is not node
            ]
            if not local and base not in _EMPTY_BASES:
                return True  # Its tests may be inherited from another module.
            if base not in seen and any(self._in_class(it, names, generated, (*seen, base)) for it in local):
                return True
        return False


def _may_generate(decorator: ast.expr) -> bool:
    text = ast.unparse(decorator.func if isinstance(decorator, ast.Call) else decorator)
    return not text.startswith(("pytest.mark.", "mark.", "unittest.", "staticmethod", "classmethod"))


def _could_name(pattern: str, name: str, makes_variants: bool) -> bool:
    if glob(pattern, name):
        return True
    start = pieces(pattern)[0] if "*" in pattern else pattern
    is_variant = start.startswith(name) and not start[len(name) : len(name) + 1].islower()
    return makes_variants and (is_variant or (is_wild(pattern) and name.startswith(start)))
