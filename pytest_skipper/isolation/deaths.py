"""Decides what each worker's end means: whose result it is, or that it must be looked into."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import pytest

from pytest_skipper.isolation.death_reports import DeathReports
from pytest_skipper.isolation.planned_test import PlannedTest
from pytest_skipper.isolation.pool import Pool
from pytest_skipper.isolation.slot import Slot
from pytest_skipper.isolation.worker import Attempted, Ticket, Worker
from pytest_skipper.session.messages import Started
from pytest_skipper.session.recorder import Recorder
from skip_registry.redaction import redact
from skip_registry.results.schema import Exit

#: A module is blamed for the second death while it is collected.
_DEATHS_TO_BLAME_A_MODULE = 2
_MOST_FALSE_STARTS = 3

Moment = Literal["in a test", "in a shared fixture's teardown", "after the last test", "between two tests"]


@dataclass(eq=False)
class Death:
    """A death that no result accounts for yet."""

    slot: Slot
    worker: Worker
    moment: Moment
    #: The test that was under way, if the moment is "in a test".
    victim: PlannedTest | None = None
    victim_started: Started | None = None

    @property
    def suspects(self) -> list[Attempted]:
        """The tests that the process had run, each once however often it was rerun."""
        victim = self.victim.key if self.victim else None
        return list({it.test.key: it for it in self.worker.attempted if it.test.key != victim}.values())


class Deaths:
    """The deaths of one run.

    `open` gains each death that wasn't its test's own doing. Whoever looks into one takes it out.
    """

    def __init__(self, pool: Pool, recorder: Recorder, reports: DeathReports) -> None:
        self._pool = pool
        self._recorder = recorder
        self._reports = reports
        self.open: list[Death] = []
        self._while_collecting: defaultdict[str, list[Worker]] = defaultdict(list)
        self._failed_sessions: list[Worker] = []
        self._false_starts: defaultdict[Slot, int] = defaultdict(int)

    def take_in(self, slot: Slot, worker: Worker) -> Ticket | None:
        """Record how a worker ended. If that settles the first of its tickets, the ticket is taken and returned."""
        if worker.has_finished_session:
            _raise_if_it_ended_the_run(worker)
        if worker.keys is None:
            self._take_in_while_collecting(slot, worker)
        elif not worker.died:
            if worker.session_status not in (None, pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
                self._failed_sessions.append(worker)
            if worker.status is not None:
                self._recorder.record_exit(Exit(worker.name, clean=True))
        elif worker.provisional or worker.has_result:
            return self._take_in_after_test(slot, worker)
        elif worker.started:
            return self._take_in_at_test(slot, worker)
        elif worker.tickets:
            if not worker.attempted:
                self._count_false_start(slot, worker)
            self.open.append(Death(slot, worker, "between two tests"))
        else:
            self.open.append(Death(slot, worker, "after the last test"))
        return None

    def _take_in_after_test(self, slot: Slot, worker: Worker) -> Ticket:
        moment: Moment = "between two tests"
        if worker.provisional:
            moment = "in a shared fixture's teardown"
            self._recorder.receive(worker.provisional, worker.name)
            worker.take(worker.provisional, worker.since)
        self.open.append(Death(slot, worker, moment))
        ticket = worker.tickets.popleft()
        self._reports.finish(worker, ticket.test)
        return ticket

    def _take_in_at_test(self, slot: Slot, worker: Worker) -> Ticket | None:
        assert worker.started is not None
        ticket = worker.tickets.popleft()
        death = Death(slot, worker, "in a test", ticket.test, worker.started)
        if death.suspects:  # One of those may have left the process in a bad state.
            self.open.append(death)
            worker.tickets.appendleft(ticket._replace(is_retry=True, follows=False))
            self._reports.retry(worker, ticket.test)
            return None
        why = f"The test {worker.fate} in a fresh process: {worker.cause_of_death}."
        self._recorder.record_death(worker.started, worker.fate, why, worker.seconds_at_last_step)
        self._recorder.record_exit(Exit(worker.name, clean=False))
        self._reports.fail(worker, ticket.test, why)
        self._reports.finish(worker, ticket.test)
        if ticket.is_retry:
            self.close(self._death_at(slot, ticket.test))
        return ticket

    def _death_at(self, slot: Slot, test: PlannedTest) -> Death:
        return next(death for death in reversed(self.open) if death.slot is slot and death.victim is test)

    def _take_in_while_collecting(self, slot: Slot, worker: Worker) -> None:
        earlier = self._while_collecting[worker.module]
        earlier.append(worker)
        if worker.module and worker.module not in worker.supervision.fatal_imports:
            if len(earlier) >= _DEATHS_TO_BLAME_A_MODULE:
                self._pool.fatal_imports[worker.module] = worker.fate
        else:
            self._count_false_start(slot, worker)

    def _count_false_start(self, slot: Slot, worker: Worker) -> None:
        self._false_starts[slot] += 1
        if self._false_starts[slot] >= _MOST_FALSE_STARTS or worker.fate == "hung":
            raise pytest.Session.Interrupted(f"workers keep dying before their first test: {worker.cause_of_death}")

    def close(self, death: Death) -> None:
        """A result now accounts for the death."""
        self.open.remove(death)
        self._recorder.record_exit(Exit(death.worker.name, clean=False))

    def close_unexplained(self, death: Death, finding: str) -> None:
        """Fail the run, and blame no test."""
        self.open.remove(death)
        worker = death.worker
        where = f"in {death.victim.id}" if death.victim else death.moment
        problem = redact(f"A process {worker.fate} {where}: {worker.cause_of_death}. {finding}")
        if death.victim and death.victim_started:
            self._recorder.record_death(death.victim_started, "unconfirmed", problem)
        self._recorder.record_exit(Exit(worker.name, clean=False, problem=problem))
        last_test = worker.attempted[-1].test if worker.attempted else None
        self._reports.problem(worker, death.victim or last_test, problem)

    def close_rest(self) -> None:
        """At the end of the run, no death may go unmentioned."""
        for death in list(self.open):
            self.close_unexplained(death, "The run ended before the cause was looked for.")
        for module, workers in self._while_collecting.items():
            if module in self._pool.fatal_imports:
                continue
            worker = workers[0]
            where = f"while it collected {module}" if module else "before it had collected the tests"
            problem = f"A process {worker.fate} {where}: {worker.cause_of_death}."
            self._recorder.record_exit(Exit(worker.name, clean=False, problem=problem))
            self._reports.problem(worker, None, problem)
        if self._failed_sessions and not self._reports.has_failures:
            worker = self._failed_sessions[0]
            self._reports.problem(
                worker, None, f"No test failed, but a session ended with status {worker.session_status}."
            )


def _raise_if_it_ended_the_run(worker: Worker) -> None:
    """A worker can end its session early, as for pytest.exit() or a usage error. pytest alone would stop there."""
    output = worker.node.workeroutput
    if output["exitstatus"] == pytest.ExitCode.USAGE_ERROR:
        raise pytest.UsageError(*output.get("usage_error", [worker.cause_of_death]))
    left_tests = worker.keys is None or (worker.tickets and not worker.is_stopped)
    if left_tests or output["exitstatus"] in (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR):
        reason = output.get("shouldstop") or output.get("shouldfail")
        raise pytest.Session.Interrupted(reason or f"worker {worker.name} ended its session early")
