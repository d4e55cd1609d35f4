"""One of the places that `-n` or `--tx` asks for, which one process after another fills."""

import contextlib
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pytest_skipper.isolation.planned_test import PlannedTest, positions_of
from pytest_skipper.isolation.pool import Pool
from pytest_skipper.isolation.worker import Ticket, Worker

_FEW_TESTS = 10


class Slot:
    """To a pytest-xdist scheduler this is a worker that never dies, so any `--dist` works, and keeps its order.

    - `worker` is the process in the slot. A new one is started only when there is a ticket for it.
    - `queue` holds the tickets that no process has been sent. Those of a dead process go back to its front.
    - `plan` is every test that the slot can run, by key, and `schedule` what this round's scheduler was given.
    """

    def __init__(self, pool: Pool, worker: Worker) -> None:
        self._pool = pool
        self.worker: Worker | None = worker
        #: New processes are started like this one.
        self.model = worker
        self.plan: Mapping[str, PlannedTest] = {}
        self.schedule: Sequence[PlannedTest] = ()
        self.queue: deque[Ticket] = deque()
        self.shutting_down = False
        #: The indices that the scheduler wants back, until it has its answer.
        self._wanted_back: set[int] | None = None
        self._has_asked_worker = False

    # What a scheduler uses of a worker.

    def __getattr__(self, name: str) -> Any:
        """Such as `gateway` and `workerinput`."""
        return getattr(self.model.node, name)

    def send_runtest_some(self, indices: Iterable[int]) -> None:
        for index in indices:
            test = self.schedule[index]
            self.queue.append(Ticket(test, index))
            self.queue.extend(Ticket(self.plan[key], follows=True) for key in test.victims)

    def send_runtest_all(self) -> None:
        self.send_runtest_some(range(len(self.schedule)))

    def send_steal(self, indices: Iterable[int]) -> None:
        self._wanted_back = set(indices)

    def shutdown(self) -> None:
        self.shutting_down = True

    # What the round uses.

    @property
    def is_idle(self) -> bool:
        return self.worker is None and not self.queue

    @property
    def is_on_its_last_tests(self) -> bool:
        """Whether its process is about to be sent the last of its tests, and so has few left to die at."""
        worker = self.worker
        if not self.shutting_down or worker is None or worker.keys is None or worker.is_closed:
            return False
        left = [*worker.tickets, *self.queue]
        return len(left) <= _FEW_TESTS and not any(ticket.test.runs_alone for ticket in left)

    def feed(self) -> list[Ticket]:
        """Start a process, or send it what it can take. Gives the tickets for tests that it didn't collect."""
        worker = self.worker
        if worker is None:
            if self.queue:
                self.worker = self._pool.start_like(self.model)
            return []
        if worker.keys is None or worker.is_closed:
            return []
        if worker.positions is None:
            worker.positions = positions_of(list(self.plan), worker.keys)
        tickets = self._take_for(worker)
        runnable = [ticket for ticket in tickets if ticket.test.key in worker.positions]
        if runnable:
            worker.send(runnable)
        has_lone_test = worker.first_ticket is not None and worker.first_ticket.test.runs_alone
        if self.queue or self.shutting_down or has_lone_test:
            worker.close()
        return [ticket for ticket in tickets if ticket.test.key not in worker.positions]

    def _take_for(self, worker: Worker) -> list[Ticket]:
        """The tickets at the front of the queue that may share this process."""
        first = worker.first_ticket
        taken: list[Ticket] = []
        while self.queue:
            ticket = self.queue[0]
            if first and not ticket.follows and (first.test.runs_alone or ticket.test.runs_alone):
                break
            first = first or ticket
            taken.append(self.queue.popleft())
        return taken

    def stop(self) -> None:
        """Start no further test, but for one that has to be tried alone before it can be blamed."""
        self.shutting_down = True
        self.queue = deque(ticket for ticket in self.queue if ticket.is_retry)
        worker = self.worker
        if worker is None or (self.queue and not worker.first_ticket):
            return
        if worker.first_ticket and worker.first_ticket.test.victims:
            return  # Without its victims, the test's pass would be a false one.
        is_retrying = bool(worker.tickets) and worker.tickets[0].is_retry
        if not is_retrying or worker.started:
            worker.stop()

    def answer_steal(self) -> list[int] | None:
        """The indices that the scheduler can have back, or None if there is no answer to give now."""
        if self._wanted_back is None:
            return None
        unsent = [ticket for ticket in self.queue if self._can_give_back(ticket)]
        worker = self.worker
        if worker is None or (unsent and not self._has_asked_worker):
            return self._give_back(unsent, self.queue)
        if worker.positions and not self._has_asked_worker and not worker.has_finished_session:
            sent = [worker.positions[ticket.test.key] for ticket in worker.tickets if self._can_give_back(ticket)]
            self._has_asked_worker = bool(sent)
            if sent:
                with contextlib.suppress(OSError):  # It has died, and is answered for when it has ended.
                    worker.node.send_steal(sent)
        return None

    def take_back(self, worker: Worker, positions: Iterable[int]) -> list[int]:
        """The worker's answer to `answer_steal`, as indices."""
        assert worker.positions is not None
        given = set(positions)
        tickets = [it for it in worker.tickets if self._can_give_back(it) and worker.positions[it.test.key] in given]
        return self._give_back(tickets, worker.tickets)

    def _can_give_back(self, ticket: Ticket) -> bool:
        return ticket.scheduled_as in (self._wanted_back or ()) and not ticket.is_retry and not ticket.test.victims

    def _give_back(self, tickets: Sequence[Ticket], holder: deque[Ticket]) -> list[int]:
        indices = [ticket.scheduled_as for ticket in tickets if ticket.scheduled_as is not None]
        given = set(indices)
        kept = [ticket for ticket in holder if ticket.scheduled_as not in given]
        holder.clear()
        holder.extend(kept)
        self._wanted_back = None
        self._has_asked_worker = False
        return indices
