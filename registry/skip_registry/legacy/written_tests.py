"""What the tests' source shows of a test: whether others are generated from it, and whether it reads torch's list."""

import ast
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from skip_registry.analysis.modules import Located, Module, Modules
from skip_registry.analysis.source import Sources
from skip_registry.analysis.syntax import Definition, in_scope, last_name
from skip_registry.model.pattern import literal
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId

#: Every test class in these derives from the one whose `setUp` consults the disabled-test list.
_READERS = ("torch.testing._internal.", "torch._dynamo.test_case.", "torch._inductor.test_case.")
_OTHERS = ("unittest.", "expecttest.", "torch_npu.testing.testcase.", "absl.", "abc.", "typing.")
_MOST_BASES = 20


class Written(NamedTuple):
    """A top-level class or function, as it stands in the source."""

    module: Module
    node: Definition


class WrittenTests:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._modules = Modules(sources.root)
        self._definitions = cache(self._find_definitions)
        self._instantiated = cache(_instantiated_in)
        self._members = cache(_members_of)
        self._reads_list = cache(self._class_reads_list)

    def is_template(self, test: TestId) -> bool:
        """Whether torch runs tests that are generated from this one, under longer names, in its place."""
        name = test.names[0]
        is_bare_name = not test.path and len(test.names) == 1
        owners = self._classes_with(name) if is_bare_name else self._definitions(test.path, name)
        for written in owners:
            if written.node.name in self._instantiated(written.module):
                return True
            method = self._members(written.node).get(test.names[-1])
            if method and any(_is_torchs_parametrize(it, written.module) for it in method.decorator_list):
                return True
        return False

    def reads_torchs_list(self, test: TestId) -> bool | None:
        """None if the source doesn't show."""
        found = self._definitions(test.path, test.names[0])
        if not found and len(test.origin) > 1:
            found = self._definitions(test.path, test.origin[1])
        answers = {self._reads_list(Located(*written)) for written in found}
        if False in answers:
            return False
        return True if answers == {True} else None

    def methods_in(self, path: str) -> Iterator[TestId]:
        """The methods that are written out in a file's top-level classes."""
        module = self._modules.at(self._sources.root / path)
        for name, node in self._members(module.tree).items() if module else ():
            if isinstance(node, ast.ClassDef):
                yield from (TestId(path, (name, method)) for method in self._members(node))

    def _modules_for(self, path: str, name: str) -> list[Module]:
        """With no path, the name is looked for in every test module."""
        files = [path] if path else self._sources.holders(Selector(name, None, (literal(name),), None))
        modules = [self._modules.at(self._sources.root / file) for file in files]
        return [module for module in modules if module]

    def _classes_with(self, method: str) -> Iterator[Written]:
        for module in self._modules_for("", method):
            for node in self._members(module.tree).values():
                if method in self._members(node):
                    yield Written(module, node)

    def _find_definitions(self, path: str, name: str) -> list[Written]:
        found = []
        for module in self._modules_for(path, name):
            located = self._modules.find(module, ast.Name(name))
            if located and isinstance(located.node, Definition):
                found.append(Written(located.module, located.node))
                # A backend's suite imports a class from PyTorch's, and makes it device-generic itself.
                if located.module is not module and name in self._instantiated(module):
                    found.append(Written(module, located.node))
        return found

    def _class_reads_list(self, located: Located, depth: int = 0) -> bool | None:
        module, cls = located
        if not isinstance(cls, ast.ClassDef) or depth > _MOST_BASES:
            return None
        set_up = self._members(cls).get("setUp")
        if set_up and not any(last_name(node) in ("setUp", "check_if_enable") for node in ast.walk(set_up)):
            return False
        answers = set(self._bases_read_list(cls, module, depth))
        if True in answers:
            return True
        return None if None in answers else False

    def _bases_read_list(self, cls: ast.ClassDef, module: Module, depth: int) -> Iterator[bool | None]:
        for base in cls.bases:
            name = module.qualify(base)
            if name.startswith(_READERS):
                yield True
            elif name.startswith(_OTHERS) or last_name(base) == "object":
                yield False
            else:
                found = self._modules.find(module, base)
                yield self._reads_list(found, depth + 1) if found else None


def _instantiated_in(module: Module) -> set[str]:
    """The classes that the module makes device-generic."""
    names = set()
    for node in in_scope(module.tree.body):
        if isinstance(node, ast.Call) and last_name(node) == "instantiate_device_type_tests" and node.args:
            names.add(last_name(node.args[0]))
    return names


def _members_of(node: ast.Module | Definition) -> dict[str, Definition]:
    return {member.name: member for member in in_scope(node.body) if isinstance(member, Definition)}


def _is_torchs_parametrize(decorator: ast.expr, module: Module) -> bool:
    if not isinstance(decorator, ast.Call):
        return False
    name = module.qualify(decorator.func)
    return name.startswith("torch.") and name.endswith(".parametrize")
