"""Makes an expected failure cheap: pytest renders no traceback for it, and Hypothesis doesn't shrink it."""

from collections.abc import Generator

import pytest

from pytest_skipper.compat import hypothesis_tests, pytest_internals
from pytest_skipper.session.attempts import Attempts
from pytest_skipper.session.reports import AttemptReports


class ExpectedFailures:
    """The innermost wrapper of each report. It is loaded only for a run in which a listed test is run."""

    def __init__(self, attempts: Attempts, config: pytest.Config) -> None:
        self._attempts = attempts
        self._wants_tracebacks = config.getoption("xfail_tb", False)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        has_error = pytest_internals.has_error(item, call)
        reports = self._attempts.reports_of(item) if has_error or call.when == "call" else None
        if reports is None or not reports.is_governed:
            return (yield)
        if reports.overrides_source:
            reports.disarm_xfail_marks()
        if not has_error:
            return (yield)

        def headline(error: BaseException) -> str | None:
            examined = None if self._wants_tracebacks else reports.expected_failures(error, call.when)
            return str(examined.failures[0]) if examined else None

        with pytest_internals.short_tracebacks(item, headline):
            report = yield
        if report.failed:
            reports.excuse(call, report)
        return report


class UnshrunkFailures:
    """It is loaded only where Hypothesis is."""

    def __init__(self, attempts: Attempts) -> None:
        self._attempts = attempts

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        """Runs inside Hypothesis's own wrapper, which resets the test's settings."""
        reports = self._attempts.reports_of(item)
        function = getattr(item, "obj", None)
        if not (reports and hypothesis_tests.examples(function) and _may_stop_early(item, reports)):
            return (yield)
        try:
            with hypothesis_tests.without_shrinking(function):
                return (yield)
        except Exception as error:
            if reports.expected_failures(error, "call"):
                raise
            unshrunk = error
        item.runtest()  # Signatures are made from minimal examples, and so is the traceback that someone will read.
        raise unshrunk


def _may_stop_early(item: pytest.Item, reports: AttemptReports) -> bool:
    decision = reports.attempt.case.decision
    if not (reports.is_governed and decision.disables):
        return False
    # unittest keeps its exceptions from the hook, so there a signature couldn't have a second look.
    return not (pytest_internals.is_unittest(item) and any(listing.entry.is_signed for listing in decision.applied))
