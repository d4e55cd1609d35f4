"""`skipper run` runs what pytest would, with pytest's options and plugins."""

import socket
import sys
from pathlib import Path

import pytest
import xdist

from support.isolated import load_few_plugins, problems, processes


def test_the_working_directory_does_not_hide_an_installed_package(project):
    project.write("psutil/__init__.py", "raise ImportError('a source tree that was not built')")
    project.write("test/test_a.py", "import gc, psutil\ndef test_a(): assert gc.get_threshold()[0] < 10_000")
    assert project.run(Path(sys.executable).with_name("skipper"), "run", expect=0).tally == "1 passed"


@pytest.mark.parametrize("dist", ["loadfile", "loadgroup"])
def test_tests_that_the_user_keeps_together_stay_together_after_a_crash(project, dist):
    steps = "".join(f"def test_{step}(): assert len(done) == {step}; done.append(1)\n" for step in range(12))
    header = "import os, pytest\npytestmark = pytest.mark.xdist_group('steps')\ndone = []\n"
    project.write("test_a.py", f"{header}def test_crash(): os.abort()\n{steps}")
    project.write("pytest.ini", f"[pytest]\naddopts = -n2 --dist {dist}")
    assert project.skipper("run", expect=1).tally == "1 failed, 12 passed"


@pytest.mark.parametrize(("dist", "passes"), [("load", 30), ("worksteal", 30), ("each", 60)])
def test_every_test_has_its_turn_whatever_the_scheduler(project, dist, passes):
    project.write(
        "test_a.py",
        """
        import os, time, pytest
        def test_crash(): os.abort()
        @pytest.mark.parametrize("number", range(30))
        def test_x(number): time.sleep(0.02 * (number < 15))
        """,
    )
    tally = project.skipper("run", "--", "-n2", f"--dist={dist}", expect=1).tally
    assert tally == f"{passes // 30} failed, {passes} passed"


def test_ids_that_differ_between_processes_lose_no_test(project):
    project.write(
        "test_a.py",
        """
        import os, random, pytest
        from notes import note
        def test_crash(): os.abort()
        @pytest.mark.parametrize("dtypes", {("float32",), ("int8",), ("bool",), ("half",)})
        def test_set(dtypes): note(dtypes[0])
        @pytest.mark.parametrize("number", random.SystemRandom().sample(range(5), 5))
        def test_shuffled(number): note(number)
        @pytest.mark.parametrize("pid", [os.getpid()])
        def test_address(pid): note("address")
        """,
    )
    ran = project.skipper("run", expect=1)
    assert sorted(*processes(project)) == [*"01234", "address", "bool", "float32", "half", "int8"]
    assert "unfinished" not in ran.stdout


def test_coverage_reruns_timeouts_and_junit(project):
    load_few_plugins(project, "pytest_cov.plugin", "pytest_rerunfailures", "pytest_timeout")
    project.write("pytest.ini", "[pytest]\naddopts = --cov=kernels --junitxml=junit.xml")
    project.write("kernels.py", "def add():\n    return 1\ndef mul():\n    return 2")
    project.write(
        "test_a.py",
        r"""
        import time, pytest, kernels
        tries = []
        @pytest.mark.timeout(0.3, method="thread")
        def test_stuck(): time.sleep(600)
        @pytest.mark.flaky(reruns=2)
        def test_slow_reruns():
            time.sleep(1.2)
            tries.append(1)
            assert len(tries) == 3
        def test_surrogate(): raise OSError("bad name \udcff here")
        def test_covers(): assert kernels.add() + kernels.mul() == 3
        """,
    )
    ran = project.skipper("run", "--timeout", "3", expect=1)
    outcomes = {"test_stuck": "hung", "test_slow_reruns": "passed", "test_surrogate": "failed", "test_covers": "passed"}
    assert project.results("outcome") == outcomes
    assert "100%" in next(line for line in ran.stdout.splitlines() if line.startswith("kernels.py"))
    assert 'failures="2"' in project.read("junit.xml")


def test_a_failure_with_a_lone_surrogate_can_be_listed(project):
    project.write("test_a.py", r'def test_a(): raise OSError("bad name \udcff here")')
    project.skipper("run", expect=1)
    project.skipper("update", "--add")
    assert project.pytest(expect=0).tally == "1 xfailed"


@pytest.mark.parametrize("fault", ["assert False", "os.abort()"])
def test_x_stops_at_the_first_failure_or_death(project, fault):
    project.write("test_a.py", f"import os\ndef test_1(): pass\ndef test_2(): {fault}\ndef test_3(): pass")
    ran = project.skipper("run", "--", "-x", expect=1)
    assert "1 failed, 1 passed" in ran.tally
    assert "stopping after 1 failures" in ran.stdout
    assert not problems(project)


def test_collect_only_shows_the_selection_and_keeps_the_last_run(project):
    project.write("test_a.py", "def test_crash(): pass\ndef test_slow(): pass")
    project.registry("""
        - {tests: test_crash, action: skip, cause: crash, reason: Crashes.}
        - {tests: test_slow, action: skip, cause: slow, reason: Slow.}
    """)
    project.pytest()
    before = project.records()
    assert {"python_files": ["test_*.py", "*_test.py"]}.items() <= before[0]["run"].items()
    assert "node_modules" in before[0]["run"]["norecursedirs"]
    shown = project.skipper("run", "--skipped", "--", "--collect-only", "-q").stdout
    assert "test_crash" in shown
    assert "test_slow" not in shown
    assert project.records() == before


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
