"""The private names of `unittest` that `skipper exec` needs."""

import os
import re
import unittest
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

_SKIP_FLAG = "__unittest_skip__"
#: The loader's method that discovery calls for each path, and its answer for one that holds no tests.
DISCOVERY_STEP = "_find_test_path"
NOTHING_DISCOVERED = (None, False)


class Fixture(NamedTuple):
    """A class's or a module's set-up or teardown."""

    #: Such as `setUpClass`.
    function: str
    #: The dotted name of the class or the module.
    owner: str

    @property
    def is_set_up(self) -> bool:
        return self.function.startswith("setUp")

    @property
    def is_of_a_class(self) -> bool:
        return self.function.endswith("Class")

    def serves(self, test: unittest.TestCase) -> bool:
        """This goes by name, which the classes that one function makes all share."""
        cls = type(test)
        return self.owner == (f"{cls.__module__}.{cls.__qualname__}" if self.is_of_a_class else cls.__module__)


def method_name(test: unittest.TestCase) -> str:
    return test._testMethodName


def fixture_of(subject: object) -> Fixture | None:
    """A suite reports a fixture's error for a stand-in, whose description names the fixture."""
    if type(subject).__name__ != "_ErrorHolder":
        return None
    described = re.fullmatch(r"(\w+) \((.*)\)", str(subject))
    return Fixture(described[1], described[2]) if described else None


@contextmanager
def without_class_fixtures(idle: Collection[type], others: Collection[type]) -> Iterator[None]:
    """Keep suites from setting up the idle classes. The flag is inherited, so each other class gets its own."""
    if not idle:
        yield
        return
    own_flags = {cls: vars(cls).get(_SKIP_FLAG) for cls in (*idle, *others)}
    flags = {cls: cls in idle or getattr(cls, _SKIP_FLAG, False) for cls in own_flags}
    for cls, flag in flags.items():
        setattr(cls, _SKIP_FLAG, flag)
    try:
        yield
    finally:
        for cls, flag in own_flags.items():
            if flag is None:
                delattr(cls, _SKIP_FLAG)
            else:
                setattr(cls, _SKIP_FLAG, flag)


def discovered_module(loader: Any, path: str, pattern: str) -> str | None:
    """The module that discovery is about to import from a file, if it is going to."""
    file = os.path.basename(path)
    is_module = os.path.isfile(path) and file.endswith(".py") and file.removesuffix(".py").isidentifier()
    if not is_module or not loader._match_path(file, path, pattern):
        return None
    name: str = loader._get_name_from_path(path)
    return name
