"""The one way by which a pytest process adds to the results, whether it is a pytest-xdist worker or not."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import pytest

from pytest_skipper.runtime.run_writer import encode_collection
from pytest_skipper.session import messages
from pytest_skipper.session.messages import Message
from pytest_skipper.session.recorder import MAIN_PROCESS, Recorder
from skip_registry.model.result import Result
from skip_registry.results.schema import Collection, Header, encode


class Outbox:
    """Sends messages to the recorder: by a call where that is in this process, else over the worker's channel."""

    def __init__(self, config: pytest.Config, results: Path | None) -> None:
        self._config = config
        worker_input = getattr(config, "workerinput", {})
        self._channel = worker_input.get("skipper_channel")
        self._process: str = worker_input.get("workerid", MAIN_PROCESS)
        self._opened: set[str] = set()
        #: The ids of the tests that a recheck runs as controls.
        self.controls: set[str] = set()
        #: Under `skipper run`: an earlier worker has said what was collected.
        self.is_replacement = False
        if not self.is_worker:
            self.recorder = Recorder(config, results)
            config.pluginmanager.register(self.recorder, "skipper-recorder")
            #: Takes each message of a worker, with the worker's name. `skipper run` puts its supervisor here.
            self.deliver: Callable[[Message, str], None] = self.recorder.receive

    @property
    def is_worker(self) -> bool:
        return self._channel is not None

    @property
    def reports_for_workers(self) -> bool:
        """Whether this is pytest-xdist's controller, which collects nothing and runs no test."""
        return self._config.pluginmanager.has_plugin("dsession")

    def open(self, run: str, header: Header) -> None:
        """Start a registry's results, unless they have been."""
        if run in self._opened:
            return
        self._opened.add(run)
        fields = vars(header).copy()
        for setting in ("python_files", "norecursedirs"):
            fields[setting] = list(self._config.getini(setting))
        self.send(messages.Opened(run, fields))

    def collected(self, run: str, collection: Collection) -> None:
        if not self.is_replacement:
            self.send(messages.Collected(run, encode_collection(collection)))

    def started(self, run: str, nodeid: str, result_if_dead: Result) -> None:
        self.send(messages.Started(run, nodeid, encode(self.signed(result_if_dead))))

    def finished(self, run: str, result: Result) -> None:
        self.send(messages.Finished.of(run, self.signed(result)))

    def import_failed(self, run: str, result: Result) -> None:
        self.send(messages.ImportFailed.of(run, result))

    def note(self, text: str) -> None:
        self.send(messages.Note(text))

    def give_up(self, problem: str) -> NoReturn:
        """End this worker, so that `skipper run` goes on in a new one."""
        self.send(messages.GivingUp(problem))
        sys.stderr.flush()
        os._exit(1)

    def signed(self, result: Result) -> Result:
        """Fill in what only this process knows of a result."""
        result.process = self._process
        result.control = result.test in self.controls
        return result

    def send(self, message: Message) -> None:
        if self._channel is None:
            self.recorder.receive(message, self._process)
        else:
            self._channel.send(messages.pack(message))

    def receive(self, data: Sequence[Any], worker: str) -> None:
        """Take what a worker sent. Each worker's messages arrive on a thread of their own."""
        self.deliver(messages.unpack(data), worker)
