"""How the launcher knows that pytest's controller is getting on, and whether it reached its end.

The controller runs the project's conftest.py too, so it can hang or die like any worker.
"""

import contextlib
import json
import math
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pytest_skipper.isolation.supervision import Supervision

_SECONDS_BETWEEN_BEATS = 0.2


class Beat(NamedTuple):
    #: Tells one beat from the next.
    number: int
    #: How long the launcher should wait for the next beat.
    seconds: float
    #: What pytest means to exit with, once it has finished.
    status: int | None = None


def _path(supervision: Supervision) -> Path:
    return Path(supervision.scratch, "heartbeat.json")


def last_beat(supervision: Supervision) -> Beat:
    try:
        return Beat(*json.loads(_path(supervision).read_bytes()))
    except FileNotFoundError:
        return Beat(0, supervision.import_timeout)


class Heartbeat:
    """The controller's side."""

    def __init__(self, supervision: Supervision) -> None:
        self._supervision = supervision
        self._launcher = os.getppid()
        self._beats = 0
        self._next_beat = 0.0

    def beat(self) -> None:
        if time.monotonic() < self._next_beat:
            return
        self._next_beat = time.monotonic() + _SECONDS_BETWEEN_BEATS
        if os.getppid() != self._launcher:
            raise KeyboardInterrupt("`skipper run` was killed")
        longest_step = max(self._supervision.timeout, self._supervision.import_timeout)
        self._write(longest_step + _SECONDS_BETWEEN_BEATS)

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        """For Skipper's own work, which runs none of the project's code and takes as long as its input is large."""
        self._write(math.inf)
        try:
            yield
        finally:
            self._next_beat = 0
            self.beat()

    def finish(self, status: int) -> None:
        self._write(self._supervision.exit_timeout, status)

    def _write(self, seconds: float, status: int | None = None) -> None:
        self._beats += 1
        path = _path(self._supervision)
        draft = path.with_suffix(".new")
        draft.write_text(json.dumps(Beat(self._beats, seconds, status)))
        draft.replace(path)
