"""Reads pytest's reports of one attempt, and makes them show its verdict."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import pytest

from pytest_skipper.compat import pytest_internals, torch_tests
from pytest_skipper.runtime.attempt import Attempt
from pytest_skipper.runtime.case import Case
from pytest_skipper.session.showing import set_outcome, show
from pytest_skipper.session.stand_ins import FatalImport, ImportItem
from skip_registry.model.result import Result

if TYPE_CHECKING:
    from pytest_skipper.runtime.display import Display
    from pytest_skipper.runtime.failures import Examined

#: The attribute of a report that pytest should neither count nor print. It travels with the report.
HIDDEN = "skipper_hidden"


def awaits_teardown(case: Case) -> bool:
    """Whether a call that passes isn't yet a fix, because the registry expects a failure in the teardown."""
    decision = case.decision
    return decision.action == "xfail" and any("teardown" in listing.entry.during for listing in decision.expecting)


class _SeenError(NamedTuple):
    error: BaseException
    examined: Examined
    is_expected: bool


class AttemptReports:
    """Every report of an attempt passes through `take`, after all other plugins have had their say.

    - `in_call` is true while the test's body runs. A report that is made then belongs to a subtest.
    - `_excused` is an expected error that `excuse` has added to the attempt, until its report arrives in `take`.
    - `_waiting` is the report of a passing call that `awaits_teardown`. Once logged, it can't carry the verdict.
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
        self._pass_is_unexpected = False
        self._excused: BaseException | None = None
        self._last_seen: _SeenError | None = None
        self._waiting: pytest.TestReport | None = None
        self._waiting_is_logged = False
        self._verdict_is_shown = False

    @property
    def overrides_source(self) -> bool:
        """Whether an expectation of failure in the test's source gives way to the registry."""
        return self.is_governed and self.attempt.case.decision.action != "allow"

    def result(self) -> Result:
        return self.attempt.result(self._seconds)

    def disarm_xfail_marks(self) -> None:
        self._pass_is_unexpected |= pytest_internals.disarm_xfail_marks(self._item)

    def expected_failures(self, error: BaseException, when: str) -> Examined | None:
        """The failures in an error, if the registry expects them all."""
        if _says_it_passed(error) or isinstance(error, pytest.xfail.Exception):
            return None
        seen = self._examine(error, when)
        return seen.examined if seen.is_expected else None

    def excuse(self, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
        """Take back a failure that the registry overrules at once, so that no plugin prepares to run the test again."""
        if call.excinfo is None:
            return
        error = call.excinfo.value
        if self.overrides_source and _says_it_passed(error):
            self._pass_is_unexpected = True
            call.excinfo = None
            set_outcome(report, "passed")
        elif examined := self.expected_failures(error, call.when):
            self.attempt.add_failures(examined)
            self._excused = error
            set_outcome(report, "skipped", wasxfail=self.attempt.case.reason())

    def note_logged(self, report: pytest.TestReport) -> None:
        self._waiting_is_logged |= report is self._waiting

    def take(self, call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
        if call.when != "call" and report.passed and not self.is_governed:  # By far the most common report.
            self._seconds += call.duration
            return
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
        if excused is not None:
            return True
        if self.in_call:
            return False
        if report.skipped:
            is_excused = hasattr(report, "wasxfail") or isinstance(error, pytest.xfail.Exception)
            self.attempt.end("excused" if is_excused else "skipped")
        elif call.when == "call":
            self.attempt.end("unexpected_success" if self._pass_is_unexpected else "passed")
        return False

    def _read_failure(self, error: BaseException | None, when: str, report: pytest.TestReport) -> bool:
        """A failure is whatever pytest reports as one. A plugin may have made it without any exception."""
        if pytest_internals.is_strict_xpass(report) if error is None else _says_it_passed(error):
            self.attempt.end("unexpected_success")
            return False
        if error is None:
            examined = self.attempt.examine_text(report.longreprtext, when)
        else:
            examined = self._examine(error, when).examined
        self.attempt.add_failures(examined)
        return self.is_governed and self.attempt.expects(examined)

    def _examine(self, error: BaseException, when: str) -> _SeenError:
        """Several hooks ask about the same error."""
        if self._last_seen is None or self._last_seen.error is not error:
            is_import = isinstance(self._item, ImportItem) and when == "call"
            examined = self.attempt.examine(error, "import" if is_import else when)
            if isinstance(error, FatalImport):
                examined = examined._replace(fatal=error.args[0])
            self._last_seen = _SeenError(error, examined, self.attempt.expects(examined))
        return self._last_seen

    def _show_subtest(self, report: pytest.TestReport, is_expected: bool) -> None:
        """The test as a whole gets one verdict, so its subtests add none."""
        if is_expected:
            set_outcome(report, "skipped", wasxfail=self.attempt.case.reason())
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
        if report.failed and not is_expected:
            self._add_notes(report)
            return
        carrier = self._waiting if self._waiting and not self._waiting_is_logged else report
        if is_expected and (self._verdict_is_shown or carrier is not report):
            set_outcome(report, "passed")
        if (is_expected or self._waiting) and not self._verdict_is_shown:
            self._show_verdict(carrier)

    def _show_verdict(self, report: pytest.TestReport) -> None:
        if self.attempt.case.decision.applied and not self.is_governed:
            return
        shown = self._display()
        # A test that skipped itself, or that its source excused, keeps its own reason.
        if not (report.skipped and self.result().verdict == "not_exercised"):
            show(shown, report)
        # An `allow` has nothing to say about a pass, and may yet excuse the teardown.
        self._verdict_is_shown = not (shown.status is None and report.passed)

    def _add_notes(self, report: pytest.TestReport) -> None:
        """Explain a failure that isn't the test's main one."""
        if self.is_governed or not self.attempt.case.decision.applied:
            show(self._display()._replace(status=None), report)

    def _display(self) -> Display:
        from pytest_skipper.runtime.display import display  # A run in which all goes well has no need of it.

        return display(self.attempt.case, self.result(), self.attempt.device_problem)


def _says_it_passed(error: BaseException) -> bool:
    return pytest_internals.is_unexpected_success(error) or torch_tests.is_unexpected_success(error)
