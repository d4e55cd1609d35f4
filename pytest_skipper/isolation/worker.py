"""One worker's process, as the supervisor sees it."""

import contextlib
import time
from collections import deque
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pytest_skipper.isolation.exit_words import describe_exit
from pytest_skipper.isolation.planned_test import PlannedTest
from pytest_skipper.isolation.supervision import Supervision
from pytest_skipper.session import messages
from pytest_skipper.session.messages import Finished, Selected, Started

Fate = Literal["crashed", "hung"]

#: pytest-timeout starts its timer a moment before the supervisor hears of it.
_TIMER_SLACK = 0.8
_STATUS_OF_A_TIMER_EXIT = 1


class Ticket(NamedTuple):
    """One turn of one test."""

    test: PlannedTest
    #: Its index in the scheduler's collection. None for a turn that the scheduler doesn't know of.
    scheduled_as: int | None = None
    #: It must run in the same process as the ticket before it.
    follows: bool = False
    #: A process died at it, so it now comes first in a fresh one.
    is_retry: bool = False


class Attempted(NamedTuple):
    """A test that a worker ran to its end."""

    test: PlannedTest
    started: Started
    finished: Finished

    @property
    def is_fix(self) -> bool:
        """A skipped test passed. That counts only if its process goes on to exit cleanly."""
        return self.test.is_rechecked and self.finished.verdict == "newly_passing"


class Worker:
    """A worker collects, runs the tickets that it is sent until it is closed, finishes its session, and exits.

    Its slot sends the tickets. The pool hands it its messages, and says when it has collected, finished and ended.
    """

    def __init__(self, node: Any, supervision: Supervision) -> None:
        self.node = node
        self.name: str = node.gateway.id
        self.supervision = supervision
        #: When it was started, and when it last got on. A hang is counted from the latter.
        self.born = self.since = time.monotonic()

        #: The module that it is collecting, or "".
        self.module = ""
        self._is_collecting_a_class = False
        #: The keys of its items, once it has collected them all.
        self.keys: list[str] | None = None
        #: What it said of those, if it was asked.
        self.selected: Selected | None = None
        self.described: list[PlannedTest] = []
        #: Where each planned test is among its items. Its slot fills this in.
        self.positions: dict[str, int] | None = None

        #: Sent and not completed. The first is under way.
        self.tickets: deque[Ticket] = deque()
        self.first_ticket: Ticket | None = None
        self.is_closed = False
        self.is_stopped = False
        #: The attempt that is under way, its result if that is all but final, and pytest-timeout's limit for it.
        self.started: Started | None = None
        self.provisional: Finished | None = None
        self.timer: float | None = None
        #: The first ticket has a result, and its completion is yet to be reported.
        self.has_result = False
        self.attempted: list[Attempted] = []

        self.has_finished_session = False
        self.session_status: int | None = None
        #: Why it ended itself, if it said, or the exception that escaped from its pytest.
        self.last_words: str | None = None
        #: The limit that it was killed for passing.
        self.hung_after: float | None = None
        #: When it was killed or found dead. Its connection should close right after.
        self.dead_since: float | None = None
        self.has_ended = False
        #: None also for an ended worker whose status can't be known.
        self.status: int | None = None

    def take(self, message: messages.Message, now: float) -> None:
        """Each message shows that the worker is getting on. So each attempt at a test has its own time."""
        self.since = now
        match message:
            case messages.Collecting():
                self.module, self._is_collecting_a_class = message
            case Selected():
                self.selected = message
                self.described = [PlannedTest(*row) for row in message.rows]
            case Started():
                self.started = message
                self.has_result = False
            case messages.TimerSet():
                self.timer = message.seconds
            case messages.Provisional():
                self.provisional = Finished(*message)
            case messages.GivingUp():
                self.last_words = message.problem
            case messages.Concluded():
                self.session_status = message.status
            case Finished() if self.tickets:
                if self.started and message.outcome != "not_run":
                    self.attempted.append(Attempted(self.tickets[0].test, self.started, message))
                self.started = self.provisional = None
                self.has_result = True

    def complete_ticket(self, now: float) -> Ticket:
        self.started = self.provisional = self.timer = None
        self.has_result = False
        self.since = now
        return self.tickets.popleft()

    def send(self, tickets: Sequence[Ticket]) -> None:
        assert self.positions is not None
        self._wake()
        self.first_ticket = self.first_ticket or tickets[0]
        self.tickets.extend(tickets)
        with contextlib.suppress(OSError):  # It has died, and that news is on its way.
            self.node.send_runtest_some([self.positions[ticket.test.key] for ticket in tickets])

    def close(self) -> None:
        """No more tickets will come."""
        self._wake()
        self.is_closed = True
        self.node.shutdown()

    def stop(self) -> None:
        """Have it pass over the tickets that it hasn't begun."""
        if self.is_stopped:
            return
        self.is_stopped = True
        with contextlib.suppress(OSError):
            self.node.workerinput["skipper_channel"].send("stop")
        self.close()

    def _wake(self) -> None:
        if self._is_waiting:
            self.since = time.monotonic()

    @property
    def _is_waiting(self) -> bool:
        """pytest-xdist starts a test only once it knows the next one, or that there is none."""
        return self.keys is not None and not self.is_closed and len(self.tickets) < 2

    @property
    def time_limit(self) -> float | None:
        """How long it may take over what it is doing."""
        if self.keys is None:
            return self.supervision.class_timeout if self._is_collecting_a_class else self.supervision.import_timeout
        if self.started:
            return self.supervision.timeout
        return None if self._is_waiting else self.supervision.exit_timeout

    @property
    def died(self) -> bool:
        """Of an ended worker: whether it did anything else than finish its session and exit in good order."""
        if self.last_words or self.hung_after is not None:
            return True
        return not self.has_finished_session or self.status not in (0, None)

    @property
    def seconds_at_last_step(self) -> float:
        assert self.dead_since is not None
        return max(self.dead_since - self.since, 0)

    @property
    def fate(self) -> Fate:
        return "hung" if self.hung_after is not None or self._was_ended_by_timer else "crashed"

    @property
    def _was_ended_by_timer(self) -> bool:
        """pytest-timeout's `thread` method ends the process."""
        if self.timer is None or self.last_words or self.status not in (_STATUS_OF_A_TIMER_EXIT, None):
            return False
        return self.seconds_at_last_step >= self.timer * _TIMER_SLACK

    @property
    def cause_of_death(self) -> str:
        if self.last_words:
            return self.last_words
        if self.hung_after is not None:
            return f"it was still running after {self.hung_after:g} s"
        if self._was_ended_by_timer:
            return f"pytest-timeout ended it after {self.timer:g} s"
        return f"its process {describe_exit(self.status)}"
