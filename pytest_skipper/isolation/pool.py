"""Starts workers, follows what they report, and kills those that hang."""

import os
import queue
import random
import sys
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import pytest

from pytest_skipper.compat import xdist_processes
from pytest_skipper.compat.xdist_session import XdistSession
from pytest_skipper.isolation import strays
from pytest_skipper.isolation.events import Completed, Ended, Event, GaveBack, Ready
from pytest_skipper.isolation.planned_test import keys_of
from pytest_skipper.isolation.startup import HEARTBEAT
from pytest_skipper.isolation.supervision import Bodies, Supervision
from pytest_skipper.isolation.worker import Worker
from pytest_skipper.session import messages
from pytest_skipper.session.recorder import Recorder

_HASH_SEED = "PYTHONHASHSEED"
_SECONDS_BETWEEN_CHECKS = 0.05
#: Past its limit, a worker gets this long to print its stacks.
_SECONDS_FOR_STACKS = 0.25
#: A process that is stuck in a driver can outlive SIGKILL. After this long the run goes on without it.
_SECONDS_TO_DIE = 5


class _Arrival(NamedTuple):
    """Something that another thread received, to be handled on the main one."""

    when: float
    worker: Worker
    handler: Callable[..., Event | None]
    arguments: tuple[object, ...]

    def handle(self) -> Event | None:
        return self.handler(self.worker, *self.arguments)


