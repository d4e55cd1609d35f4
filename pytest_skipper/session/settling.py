"""Shows a listed test's verdict in pytest's reports. It is loaded only for a run in which a listed test is run."""

from collections.abc import Generator
from functools import partial

import pytest

from pytest_skipper.compat import hypothesis_tests, pytest_internals
from pytest_skipper.runtime import wording
from pytest_skipper.runtime.attempt import Attempt
from pytest_skipper.runtime.failures import Examined
from pytest_skipper.session.imports import ImportItem
from pytest_skipper.session.judging import ATTEMPT, Judging, ReportWrapper, observe


class Settling:
    """The innermost wrapper of each report: other plugins see a listed test's verdict as they would see a mark's."""

    def __init__(self, judging: Judging) -> None:
        self.judging = judging
        self.wants_tracebacks = judging.config.getoption("xfail_tb", False)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        """Runs inside Hypothesis's own wrapper, which resets the test's settings."""
        attempt = item.stash.get(ATTEMPT, None)
        if attempt is None or not attempt.case.decision.applied:
            return (yield)
        function = getattr(item, "obj", None)
        attempt.examples = hypothesis_tests.examples(function)
        if not (attempt.examples and self.judging.settles(attempt)):
            return (yield)
        # unittest keeps its exceptions from this hook, so there a signature couldn't have its second look.
        if pytest_internals.is_unittest(item) and any(
            listing.entry.is_signed for listing in attempt.case.decision.applied
        ):
            return (yield)
        try:
            with hypothesis_tests.without_shrinking(function):
                return (yield)
        except Exception as error:
            if attempt.expects(attempt.examine(error, "call")):
                raise
            first = error
        item.runtest()  # Signatures are made from minimal examples, and so is the traceback that someone will read.
        raise first

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> ReportWrapper:
        attempt = self.judging.attempt(item)
        if attempt is None or not self.judging.settles(attempt):
            return (yield)
        phase = "import" if isinstance(item, ImportItem) else call.when

        def short(error: BaseException) -> str | None:
            examined = attempt.examine(error, phase)
            return str(examined.failures[0]) if attempt.expects(examined) and not self.wants_tracebacks else None

        pytest_internals.disarm_xfail_marks(item)
        with pytest_internals.short_tracebacks(item, short):
            report = yield
        if examined := observe(item, attempt, call, report):
            self._show_failure(attempt, examined, report)
        elif call.when == "call" and not attempt.calling and attempt.completed:
            if self._may_fail_in_teardown(attempt):
                attempt.held = report
                attempt.release = partial(_release, item, attempt)
            else:
                _show_pass(attempt, report)
        return report

    def _show_failure(self, attempt: Attempt, examined: Examined, report: pytest.TestReport) -> None:
        if not attempt.expects(examined):
            wording.annotate(report, wording.changed_failure(attempt))
        elif not attempt.calling and report.when == "call" and not attempt.expects(Examined(attempt.failures)):
            wording.annotate(report, wording.changed_failure(attempt))  # A subtest has failed in another way.
        else:
            report.outcome, report.wasxfail = "skipped", wording.reason(attempt.case)
            # The test as a whole gets one verdict, so its subtests and later phases add none.
            if attempt.calling or attempt.shown:
                report.skipper_hidden = True  # type: ignore[attr-defined]
            attempt.shown |= not attempt.calling

    def _may_fail_in_teardown(self, attempt: Attempt) -> bool:
        during = (listing.entry.during for listing in attempt.case.decision.applied)
        return attempt.outcome == "passed" and attempt.case.decision.strict and any("teardown" in d for d in during)


def _release(item: pytest.Item, attempt: Attempt) -> None:
    """Log the report that was held back, now that the teardown has passed too."""
    if attempt.held and not attempt.failures:
        _show_pass(attempt, attempt.held)
        item.ihook.pytest_runtest_logreport(report=attempt.held)


def _show_pass(attempt: Attempt, report: pytest.TestReport) -> None:
    """Show the verdict for a listed test whose call raised nothing."""
    case, result = attempt.case, attempt.result()
    reason = wording.reason(case)
    if result.verdict == "newly_passing":
        if case.decision.action == "xfail" and case.decision.strict and case.suite.settings.mode == "enforce":
            note = f"\n{wording.BOTH_CLAIM}." if report.failed else ""
            report.outcome, report.longrepr = "failed", wording.newly_passing(case) + note
        else:
            report.outcome, report.longrepr, report.wasxfail = "passed", None, reason
    elif result.verdict == "changed_failure":
        report.outcome, report.longrepr = "failed", "\n".join(wording.changed_failure(attempt))
    elif result.outcome == "skipped":
        report.outcome, report.longrepr = "skipped", (report.location[0], 0, "Skipped: every subtest skipped itself")
    else:
        if result.verdict == "fell_back":
            reason = f"{wording.fallback(result)}. {reason}"
        elif attempt.inverted:
            reason = f"{wording.BOTH_CLAIM}. {reason}"
        report.outcome, report.wasxfail = "skipped", reason
