"""One attempt at one test: what its phases and subtests did, gathered into a single result."""

from collections.abc import Callable

import pytest

from pytest_skipper.compat import torch_tests
from pytest_skipper.probes import BackendUsage
from pytest_skipper.runtime.failures import Examined, examine
from pytest_skipper.session.suite import Case
from skip_registry.errors import SkipperError
from skip_registry.model.failure import Failure
from skip_registry.model.pattern import search
from skip_registry.model.result import Outcome, Result
from skip_registry.verdict import is_expected, judge

MAX_MESSAGE = 2000
MAX_FAILURES = 50


class Attempt:
    #: pytest_runtest_call is under way, so any report that is made belongs to a subtest.
    calling = False
    #: One of torch's expectedFailure decorators turns the outcome around.
    inverted = False
    #: An expected failure has been shown for it.
    shown = False
    completed = skipped = excused = False
    subtests = skipped_subtests = 0
    fatal: Outcome | None = None
    poisoned: str | None = None
    usage: BackendUsage | None = None
    examples: int | None = None
    #: A passing call's report, kept back until the teardown shows whether the test is fixed.
    held: pytest.TestReport | None = None
    release: Callable[[], None] | None = None
    _last: tuple[BaseException, Examined] | None = None

    def __init__(self, case: Case) -> None:
        self.case = case
        self.failures: list[Failure] = []
        self.trouble: str | None = None

    def examine(self, error: BaseException, phase: str) -> Examined:
        if self._last is None or self._last[0] is not error:
            examined = examine(error, phase)
            if self.check_device():
                examined = examined._replace(fatal="crashed")
            self._last = error, examined
        return self._last[1]

    def check_device(self) -> str | None:
        """Why the device is unusable, if it is. An error that is raised only once hasn't poisoned it."""
        config = self.case.suite.config
        for _ in range(2):
            try:
                config.hook.pytest_skipper_check_device(config=config)
                return None
            except Exception as error:
                problem = f"the device is no longer usable: {type(error).__name__}: {error}"
        self.poisoned = problem
        return problem

    def expects(self, examined: Examined) -> bool:
        decision = self.case.decision
        if examined.fatal:
            return False
        try:
            return decision.action == "skip" or all(is_expected(decision, failure) for failure in examined.failures)
        except SkipperError as error:
            self.trouble = str(error)
            return False

    def observe(self, call: pytest.CallInfo[None], report: pytest.TestReport, phase: str) -> Examined | None:
        """Take in one report, and return its failures if it has any."""
        error = call.excinfo.value if call.excinfo else None
        self.subtests += self.calling
        if report.outcome == "passed":
            self.completed |= call.when == "call" and not self.calling
        elif hasattr(report, "wasxfail") or isinstance(error, pytest.xfail.Exception):
            self.excused = True
        elif report.outcome == "skipped":
            self.skipped_subtests += self.calling
            self.skipped |= not self.calling
        elif self.inverted and torch_tests.UNEXPECTED_SUCCESS in str(error):
            self.completed, self.inverted = True, False
        else:
            # With no exception, or with unittest's stand-in for one, the source expected a failure and got a pass.
            if error is None or (isinstance(error, pytest.fail.Exception) and str(error) == "Unexpected success"):
                examined = Examined([Failure(phase, (), str(report.longrepr))])
            else:
                examined = self.examine(error, phase)
            self.failures += examined.failures
            self.fatal = self.fatal or examined.fatal
            return examined
        return None

    @property
    def outcome(self) -> Outcome:
        if self.fatal or self.failures:
            return self.fatal or "failed"
        if self.excused or (self.inverted and self.completed):
            return "excused"
        if self.skipped or not self.completed or 0 < self.subtests == self.skipped_subtests:
            return "skipped"
        return "passed"

    def result(self, outcome: Outcome | None = None) -> Result:
        case = self.case
        result = Result(case.id, outcome or self.outcome, "passed", case.facts, tuple(case.test.origin))
        if case.decision.applied:
            result.entries = tuple([it.location for it in case.decision.deciding])
        if self.usage:
            result.usage, result.fallbacks = self.usage.summary()
        result.examples, result.failures = self.examples, tuple(self.failures)
        try:
            result.verdict = judge(case.decision, result, case.suite.manifest.policy)
        except SkipperError:  # A regular expression timed out, and the report has said so.
            result.verdict = "changed_failure"
        if self.failures:
            result.failures = self._recordable()
        return result

    def _recordable(self) -> tuple[Failure, ...]:
        """The distinct failures, unexpected ones first, cut to a size that is fit to keep."""
        distinct = {(failure.phase, *failure.types, failure.message): failure for failure in self.failures}
        failures = list(distinct.values())
        if self.trouble:
            return tuple(failure._replace(types=(), message=self.trouble) for failure in failures[:1])
        failures.sort(key=lambda failure: is_expected(self.case.decision, failure))
        return tuple(map(self._cut, failures[:MAX_FAILURES]))

    def _cut(self, failure: Failure) -> Failure:
        if len(failure.message) <= MAX_MESSAGE:
            return failure
        expressions = {
            listing.entry.signature.match for listing in self.case.decision.applied if listing.entry.signature.match
        }
        matched = sorted(expression for expression in expressions if search(expression, failure.message))
        return failure._replace(message=failure.message[:MAX_MESSAGE], matched=matched)
