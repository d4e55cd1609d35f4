"""Shows deaths as pytest's own reports, so that the terminal, `-x` and --junitxml all count them."""

from typing import Any

import pytest

from pytest_skipper.isolation.planned_test import PlannedTest
from pytest_skipper.isolation.worker import Worker
from pytest_skipper.runtime.summary import Summary

_RETRIED = "retried"


class DeathReports:
    def __init__(self, session: pytest.Session, summary: Summary) -> None:
        self._session = session
        self._summary = summary

    @property
    def has_failures(self) -> bool:
        return self._session.testsfailed > 0

    def retry(self, worker: Worker, test: PlannedTest) -> None:
        text = f"After other tests had run in the same process, {worker.cause_of_death}."
        self._log(worker, test, _RETRIED, "call", text)

    def fail(self, worker: Worker, test: PlannedTest, text: str) -> None:
        self._log(worker, test, "failed", "call", text)

    def finish(self, worker: Worker, test: PlannedTest) -> None:
        """End a test whose own process no longer can."""
        self._log(worker, test, "passed", "teardown", None)
        self._session.config.hook.pytest_runtest_logfinish(nodeid=test.nodeid, location=_location(test))

    def problem(self, worker: Worker, near: PlannedTest | None, text: str) -> None:
        """A death that is no test's fault is an error beside the nearest test, as a shared fixture's is in pytest."""
        self._summary.note(text)
        if near:
            self._log(worker, near, "failed", "teardown", text)
        else:
            self._session.testsfailed += 1

    def say(self, text: str) -> None:
        """Tell the terminal what the run is doing now."""
        if terminal := self._session.config.pluginmanager.getplugin("terminalreporter"):
            terminal.ensure_newline()
            if terminal.config.get_terminal_writer().width_of_current_line:
                terminal.line("")
            terminal.write_line(f"skipper: {text}")

    def _log(self, worker: Worker, test: PlannedTest, outcome: Any, when: Any, text: str | None) -> None:
        report = pytest.TestReport(test.nodeid, _location(test), {}, outcome, text, when, node=worker.node)
        self._session.config.hook.pytest_runtest_logreport(report=report)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        return (_RETRIED, "R", "RETRY") if str(report.outcome) == _RETRIED else None


def _location(test: PlannedTest) -> tuple[str, None, str]:
    path, _, name = test.nodeid.partition("::")
    return path, None, name.replace("::", ".")
