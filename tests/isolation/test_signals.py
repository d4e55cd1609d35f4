"""However `skipper run` is stopped, it keeps the results so far and leaves no process behind."""

import signal
import sys
import time

import pytest

from support.isolated import is_gone


def as_a_background_job():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_a_signal_stops_the_run(project, name):
    project.write(
        "test_a.py",
        """
        import os, time
        def test_1(): pass
        def test_2():
            time.sleep(0.2)
            print(os.getpid(), file=open("pid", "w"))
            time.sleep(600)
        """,
    )
    command = (sys.executable, "-m", "pytest_skipper", "run")
    with project.start(*command, preexec_fn=as_a_background_job, env={"TMPDIR": str(project.path.parent)}) as run:
        while not (project.path / "pid").exists() or not project.read("pid"):
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(signal.Signals[name])
        run.communicate(timeout=60)
    assert run.returncode == (-signal.SIGKILL if name == "SIGKILL" else 2)
    assert project.results() == {"test_1": "passed"}
    assert project.records()[-1] == {"end": {"finished": False}}
    assert is_gone(project.read("pid"))
