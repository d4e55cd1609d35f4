"""Tells from a module's syntax whether a class or function is certainly not among its tests.

Python can make tests in many ways that its text doesn't show, so every doubt ends in "it may be there".
"""

import ast
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from skip_registry.analysis.syntax import INSTANTIATORS, Definition, in_scope, last_name, parse
from skip_registry.model.pattern import glob, is_wild, pieces

#: Names through which a module or a class can gain members that its text doesn't show.
_DYNAMIC = frozenset({"globals", "locals", "vars", "setattr", "exec", "type", "modules", "__getattr__"})
_BASES_WITHOUT_TESTS = frozenset({"object", "TestCase", "IsolatedAsyncioTestCase"})
#: How the decorators start that are known to leave a test's name alone.
_PLAIN_DECORATORS = ("pytest.mark.", "mark.", "unittest.", "staticmethod", "classmethod")


class _Scope:
    """The body of a module or a class."""

    def __init__(self, body: Sequence[ast.AST]) -> None:
        self.definitions: dict[str, list[Definition]] = {}
        self.class_names: set[str] = set()
        #: The names that are imported or assigned, and so could be anything.
        self.other_names: set[str] = set()
        #: The names that the body reads, other than to instantiate them.
        self.used: set[str] = set()
        #: The classes that torch makes variants of.
        self.instantiated: set[str] = set()
        #: Whether it can have names that aren't among these.
        self.is_open = False

        instantiating: set[ast.AST] = set()
        for node in in_scope(body):
            if isinstance(node, Definition):
                self.definitions.setdefault(node.name, []).append(node)
                if isinstance(node, ast.ClassDef):
                    self.class_names.add(node.name)
            elif isinstance(node, ast.alias):
                self.other_names.add(node.asname or node.name)
                self.is_open |= node.name == "*"
            elif isinstance(node, ast.Call) and last_name(node) in INSTANTIATORS and node.args:
                self.instantiated.add(last_name(node.args[0]))
                instantiating.update(ast.walk(node))
            elif isinstance(node, ast.Name) and node not in instantiating:
                names = self.other_names if isinstance(node.ctx, ast.Store) else self.used
                names.add(node.id)

    def definitions_near(self, pattern: str, *, only_classes: bool) -> Iterator[Definition]:
        for name in _near(pattern, self.class_names if only_classes else self.definitions):
            yield from self.definitions[name]


class Outline:
    """The tests that one module may have. Raises SyntaxError if the source can't be parsed."""

    def __init__(self, source: bytes) -> None:
        tree = parse(source)
        self._module = _Scope(tree.body)
        self._classes: dict[ast.ClassDef, _Scope] = {}
        #: The names that are used while the module is imported. Code can add tests to a class among them.
        self._touched = self._module.used | self._names_in_called_functions()
        attributes = {node.attr for node in in_scope(tree.body) if isinstance(node, ast.Attribute)}
        self._is_dynamic = self._module.is_open or not _DYNAMIC.isdisjoint(self._touched | attributes)

    def _names_in_called_functions(self) -> set[str]:
        names: set[str] = set()
        for name in self._module.used:
            for definition in self._module.definitions.get(name, ()):
                if not isinstance(definition, ast.ClassDef):
                    names.update(map(last_name, ast.walk(definition)))
        return names

    def tests(self) -> Iterator[tuple[str, ...]]:
        """The names of the test functions that are written out."""
        for name, definitions in self._module.definitions.items():
            last = definitions[-1]
            if isinstance(last, ast.ClassDef):
                methods = self._scope_of(last).definitions
                yield from ((name, method) for method in methods if method.startswith("test"))
            elif name.startswith("test"):
                yield (name,)

    @cached_property
    def _written(self) -> set[tuple[str, ...]]:
        return set(self.tests())

    def may_have(self, names: Sequence[str]) -> bool:
        if self._is_dynamic or tuple(names) in self._written:
            return True
        return self._may_be_in(self._module, names, is_instantiated=False)

    def may_have_anywhere(self, names: Sequence[str]) -> bool:
        """Like `may_have`, for names that may start inside any class."""
        return self.may_have(names) or self.may_have(("*", *names))

    def _may_be_in(self, scope: _Scope, names: Sequence[str], *, is_instantiated: bool) -> bool:
        wanted, *rest = names
        if scope.is_open or (wanted in scope.definitions and not rest):
            return True
        if any(_could_name(wanted, name, has_variants=True) for name in _near(wanted, scope.other_names)):
            return True
        only_classes = bool(rest) and not is_instantiated
        for node in scope.definitions_near(wanted, only_classes=only_classes):
            is_template = node.name in scope.instantiated
            if not _could_name(wanted, node.name, has_variants=is_instantiated or is_template or _is_decorated(node)):
                continue
            if not rest:
                return True
            if isinstance(node, ast.ClassDef):
                if self._may_be_in_class(node, rest, is_instantiated=is_template):
                    return True
            elif is_instantiated and node.name != wanted:
                return True  # A name that torch generates can hold "::" itself.
        return False

    def _may_be_in_class(
        self, cls: ast.ClassDef, names: Sequence[str], *, is_instantiated: bool, heirs: tuple[ast.ClassDef, ...] = ()
    ) -> bool:
        """`heirs` are the classes through whose bases we came here."""
        if cls.keywords or cls.name in self._touched or _is_decorated(cls):
            return True
        if self._may_be_in(self._scope_of(cls), names, is_instantiated=is_instantiated):
            return True
        heirs = (*heirs, cls)
        for name in map(last_name, cls.bases):
            definitions = self._module.definitions.get(name, ())
            bases = [node for node in definitions if isinstance(node, ast.ClassDef) and node not in heirs]
            if not bases and name not in _BASES_WITHOUT_TESTS:
                return True  # Its tests may be inherited from another module.
            if any(self._may_be_in_class(base, names, is_instantiated=is_instantiated, heirs=heirs) for base in bases):
                return True
        return False

    def _scope_of(self, cls: ast.ClassDef) -> _Scope:
        if cls not in self._classes:
            scope = _Scope(cls.body)
            scope.is_open |= not _DYNAMIC.isdisjoint(scope.used) or "__init_subclass__" in scope.definitions
            self._classes[cls] = scope
        return self._classes[cls]


def _is_decorated(node: Definition) -> bool:
    """Whether it has a decorator that could make other tests from it."""
    for decorator in node.decorator_list:
        function = decorator.func if isinstance(decorator, ast.Call) else decorator
        if not ast.unparse(function).startswith(_PLAIN_DECORATORS):
            return True
    return False


def _near(pattern: str, names: Collection[str]) -> Collection[str]:
    """The names that are worth comparing with a pattern. A plain name can only come from one that starts it."""
    if "*" in pattern:
        return names
    starts = (pattern[:end] for end in range(len(pattern), 0, -1))
    return [start for start in starts if start in names]


def _could_name(pattern: str, name: str, *, has_variants: bool) -> bool:
    """A variant's name is its template's with a suffix, as in TestNNCUDA and test_add_cuda."""
    if glob(pattern, name):
        return True
    if not has_variants:
        return False
    start = pieces(pattern)[0]
    if start.startswith(name):
        next_character = start[len(name) : len(name) + 1]
        return not next_character.islower()
    return is_wild(pattern) and name.startswith(start)
