"""Follows each test through its phases, and records its result."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Generator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import pytest

from pytest_skipper import probes
from pytest_skipper.compat import pytest_internals, torch_devices, torch_tests
from pytest_skipper.runtime import wording
from pytest_skipper.runtime.attempt import Attempt
from pytest_skipper.runtime.failures import Examined
from pytest_skipper.session.imports import FatalImport, ImportItem
from pytest_skipper.session.suite import Case
from skip_registry.model.fact import show_value
from skip_registry.model.result import Outcome
from skip_registry.results.schema import encode

if TYPE_CHECKING:
    from pytest_skipper.session.activation import Activation

#: For the recorder: a suite's key, a line of results, the verdict, and what the backend ran.
Message = tuple[str, bytes, str, object]

CASE = pytest.StashKey[Case]()
ATTEMPT = pytest.StashKey[Attempt]()
#: The result of a test that the registry keeps from running, which is known as soon as the test is decided.
#: Only an xdist worker, which may die at it, keeps its case: tens of thousands slow down the garbage collector.
WITHHELD = pytest.StashKey[Message]()

ReportWrapper = Generator[None, pytest.TestReport, pytest.TestReport]


def is_withheld(case: Case) -> bool:
    """Whether the registry keeps a listed test from running in this run."""
    suite = case.suite
    if case.decision.action == "xfail":
        return suite.settings.mode == "fast" and not suite.config.getoption("runxfail", False)
    causes = suite.settings.supervision.causes if suite.settings.supervision else ()
    return any(listing.entry.cause not in causes for listing in case.decision.deciding)


def message(attempt: Attempt, outcome: Outcome | None = None) -> Message:
    result = attempt.result(outcome)
    usage = result.outcome == "passed" and result.usage and (result.usage, [*map(str, result.fallbacks)])
    return attempt.case.suite.key, encode(result), result.verdict, usage


class Judging:
    """The outermost wrapper of each report: it sees what every other plugin made of it."""

    def __init__(self, activation: Activation) -> None:
        self.activation, self.config = activation, activation.config
        self.runxfail = self.config.getoption("runxfail", False)
        self.runs_tests = not self.config.getoption("setuponly", False)
        #: What to do about a device that no later test could use. `skipper run` replaces the process instead.
        self.on_poisoned: Callable[[pytest.Item, str], None] = _stop_session

    def attempt(self, item: pytest.Item) -> Attempt | None:
        """The attempt that is under way, if the test has a registry and is run. A rerun starts a new one."""
        stash = item.stash
        if ATTEMPT not in stash:
            if WITHHELD in stash or CASE not in stash:
                return None
            stash[ATTEMPT] = Attempt(stash[CASE])
        return stash[ATTEMPT]

    def settles(self, attempt: Attempt) -> bool:
        """Whether the registry has the say over this attempt's reports."""
        return bool(attempt.case.decision.applied) and not self.runxfail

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
            pytest_internals.disarm_expected_failure(item)
            if item.cls:
                dtype = case.params.get("dtype")
                attempt.inverted = torch_tests.expects_failure(
                    item.cls, item.originalname, show_value(case.fact("device")), dtype
                )

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> ReportWrapper:
        report = yield
        is_last = call.when == "teardown" and self.runs_tests
        if WITHHELD in item.stash:
            if is_last:
                self.activation.send("result", *item.stash[WITHHELD])
        elif attempt := self.attempt(item):
            self._follow(item, attempt, call, report)
            if is_last:
                del item.stash[ATTEMPT]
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
        if self.activation.settings.supervision and not attempt.poisoned:
            attempt.check_device()
        if attempt.poisoned:
            self.on_poisoned(item, attempt.poisoned)
        if attempt.release:
            attempt.release()
        self.activation.send("result", *message(attempt))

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
