"""Logs a test's reports only after its teardown, where the registry expects the teardown to fail.

Whether such a test is fixed isn't known when its call passes. Its report waits, so that it can carry the verdict.
"""

import pytest

from pytest_skipper.compat import pytest_internals
from pytest_skipper.session.reports import awaits_teardown
from pytest_skipper.session.stash import ATTEMPT, case_of


class LateVerdicts:
    def __init__(self) -> None:
        self._running: pytest.Item | None = None

    @pytest.hookimpl
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool | None:
        self._running = item
        case = case_of(item)
        if case is None or not awaits_teardown(case):
            return None
        if not pytest_internals.run_by_another_plugin(item, nextitem, after=self):
            pytest_internals.run_and_then_log(item, nextitem)
        return True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        """If a plugin runs the test and logs each report at once, the teardown's has to carry the verdict."""
        if self._running and (reports := self._running.stash.get(ATTEMPT, None)):
            reports.note_logged(report)
