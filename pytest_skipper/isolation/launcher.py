"""Starts pytest for `skipper run`, bounds its time, and leaves no process behind."""

import contextlib
import os
import signal
import subprocess
import sys
import time
from collections.abc import Sequence

from pytest_skipper.isolation.exit_words import describe_exit
from pytest_skipper.isolation.heartbeat import last_beat
from pytest_skipper.isolation.strays import MARK, kill_strays
from pytest_skipper.isolation.supervision import Supervision

#: `python -m pytest` would put the working directory on sys.path, where an unbuilt torch/ hides the installed one.
#: This gives pytest the first entry that `skipper` itself has, which is the one that the `pytest` script has.
_RUN_PYTEST = """
import runpy, sys
sys.argv[0], sys.path[0] = "pytest", sys.argv.pop(1)
runpy.run_module("pytest", run_name="__main__")
"""

_GREEN, _RED, _COULD_NOT_RUN = 0, 1, 2
_NO_TESTS_COLLECTED = 5
_SECONDS_BETWEEN_LOOKS = 0.2
#: How long pytest gets to close its results after a signal.
_SECONDS_TO_STOP = 10


def launch(supervision: Supervision, arguments: Sequence[str]) -> int:
    """Run pytest, and give the status that `skipper run` exits with."""
    signals = _catch_signals()
    options = [
        "-ppytest_skipper.isolation.startup",
        f"--skipper-run={supervision.to_json()}",
        "--continue-on-collection-errors",
    ]
    # A session of its own keeps the terminal's Ctrl-C from reaching pytest twice.
    process = subprocess.Popen(
        [sys.executable, "-c", _RUN_PYTEST, sys.path[0], *options, *arguments],
        env={**os.environ, MARK: supervision.batch},
        start_new_session=True,
    )
    try:
        hung = _watch(process, supervision, signals)
    finally:
        process.kill()
        kill_strays(supervision.batch)
    if signals:
        return _COULD_NOT_RUN
    return _exit_status(process.returncode, hung, supervision)


def _catch_signals() -> list[int]:
    """A list to which each request to stop is added.

    Call this before starting pytest. A shell starts a background job with SIGINT ignored, and pytest would inherit
    that; a signal that is caught here starts out with its default action there.
    """
    caught: list[int] = []
    numbers = [signal.SIGINT, signal.SIGTERM]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # Else nohup is at work.
        numbers.append(signal.SIGHUP)
    for number in numbers:
        signal.signal(number, lambda number, frame: caught.append(number))
    return caught


def _watch(process: subprocess.Popen[bytes], supervision: Supervision, signals: Sequence[int]) -> bool:
    """Wait until pytest exits or a signal stops it. True if it hung instead."""
    beat = last_beat(supervision)
    deadline = time.monotonic() + beat.seconds
    while not _has_exited(process, _SECONDS_BETWEEN_LOOKS):
        if signals:
            _interrupt(process, signals)
            return False
        if (latest := last_beat(supervision)) != beat:
            beat = latest
            deadline = time.monotonic() + beat.seconds
        elif time.monotonic() > deadline:
            return True
    return False


def _interrupt(process: subprocess.Popen[bytes], signals: Sequence[int]) -> None:
    """Let pytest close its results, unless the user presses Ctrl-C again."""
    process.send_signal(signal.SIGINT)
    deadline = time.monotonic() + _SECONDS_TO_STOP
    while time.monotonic() < deadline and signals.count(signal.SIGINT) < 2:
        if _has_exited(process, _SECONDS_BETWEEN_LOOKS):
            return


def _has_exited(process: subprocess.Popen[bytes], seconds: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


def _exit_status(actual: int | None, hung: bool, supervision: Supervision) -> int:
    beat = last_beat(supervision)
    how = f"made no progress for {beat.seconds:.0f} s" if hung else describe_exit(actual)
    if beat.status is None:
        # pytest has explained a positive status itself, such as that for a usage error.
        if hung or actual is None or actual <= _RED:
            print(f"skipper: pytest {how} outside any test, before it had finished.", file=sys.stderr)
        return _COULD_NOT_RUN
    if hung or actual != beat.status:
        print(f"skipper: pytest finished, but then its process {how}.", file=sys.stderr)
        return _RED if beat.status in (_GREEN, _RED) else _COULD_NOT_RUN
    if actual == _NO_TESTS_COLLECTED and supervision.causes:
        print("skipper: no skipped test to recheck")
        return _GREEN
    return beat.status if beat.status in (_GREEN, _RED) else _COULD_NOT_RUN
