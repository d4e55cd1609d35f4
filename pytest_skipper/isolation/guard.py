"""A worker's side of `skipper run`. It says what the worker is doing, so that a death or a hang can be placed."""

import contextlib
import faulthandler
import gc
import os
import subprocess
import traceback
from collections.abc import Generator
from typing import Any

import pytest

from pytest_skipper.isolation.supervision import Supervision
from pytest_skipper.session.messages import Collecting, Concluded, GivingUp, Provisional, TimerSet
from pytest_skipper.session.outbox import Outbox
from pytest_skipper.session.stash import WITHHELD, result_so_far

#: How many new objects make the garbage collector run while a worker collects. Python's own number is 700 or 2,000.
_GC_THRESHOLD_WHILE_COLLECTING = 200_000


class Guard:
    """The supervisor keeps the clocks and does the killing, since a deadlocked worker can do neither."""

    def __init__(self, config: pytest.Config, supervision: Supervision, outbox: Outbox) -> None:
        self._config = config
        self._supervision = supervision
        self._outbox = outbox
        self._stderr = os.dup(2)  # pytest isn't capturing while it configures its plugins.
        self._told_to_stop = False
        self._tearing_down: pytest.Item | None = None
        config.workerinput["skipper_channel"].setcallback(self._stop)  # type: ignore[attr-defined]
        if supervision.replay:
            config.option.maxfail = 0
        if supervision.own_process and hasattr(os, "setsid"):
            _take_children_along()

    def _stop(self, message: object) -> None:
        """The supervisor's only message: finish the test that is under way, and start no other."""
        self._told_to_stop = True

    def _show_stacks_after(self, seconds: float) -> None:
        """faulthandler's timer is a C thread, so it shows where the worker hangs even while that holds the GIL."""
        faulthandler.dump_traceback_later(seconds, file=self._stderr)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        """Every death costs a start, and the garbage collector would take a sixth of it to find that all is in use."""
        usual, *_ = gc.get_threshold()
        gc.set_threshold(_GC_THRESHOLD_WHILE_COLLECTING)
        try:
            return (yield)
        finally:
            if gc.get_threshold()[0] == _GC_THRESHOLD_WHILE_COLLECTING:  # Else a test module has set its own.
                gc.set_threshold(usual)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, Any]:
        module = next((node for node in collector.listchain() if isinstance(node, pytest.File)), None)
        is_class = isinstance(collector, pytest.Class)
        self._outbox.send(Collecting(module.nodeid if module else "", is_class))
        self._show_stacks_after(self._supervision.class_timeout if is_class else self._supervision.import_timeout)
        try:
            return (yield)
        finally:
            faulthandler.cancel_dump_traceback_later()
            self._outbox.send(Collecting(""))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, nextitem: pytest.Item | None) -> Generator[None, Any, Any]:
        if bodies := self._supervision.replay:
            runs_body = bodies == "all" or (bodies == "last" and nextitem is None)
            self._config.option.setuponly = not runs_body
        try:
            return (yield)
        finally:
            faulthandler.cancel_dump_traceback_later()

    @pytest.hookimpl(tryfirst=True, specname="pytest_runtest_protocol")
    def pytest_runtest_protocol_unless_stopped(self, item: pytest.Item) -> bool | None:
        """A worker goes through all the tests that it was sent. Once stopped, it passes over them in silence."""
        is_stopped = self._told_to_stop or item.session.shouldfail or item.session.shouldstop
        return True if is_stopped else None

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        self._show_stacks_after(self._supervision.timeout)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, settings: Any) -> None:
        self._outbox.send(TimerSet(settings.timeout))

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, request: pytest.FixtureRequest) -> Generator[None, object, object]:
        value = yield
        if request.scope != "function":
            request.addfinalizer(self._leave_test)  # Added last, it runs before the fixture's own teardown.
        return value

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        self._tearing_down = item
        try:
            return (yield)
        finally:
            self._tearing_down = None

    def _leave_test(self) -> None:
        """pytest tears a shared fixture down as part of the last test that used it. That test isn't to blame for it."""
        item, self._tearing_down = self._tearing_down, None
        if item is None:
            return
        if WITHHELD in item.stash:
            self._outbox.send(Provisional(*item.stash[WITHHELD]))
        elif so_far := result_so_far(item):
            run, result = so_far
            self._outbox.send(Provisional.of(run, self._outbox.signed(result)))

    def conclude(self, status: int) -> None:
        """A conftest.py may fail the session at its very end, as for a leak. pytest-xdist doesn't pass that on."""
        self._outbox.send(Concluded(status))

    def conclude_with(self, error: Exception) -> None:
        """An exception from the last hooks would end pytest with a traceback. pytest-xdist swallows it."""
        if not isinstance(error, pytest.UsageError) and not self._supervision.replay:
            traceback.print_exception(error)
        self._outbox.send(GivingUp(f"pytest failed with {type(error).__name__}: {error}"))

    @pytest.hookimpl(wrapper=True)
    def pytest_report_to_serializable(self, report: pytest.TestReport) -> Generator[None, Any, Any]:
        data = yield
        has_text = report.longrepr or report.sections or getattr(report, "user_properties", None)
        return _without_surrogates(data) if has_text else data


def _without_surrogates(data: Any) -> Any:
    """A file name that isn't UTF-8 puts a lone surrogate in a message, and sending one would end the whole run."""
    if isinstance(data, str):
        return data.encode(errors="backslashreplace").decode()
    if isinstance(data, dict):
        return {key: _without_surrogates(value) for key, value in data.items()}
    if type(data) in (list, tuple):
        return type(data)(map(_without_surrogates, data))
    return data


def _take_children_along() -> None:
    """Start a watchdog that kills this process's group when this process ends, on whichever machine that is."""
    with contextlib.suppress(PermissionError):  # It leads a group already.
        os.setsid()
    read_end, write_end = os.pipe()
    quiet = subprocess.DEVNULL
    # The shell leaves it in the background, so that a test that waits for all its children doesn't wait for it.
    watchdog = "exec 3<&0; (read _ <&3; kill -9 0) &"
    subprocess.run(["/bin/sh", "-c", watchdog], stdin=read_end, stdout=quiet, stderr=quiet)
    os.close(read_end)
    still_open = [write_end]

    def close_in_forked_child() -> None:
        """The watchdog wakes once nobody holds the pipe."""
        if still_open:
            os.close(still_open.pop())

    os.register_at_fork(after_in_child=close_in_forked_child)
