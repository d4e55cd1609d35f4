"""Comes between tests and the `TestResult` that they report to.

The tests keep the runner's own object, as torch and xmlrunner read and change its attributes. Only the methods that
report an outcome are replaced, on that one instance.
"""

import inspect
import sys
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

from pytest_skipper.compat import moved
from pytest_skipper.compat.untraced import untraced

_METHODS = (
    "addSuccess",
    "addError",
    "addFailure",
    "addSkip",
    "addSubTest",
    "addExpectedFailure",
    "addUnexpectedSuccess",
    "stopTest",
)


class Report(NamedTuple):
    """One call of a `TestResult`'s method."""

    method: str
    #: A test, a subtest, or the stand-in for a fixture.
    subject: Any
    details: tuple[Any, ...] = ()

    @property
    def error(self) -> BaseException | None:
        """The exception, if this is the report of a failure."""
        if self.method in ("addError", "addFailure", "addSubTest") and (exception_info := self.details[-1]):
            error: BaseException = exception_info[1]
            return error
        return None


class Tap:
    def __init__(self, result: unittest.TestResult) -> None:
        self.result = result
        self._methods = {name: getattr(result, name) for name in _METHODS}
        self._is_delivering = False

    @contextmanager
    def diverted_to(self, listener: Callable[[Report], None]) -> Iterator[None]:
        """Inside the block, a report reaches the runner only through `deliver`."""
        own_attributes = {name: value for name, value in vars(self.result).items() if name in _METHODS}
        listener = _hidden_from_dynamo(listener)
        for name in _METHODS:
            setattr(self.result, name, partial(self._divert, listener, name))
        try:
            yield
        finally:
            for name in _METHODS:
                delattr(self.result, name)
            vars(self.result).update(own_attributes)

    def _divert(self, listener: Callable[[Report], None], method: str, *arguments: Any, **keywords: Any) -> None:
        if self._is_delivering:  # One of the runner's methods calls another.
            self._methods[method](*arguments, **keywords)
            return
        if keywords:
            arguments = inspect.signature(self._methods[method]).bind(*arguments, **keywords).args
        listener(Report(method, arguments[0], arguments[1:]))

    def deliver(self, report: Report) -> None:
        self._is_delivering = True
        try:
            self._methods[report.method](report.subject, *report.details)
        finally:
            self._is_delivering = False


def _hidden_from_dynamo(listener: Callable[[Report], None]) -> Callable[[Report], None]:
    """Under PYTORCH_TEST_WITH_DYNAMO, torch compiles `TestCase.run` and all that it calls."""
    if "torch._dynamo" not in sys.modules:
        return listener
    try:
        return untraced(listener)
    except moved.Moved:
        return listener
