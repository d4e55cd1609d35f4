"""Gives a unittest test the id that pytest gives it.

pytest names a test after the module in which it found the class, and the class's name there. Neither need be what the
class says of itself: torch makes classes in its own modules, and backends import them from torch's test files.
"""

import sys
import unittest
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import FunctionType, ModuleType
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


def files_seen_whole(tests: Iterable[unittest.TestCase]) -> list[Path]:
    """The files all of whose tests are among these. Only there does a run show that a test is gone."""
    counts = Counter(vars(test).get(_FOUND_IN) for test in tests)
    files = []
    for name, count in counts.items():
        module = sys.modules.get(name or "")
        if module and module.__file__ and _count_tests(module) == count:
            files.append(Path(module.__file__))
    return files


def _count_tests(module: ModuleType) -> int | None:
    """None if the module may have tests that only pytest finds."""
    count = 0
    for name, member in list(vars(module).items()):
        if isinstance(member, type) and issubclass(member, unittest.TestCase):
            count += len(unittest.TestLoader().getTestCaseNames(member))
        elif _is_for_pytest(name, member):
            return None
    return count


def _is_for_pytest(name: str, member: object) -> bool:
    if isinstance(member, type):
        return name.startswith("Test") and any(method.startswith("test") for method in dir(member))
    return name.startswith("test") and isinstance(member, FunctionType)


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
