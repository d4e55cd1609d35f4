"""Follows each test through its phases, shows the verdict in pytest's reports, and records the result."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import pytest

from pytest_skipper import internals, probes, wording
from pytest_skipper.adapters import hypothesis_tests, torch_devices, torch_tests
from pytest_skipper.attempt import Attempt
from pytest_skipper.failures import Examined
from pytest_skipper.imports import FatalImport, ImportItem
from pytest_skipper.suite import Case
from skip_registry.results.writer import encode, result_record

if TYPE_CHECKING:
    from pytest_skipper.activation import Activation

CASE = pytest.StashKey[Case]()
ATTEMPT = pytest.StashKey[Attempt]()

ReportWrapper = Generator[None, pytest.TestReport, pytest.TestReport]


def is_withheld(case: Case) -> bool:
    """Whether the registry keeps a listed test from running in this run."""
    suite = case.suite
    if case.decision.action == "xfail":
        return suite.settings.mode == "fast" and not suite.config.getoption("runxfail", False)
    causes = suite.settings.supervision.causes if suite.settings.supervision else ()
    return any(listing.entry.cause not in causes for listing in case.decision.deciding)


class Judging:
    """The outermost wrapper of each report: it sees what every other plugin made of it."""

    def __init__(self, activation: Activation) -> None:
        self.activation, self.config = activation, activation.config
        self.runxfail = self.config.getoption("runxfail", False)
        #: What to do about a device that no later test could use. `skipper run` replaces the process instead.
        self.on_poisoned: Callable[[pytest.Item, str], None] = _stop_session

    def attempt(self, item: pytest.Item) -> Attempt | None:
        """The attempt that is under way. A rerun starts a new one."""
        attempt = item.stash.get(ATTEMPT, None)
        if attempt is None and (case := item.stash.get(CASE, None)):
            attempt = item.stash[ATTEMPT] = Attempt(case)
            attempt.withheld = bool(case.decision.applied) and is_withheld(case)
        return attempt

    def settles(self, attempt: Attempt) -> bool:
        """Whether the registry has the say over this attempt's reports."""
        return bool(attempt.case.decision.applied) and not attempt.withheld and not self.runxfail

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        if (attempt := self.attempt(item)) is None:
            return (yield)
        attempt.calling = True
        try:
            if not ("torch" in sys.modules or attempt.case.decision.applied or self._has_custom_probes()):
                return (yield)
            with ExitStack() as stack:
                self._prepare(item, attempt, stack)
                return (yield)
        finally:
            attempt.calling = False

    def _has_custom_probes(self) -> bool:
        return bool(self.config.hook.pytest_skipper_probe.get_hookimpls())

    def _prepare(self, item: pytest.Item, attempt: Attempt, stack: ExitStack) -> None:
        case = attempt.case
        usage = attempt.usage = probes.BackendUsage()
        for probe in probes.built_in(item, case, usage):
            stack.enter_context(probe)
        if self._has_custom_probes():
            for probe in item.ihook.pytest_skipper_probe(item=item, usage=usage):
                stack.enter_context(probe)
        if not isinstance(item, pytest.Function):
            return
        if hasattr(item.cls, "_check_return_codes"):
            torch_tests.watch_ranks(item.instance)
        if self.settles(attempt):
            internals.disarm_expected_failure(item)
            if item.cls:
                dtype = case.params.get("dtype")
                attempt.inverted = torch_tests.expects_failure(item.cls, item.originalname, case.fact("device"), dtype)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> ReportWrapper:
        report = yield
        if (attempt := self.attempt(item)) is None:
            return report
        if not attempt.withheld:
            self._follow(item, attempt, call, report)
        if call.when == "teardown":
            del item.stash[ATTEMPT]
            if not getattr(self.config.option, "setuponly", False):
                self._finish(item, attempt)
        return report

    def _follow(
        self, item: pytest.Item, attempt: Attempt, call: pytest.CallInfo[None], report: pytest.TestReport
    ) -> None:
        case = attempt.case
        if attempt.poisoned and self.activation.settings.supervision:
            self.on_poisoned(item, attempt.poisoned)
        if self.settles(attempt):
            if attempt.held is report:
                attempt.held, report.when = copy.copy(report), "held"  # type: ignore[assignment]
                report.skipper_hidden = True  # type: ignore[attr-defined]
        elif observe(item, attempt, call, report):
            if case.decision.unmet:
                wording.annotate(report, wording.near_misses(case))
        elif attempt.usage and call.when == "call" and not attempt.calling and report.passed:
            result = attempt.result()
            if result.outcome == "passed" and result.verdict == "failed":
                report.outcome = "failed"
                report.longrepr = f"The test passed but {wording.fallback(result)}.\nThe policy is `fallback: fail`."

    def _finish(self, item: pytest.Item, attempt: Attempt) -> None:
        if self.activation.settings.supervision and not attempt.withheld and not attempt.poisoned:
            attempt.check_device()
        if attempt.poisoned:
            self.on_poisoned(item, attempt.poisoned)
        if attempt.held and not attempt.failures:
            show_pass(attempt, attempt.held)
            item.ihook.pytest_runtest_logreport(report=attempt.held)
        self.record(attempt)

    def record(self, attempt: Attempt, *, once: bool = False) -> None:
        """Send the result. With `once`, it is one that every xdist worker has, such as a failed import."""
        result = attempt.result()
        usage = result.outcome == "passed" and result.usage and (result.usage, [*map(str, result.fallbacks)])
        line = encode(result_record(result))
        self.activation.send("once" if once else "result", attempt.case.suite.key, line, result.verdict, usage)

    @pytest.hookimpl
    def pytest_skipper_check_device(self) -> None:
        torch_devices.synchronize()


def _stop_session(item: pytest.Item, problem: str) -> None:
    item.session.shouldfail = f"after {item.nodeid}, {problem}. `skipper run` would go on in a new process."


def observe(
    item: pytest.Item, attempt: Attempt, call: pytest.CallInfo[None], report: pytest.TestReport
) -> Examined | None:
    if isinstance(item, ImportItem) and item.error and call.when == "call":
        attempt.fatal = item.error.args[0] if isinstance(item.error, FatalImport) else None
        examined = attempt.observe(call, report, "import")
        return examined and examined._replace(fatal=attempt.fatal)
    return attempt.observe(call, report, call.when)


def show_pass(attempt: Attempt, report: pytest.TestReport) -> None:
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
        with ExitStack() as stack:
            if attempt.examples and self.judging.settles(attempt):
                stack.callback(hypothesis_tests.stop_shrinking(function))
            return (yield)

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> ReportWrapper:
        attempt = self.judging.attempt(item)
        if attempt is None or not self.judging.settles(attempt):
            return (yield)
        phase = "import" if isinstance(item, ImportItem) else call.when

        def short(error: BaseException) -> str | None:
            examined = attempt.examine(error, phase)
            return str(examined.failures[0]) if attempt.expects(examined) and not self.wants_tracebacks else None

        internals.disarm_xfail_marks(item)
        with internals.short_tracebacks(item, short):
            report = yield
        if examined := observe(item, attempt, call, report):
            self._show_failure(attempt, examined, report)
        elif call.when == "call" and not attempt.calling and attempt.completed:
            if self._may_fail_in_teardown(attempt):
                attempt.held = report
            else:
                show_pass(attempt, report)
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
