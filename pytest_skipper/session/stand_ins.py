"""The nodes that take the place of the tests in a module that wasn't imported."""

import os
from pathlib import Path
from typing import Any

import pytest

from pytest_skipper.compat import other_plugins
from pytest_skipper.runtime.case import Case

Node = pytest.Item | pytest.Collector


class FatalImport(Exception):
    """Importing the module killed or hung a worker, so it wasn't tried again. The argument is that outcome."""


class ImportItem(pytest.Item):
    """The import of a module, as a test. It raises what the import raised."""

    function = other_plugins.NOT_REPEATED

    def __init__(self, *, case: Case, error: BaseException | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.case = case
        self.error = error

    def runtest(self) -> None:
        if self.error:
            raise self.error

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"import of {self.path.name}"


class UnimportedClass(pytest.Collector):
    """A class that an argument names."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.children: list[Node] = []

    def collect(self) -> list[Node]:
        return self.children


def stand_ins(module: pytest.Collector, case: Case, error: BaseException | None) -> list[Node]:
    """One item for the import, or one for each test of the module that an argument names.

    pytest ends the run if it can't find a test that was named, and a suite that is split by ids names them all.
    """
    return _nodes(module, _named_tests(module) or [("import",)], case, error)


def _nodes(
    parent: pytest.Collector, tests: list[tuple[str, ...]], case: Case, error: BaseException | None
) -> list[Node]:
    below: dict[str, list[tuple[str, ...]]] = {}
    for name, *rest in tests:
        below.setdefault(name, [])
        if rest:
            below[name].append(tuple(rest))
    nodes: list[Node] = []
    for name, members in below.items():
        if members:
            cls = UnimportedClass.from_parent(parent, name=name)
            cls.children = _nodes(cls, members, case, error)
            nodes.append(cls)
        else:
            nodes.append(ImportItem.from_parent(parent, name=name, case=case, error=error))
    return nodes


def _named_tests(module: pytest.Collector) -> list[tuple[str, ...]]:
    """The names in each argument such as `file.py::TestA::test_x[1]` that is about the module."""
    tests = []
    for argument in module.config.args:
        base, bracket, params = argument.partition("[")
        path, *names = base.split("::")
        if names and _is_module(path, module):
            tests.append((*names[:-1], names[-1] + bracket + params))
    return tests


def _is_module(argument: str, module: pytest.Collector) -> bool:
    if module.config.getoption("pyargs") and not argument.endswith(".py"):
        parts = tuple(argument.split("."))
        return module.path.with_suffix("").parts[-len(parts) :] == parts
    return Path(os.path.abspath(module.config.invocation_params.dir / argument)) == module.path
