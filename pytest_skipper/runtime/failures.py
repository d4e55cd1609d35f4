"""Describes an exception as the failures that a signature is compared with."""

import traceback
from collections.abc import Iterator
from typing import NamedTuple

from pytest_skipper.compat import torch_tests
from skip_registry.model.failure import Failure
from skip_registry.model.result import Outcome

#: unittest runs setUp and tearDown inside pytest's call phase, through these methods.
_UNITTEST_PHASES = {"_callSetUp": "setup", "_callTearDown": "teardown", "_callCleanup": "teardown"}


class Examined(NamedTuple):
    failures: list[Failure]
    #: `crashed` or `hung` for what no xfail may excuse.
    fatal: Outcome | None = None


def examine(error: BaseException, phase: str) -> Examined:
    fatal: Outcome | None = None
    for frame, _ in traceback.walk_tb(error.__traceback__):
        module = frame.f_globals.get("__name__", "")
        if frame.f_code.co_name in _UNITTEST_PHASES and module.startswith("unittest.") and phase == "call":
            phase = _UNITTEST_PHASES[frame.f_code.co_name]
        elif module == "pytest_timeout" and frame.f_code.co_name == "timeout_sigalrm":
            fatal = "hung"
    failures = list(_describe(error, phase, ()))
    if isinstance(error, torch_tests.RankCrashed):
        fatal = "crashed"
    elif torch_tests.is_child_timeout(failures[0].message):
        fatal = "hung"
    return Examined(failures, fatal)


def _describe(error: BaseException, phase: str, groups: tuple[str, ...]) -> Iterator[Failure]:
    error = torch_tests.original(error)
    types = [cls.__name__ for cls in type(error).__mro__[:-1]]
    if "BaseExceptionGroup" in types:  # Each member must fit, as each failing subtest must.
        for member in error.exceptions:  # type: ignore[attr-defined]
            yield from _describe(member, phase, (*groups, types[0]))
        return
    try:
        message = str(error)
    except Exception:
        message = "<the exception's __str__ failed>"
    if children := torch_tests.child_errors(message):
        types, message = [*children[0], *types], children[1]
    yield Failure(phase, list(dict.fromkeys([*types, *groups])), torch_tests.without_repro(message))
