"""Finds the decorators that disable tests in a module, and what each would be in the registry."""

import ast
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from skip_registry.analysis.claim import Claim
from skip_registry.analysis.decorators.cases import MarkedCase, marked_cases, marks_in
from skip_registry.analysis.decorators.meanings import LOOKS_DISABLING, Decorator, Mapped
from skip_registry.analysis.decorators.predicates import Unstatable
from skip_registry.analysis.modules import Module
from skip_registry.analysis.syntax import Definition, in_scope
from skip_registry.model.condition import both

_MOST_SHOWN = 120


class Bug(NamedTuple):
    """A decorator, or a mark in `pytest.param`, whose meaning the registry can state."""

    decorator: Decorator
    #: What it is on, after the classes that this is in.
    owners: tuple[Definition, ...]
    claims: Sequence[Claim]
    case: MarkedCase | None = None

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(owner.name for owner in self.owners)

    @property
    def line(self) -> int:
        return self.decorator.node.lineno

    @property
    def text(self) -> str:
        return _shown(self.decorator.node)


class Kept(NamedTuple):
    """A decorator that stays in the source."""

    node: ast.expr
    why: str

    @property
    def text(self) -> str:
        return _shown(self.node)


def _shown(node: ast.expr) -> str:
    return "@" + ast.unparse(node)[:_MOST_SHOWN]


@dataclass
class Scan:
    module: Module
    bugs: list[Bug] = field(default_factory=list)
    others: list[Kept] = field(default_factory=list)


def scan(source: bytes, mapped: Mapped, *, strict_marks: bool = False, path: Path | None = None) -> Scan:
    """Raises SyntaxError. A module that mentions no such decorator isn't parsed."""
    own_names = [re.escape(name.rpartition(".")[2]) for name in mapped]
    if not re.search("|".join([LOOKS_DISABLING.pattern, *own_names]).encode(), source):
        return Scan(Module(b"", path))
    return _Scanner(Module(source, path), mapped, strict_marks).run()


class _Scanner:
    def __init__(self, module: Module, mapped: Mapped, strict_marks: bool) -> None:
        self._module = module
        self._mapped = mapped
        self._strict_marks = strict_marks
        self._scan = Scan(module)
        self._seen: set[ast.expr] = set()

    def run(self) -> Scan:
        self._visit(self._module.tree.body, ())
        for node in ast.walk(self._module.tree):
            for mark in node.decorator_list if isinstance(node, Definition) else marks_in(node):
                if mark not in self._seen and LOOKS_DISABLING.search(Decorator(mark, self._module).name):
                    self._scan.others.append(Kept(mark, "it isn't directly on a test or on one of its cases"))
        return self._scan

    def _visit(self, body: Sequence[ast.stmt], outer: tuple[Definition, ...]) -> None:
        for node in in_scope(body):
            if not isinstance(node, Definition):
                continue
            owners = (*outer, node)
            for decorator in node.decorator_list:
                self._consider(decorator, owners)
                if Decorator(decorator, self._module).qualified == "pytest.mark.parametrize":
                    self._consider_cases(decorator, owners)
            if isinstance(node, ast.ClassDef):
                self._visit(node.body, owners)

    def _consider_cases(self, parametrize: ast.expr, owners: tuple[Definition, ...]) -> None:
        for case in marked_cases(parametrize, owners[-1], self._module):
            for mark in case.marks:
                self._consider(mark, owners, case)

    def _consider(self, node: ast.expr, owners: tuple[Definition, ...], case: MarkedCase | None = None) -> None:
        self._seen.add(node)
        decorator = Decorator(node, self._module)
        try:
            claims = decorator.claims(owners[-1], self._mapped, strict_marks=self._strict_marks)
        except Unstatable as error:
            self._scan.others.append(Kept(node, str(error)))
            return
        if case and case.values:
            claims = [replace(claim, when=both(claim.when, [case.values])) for claim in claims]
        if claims:
            self._scan.bugs.append(Bug(decorator, owners, claims, case))
