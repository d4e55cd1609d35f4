"""Writes a pytest run's results, and sees to it that a run which lost tests never exits 0."""

import dataclasses
import os
import threading
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, NoReturn

import pytest

from pytest_skipper.compat import xdist_processes
from pytest_skipper.runtime.run_writer import OwnExit, RunWriter
from pytest_skipper.runtime.summary import Summary
from pytest_skipper.session.cache import cache_folder
from pytest_skipper.session.messages import Collected, Finished, ImportFailed, Message, Note, Opened, Started
from skip_registry.model.failure import Failure
from skip_registry.model.result import Outcome, Result
from skip_registry.results.schema import Exit, Header
from skip_registry.results.writer import LAST_RUN, drop_earlier, new_id

#: The name of the process that runs the tests when pytest-xdist doesn't.
MAIN_PROCESS = "main"

#: With one of these options pytest collects, and then runs no test.
_OPTIONS_THAT_RUN_NOTHING = ("collectonly", "setuponly", "setupplan", "showfixtures", "show_fixtures_per_test")
_ORDERLY_ENDS = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED, pytest.ExitCode.NO_TESTS_COLLECTED)


class Recorder:
    """There is one, in the process that the user started.

    - `writers` gains a file when a registry is first opened. They are all ended when the session finishes.
    - `pending` holds the node ids of the selected tests that haven't finished. It is None until they are known.
    - `extra_folders` may gain folders before the first registry is opened.
    """

    def __init__(self, config: pytest.Config, results: Path | None) -> None:
        self._config = config
        self._results = results
        self.keeps_results = results is not None
        self.summary = Summary()
        self.writers: dict[str, RunWriter] = {}
        self.headers: dict[str, Header] = {}
        self.pending: set[str] | None = None
        self.extra_folders: list[Path] = []
        # All the runs under one `skipper exec` are one batch, so that they make up the last run together.
        self._batch = os.environ.get("SKIPPER_EXEC_BATCH") or new_id()
        self._heard: set[tuple[str, ...]] = set()
        self._last_started: dict[str, Started] = {}
        self._finished_workers: list[Any] = []
        self._own_exit = OwnExit(MAIN_PROCESS)
        self._lock = threading.RLock()  # Each worker's messages arrive on a thread of their own.
        if results:
            try:
                results.mkdir(parents=True, exist_ok=True)
            except OSError as error:
                raise pytest.UsageError(f"Skipper can't write its results: {error}") from None

    def receive(self, message: Message, process: str) -> None:
        with self._lock:
            match message:
                case ImportFailed():
                    if self._is_first("import", message.run, message.test):
                        self.writers[message.run].add_encoded_result(message.line, message.tally)
                case Finished():
                    self.writers[message.run].add_encoded_result(message.line, message.tally)
                case Started():
                    self._last_started[process] = message
                case Opened() if message.run not in self.writers:
                    header = self.headers[message.run] = Header(**message.header)
                    self.writers[message.run] = RunWriter(self._folders(), self._batch, header, self.summary)
                case Collected() if self._is_first("collection", message.run):
                    self.writers[message.run].write(message.lines)
                case Note():
                    self.summary.note(message.text)

    def _is_first(self, *what: str) -> bool:
        is_first = what not in self._heard
        self._heard.add(what)
        return is_first

    def _runs_tests(self) -> bool:
        return not any(self._config.getoption(name, False) for name in _OPTIONS_THAT_RUN_NOTHING)

    def _folders(self) -> list[Path]:
        folders = [self._results] if self._results else []
        cache = cache_folder(self._config) if self._runs_tests() else None
        if cache and os.access(cache, os.W_OK):
            drop_earlier(cache / LAST_RUN, self._batch)
            folders.append(cache / LAST_RUN)
        return folders + self.extra_folders

    def folders_of_earlier_runs(self) -> list[Path]:
        """The results folder or else the last run, which opening this one deletes."""
        if self._results:
            return [self._results]
        cache = cache_folder(self._config)
        return [cache / LAST_RUN] if cache and (cache / LAST_RUN).is_dir() else []

    def record_death(self, started: Started, outcome: Outcome, why: str, duration: float | None = None) -> None:
        """Write the result of an attempt whose process didn't live to send one."""
        import msgspec

        from skip_registry.signatures.recording import recordable

        result = msgspec.json.decode(started.line, type=Result)
        failure = recordable(Failure("call", (), why))
        result = dataclasses.replace(result, outcome=outcome, failures=(failure,), duration=duration)
        if outcome == "unconfirmed":
            result.verdict = "not_exercised"
        with self._lock:
            self.writers[started.run].add_result(result)

    def record_exit(self, ending: Exit) -> None:
        with self._lock:
            for writer in self.writers.values():
                writer.add_exit(ending)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        if not self._config.pluginmanager.has_plugin("dsession"):
            self.pending = set() if self._config.option.collectonly else {item.nodeid for item in session.items}
        real_exit = os._exit
        own_pid = os.getpid()

        def exit_as_a_failure(status: int) -> NoReturn:
            is_forked_child = os.getpid() != own_pid
            real_exit(status if status or is_forked_child else 1)

        os._exit = exit_as_a_failure  # A test that calls os._exit(0) would end the run green.
        try:
            return (yield)
        finally:
            os._exit = real_exit

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        if self.pending:
            self.pending.discard(nodeid)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: Sequence[str]) -> None:
        if self.pending is None:
            self.pending = set(ids)

    @pytest.hookimpl(optionalhook=True, wrapper=True)
    def pytest_handlecrashitem(self, crashitem: str, report: Any) -> Generator[None, object, object]:
        """pytest-xdist, run without `skipper run`, blames a death on the test that was under way."""
        answer = yield
        started = self._last_started.get(report.node.gateway.id)
        if started and started.nodeid == crashitem:
            self.record_death(started, "crashed", str(report.longrepr))
        if report.failed:  # Else a plugin will have it run again.
            self.pytest_runtest_logfinish(crashitem)
        return answer

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        if self._config.pluginmanager.has_plugin("skipper-supervisor"):
            return  # It records each exit itself, once it knows who is to blame.
        if error is None:
            self._finished_workers.append(node)
        else:
            self.record_exit(Exit(node.gateway.id, clean=False))

    @pytest.hookimpl(trylast=True)  # pytest-xdist has waited for its workers by then.
    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        for node in self._finished_workers:
            status = xdist_processes.exit_status(node)
            if status is not None:
                self.record_exit(Exit(node.gateway.id, clean=status == 0))
        ended_well = exitstatus in _ORDERLY_ENDS
        self.summary.lost = len(self.pending or ())
        with self._lock:
            for writer in self.writers.values():
                writer.end(finished=ended_well and self.pending == set())
                if ended_well and self._has_own_fixes():
                    self._own_exit.record_in(writer)
        lacks_results = self.pending or (self._results and self.summary.write_error)
        if exitstatus == pytest.ExitCode.OK and lacks_results:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _has_own_fixes(self) -> bool:
        """Whether a listed test passed in this process. Only then does its exit matter, and recording it takes time."""
        return self.summary.verdicts["newly_passing"] > 0 and not self._config.pluginmanager.has_plugin("dsession")

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        named_files = [writer.paths[0] for writer in self.writers.values() if writer.paths and self._results]
        for line in self.summary.lines(named_files):
            terminalreporter.write_line(line)
