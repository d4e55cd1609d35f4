"""Follows each test through its phases, and records its result."""

import os
from collections.abc import Generator
from contextlib import ExitStack

import pytest

from pytest_skipper.compat import moved, other_plugins, pytest_internals
from pytest_skipper.runtime.attempt import Attempt
from pytest_skipper.session.context import RunContext
from pytest_skipper.session.messages import Finished, pack
from pytest_skipper.session.reports import HIDDEN, AttemptReports
from pytest_skipper.session.stash import ATTEMPT, WITHHELD, case_of

#: The attribute of a report that brings a result back from a forked process.
FORKED_RESULT = "skipper_result"


class Attempts:
    """The outermost wrapper of each report, which sees what every other plugin made of it."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._config = context.config
        self._outbox = context.outbox
        self._runxfail = self._config.getoption("runxfail", False)
        self._runs_bodies = not self._config.getoption("setuponly", False)
        self._pid = os.getpid()

    def reports_of(self, item: pytest.Item) -> AttemptReports | None:
        """The attempt that is under way, if the test has a registry and is run. A rerun starts a new one."""
        stash = item.stash
        if ATTEMPT not in stash:
            if WITHHELD in stash or (case := case_of(item)) is None:
                return None
            stash[ATTEMPT] = AttemptReports(item, case, runxfail=self._runxfail)
        return stash[ATTEMPT]

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        reports = self.reports_of(item)
        if reports is None:
            return (yield)
        attempt = reports.attempt
        if reports.overrides_source:
            pytest_internals.disarm_expected_failure(item)
        if reports.is_governed:
            pytest_internals.watch_subtests(item, attempt.add_subtest)

        instance = function = fixtures = None
        if isinstance(item, pytest.Function):
            instance, function, fixtures = item.instance, item.obj, item.funcargs
        reports.in_call = True
        try:
            with attempt.watch(instance, function, fixtures):
                if not self._config.hook.pytest_skipper_probe.get_hookimpls():
                    return (yield)
                with ExitStack() as custom_probes:
                    for probe in item.ihook.pytest_skipper_probe(item=item, usage=attempt.usage):
                        custom_probes.enter_context(probe)
                    return (yield)
        finally:
            reports.in_call = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        is_last = call.when == "teardown" and self._runs_bodies
        if WITHHELD in item.stash:
            if is_last:
                self._record(item.stash[WITHHELD], report)
        elif reports := self.reports_of(item):
            reports.take(call, report)
            if call.excinfo is None and report.failed and self._config.pluginmanager.has_plugin("flaky"):
                other_plugins.tell_flaky_of_failure(call, report)
            if is_last:
                self._finish(item, reports, report)
            elif reports.attempt.device_problem and self._context.is_supervised:
                self._outbox.give_up(reports.attempt.device_problem)
        return report

    def _finish(self, item: pytest.Item, reports: AttemptReports, last_report: pytest.TestReport) -> None:
        attempt = reports.attempt
        self._stop_if_device_is_lost(item, attempt)
        del item.stash[ATTEMPT]
        result = self._outbox.signed(reports.result())
        self._record(Finished.of(attempt.case.registry.key, result), last_report)
        for sentence in moved.take():
            self._outbox.note(sentence)

    def _stop_if_device_is_lost(self, item: pytest.Item, attempt: Attempt) -> None:
        """Every failure has had the device checked. Only `skipper run` checks it after a pass too."""
        if self._context.is_supervised:
            if problem := attempt.check_device():
                self._outbox.give_up(problem)
        elif problem := attempt.device_problem:
            item.session.shouldfail = f"after {item.nodeid}, {problem}. `skipper run` would go on in a new process."

    def _record(self, message: Finished, last_report: pytest.TestReport) -> None:
        if os.getpid() != self._pid and self._config.pluginmanager.has_plugin("skipper-forked"):
            setattr(last_report, FORKED_RESULT, pack(message))
        else:
            self._outbox.send(message)


class HiddenReports:
    """It is a plugin of its own because pytest-xdist's controller, which runs no test, prints the reports."""

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        return ("", "", "") if hasattr(report, HIDDEN) else None
