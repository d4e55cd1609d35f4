"""Follows a name in a module's source to where it is defined, through imports and aliases. Nothing is run."""

from __future__ import annotations

import ast
import os
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skip_registry.analysis.syntax import Definition, in_scope, parse

#: What a name is bound to: the dotted name that it was imported by, a `def` or `class`, or an assigned value.
Binding = str | Definition | ast.expr

#: A longer chain of imports and aliases is taken to be a circle.
_MOST_STEPS = 12


class Module:
    """The names that a module binds at its top level."""

    def __init__(self, source: bytes, path: Path | None = None) -> None:
        """Raises SyntaxError."""
        self.source = source
        self.path = path
        self.tree = parse(source)
        self.star_imports: list[str] = []
        self._bindings: defaultdict[str, list[Binding]] = defaultdict(list)
        for node in in_scope(self.tree.body):
            for name, binding in _bound_by(node):
                if name == "*":
                    self.star_imports.append(str(binding).removesuffix("*"))
                elif binding not in self._bindings[name]:
                    self._bindings[name].append(binding)

    def binds(self, name: str) -> bool:
        return name in self._bindings

    def binding(self, name: str) -> Binding | None:
        """None if the name isn't bound, or is bound in several ways, of which only a run would tell the last."""
        bindings = self._bindings.get(name, ())
        return bindings[0] if len(bindings) == 1 else None

    def qualify(self, node: ast.expr, steps: int = 0) -> str:
        """The full dotted name that an expression was imported by, or "" if it wasn't."""
        if isinstance(node, ast.Attribute):
            owner = self.qualify(node.value, steps)
            return f"{owner}.{node.attr}" if owner else ""
        binding = self.binding(node.id) if isinstance(node, ast.Name) else None
        if isinstance(binding, ast.expr) and steps < _MOST_STEPS:
            return self.qualify(binding, steps + 1)
        return binding if isinstance(binding, str) else ""

    def value_of(self, node: ast.expr) -> ast.expr:
        """The value that a name was assigned. Any other expression is itself."""
        binding = self.binding(node.id) if isinstance(node, ast.Name) else None
        return binding if isinstance(binding, ast.expr) else node


def _bound_by(node: ast.AST) -> Iterator[tuple[str, Binding]]:
    match node:
        case ast.Import(names):
            for alias in names:
                package = alias.name.partition(".")[0]
                yield (alias.asname, alias.name) if alias.asname else (package, package)
        case ast.ImportFrom(module, names, level):
            origin = "." * level + (f"{module}." if module else "")
            for alias in names:
                yield alias.asname or alias.name, origin + alias.name
        case ast.Assign(targets, value):
            yield from ((target.id, value) for target in targets if isinstance(target, ast.Name))
        case ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
            yield name, value
        case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
            yield name, node


def called(decorator: ast.expr) -> ast.expr:
    """A decorator without its arguments."""
    return decorator.func if isinstance(decorator, ast.Call) else decorator


class Located(NamedTuple):
    """A `def`, a `class` or an assigned value, and the module that it is in."""

    module: Module
    node: Definition | ast.expr


class Modules:
    """The modules of a project and of the packages that are installed, each parsed once and only when needed."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._parsed: dict[Path, Module | None] = {}

    def at(self, path: Path) -> Module | None:
        """None if the file can't be read or parsed."""
        if path not in self._parsed:
            try:
                self._parsed[path] = Module(path.read_bytes(), path)
            except (OSError, SyntaxError):
                self._parsed[path] = None
        return self._parsed[path]

    def is_own(self, module: Module) -> bool:
        path = module.path
        return path is None or (path.is_relative_to(self.root) and "site-packages" not in path.parts)

    def find(self, module: Module, node: ast.expr, steps: int = 0) -> Located | None:
        """Where the expression's value is defined, or else the last alias on the way there. None if there is none."""
        if steps > _MOST_STEPS:
            return None
        if isinstance(node, ast.Name):
            return self._find_name(module, node.id, steps)
        if isinstance(node, ast.Attribute):
            return self._find_imported(module, module.qualify(node), steps)
        return Located(module, node)

    def _find_name(self, module: Module, name: str, steps: int) -> Located | None:
        binding = module.binding(name)
        if isinstance(binding, str):
            return self._find_imported(module, binding, steps + 1)
        if isinstance(binding, ast.expr):
            return self.find(module, binding, steps + 1) or Located(module, binding)
        if binding is not None:
            return Located(module, binding)
        if not module.binds(name):
            for origin in reversed(module.star_imports):
                if found := self._find_imported(module, origin + name, steps + _MOST_STEPS // 3):
                    return found
        return None

    def _find_imported(self, importer: Module, dotted: str, steps: int) -> Located | None:
        *packages, name = dotted.lstrip(".").split(".")
        if steps > _MOST_STEPS or not name:
            return None
        for place in self._places(importer, dotted, packages):
            for path in (place / "__init__.py", Path(f"{place}.py")):
                if os.path.isfile(path):
                    module = self.at(path)
                    return self._find_name(module, name, steps) if module else None
        return None

    def _places(self, importer: Module, dotted: str, packages: list[str]) -> Iterator[Path]:
        """Where an imported module may be. A suite adds its own folders to `sys.path`, so those come first."""
        folders = list(importer.path.parents) if importer.path else [self.root]
        if level := len(dotted) - len(dotted.lstrip(".")):
            yield from (folder.joinpath(*packages) for folder in folders[level - 1 : level])
        elif packages:
            if self.is_own(importer):
                yield from (folder.joinpath(*packages) for folder in folders if folder.is_relative_to(self.root))
            yield from (Path(folder, *packages) for folder in sys.path if folder)
            # The root may itself be the package, as ExecuTorch's is.
            yield self.root.joinpath(*packages[1:])
