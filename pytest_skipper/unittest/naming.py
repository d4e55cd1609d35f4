"""Gives a unittest test the id that pytest gives it.

pytest names a test after the module in which it found the class, and the class's name there. Neither need be what the
class says of itself: torch makes classes in its own modules, and backends import them from torch's test files.
"""

import sys
import unittest
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from pytest_skipper.compat import unittest_internals

_FOUND_IN = "_skipper_found_in"
#: The tests that these modules make wrap a function or a docstring, and have no class of the project's.
_WRAPPING_MODULES = ("doctest", "unittest.case", "unittest.loader")


class Whereabouts(NamedTuple):
    file: Path
    names: tuple[str, ...]


def each_test(suite: object) -> Iterator[unittest.TestCase]:
    if isinstance(suite, unittest.TestCase):
        yield suite
    elif isinstance(suite, unittest.BaseTestSuite):
        for member in suite:
            yield from each_test(member)


def note_module(suite: object, module: ModuleType) -> None:
    """Remember where the loader found these tests. A `load_tests` function may have found some elsewhere first."""
    for test in each_test(suite):
        vars(test).setdefault(_FOUND_IN, module.__name__)


def module_in(dotted_name: str, start: ModuleType | None) -> ModuleType | None:
    """The innermost module on the way to what the loader was asked for by name."""
    parts = dotted_name.split(".")
    if start:
        parts.insert(0, start.__name__)
    for length in range(len(parts), 0, -1):
        if module := sys.modules.get(".".join(parts[:length])):
            return module
    return start


def whereabouts(test: unittest.TestCase) -> Whereabouts | None:
    cls = type(test)
    if cls.__module__ in _WRAPPING_MODULES:
        return None
    method = unittest_internals.method_name(test)
    for module_name in (vars(test).get(_FOUND_IN), cls.__module__, "__main__"):
        module = sys.modules.get(module_name or "")
        file = getattr(module, "__file__", None)
        if module and file and (name := _name_in(module, cls)):
            return Whereabouts(Path(file), (name, method))
    # The class is made by a function, or nested in another.
    file = getattr(sys.modules.get(vars(test).get(_FOUND_IN, cls.__module__)), "__file__", None)
    return Whereabouts(Path(file), (cls.__name__, method)) if file else None


def _name_in(module: ModuleType, cls: type) -> str | None:
    own_name: str = cls.__name__
    if vars(module).get(own_name) is cls:
        return own_name
    other_names: list[str] = [name for name, value in vars(module).items() if value is cls]
    return other_names[0] if other_names else None
