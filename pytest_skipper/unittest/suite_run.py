"""Applies the registry to one run of a unittest suite, and records it."""

import unittest
from collections.abc import Callable
from contextlib import nullcontext
from itertools import dropwhile, takewhile

from pytest_skipper.compat import unittest_internals
from pytest_skipper.compat.unittest_internals import Fixture
from pytest_skipper.runtime.case import Case
from pytest_skipper.runtime.display import Display, display
from pytest_skipper.unittest import naming
from pytest_skipper.unittest.imports import Imports
from pytest_skipper.unittest.planning import PlannedTest, plan, without_idle_fixtures
from pytest_skipper.unittest.process import Process
from pytest_skipper.unittest.recording import Recording
from pytest_skipper.unittest.running import RunningTest
from pytest_skipper.unittest.showing import reports_for
from pytest_skipper.unittest.tap import Report, Tap
from skip_registry.model.result import Result

_NOT_RECHECKED = "not part of this recheck"


class SuiteRun:
    """unittest still drives the run. It calls `run_test` for each test, and the tap brings in each report.

    - `_waiting` holds the planned tests that haven't been reached, by `id`, as two tests can be equal.
    - `_latest` is the test that was started last. Its result is written when the next one starts or the run ends, since
      a failure in its class's teardown is its own, as it is under pytest.
    - `_unshown` holds the skips that have been passed while the runner still waits for the latest test's outcome.
    """

    def __init__(self, process: Process, imports: Imports, suite: object, result: unittest.TestResult) -> None:
        self.result = result
        self.is_in_a_test = False
        self._process = process
        self._imports = imports
        self._tap = Tap(result)
        self._tests = list(naming.each_test(suite))
        self._waiting = {id(it.test): it for it in plan(self._tests, process)}
        self._latest: RunningTest | None = None
        self._unshown: list[Report] = []
        self._recording = Recording(process)

    def run(self, run_suite: Callable[[], object]) -> None:
        selected = [it.case for it in self._waiting.values() if it.role != "left_out"]
        left_out = [it.case for it in self._waiting.values() if it.role == "left_out"]
        modules = map(self._process.module_case, naming.files_seen_whole(self._tests))
        self._recording.add_collection(selected, left_out, filter(None, modules))
        finished = False
        try:
            with self._tap.diverted_to(self._hear), without_idle_fixtures(self._tests, list(self._waiting.values())):
                self._tests.clear()  # A suite lets go of each test that has run, and with it the test's memory.
                self._show_imports()
                try:
                    run_suite()
                finally:
                    self._settle()
            finished = not any(it.runs for it in self._waiting.values())
        finally:
            self._recording.end(finished=finished)

    def run_test(self, test: unittest.TestCase, call: Callable[[], object]) -> None:
        """`call` runs the test as unittest would."""
        planned = self._waiting.pop(id(test), None)
        if planned is None:  # A suite of the project's own made it just now, or no registry is about it.
            planned = next(iter(plan([test], self._process)), None)
        if planned and not planned.runs:
            self._pass_over(planned)
            return
        self._settle()
        if planned:
            self._attempt(planned, call)
        else:
            call()

    def _attempt(self, planned: PlannedTest, call: Callable[[], object]) -> None:
        handover = self._process.handover
        is_control = planned.role == "control"
        if handover.rechecked_causes and not is_control:
            handover.rechecked.add(planned.key)
        self._recording.note_start(planned.case, is_control=is_control)

        running = self._latest = RunningTest(planned.test, planned.case, self._tap, is_control=is_control)
        self.is_in_a_test = True
        try:
            with self._recording.black_box.deadline(handover.timeout) if handover.rechecked_causes else nullcontext():
                running.run(call)
        except BaseException:
            self._latest = None  # A test that Ctrl-C cut short has shown nothing.
            raise
        finally:
            self.is_in_a_test = False

        self._recording.note_unwritten(planned.case, running.result())
        if not running.awaits_teardown:
            running.show()
        if problem := running.attempt.device_problem:
            handover.notes.add(f"the run stopped after {planned.case.id}, as {problem}")
            self.result.stop()

    def _pass_over(self, planned: PlannedTest) -> None:
        reason = _NOT_RECHECKED
        if planned.role == "withheld":
            result = planned.case.result("not_run")
            reason = display(planned.case, result).text
            self._recording.add_result(planned.case, result)
        self._unshown.append(Report("addSkip", planned.test, (reason,)))
        if self._latest is None or self._latest.is_shown:
            self._show_skips()

    def _show_skips(self) -> None:
        for skip in self._unshown:
            self._show_whole(skip.subject, [skip])
        self._unshown.clear()

    def _show_whole(self, test: unittest.TestCase, reports: list[Report]) -> None:
        """Tell the runner of a test that it hasn't started."""
        self.result.startTest(test)
        for report in (*reports, Report("stopTest", test)):
            self._tap.deliver(report)

    def _settle(self) -> None:
        """Nothing more can happen to the latest test."""
        if self._latest:
            latest, self._latest = self._latest, None
            latest.show()
            self._record(latest.case, latest.result(), latest.display())
        self._show_skips()

    def _record(self, case: Case, result: Result, shown: Display) -> None:
        self._recording.add_result(case, result)
        self._recording.black_box.clear()
        if shown.text and shown.status in ("failed", None):
            self._process.handover.notes.add(f"{case.id}\n{shown.text}")

    def _show_imports(self) -> None:
        for stand_in, case, result in self._imports.take_results():
            shown = display(case, result)
            self._record(case, result, shown)
            # The loader has a test of its own that fails for a module which isn't excused.
            if not result.failures or shown.status == "xfailed":
                self._show_whole(stand_in, reports_for(stand_in, result, shown))

    def _hear(self, report: Report) -> None:
        fixture = unittest_internals.fixture_of(report.subject)
        if self._latest and self.is_in_a_test:
            self._latest.hear(report)
        elif fixture and fixture.is_set_up:
            self._hear_set_up(fixture, report)
        elif fixture and report.error and self._latest and fixture.serves(self._latest.test):
            self._hear_teardown(self._latest, report.error, report)
        else:
            self._tap.deliver(report)

    def _hear_teardown(self, latest: RunningTest, error: BaseException, report: Report) -> None:
        examined = latest.attempt.examine(error, "teardown")
        latest.attempt.add_failures(examined)
        if not (latest.case.decision.applied and latest.attempt.expects(examined)):
            self._tap.deliver(report)

    def _hear_set_up(self, fixture: Fixture, report: Report) -> None:
        """unittest reports it once and passes over the tests. Each of them gets it as its own result."""
        self._settle()
        affected = self._next_served_by(fixture)
        is_excused = bool(affected)
        for planned in affected:
            del self._waiting[id(planned.test)]
            if planned.runs:
                is_excused &= self._end_in_set_up(planned, report)
            else:
                self._pass_over(planned)
        if not is_excused:
            self._tap.deliver(report)

    def _next_served_by(self, fixture: Fixture) -> list[PlannedTest]:
        from_first = dropwhile(lambda it: not fixture.serves(it.test), self._waiting.values())
        served = list(takewhile(lambda it: fixture.serves(it.test), from_first))
        if fixture.is_of_a_class:
            return list(takewhile(lambda it: type(it.test) is type(served[0].test), served))
        return served

    def _end_in_set_up(self, planned: PlannedTest, report: Report) -> bool:
        """Returns whether the registry excuses it."""
        running = RunningTest(planned.test, planned.case, self._tap, is_control=planned.role == "control")
        if report.error:
            running.attempt.add_error(report.error, "setup")
        else:
            running.attempt.end("skipped")
        shown = running.display()
        self._record(planned.case, running.result(), shown)
        if shown.status == "xfailed":
            self.result.startTest(planned.test)
            running.show()
        return shown.status == "xfailed"
