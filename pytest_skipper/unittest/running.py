"""Follows one test through unittest, from its start until its class's teardown can no longer fail it."""

import time
import unittest
from collections.abc import Callable

from pytest_skipper.compat import unittest_internals
from pytest_skipper.runtime.attempt import Attempt, Ending
from pytest_skipper.runtime.case import Case
from pytest_skipper.runtime.display import Display, display
from pytest_skipper.unittest.showing import reports_for
from pytest_skipper.unittest.tap import Report, Tap
from skip_registry.model.result import Result

_ENDINGS: dict[str, Ending] = {
    "addSkip": "skipped",
    "addExpectedFailure": "excused",
    "addUnexpectedSuccess": "unexpected_success",
}


class RunningTest:
    """A listed test's reports are held back until its verdict is known. An unlisted one's failures go straight on."""

    def __init__(self, test: unittest.TestCase, case: Case, tap: Tap, *, is_control: bool = False) -> None:
        self.test = test
        self.case = case
        self.attempt = Attempt(case)
        self.attempt.end("passed")  # After a subtest has skipped itself, unittest doesn't say how the test ended.
        self.is_shown = False
        self._tap = tap
        self._is_control = is_control
        self._is_listed = bool(case.decision.applied)
        self._held: list[Report] = []
        self._duration: float | None = None

    def run(self, call: Callable[[], object]) -> None:
        result = self._tap.result
        fails_fast = result.failfast
        # An expected failure of one subtest must not keep the others from running.
        result.failfast = fails_fast and not self._is_listed
        function = getattr(self.test, unittest_internals.method_name(self.test), None)
        start = time.perf_counter()
        try:
            with self.attempt.watch(self.test, function):
                call()
        finally:
            self._duration = time.perf_counter() - start
            result.failfast = fails_fast

    def hear(self, report: Report) -> None:
        if report.method == "stopTest":
            return  # `show` sends it, after the outcome.
        if report.method == "addExpectedFailure" and self.case.decision.action in ("skip", "xfail", "pass"):
            report = report._replace(method="addFailure")  # The registry says what to expect, and not the source.
        self._take_in(report)
        if self._is_listed or report.method == "addSuccess":
            self._held.append(report)
        else:
            self._tap.deliver(report)

    def _take_in(self, report: Report) -> None:
        is_of_subtest = report.method == "addSubTest" or report.subject is not self.test
        if is_of_subtest:
            self.attempt.add_subtest(skipped=report.method == "addSkip")
        elif report.method in _ENDINGS:
            self.attempt.end(_ENDINGS[report.method])
        if report.error:
            self.attempt.add_error(report.error, "call")

    @property
    def awaits_teardown(self) -> bool:
        """Whether an entry expects a failure that may yet come, from the class's or the module's teardown."""
        return any("teardown" in listing.entry.during for listing in self.case.decision.expecting)

    def result(self) -> Result:
        result = self.attempt.result(self._duration)
        result.control = self._is_control
        return result

    def display(self) -> Display:
        return display(self.case, self.result(), self.attempt.device_problem)

    def show(self) -> None:
        """Tell the runner the outcome, unless that has been done."""
        if not self.is_shown:
            self.is_shown = True
            for report in reports_for(self.test, self.result(), self.display(), self._held):
                self._tap.deliver(report)
            self._tap.deliver(Report("stopTest", self.test))
            self._held.clear()