class Pool:
    """All the workers of a run.

    - `workers` holds those that haven't ended.
    - `fatal_imports` and `describe_tests` are passed to each worker as it starts.
    - `start_seconds` is how long the last worker took to collect.
    """

    def __init__(self, config: pytest.Config, supervision: Supervision, recorder: Recorder) -> None:
        self._config = config
        self._supervision = supervision
        self._recorder = recorder
        self.workers: dict[str, Worker] = {}
        self.fatal_imports: dict[str, str] = {}
        self.describe_tests = True
        self.start_seconds = 0.0
        self._next_replay: Bodies | None = None
        self._arrivals: queue.SimpleQueue[_Arrival] = queue.SimpleQueue()
        self._next_check = 0.0
        self._now = 0.0
        self._reported_collectors: set[str] = set()
        self._draws_hash_seeds = os.environ.get(_HASH_SEED, "random") == "random"
        self.draw_hash_seed()

    def draw_hash_seed(self) -> None:
        """Until the next draw, all new processes agree on the order of a set, as a single process would."""
        if self._draws_hash_seeds:
            os.environ[_HASH_SEED] = str(random.SystemRandom().randrange(1, 2**32))

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self) -> None:
        self.xdist = XdistSession(self._config)
        self.xdist.silence()

    def pytest_xdist_setupnodes(self) -> None:
        self.xdist.around_each_spawn(partial(strays.marking, self._supervision.batch))

    @pytest.hookimpl(trylast=True)
    def pytest_configure_node(self, node: Any) -> None:
        supervision = self._supervision._replace(
            fatal_imports=dict(self.fatal_imports),
            own_process=bool(node.gateway.spec.popen),
            describe_tests=self.describe_tests,
            replay=self._next_replay,
        )
        node.workerinput["skipper_run"] = supervision.to_json()
        node.workerinput["skipper_dist"] = self._config.option.dist
        worker = self.workers[node.gateway.id] = Worker(node, supervision)
        self.xdist.divert_events(node, partial(self._post, worker, self._handle_xdist_event))

    def adopt_first_workers(self) -> list[Worker]:
        """pytest-xdist has started these."""
        for worker in self.workers.values():
            self._await_exit(worker)
        return list(self.workers.values())

    def start_like(self, other: Worker, replay: Bodies | None = None) -> Worker:
        self._next_replay = replay
        node = self.xdist.start_like(other.node)
        worker = self.workers[node.gateway.id]
        self._await_exit(worker)
        return worker

    def _await_exit(self, worker: Worker) -> None:
        def wait() -> None:
            self._post(worker, self._end, xdist_processes.wait_for_exit(worker.node))

        threading.Thread(target=wait, daemon=True).start()

    def deliver(self, message: messages.Message, name: str) -> None:
        """Take a message of Skipper's own. It joins the worker's other events, in the order that they were sent."""
        if worker := self.workers.get(name):
            self._post(worker, self._handle_message, message)

    def _post(self, worker: Worker, handler: Callable[..., Event | None], *arguments: object) -> None:
        self._arrivals.put(_Arrival(time.monotonic(), worker, handler, arguments))

    def next_event(self) -> Event | None:
        """Handle one arrival, or wait a moment for one. Most are no event to the caller."""
        event = None
        try:
            arrival = self._arrivals.get(timeout=_SECONDS_BETWEEN_CHECKS)
        except queue.Empty:
            self._now = time.monotonic()
        else:
            # The clocks go by arrivals, so that no worker is called hung because this process has fallen behind.
            self._now = arrival.when
            if not arrival.worker.has_ended:
                event = arrival.handle()
        if self._now >= self._next_check:
            self._next_check = self._now + _SECONDS_BETWEEN_CHECKS
            self._config.stash[HEARTBEAT].beat()
            for worker in self.workers.values():
                self._check(worker)
        return event

    def _check(self, worker: Worker) -> None:
        if worker.dead_since is not None:
            if self._now > worker.dead_since + _SECONDS_TO_DIE:
                self._post(worker, self._end, xdist_processes.exit_status(worker.node))
            elif not worker.has_finished_session:  # A forked child may hold the connection open, and hide the death.
                strays.kill_strays(self._supervision.batch, worker.name)
        elif xdist_processes.exit_status(worker.node) is not None:
            worker.dead_since = time.monotonic()
        elif (limit := worker.time_limit) and self._now > worker.since + limit + _SECONDS_FOR_STACKS:
            worker.hung_after = limit
            worker.dead_since = time.monotonic()
            xdist_processes.kill(worker.node)

    def _end(self, worker: Worker, status: int | None) -> Ended:
        worker.has_ended = True
        worker.status = status
        worker.dead_since = worker.dead_since or self._now
        del self.workers[worker.name]
        xdist_processes.abandon(worker.node)
        if worker.died:
            strays.kill_strays(self._supervision.batch, worker.name)  # One may hold on to the device.
        error = None if worker.has_finished_session else worker.cause_of_death
        self._config.hook.pytest_testnodedown(node=worker.node, error=error)
        return Ended(worker)

    def kill_all(self) -> None:
        """Stop now, and keep the results that have arrived. pytest-xdist would let each worker finish its test."""
        for worker in self.workers.values():
            xdist_processes.kill(worker.node)
            xdist_processes.abandon(worker.node)
        while not self._arrivals.empty():
            arrival = self._arrivals.get()
            if arrival.handler == self._handle_message:
                arrival.handle()

    def _handle_message(self, worker: Worker, message: messages.Message) -> None:
        worker.take(message, self._now)
        if not worker.supervision.replay and not isinstance(message, messages.Provisional):
            self._recorder.receive(message, worker.name)

    def _handle_xdist_event(self, worker: Worker, name: str, arguments: dict[str, Any]) -> Event | None:
        match name:
            case "workerready":
                self.xdist.announce_ready(worker.node, arguments["workerinfo"])
            case "collectionfinish":
                return self._make_ready(worker, arguments["ids"], arguments.get("group_names"))
            case "runtest_protocol_complete":
                return self._complete(worker, arguments["duration"])
            case "unscheduled":
                return GaveBack(worker, arguments["indices"])
            case "workerfinished":
                worker.has_finished_session = True
                worker.since = self._now
            case "errordown":
                # The exit status follows. Only an exception that kept pytest from starting says more than that.
                if not worker.last_words and (traceback := getattr(arguments["error"], "formatted", None)):
                    print(traceback, file=sys.stderr)
                    worker.last_words = "pytest failed with the exception above"
            case "collectreport" if arguments["rep"].nodeid in self._reported_collectors:
                pass  # Every fresh process collects again.
            case _ if not worker.supervision.replay:
                if name == "collectreport":
                    self._reported_collectors.add(arguments["rep"].nodeid)
                self.xdist.relay(name, arguments)
        return None

    def _make_ready(self, worker: Worker, nodeids: list[str], groups: list[str | None] | None) -> Ready:
        worker.keys = keys_of(nodeids)
        worker.since = self._now
        self.start_seconds = self._now - worker.born
        if groups and worker.described:
            pairs = zip(worker.described, groups, strict=True)
            worker.described = [test._replace(group=group) for test, group in pairs]
        self._config.hook.pytest_xdist_node_collection_finished(node=worker.node, ids=nodeids)
        return Ready(worker)

    def _complete(self, worker: Worker, seconds: float) -> Completed:
        has_result = worker.has_result
        return Completed(worker, worker.complete_ticket(self._now), seconds, has_result)
