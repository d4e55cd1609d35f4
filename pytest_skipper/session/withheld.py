"""Skips a withheld test without the preparations that pytest makes for code that is about to run.

Most of a skip's cost is that of catching the logs and the output of its setup and teardown. With torch's many loggers
that takes three times as long as the rest. Every hook of a conftest.py or another plugin is still called.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import pytest

from pytest_skipper.compat.pytest_internals import hook_for_skipped_test
from pytest_skipper.session.stash import is_withheld


class _Hooks(NamedTuple):
    setup: Callable[..., object]
    teardown: Callable[..., object]


class WithheldTests:
    def __init__(self) -> None:
        #: By the tests' class or module, as each folder has its own conftest.py.
        self._hooks: dict[object, _Hooks] = {}

    @pytest.hookimpl
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        # The last test of a class or module tears down the fixtures that those before it have set up.
        if not is_withheld(item) or nextitem is None or nextitem.parent is not item.parent:
            return None
        if item.parent not in self._hooks:
            self._hooks[item.parent] = _Hooks(
                setup=hook_for_skipped_test(item, "pytest_runtest_setup"),
                teardown=hook_for_skipped_test(item, "pytest_runtest_teardown"),
            )
        hooks = self._hooks[item.parent]
        ihook = item.ihook

        def report(when: Literal["setup", "teardown"], phase: Callable[[], object]) -> None:
            call = pytest.CallInfo.from_call(phase, when, reraise=(pytest.exit.Exception, KeyboardInterrupt))
            ihook.pytest_runtest_logreport(report=ihook.pytest_runtest_makereport(item=item, call=call))

        ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        report("setup", lambda: hooks.setup(item=item))
        report("teardown", lambda: hooks.teardown(item=item, nextitem=nextitem))
        ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True
