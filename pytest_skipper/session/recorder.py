"""Writes the results, and sees to it that a run which lost tests never exits 0."""

import json
import os
import threading
import time
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import pytest

from pytest_skipper.runtime.summary import Summary
from pytest_skipper.session.suite import cache_folder
from pytest_skipper.settings import Settings
from skip_registry.results.schema import RESULTS_VERSION, End, Header, encode
from skip_registry.results.writer import LAST_RUN, Writer, drop_earlier, new_id


class Activity(NamedTuple):
    """What an xdist worker is running or importing, and the result to record if it dies at it."""

    nodeid: str
    since: float
    key: str | None
    line: bytes


class Recorder:
    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self.config, self.settings = config, settings
        self.batch = settings.supervision.batch if settings.supervision else new_id()
        self.summary = Summary()
        self.writers: dict[str, Writer] = {}
        self.activity: dict[str | None, Activity] = {}
        self.last_words: dict[str | None, str] = {}
        self.pending: set[str] | None = None
        self._written: set[object] = set()
        self._lock = threading.Lock()  # Each worker's messages arrive on a thread of their own.

    def prepare(self) -> None:
        if self.settings.results:
            try:
                self.settings.results.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise pytest.UsageError(f"Skipper can't write its results: {error}") from None

    def receive(self, message: Sequence[Any], worker: str | None) -> None:
        with self._lock:
            match message:
                case "result", key, line, verdict, usage:
                    self._write(key, line)
                    self.summary.add(verdict, usage)
                case "start", nodeid, key, line:
                    self.activity[worker] = Activity(nodeid, time.monotonic(), key, line)
                case "dying", why:
                    self.last_words[worker] = why
                case "open", key, header if key not in self.writers:
                    self._open(key, header)
                case "collection", key, lines if self._is_first(key):
                    self._write(key, lines)
                case "once", key, line, verdict, usage if self._is_first((key, json.loads(line)["test"])):
                    self._write(key, line)
                    self.summary.add(verdict, usage)

    def _is_first(self, what: object) -> bool:
        first = what not in self._written
        self._written.add(what)
        return first

    def _open(self, key: str, header: dict[str, Any]) -> None:
        option = self.config.option
        folders = [self.settings.results] if self.settings.results else []
        runs_tests = not (option.collectonly or any(getattr(option, name, False) for name in _NOT_RUNS))
        if runs_tests and (cache := cache_folder(self.config)) and os.access(cache, os.W_OK):
            folders.append(cache / LAST_RUN)
            drop_earlier(cache / LAST_RUN, self.batch)
        try:
            self.writers[key] = Writer(folders, self.batch, Header(RESULTS_VERSION, id="", **header))
        except OSError as error:
            self.writers[key] = Writer([], self.batch, Header(RESULTS_VERSION, id="", **header))
            self.summary.write_error = error

    def _write(self, key: str, line: bytes) -> None:
        try:
            self.writers[key].write(line)
        except OSError as error:
            self.writers[key].close()  # Nothing may follow half a line.
            self.summary.write_error = error

    def record_death(self, worker: str | None, nodeid: str, outcome: str, why: str) -> None:
        """Record the test that a process was running when it died."""
        if (activity := self.activity.get(worker)) and activity.key and activity.nodeid == nodeid:
            record = json.loads(activity.line) | {"outcome": outcome, "failures": [("call", (), why)]}
            if outcome == "unconfirmed":
                record["verdict"] = "not_exercised"
            self.receive(("result", activity.key, json.dumps(record).encode() + b"\n", record["verdict"], None), worker)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if self.pending is None:
            self.pending = set(ids)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if not self.config.pluginmanager.has_plugin("dsession"):
            self.pending = set() if self.config.option.collectonly else {item.nodeid for item in session.items}
        real_exit, pid = os._exit, os.getpid()

        def exit_as_a_failure(status: int) -> NoReturn:
            real_exit(status or int(os.getpid() == pid))

        os._exit = exit_as_a_failure  # A test that calls os._exit(0) would end the run green.
        try:
            return (yield)
        finally:
            os._exit = real_exit

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if self.pending:
            self.pending.discard(nodeid)

    @pytest.hookimpl(optionalhook=True, wrapper=True)
    def pytest_handlecrashitem(self, crashitem: str, report: Any) -> Generator[None, object, object]:
        answer = yield
        outcome = getattr(report, "skipper_outcome", "crashed")
        self.record_death(report.node.gateway.id, crashitem, outcome, str(report.longrepr))
        if report.failed:
            self.pytest_runtest_logfinish(crashitem)
        return answer

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        return ("", "", "") if hasattr(report, "skipper_hidden") else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        ended_well = exitstatus in (
            pytest.ExitCode.OK,
            pytest.ExitCode.TESTS_FAILED,
            pytest.ExitCode.NO_TESTS_COLLECTED,
        )
        self.summary.lost = len(self.pending or ())
        with self._lock:
            for key, writer in self.writers.items():
                self._write(key, encode(End(finished=ended_well and self.pending == set())))
                writer.close()
        if exitstatus == pytest.ExitCode.OK and (self.pending or (self.summary.write_error and self.settings.results)):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        paths: list[Path] = [writer.paths[0] for writer in self.writers.values() if writer.paths]
        for line in self.summary.lines(paths if self.settings.results else []):
            terminalreporter.write_line(line)


#: Options with which pytest collects and then runs no test.
_NOT_RUNS = ("setuponly", "showfixtures", "show_fixtures_per_test")
