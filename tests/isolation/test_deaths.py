"""A death is one test's result or the run's problem, and never goes unnoticed."""

import sys

import pytest

from support.isolated import exits, is_gone, problems, processes

FAULTS = """
import ctypes, os, subprocess, sys, time
from notes import note

def test_first(): note("first")
def test_second(): note("second")
def test_segfault(): ctypes.string_at(0)
def test_exit(): os._exit(0)
def test_deadlock(): ctypes.PyDLL(None).sleep(600)
def test_poison(): os.environ["LOST"] = "1"
def test_children():
    note(subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True).pid)
    if (pid := os.fork()) == 0:
        os.setsid()  # It holds the worker's connection open, from outside its group.
        time.sleep(600)
    note(pid)
    time.sleep(0.1)
    os.abort()
def test_last(): pass
"""


def test_every_kind_of_death_is_a_result(project):
    project.write("test_a.py", FAULTS)
    project.write("conftest.py", "import os\ndef pytest_skipper_check_device():\n    assert 'LOST' not in os.environ")
    ran = project.skipper("run", "--timeout", "2", expect=1)
    crashed = dict.fromkeys(("test_segfault", "test_exit", "test_poison", "test_children"), "crashed")
    passed = dict.fromkeys(("test_first", "test_second", "test_last"), "passed")
    assert project.results("outcome") == crashed | passed | {"test_deadlock": "hung"}
    assert ran.tally == "5 failed, 4 passed, 1 retried"  # The poisoner passed, until the device was checked.
    assert "The test crashed in a fresh process: its process was killed by SIGSEGV." in ran.stdout
    assert "in test_deadlock" in ran.stderr
    assert not problems(project)
    assert {"end": {"finished": True}} in project.records()
    shared, children = processes(project)
    assert shared == ["first", "second"]
    assert all(map(is_gone, children))
    project.skipper("update", "--add")
    assert project.pytest(expect=0).tally == "3 passed, 5 skipped"


def test_the_test_that_kills_a_later_one_is_listed_and_stays_listed_until_it_is_fixed(project):
    project.write(
        "test_a.py",
        """
        import os
        heap = []
        def test_1(): pass
        def test_corrupts(): heap.append(1)
        def test_3(): pass
        def test_victim(): heap and os.abort()
        """,
    )
    ran = project.skipper("run", expect=1)
    assert "It makes test_a.py::test_victim crash later in the same process." in ran.stdout
    passed = dict.fromkeys(("test_1", "test_3", "test_victim"), "passed")
    assert project.results("outcome") == passed | {"test_corrupts": "crashed"}
    project.skipper("update", "--add")
    assert [row["test"] for row in project.listed()] == ["test_a.py::test_corrupts"]

    assert "wasn't rechecked" in project.skipper("run", "--skipped", "--", "-k", "corrupts").stdout
    project.skipper("run", "--skipped", "--repeat", "3", expect=1)
    assert project.results("outcome")["test_corrupts"] == "crashed"

    project.replace("test_a.py", "heap.append(1)", "pass")
    project.skipper("run", "--skipped", "--repeat", "3")
    project.skipper("update")
    assert project.listed() == []


def test_a_crash_at_exit_is_blamed_on_its_test_and_keeps_that_skip(project):
    project.write(
        "test_a.py",
        """
        import atexit, ctypes
        def test_ok(): pass
        def test_exit(): atexit.register(ctypes.string_at, 0)
        """,
    )
    project.skipper("run", expect=1)
    assert project.results("outcome") == {"test_ok": "passed", "test_exit": "crashed"}
    project.skipper("update", "--add")
    project.skipper("run", "--skipped", "--repeat", "3", expect=1)
    project.skipper("update")
    assert project.pytest(expect=0).tally == "1 passed, 1 skipped"


def test_a_death_that_does_not_repeat_fails_the_run_and_lists_nothing(project):
    project.write(
        "test_a.py",
        """
        import os
        def test_1(): pass
        def test_2():
            if not os.path.exists("once"):
                open("once", "w").close()
                os.abort()
        """,
    )
    assert "none is blamed" in project.skipper("run", expect=1).stdout
    assert project.results("outcome") == {"test_1": "passed", "test_2": "unconfirmed"}
    project.skipper("update", "--add", expect=None)
    assert not any(b"test_" in text for text in project.files().values())


