"""Records the tests that pytest-forked runs, each in a child that can tell its parent only by its reports."""

from collections.abc import Generator

import pytest

from pytest_skipper.compat import other_plugins
from pytest_skipper.runtime.attempt import Attempt
from pytest_skipper.runtime.case import Case
from pytest_skipper.runtime.display import display
from pytest_skipper.runtime.failures import Examined
from pytest_skipper.session.attempts import FORKED_RESULT
from pytest_skipper.session.messages import unpack
from pytest_skipper.session.outbox import Outbox
from pytest_skipper.session.showing import show
from pytest_skipper.session.stash import case_of
from skip_registry.model.failure import Failure
from skip_registry.signatures.recording import recordable


class ForkedTests:
    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._running: Case | None = None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        self._running = case_of(item)
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None, None, None]:
        if packed := vars(report).pop(FORKED_RESULT, None):
            self._outbox.send(unpack(packed))
        elif self._running and other_plugins.is_crash_of_fork(report):
            self._record_crash(self._running, report)
        return (yield)

    def _record_crash(self, case: Case, report: pytest.TestReport) -> None:
        """pytest-forked makes a crash an xfail for any xfail mark, even one whose condition is false."""
        attempt = Attempt(case)
        death = recordable(Failure("call", (), report.longreprtext))
        attempt.add_failures(Examined([death], fatal="crashed"))
        result = attempt.result()
        show(display(case, result), report)
        self._outbox.finished(case.registry.key, result)
