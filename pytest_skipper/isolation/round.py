"""Runs some tests once each, in fresh processes, as the user's `--dist` spreads them."""

from collections.abc import Callable, Mapping, Sequence

from pytest_skipper.compat import xdist_session
from pytest_skipper.isolation.deaths import Deaths
from pytest_skipper.isolation.events import Completed, Ended, Event, GaveBack
from pytest_skipper.isolation.planned_test import PlannedTest
from pytest_skipper.isolation.pool import Pool
from pytest_skipper.isolation.slot import Slot
from pytest_skipper.isolation.worker import Ticket, Worker


class Round:
    """A new scheduler deals the tests to the slots.

    - `done` gains the key of each test that has had its turn.
    - `voided` gains the key of each skipped test that passed in a process that then died, until it runs again.
    - `was_stopped` is set once `should_stop` has said so. The tests that hadn't begun then don't run.
    """

    def __init__(
        self,
        pool: Pool,
        deaths: Deaths,
        schedules: Mapping[Slot, Sequence[PlannedTest]],
        should_stop: Callable[["Round"], bool],
    ) -> None:
        self._pool = pool
        self._deaths = deaths
        self._slots = list(schedules)
        self._should_stop = should_stop
        self.done: set[str] = set()
        self.voided: set[str] = set()
        self._died_after_passes: dict[Worker, list[PlannedTest]] = {}
        self._had_second_chance: set[str] = set()
        self.was_stopped = False
        #: The seconds that rechecked tests have taken to pass.
        self.seconds_in_fixes = 0.0
        self._scheduler = pool.xdist.new_scheduler()
        for slot, schedule in schedules.items():
            slot.schedule = schedule
            slot.shutting_down = False
            self._scheduler.add_node(slot)
        for slot, schedule in schedules.items():
            nodeids = [test.nodeid for test in schedule]
            xdist_session.add_collection(self._scheduler, slot, nodeids, [test.group for test in schedule])

    def run(self) -> None:
        self._scheduler.schedule()
        self._advance()
        while not all(slot.is_idle for slot in self._slots):
            event = self._pool.next_event()
            if event:
                self._handle(event)
            self.was_stopped = self.was_stopped or self._should_stop(self)
            if event or self.was_stopped:
                self._advance()

    def _advance(self) -> None:
        """Act on what the scheduler has asked of the slots, until that makes it ask nothing more."""
        is_settled = False
        while not is_settled:
            is_settled = True
            for slot in self._slots:
                if self.was_stopped:
                    slot.stop()
                elif (indices := slot.answer_steal()) is not None:
                    self._scheduler.remove_pending_tests_from_node(slot, indices)
                    is_settled = False
                elif self._scheduler.tests_finished:
                    slot.shutdown()
                if slot.is_on_its_last_tests and not self.was_stopped:
                    slot.queue.extend(self._take_second_chances())
                for ticket in slot.feed():  # It stays without a result, so the run is unfinished.
                    self._tell_scheduler(slot, ticket, duration=0)
                    is_settled = False

    def _take_second_chances(self) -> list[Ticket]:
        """Voided passes can run again at the end of a process that is there anyway, which saves starting one.

        Those whose process's death is still open must wait, as one of them may turn out to have caused it.
        """
        unexplained = {death.worker for death in self._deaths.open}
        tests = []
        for worker in [worker for worker in self._died_after_passes if worker not in unexplained]:
            tests += self._died_after_passes.pop(worker)
        self.voided.difference_update(test.key for test in tests)
        self._had_second_chance.update(test.key for test in tests)
        return [Ticket(test) for test in tests]

    def _handle(self, event: Event) -> None:
        worker = event.worker
        slot = next(slot for slot in self._slots if slot.worker is worker)
        match event:
            case Completed():
                self._complete(slot, event)
            case GaveBack():
                indices = slot.take_back(worker, event.positions)
                if not self.was_stopped:
                    self._scheduler.remove_pending_tests_from_node(slot, indices)
            case Ended():
                self._end(slot, worker)

    def _complete(self, slot: Slot, completed: Completed) -> None:
        worker, ticket, duration, has_result = completed
        if has_result:
            self.done.add(ticket.test.key)
            last = worker.attempted[-1] if worker.attempted else None
            if last and last.test is ticket.test and last.is_fix:
                self.seconds_in_fixes += duration
        self._tell_scheduler(slot, ticket, duration)

    def _tell_scheduler(self, slot: Slot, ticket: Ticket, duration: float) -> None:
        if ticket.scheduled_as is not None and not self.was_stopped:
            self._scheduler.mark_test_complete(slot, ticket.scheduled_as, duration)

    def _end(self, slot: Slot, worker: Worker) -> None:
        slot.worker = None
        settled = self._deaths.take_in(slot, worker)
        if worker.died:
            self._void_passes(worker)
        slot.queue.extendleft(reversed(worker.tickets))
        if settled:
            self.done.add(settled.test.key)
            self._tell_scheduler(slot, settled, duration=0)

    def _void_passes(self, worker: Worker) -> None:
        passes = {attempt.test.key: attempt.test for attempt in worker.attempted if attempt.is_fix}
        self.voided.update(passes)
        self._died_after_passes[worker] = [
            test for key, test in passes.items() if not test.runs_alone and key not in self._had_second_chance
        ]