def test_a_crash_in_a_shared_fixture_is_no_test_s_fault(project):
    project.write(
        "test_a.py",
        """
        import os, pytest
        @pytest.fixture(scope="module")
        def device():
            yield
            os.abort()
        def test_a(): pass
        def test_b(device): pass
        """,
    )
    project.write("test_b.py", "def test_c(): pass")
    assert project.skipper("run", expect=1).tally == "3 passed, 1 error"
    assert set(project.results("outcome").values()) == {"passed"}
    [problem] = problems(project)
    assert "in a shared fixture's teardown" in problem
    assert "look in the fixtures" in problem


def test_a_hang_in_a_test_s_own_teardown_or_at_exit(project):
    project.write(
        "test_a.py",
        """
        import atexit, time, pytest
        atexit.register(time.sleep, 600)
        @pytest.fixture
        def stuck():
            yield
            time.sleep(600)
        def test_x(stuck): assert False
        @pytest.mark.skip
        def test_y(): pass
        """,
    )
    project.registry("- {tests: test_y, action: skip, cause: slow, reason: Slow.}")
    project.skipper("run", "--timeout", "1", "--import-timeout", "5", expect=1)
    assert project.results("outcome") == {"test_x": "hung", "test_y": "not_run"}
    [problem] = problems(project)
    assert problem.startswith("A process hung after the last test")


def test_modules_that_crash_fail_or_hang_while_they_are_collected(project):
    project.write("test_a.py", "import os\nos.abort()")
    project.write("test_b.py", "import no_such_driver")
    project.write("test_c.py", "def test_x(): pass")
    project.write(
        "test_d.py",
        """
        import time
        def pytest_generate_tests(metafunc): time.sleep(600)
        class TestD:
            def test_d(self): pass
        """,
    )
    project.skipper("run", "--import-timeout", "5", expect=1)
    outcomes = {"test_a.py": "crashed", "test_b.py": "failed", "test_d.py": "hung", "test_x": "passed"}
    assert project.results("outcome") == outcomes
    project.skipper("update", "--add")
    assert project.pytest(expect=0).tally == "1 passed, 2 skipped, 1 xfailed"


AFTER_A_TEST = "ran = []\ndef pytest_runtest_setup(): ran.append(1)\n"
IN_CONTROLLER = "import atexit, os, time\nif 'PYTEST_XDIST_WORKER' not in os.environ: "


@pytest.mark.parametrize(
    ("conftest", "status", "words"),
    [
        ("import os\nif 'PYTEST_XDIST_WORKER' in os.environ: os.abort()", 2, "workers keep dying"),
        ("import os\nassert 'PYTEST_XDIST_WORKER' not in os.environ, 'no device'", 2, "no device"),
        (IN_CONTROLLER + "os._exit(0)", 2, "exited with status 0 outside any test"),
        (IN_CONTROLLER + "time.sleep(600)", 2, "made no progress for 5 s"),
        (IN_CONTROLLER + "atexit.register(os.abort)", 1, "finished, but then its process was killed by SIGABRT"),
        ("import pytest\ndef pytest_runtest_call(): pytest.exit('No device.', 0)", 2, "unfinished"),
        (AFTER_A_TEST + "def pytest_sessionfinish(session): session.exitstatus += len(ran)", 1, "ended with status 1"),
        (AFTER_A_TEST + "def pytest_unconfigure(): assert not ran, 'a leak'", 1, "AssertionError: a leak"),
    ],
    ids=[
        "worker dies",
        "worker raises",
        "controller exits",
        "controller hangs",
        "controller dies at exit",
        "pytest.exit",
        "status",
        "raises",
    ],
)
def test_a_conftest_that_ends_a_process_fails_the_run(project, conftest, status, words):
    project.write("conftest.py", conftest)
    project.write("test_a.py", "def test_x(): pass")
    command = (sys.executable, "-m", "pytest_skipper", "run", "--import-timeout", "5")
    assert words in project.run(*command, expect=status).text


@pytest.mark.parametrize("workers", [[], ["-n1"]], ids=["plain", "xdist"])
def test_pytest_alone_says_whether_a_fixed_test_s_process_exited_cleanly(project, workers):
    project.write(
        "test_a.py",
        """
        import ctypes, os
        def test_x():
            if "DESTRUCTOR" in os.environ:  # It runs after Python has finished, as a driver's does.
                libc = ctypes.CDLL(None)
                libc["__cxa_atexit"](libc.abort, None, None)
        """,
    )
    project.registry("- {tests: test_x, strict: false, reason: Known.}")
    project.pytest(*workers, expect=0)
    assert exits(project) == [{"process": project.results("process")["test_x"], "clean": True, "problem": None}]
    project.pytest(*workers, env={"DESTRUCTOR": "1"})
    assert not any(ending["clean"] for ending in exits(project))
