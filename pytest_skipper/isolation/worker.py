"""What an xdist worker tells the controller, so that its death is some test's result."""

from __future__ import annotations

import contextlib
import faulthandler
import os
import subprocess
import time
from collections.abc import Generator
from typing import TYPE_CHECKING, Any

import pytest

from pytest_skipper.runtime.attempt import Attempt
from pytest_skipper.session.judging import CASE, message

if TYPE_CHECKING:
    from pytest_skipper.isolation.supervision import Supervision
    from pytest_skipper.session.activation import Activation

_GRACE = 1.0


class Announcing:
    def __init__(self, activation: Activation) -> None:
        self.send = activation.send

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        if case := item.stash.get(CASE, None):
            self.send("start", item.nodeid, *message(Attempt(case), "crashed")[:2])


class Guarding:
    """A worker's side of `skipper run`: it ends the process when a test hangs or leaves the device unusable."""

    def __init__(self, activation: Activation, supervision: Supervision, channel: Any) -> None:
        self.send, self.supervision = activation.send, supervision
        self.deadline: float | None = None
        self.stderr = os.dup(2)  # pytest isn't capturing while it configures its plugins.
        if supervision.own_process:
            channel.setcallback(lambda stop: os._exit(1))
            _take_children_along()

    def _start_clock(self, seconds: float) -> None:
        # The grace lets the controller tell a hang from a crash by its own clock.
        self.deadline = time.monotonic() + seconds + _GRACE
        self._arm()

    def _arm(self) -> None:
        """faulthandler's timer is a C thread, so it fires even while a deadlock holds the GIL."""
        if self.deadline is not None:
            seconds = max(self.deadline - time.monotonic(), 0.001)
            faulthandler.dump_traceback_later(seconds, exit=True, file=self.stderr)

    def _stop_clock(self) -> None:
        self.deadline = None
        faulthandler.cancel_dump_traceback_later()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        if not isinstance(collector, pytest.Module):
            return (yield)
        self.send("start", collector.nodeid, None, b"")
        self._start_clock(self.supervision.import_timeout)
        try:
            return (yield)
        finally:
            self._stop_clock()
            self.send("start", "", None, b"")

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, Any]:
        self._start_clock(self.supervision.timeout)
        try:
            return (yield)
        finally:
            self._stop_clock()

    @pytest.hookimpl(trylast=True)
    def pytest_exception_interact(self) -> None:
        self._arm()  # pytest cancels the timer at each failure, and the teardown is still to come.

    def die(self, item: pytest.Item, problem: str) -> None:
        self.send("dying", problem)
        os._exit(1)


def _take_children_along() -> None:
    """Kill this process's children when it dies. One that lived on would hold its pipe open, and hide its death."""
    if not hasattr(os, "setsid"):
        return
    with contextlib.suppress(PermissionError):  # It leads a group already.
        os.setsid()
    watched, held = os.pipe()
    quiet = subprocess.DEVNULL
    _watchdogs.append(
        subprocess.Popen(["/bin/sh", "-c", "read _; kill -9 0"], stdin=watched, stdout=quiet, stderr=quiet)
    )
    os.close(watched)
    ends = [held]
    os.register_at_fork(after_in_child=lambda: os.close(ends.pop()) if ends else None)


_watchdogs: list[subprocess.Popen[bytes]] = []
