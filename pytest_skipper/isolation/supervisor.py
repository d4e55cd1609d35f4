"""The controller's side of `skipper run`: a worker that dies or hangs costs one result, and the rest still run."""

from __future__ import annotations

import contextlib
import json
import time
from collections import Counter
from typing import TYPE_CHECKING, Any

import pytest
from xdist.scheduler import LoadScheduling

from pytest_skipper.isolation.supervision import Supervision

if TYPE_CHECKING:
    from pytest_skipper.session.recorder import Recorder

_MOST_FALSE_STARTS = 3


class Confirming(LoadScheduling):  # type: ignore[misc]
    """xdist's own scheduling, except that a suspect waits to be the first test of a new worker."""

    def __init__(self, config: pytest.Config, log: Any) -> None:
        super().__init__(config, log)
        self.suspects: list[int] = []
        self.first_test: dict[Any, str] = {}

    @property
    def tests_finished(self) -> bool:
        return not self.suspects and bool(super().tests_finished)

    def add_node_collection(self, node: Any, *collected: Any) -> None:
        super().add_node_collection(node, *collected)
        if node not in self.node2collection:  # xdist would wait for ever on a worker that it can't use.
            raise pytest.Session.Interrupted("a new worker collected other tests than the first did")

    def check_schedule(self, node: Any, duration: float = 0) -> None:
        if node not in self.node2collection:
            return
        if self.suspects and node not in self.first_test and not node.shutting_down:
            self.pending.insert(0, self.suspects.pop(0))
            self._send_tests(node, 1)
        super().check_schedule(node, duration)

    def _send_tests(self, node: Any, number: int) -> None:
        if self.pending and number > 0:
            self.first_test.setdefault(node, self.collection[self.pending[0]])
        super()._send_tests(node, number)


class Supervisor:
    def __init__(self, config: pytest.Config, supervision: Supervision, recorder: Recorder) -> None:
        self.config, self.supervision, self.recorder = config, supervision, recorder
        option = config.option
        option.tx, option.dist = option.tx or ["popen"], "load"
        option.maxworkerrestart = option.maxworkerrestart or "1000000"
        self.channels: dict[str, Any] = {}
        self.collected: set[str] = set()
        self.import_deaths: Counter[str] = Counter()

    @pytest.hookimpl(trylast=True)
    def pytest_configure_node(self, node: Any) -> None:
        is_own_process = bool(node.gateway.spec.popen)
        node.workerinput["skipper_run"] = json.dumps(self.supervision._replace(own_process=is_own_process)._asdict())
        self.channels[node.gateway.id] = node.workerinput["skipper_channel"]

    @pytest.hookimpl(tryfirst=True)
    def pytest_xdist_make_scheduler(self, log: Any) -> Confirming:
        return Confirming(self.config, log)

    def pytest_xdist_node_collection_finished(self, node: Any) -> None:
        self.collected.add(node.gateway.id)

    def pytest_testnodedown(self, node: Any, error: object) -> None:
        """Blame a death during collection on the module that was being imported, the second time."""
        worker = node.gateway.id
        if error is None or worker in self.collected:
            return
        activity = self.recorder.activity.get(worker)
        module = activity.nodeid if activity else ""
        self.import_deaths[module] += 1
        if module and self.import_deaths[module] > 1:
            self.supervision.fatal_imports[module] = self._outcome(worker, self.supervision.import_timeout)
        if (
            self.import_deaths[module]
            >= _MOST_FALSE_STARTS * self.config.pluginmanager.getplugin("dsession").sched.numnodes
        ):
            raise pytest.Session.Interrupted("workers keep dying before they have collected the tests")

    def _outcome(self, worker: str, timeout: float) -> str:
        activity = self.recorder.activity.get(worker)
        return "hung" if activity and time.monotonic() - activity.since >= timeout else "crashed"

    @pytest.hookimpl(tryfirst=True)
    def pytest_handlecrashitem(self, crashitem: str, report: Any, sched: Confirming) -> bool:
        worker = report.node.gateway.id
        outcome = self._outcome(worker, self.supervision.timeout)
        hang = f"it was still running after {self.supervision.timeout:g} s"
        why = self.recorder.last_words.get(worker) or (hang if outcome == "hung" else "its process died")
        if sched.first_test.get(report.node) == crashitem:
            report.skipper_outcome = outcome
            report.longrepr = f"The test {outcome} in a fresh process: {why}."
        else:
            sched.suspects.append(sched.collection.index(crashitem))
            report.outcome, report.skipper_outcome = "retried", "unconfirmed"
            report.longrepr = f"After other tests had run in the same process, {why}."
        return True

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        return ("retried", "R", "RETRY") if report.outcome == "retried" else None  # type: ignore[comparison-overlap]

    def pytest_keyboard_interrupt(self) -> None:
        """Stop the workers now. xdist would give each ten seconds to finish its test."""
        for channel in self.channels.values():
            if not channel.isclosed():
                with contextlib.suppress(OSError):
                    channel.send("stop")
