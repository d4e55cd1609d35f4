"""One attempt at one test: what its phases and subtests did, gathered into a single result.

What only a failure, a listed test or a distributed one needs is imported when one comes, as start-up time counts.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Literal

from pytest_skipper import probes
from pytest_skipper.compat import torch_tests
from pytest_skipper.runtime.case import Case
from skip_registry.errors import SkipperError
from skip_registry.model.failure import Failure
from skip_registry.model.result import Outcome, Result
from skip_registry.model.signature import Signature
from skip_registry.verdict import is_expected, judge

if TYPE_CHECKING:
    from pytest_skipper.compat.torch_distributed import Ranks
    from pytest_skipper.runtime.failures import Examined

MAX_FAILURES = 50

#: How a test ended, if it has no failure.
Ending = Literal[
    "passed",
    "skipped",
    "excused",  # It failed, and its source expects that.
    "unexpected_success",  # It passed, and its source expects a failure.
]
_UNEXPECTED_SUCCESS = Failure("call", (), "Unexpected success")


class Attempt:
    """A runner tells it what happens, through the methods, and then asks for the result.

    - Hold `watch` around the test's body.
    - Call `add_error` for each exception, in any phase or subtest. To know first whether the registry expects it, call
      `examine`, `expects` and `add_failures` instead.
    - Call `add_subtest` for each subtest, and `end` when the test passes or skips itself.

    The result is judged once, and again only if something more has happened since.
    """

    def __init__(self, case: Case) -> None:
        self.case = case
        #: What the backend ran. Probes fill it in.
        self.usage = probes.BackendUsage()
        #: Why no later test could use the device, if this one left it so.
        self.device_problem: str | None = None
        self._failures: list[Failure] = []
        self._fatal: Outcome | None = None
        self._ending: Ending = "skipped"
        self._subtests_skipped: set[bool] = set()
        #: How many examples Hypothesis may try.
        self._examples: int | None = None
        #: One of torch's `expectedFailure` decorators swallows the test's failure, so a pass means that it failed.
        self._is_inverted = False
        self._ranks: Ranks | None = None
        self._result: Result | None = None

    @contextmanager
    def watch(
        self, instance: object = None, function: object = None, fixtures: Mapping[str, Any] | None = None
    ) -> Iterator[None]:
        """Observe the test's body. `instance` is that of its class, and `function` is the test itself."""
        case = self.case
        is_listed = bool(case.decision.applied)
        names_every_op = is_listed or case.registry.policy.fallback == "fail"
        if is_listed:
            self._read_listed_test(function)
        if torch_tests.has_distributed_tests():
            from pytest_skipper.compat.torch_distributed import watch_ranks

            self._ranks = watch_ranks(instance, restart=is_listed)
        try:
            with probes.watch(self.usage, listed=names_every_op, device=case.facts.get("device"), fixtures=fixtures):
                yield
        finally:
            self._result = None
            if self._ranks:
                self._ranks.finish()

    def _read_listed_test(self, function: object) -> None:
        from pytest_skipper.compat import hypothesis_tests

        case = self.case
        self._examples = hypothesis_tests.examples(function)
        self._is_inverted = torch_tests.swallows_failure(function, case.fact("device"), case.params.get("dtype"))

    def add_error(self, error: BaseException, phase: str) -> None:
        """Take in an exception. Some of torch's decorators raise one to say that the test passed."""
        if torch_tests.is_unexpected_success(error):
            self.end("unexpected_success")
        else:
            self.add_failures(self.examine(error, phase))

    def examine(self, error: BaseException, phase: str) -> Examined:
        """The failures in an exception. They count as a crash if they left the device unusable."""
        from pytest_skipper.runtime.failures import examine

        examined = examine(error, phase, self.case.registry.root, self._signatures())
        if self.check_device():
            return examined._replace(fatal="crashed")
        if self._ranks and (fatal := self._ranks.fatal()):
            return examined._replace(fatal=fatal)
        return examined

    def examine_text(self, text: str, phase: str) -> Examined:
        """The failure that was reported without an exception."""
        from pytest_skipper.runtime.failures import examine_report

        return examine_report(text, phase, self.case.registry.root, self._signatures())

    def _signatures(self) -> list[Signature]:
        return [listing.entry.signature for listing in self.case.decision.applied]

    def check_device(self) -> str | None:
        """Why the device is unusable, if it is."""
        self.device_problem = self.device_problem or self.case.registry.extensions.device_problem()
        return self.device_problem

    def expects(self, examined: Examined) -> bool:
        """Whether the registry excuses these failures. Any failure bears out a skip that is being rechecked."""
        decision = self.case.decision
        if examined.fatal:
            return False
        if decision.action == "skip":
            return True
        try:
            return all(is_expected(decision, failure) for failure in examined.failures)
        except SkipperError:  # A regular expression is too slow. The result will say so.
            return False

    def add_failures(self, examined: Examined) -> None:
        self._failures += examined.failures
        self._fatal = self._fatal or examined.fatal
        self._result = None

    def add_subtest(self, *, skipped: bool) -> None:
        """A test whose subtests all skipped themselves has shown nothing."""
        self._subtests_skipped.add(skipped)
        self._result = None

    def end(self, ending: Ending) -> None:
        if ending == "passed" and self._is_inverted:
            ending = "excused"
        self._ending = ending
        self._result = None

    def result(self, duration: float | None = None) -> Result:
        """The attempt so far, with its verdict. `duration` is in seconds."""
        if self._result is None:
            self._result = self._judged()
        if duration is not None:
            self._result.duration = round(duration, 6)
        return self._result

    def _judged(self) -> Result:
        case = self.case
        result = case.unjudged_result(self._outcome())
        result.examples = self._examples
        if self.usage:
            result.usage, result.fallbacks = self.usage.summary()
        if self._failures:
            result.failures = tuple(self._failures)
        elif result.outcome == "failed":
            result.failures = (_UNEXPECTED_SUCCESS,)
            result.unexpected_success = True
        try:
            result.verdict = judge(case.decision, result, case.registry.policy)
            if len(self._failures) > 1:
                result.failures = self._worth_keeping()
        except SkipperError as error:  # A regular expression is too slow, so nothing shows that the failure fits.
            result.verdict = "changed_failure" if case.decision.disables else "failed"
            result.failures = (Failure(self._failures[0].phase, (), str(error)),)
        return result

    def _outcome(self) -> Outcome:
        if self._failures:
            return self._fatal or "failed"
        if self._ending == "unexpected_success":
            return "failed"
        if self._ending == "passed" and self._subtests_skipped == {True}:
            return "skipped"
        return self._ending

    def _worth_keeping(self) -> tuple[Failure, ...]:
        """The distinct failures. Unexpected ones come first, so that the limit never drops them all."""
        distinct = dict.fromkeys(self._failures)
        failures = sorted(distinct, key=lambda failure: is_expected(self.case.decision, failure))
        return tuple(failures[:MAX_FAILURES])
