"""Starts pytest for `skipper run`, and leaves no process behind."""

import contextlib
import json
import os
import signal
import subprocess
import sys

import psutil

from skip_registry.results.writer import new_id

#: Every process of the run inherits this variable, however it detaches itself.
_MARK = "SKIPPER_BATCH"
_NO_TESTS_COLLECTED = 5


def launch(arguments: list[str], causes: list[str], repeat: int, timeout: float) -> int:
    batch = new_id()
    supervision = json.dumps({"batch": batch, "timeout": timeout, "causes": causes, "fatal_imports": {}})
    command = [sys.executable, "-m", "pytest", f"--skipper-run={supervision}", "--continue-on-collection-errors"]
    status = 0
    try:
        for number in range(1, repeat + 1):
            if repeat > 1:
                print(f"skipper: round {number} of {repeat}", flush=True)
            code = _wait(
                subprocess.Popen([*command, *arguments], env={**os.environ, _MARK: batch}, start_new_session=True)
            )
            if code == _NO_TESTS_COLLECTED and causes:
                print("skipper: no skipped test to recheck")
                return 0
            if code not in (0, 1):
                return 2
            status |= code
    finally:
        _kill_marked(batch)
    return status


def _wait(pytest: subprocess.Popen[bytes]) -> int:
    """Pass Ctrl-C or a request to terminate on to pytest, once, so that it can close its results."""
    interrupted: list[int] = []

    def forward(number: int, frame: object) -> None:
        pytest.kill() if interrupted else pytest.send_signal(signal.SIGINT)
        interrupted.append(number)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, forward)
    code = pytest.wait()
    return 2 if interrupted else code


def _kill_marked(batch: str) -> None:
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.environ().get(_MARK) == batch:
                process.kill()
