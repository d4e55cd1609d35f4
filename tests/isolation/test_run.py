"""`skipper run`: a crash or a hang is one test's result."""

import signal
import socket
import sys
import time

import psutil
import pytest
import xdist

FAULTS = """
import ctypes, os, subprocess, sys, time

def note(name): open("log", "a").write(f"{name} {os.getpid()}\\n")
def test_first(): note("first")
def test_second(): note("second")
def test_segfault(): ctypes.string_at(0)
def test_abort(): os.abort()
def test_exit(): os._exit(0)
def test_deadlock(): ctypes.PyDLL(None).sleep(600)
def test_poison(): os.environ["LOST"] = "1"
def test_children():
    note(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True).pid)
    if (pid := os.fork()) == 0:
        time.sleep(600)
    note(pid)
    os.abort()
def test_last(): pass
"""


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("workers", [[], ["-n2"]])
def test_every_kind_of_death_is_a_result(project, workers):
    project.write("test_a.py", FAULTS)
    project.write("conftest.py", "import os\ndef pytest_skipper_check_device():\n    assert 'LOST' not in os.environ")
    project.skipper("run", "--timeout", "2", "--", *workers, expect=1)
    crashed = dict.fromkeys(("test_segfault", "test_abort", "test_exit", "test_poison", "test_children"), "crashed")
    passed = dict.fromkeys(("test_first", "test_second", "test_last"), "passed")
    assert project.results("outcome") == crashed | passed | {"test_deadlock": "hung"}
    assert project.report()["unfinished"] == []
    log = dict(line.split() for line in project.read("log").splitlines())
    assert log.pop("first") == log.pop("second")
    assert not any(is_running(int(pid)) for pid in log)
    project.skipper("update", "--add")
    assert project.pytest(expect=0).tally == "3 passed, 6 skipped"


def test_a_crash_that_needs_an_earlier_test_is_not_pinned_on_its_victim(project):
    project.write("test_a.py", "import os\nbad = []\ndef test_1(): bad.append(1)\ndef test_2(): bad and os.abort()")
    assert project.skipper("run").tally == "2 passed, 1 retried"
    report = project.report(expect=0)
    assert [item["test"] for item in report["flaky"]] == ["test_a.py::test_2"]
    assert "Nothing to change" in project.skipper("update", "--add").stdout


def test_a_hang_in_teardown_after_a_failure(project):
    project.write(
        "test_a.py",
        """
        import time, pytest
        @pytest.fixture
        def stuck():
            yield
            time.sleep(600)
        def test_x(stuck): assert False
        """,
    )
    project.skipper("run", "--timeout", "1", expect=1)
    assert project.results("outcome") == {"test_x": "hung"}


def test_a_module_that_crashes_or_fails_on_import(project):
    project.write("test_a.py", "import os\nos.abort()")
    project.write("test_b.py", "import no_such_driver")
    project.write("test_c.py", "def test_x(): pass")
    project.skipper("run", expect=1)
    assert project.results("outcome") == {"test_a.py": "crashed", "test_b.py": "failed", "test_x": "passed"}
    project.skipper("update", "--add")
    assert project.pytest(expect=0).tally == "1 passed, 1 skipped, 1 xfailed"


def test_workers_that_never_start_end_the_run(project):
    project.write("conftest.py", "import os\nif 'PYTEST_XDIST_WORKER' in os.environ: os.abort()")
    project.write("test_a.py", "def test_x(): pass")
    assert "workers keep dying" in project.skipper("run", expect=2).stdout


def test_skipped_runs_only_the_skips_that_can_be_rechecked(project):
    project.write("test_a.py", "".join(f"def test_{name}(): pass\n" for name in ("crash", "slow", "xfail", "plain")))
    project.registry("""
        - {tests: test_crash, action: skip, cause: crash, reason: Crashes.}
        - {tests: test_slow, action: skip, cause: slow, reason: Slow.}
        - {tests: test_xfail, reason: Known.}
    """)
    project.skipper("run", "--skipped", "--repeat", "2")
    assert project.report()["summary"]["verdicts"] == {"newly_passing": 2}
    assert "need more passes" in project.skipper("update").stdout
    project.skipper("run", "--cause", "slow", "--repeat", "3")
    project.skipper("update")
    assert [row["test"] for row in project.listed()] == ["test_crash", "test_xfail"]
    assert "no skipped test to recheck" in project.skipper("run", "--cause", "hang").stdout


def test_ctrl_c_keeps_the_results_so_far(project):
    project.write(
        "test_a.py",
        """
        import os, time
        def test_1(): pass
        def test_2():
            print(os.getpid(), file=open("pid", "w"))
            time.sleep(600)
        """,
    )
    with project.start(sys.executable, "-m", "pytest_skipper", "run") as run:
        while not (project.path / "pid").exists() or not project.read("pid"):
            assert run.poll() is None
            time.sleep(0.05)
        run.send_signal(signal.SIGINT)
        run.communicate(timeout=60)
    assert run.returncode == 2
    assert project.results() == {"test_1": "passed"}
    assert project.report(expect=1)["unfinished"][1]["test"] == "test_a.py::test_2"
    assert not is_running(int(project.read("pid")))


@pytest.mark.skipif(tuple(map(int, xdist.__version__.split(".")[:2])) < (3, 7), reason="--px came with xdist 3.7")
def test_workers_behind_a_socket_on_loopback(project):
    project.write("test_a.py", "import os\ndef test_1(): pass\ndef test_2(): os.abort()\ndef test_3(): assert False")
    project.registry("- {tests: test_3, when: {device: cuda}, reason: Known.}")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    serve = (
        "from execnet.gateway_base import get_execmodel; from execnet.script import socketserver as s;"
        f"s.execmodel = model = get_execmodel('thread'); sock = s.bind_and_listen('{address}', model);"
        "print(flush=True); s.startserver(sock, loop=True)"
    )
    with project.start(sys.executable, "-c", serve) as server:
        try:
            server.stdout.readline()
            workers = (f"--px=id=far//socket={address}", "--tx=popen//via=far")
            project.skipper("run", "--", *workers, env={"SKIPPER_SET": "device=cuda"}, expect=1)
        finally:
            server.kill()
    assert project.results() == {"test_1": "passed", "test_2": "failed", "test_3": "xfailed"}
