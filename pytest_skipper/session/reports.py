"""Reads pytest's reports of one attempt, and makes them show its verdict."""

from typing import Literal

import pytest

from pytest_skipper.compat import pytest_internals, torch_tests
from pytest_skipper.runtime.attempt import Attempt
from pytest_skipper.runtime.case import Case
from pytest_skipper.runtime.display import Display, display, reason
from pytest_skipper.runtime.failures import Examined
from pytest_skipper.session.stand_ins import FatalImport, ImportItem
from skip_registry.model.result import Result

#: The attribute of a report that pytest should neither count nor print. It travels with the report.
HIDDEN = "skipper_hidden"


def awaits_teardown(case: Case) -> bool:
    """Whether a call that passes isn't yet a fix, because the registry expects a failure in the teardown."""
    decision = case.decision
    return decision.action == "xfail" and any("teardown" in listing.entry.during for listing in decision.expecting)


class AttemptReports:
    """Every report of an attempt passes through `take`, after all other plugins have had their say.

    - `in_call` is true while the test's body runs. A report that is made then belongs to a subtest.
    - `_excused` is an expected error that `excuse` has added to the attempt, until its report arrives in `take`.
    - `_waiting` is the report of a passing call that `awaits_teardown`, until the teardown ends or it is logged.
    - `_verdict_is_shown` turns true with the first report that carries the verdict. A test gets only one.
    """

    def __init__(self, item: pytest.Item, case: Case, *, runxfail: bool) -> None:
        self.attempt = Attempt(case)
        action = case.decision.action
        #: Whether the registry has the say over this attempt's reports.
        self.is_governed = action == "pass" or (action is not None and not runxfail)
        self.in_call = False
        self._item = item
        self._seconds = 0.0
        self._has_strict_mark = False
        self._excused: BaseException | None = None
        self._last_examined: tuple[BaseException, Examined] | None = None
        self._waiting: pytest.TestReport | None = None
        self._verdict_is_shown = False

    @property
    def overrides_source(self) -> bool:
        """Whether an expectation of failure in the test's source gives way to the registry."""
        return self.is_governed and self.attempt.case.decision.action != "allow"

    def result(self) -> Result:
        return self.attempt.result(self._seconds)

    def disarm_xfail_marks(self) -> None:
        self._has_strict_mark |= pytest_internals.disarm_xfail_marks(self._item)

    def expected_failures(self, error: BaseException, when: str) -> Examined | None:
        """The failures in an error, if the registry expects them all."""
        if _says_it_passed(error) or isinstance(error, pytest.xfail.Exception):
            return None
        examined = self._examine(error, when)
        return examined if self.attempt.expects(examined) else None

    def excuse(self, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
        """Make an expected failure an xfail at once, so that other plugins treat it as they treat a mark's."""
        if call.excinfo and (examined := self.expected_failures(call.excinfo.value, call.when)):
            self.attempt.add_failures(examined)
            self._excused = call.excinfo.value
            _set_outcome(report, "skipped", wasxfail=reason(self.attempt.case))

    def note_logged(self, report: pytest.TestReport) -> None:
        if report is self._waiting:
            self._waiting = None

    def take(self, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
        is_expected = self._read(call, report)
        if self.in_call:
            self.attempt.add_subtest(skipped=report.skipped and not is_expected)
            self._show_subtest(report, is_expected)
            return
        self._seconds += call.duration
        if call.when == "teardown":
            self._show_teardown(report, is_expected)
        elif not report.passed:
            self._show_verdict(report)
        elif call.when == "call":
            self._show_passing_call(report)

    def _read(self, call: pytest.CallInfo[None], report: pytest.TestReport) -> bool:
        """Tell the attempt what the report says. Returns whether that is a failure which the registry expects."""
        excused, self._excused = self._excused, None
        error = call.excinfo.value if call.excinfo else None
        if report.failed and (error is None or error is not excused):
            return self._read_failure(error, call.when, report)
        if excused:
            return True
        if self.in_call:
            return False
        if report.skipped:
            is_excused = hasattr(report, "wasxfail") or isinstance(error, pytest.xfail.Exception)
            self.attempt.end("excused" if is_excused else "skipped")
        elif call.when == "call":
            self.attempt.end("unexpected_success" if self._has_strict_mark else "passed")
        return False

    def _read_failure(self, error: BaseException | None, when: str, report: pytest.TestReport) -> bool:
        """A failure is whatever pytest reports as one. A plugin may have made it without any exception."""
        if _says_it_passed(error) if error else pytest_internals.is_strict_xpass(report):
            self.attempt.end("unexpected_success")
            return False
        examined = self._examine(error, when) if error else self.attempt.examine_text(report.longreprtext, when)
        self.attempt.add_failures(examined)
        return self.is_governed and self.attempt.expects(examined)

    def _examine(self, error: BaseException, when: str) -> Examined:
        if self._last_examined is None or self._last_examined[0] is not error:
            is_import = isinstance(self._item, ImportItem) and when == "call"
            examined = self.attempt.examine(error, "import" if is_import else when)
            if isinstance(error, FatalImport):
                examined = examined._replace(fatal=error.args[0])
            self._last_examined = error, examined
        return self._last_examined[1]

    def _show_subtest(self, report: pytest.TestReport, is_expected: bool) -> None:
        """The test as a whole gets one verdict, so its subtests add none."""
        if is_expected:
            _set_outcome(report, "skipped", wasxfail=reason(self.attempt.case))
            setattr(report, HIDDEN, True)
        elif report.failed:
            self._add_notes(report)

    def _show_passing_call(self, report: pytest.TestReport) -> None:
        case = self.attempt.case
        if self.is_governed and awaits_teardown(case) and not self.result().failures:
            self._waiting = report
        elif self.is_governed or (self.attempt.usage and case.registry.policy.fallback == "fail"):
            self._show_verdict(report)

    def _show_teardown(self, report: pytest.TestReport, is_expected: bool) -> None:
        if is_expected:
            carrier = None if self._verdict_is_shown else (self._waiting or report)
            if carrier is not report:
                _set_outcome(report, "passed")
                report.longrepr = None
            if carrier:
                self._show_verdict(carrier)
        elif report.failed:
            self._add_notes(report)
        elif self.is_governed and not self._verdict_is_shown:
            self._show_verdict(self._waiting or report)

    def _show_verdict(self, report: pytest.TestReport) -> None:
        if self.attempt.case.decision.applied and not self.is_governed:
            return
        result = self.result()
        shown = display(self.attempt.case, result, self.attempt.device_problem)
        # A test that skipped itself, or that its source excused, keeps its own reason.
        if not (report.skipped and result.verdict == "not_exercised"):
            show(shown, report)
        # An `allow` has nothing to say about a pass, and may yet excuse the teardown.
        self._verdict_is_shown = not (shown.status is None and report.passed)

    def _add_notes(self, report: pytest.TestReport) -> None:
        """Explain a failure that isn't the test's main one."""
        if self.is_governed or not self.attempt.case.decision.applied:
            shown = display(self.attempt.case, self.result(), self.attempt.device_problem)
            show(shown._replace(status=None), report)


def _says_it_passed(error: BaseException) -> bool:
    return pytest_internals.is_unexpected_success(error) or torch_tests.is_unexpected_success(error)


def show(shown: Display, report: pytest.TestReport) -> None:
    match shown.status:
        case None:
            if report.failed and shown.text:
                _add_section(report, shown.text)
        case "failed":
            _set_outcome(report, "failed")
            _add_section(report, shown.text)
        case "xfailed":
            _set_outcome(report, "skipped", wasxfail=shown.text)
        case "skipped":
            _set_outcome(report, "skipped")
            report.longrepr = (report.location[0], 0, f"Skipped: {shown.text}")
        case "xpassed" | "passed":
            _set_outcome(report, "passed", wasxfail=shown.text or None)
            report.longrepr = None


def _set_outcome(
    report: pytest.TestReport, outcome: Literal["passed", "failed", "skipped"], wasxfail: str | None = None
) -> None:
    report.outcome = outcome
    if wasxfail is not None:
        report.wasxfail = wasxfail
    elif hasattr(report, "wasxfail"):  # pytest doesn't count a failed report that has it.
        del report.wasxfail


def _add_section(report: pytest.TestReport, text: str) -> None:
    longrepr = report.longrepr
    if text.startswith("[XPASS(strict)]") or longrepr is None or isinstance(longrepr, tuple):
        report.longrepr = text
    elif hasattr(longrepr, "addsection"):
        longrepr.addsection("skipper", text)
    else:
        report.longrepr = f"{longrepr}\n\n{text}"
