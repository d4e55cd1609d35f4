"""`skipper exec` under the launchers that projects use, and when processes die."""

import signal
import sys
import time
import venv

import pytest

PYTHON = sys.executable
SUITE = """
    import os, time, unittest

    class TestOps(unittest.TestCase):
        def test_a_known(self): raise KeyError("no kernel")
        def test_b(self): {b}
        def test_c(self): {c}
        def test_d(self): pass

    if __name__ == "__main__":
        unittest.main()
"""
KNOWN = "- {tests: test/test_ops.py::TestOps::test_a_known, raises: KeyError, reason: No kernel.}\n"
#: Like Ascend's: a process for each file, in the tests' folder, with a folder of the project's first on PYTHONPATH.
LAUNCHER = """
    import os, subprocess, sys
    path = os.pathsep.join([os.path.abspath("site"), os.environ["PYTHONPATH"]])
    files = sorted(name for name in os.listdir("test") if name.startswith("test"))
    runs = [subprocess.run([sys.executable, name], cwd="test", env=os.environ | {"PYTHONPATH": path}) for name in files]
    sys.exit(any(run.returncode for run in runs))
"""


def write_suite(project, b="pass", c="pass", entries=""):
    project.write("test/test_ops.py", SUITE.format(b=b, c=c))
    project.write("run_test.py", LAUNCHER)
    project.registry(KNOWN + entries)


def outcomes(project):
    return {test.rpartition("::")[2]: outcome for test, outcome in project.results("outcome").items()}


@pytest.mark.parametrize(
    "arguments",
    [
        ["test/test_ops.py"],
        ["test/test_ops.py", "TestOps.test_a_known", "--failfast"],
        ["-m", "unittest", "discover", "-s", "test"],
        ["-m", "unittest", "test.test_ops.TestOps"],
        ["-m", "xmlrunner", "test/test_ops.py"],
        ["run_test.py"],
    ],
    ids=" ".join,
)
def test_any_way_to_start_the_tests_gets_the_same_decision(project, arguments):
    write_suite(project)
    project.write("test/__init__.py", "")  # Else `test` is Python's own package.
    assert "OK (expected failures=1)" in project.skipper("exec", "--", PYTHON, *arguments).stderr
    assert project.results()["TestOps::test_a_known"] == "xfailed"


def test_a_projects_own_sitecustomize_still_runs(project):
    write_suite(project, b="assert os.environ['CUSTOMIZED']")
    project.write("site/sitecustomize.py", "import os; os.environ['CUSTOMIZED'] = '1'")
    assert "OK (expected failures=1)" in project.skipper("exec", PYTHON, "run_test.py").stderr


def test_a_process_that_runs_no_tests_loads_nothing_of_ours(project):
    project.registry()
    ran = project.skipper(
        "exec", PYTHON, "-c", "import sys; print('skip' in str(list(sys.modules))); exit(7)", expect=7
    )
    assert ran.stdout == "False\n" and "no test run was seen" in ran.stderr


def test_a_python_without_skipper_runs_no_test(project, tmp_path):
    write_suite(project)
    venv.create(tmp_path / "bare")
    ran = project.skipper("exec", tmp_path / "bare/bin/python", "test/test_ops.py", expect=1)
    assert "install pytest-skip-registry for" in ran.stderr and "Ran " not in ran.stderr


def test_a_broken_registry_stops_the_command_before_it_starts(project):
    project.registry("- {tests: test_a}")
    ran = project.skipper("exec", PYTHON, "-c", "print('started')", expect=2)
    assert "known.yaml:3: reason is missing" in ran.stderr and not ran.stdout


def test_a_class_is_named_after_the_file_that_runs_it(project):
    write_suite(project)
    project.write("test/test_ops_xpu.py", "import unittest\nfrom test_ops import TestOps as TestXPU\nunittest.main()")
    project.skipper("exec", PYTHON, "test/test_ops_xpu.py", expect=1, tracebacks=True)
    assert project.report()["new_failures"][0]["test"] == "test/test_ops_xpu.py::TestXPU::test_a_known"


def test_a_suite_that_a_test_runs_is_left_alone(project):
    write_suite(project, b="assert not TestOps('test_a_known').run(unittest.TestResult()).wasSuccessful()")
    project.skipper("exec", PYTHON, "test/test_ops.py")
    assert sum("test" in record for record in project.records()) == 4


def test_the_whole_loop(project):
    write_suite(project, b="raise ValueError('no sort')")
    project.write("test/test_more.py", SUITE.format(b="pass", c="pass").replace('raise KeyError("no kernel")', "pass"))
    project.replace("test/test_ops.py", 'raise KeyError("no kernel")', "pass")
    project.commit()
    project.skipper("exec", "--results", "results", PYTHON, "run_test.py", expect=1, tracebacks=True)
    project.skipper("update", "results", "--add")
    assert [row["test"] for row in project.listed()] == ["test/test_ops.py::TestOps::test_b"]
    project.skipper("exec", PYTHON, "run_test.py")


@pytest.mark.parametrize(("death", "status"), [("os.abort()", 134), ("os._exit(0)", 1)])
def test_a_process_that_dies_leaves_a_result_that_names_the_test(project, death, status):
    write_suite(project, b=death)
    ran = project.skipper("exec", PYTHON, "test/test_ops.py", expect=status)
    assert "test/test_ops.py::TestOps::test_b crashed" in ran.stderr and "2 tests never ran" in ran.stderr
    assert outcomes(project) == {"test_a_known": "failed", "test_b": "crashed"}


def test_a_death_in_a_classs_teardown_is_no_tests_crash(project):
    write_suite(project, c="type(self).tearDownClass = os.abort")
    assert "died in the set-up or teardown" in project.skipper("exec", PYTHON, "run_test.py", expect=1).stderr
    assert set(outcomes(project).values()) == {"failed", "passed"}


def test_a_cancelled_command_blames_no_test(project):
    write_suite(project, b="open('started', 'w').close(); time.sleep(60)")
    with project.start(PYTHON, "-m", "pytest_skipper", "exec", PYTHON, "test/test_ops.py") as command:
        while not (project.path / "started").exists():
            assert command.poll() is None
            time.sleep(0.02)
        command.send_signal(signal.SIGTERM)
        assert command.wait(30) == 128 + signal.SIGTERM
    assert outcomes(project) == {"test_a_known": "failed"}


def test_a_recheck_goes_on_past_crashes_and_hangs_and_lifts_the_fixed_skip(project):
    skips = "- {tests: [test_b, test_c, test_d], action: skip, cause: crash, reason: Aborts.}"
    write_suite(project, b="os.abort()", c="time.sleep(60)", entries=skips)
    project.write("skiplists/skipper.yaml", "version: 1\npolicy: {skip_passes: 1}")
    project.commit()
    project.skipper("exec", "--skipped", "--timeout", "1", "--results", "results", PYTHON, "run_test.py")
    assert outcomes(project) == {"test_b": "crashed", "test_c": "hung", "test_d": "passed"}
    project.skipper("update", "results")
    assert [row["test"] for row in project.listed("--action", "skip")] == ["test_b", "test_c"]


def test_sample_mode_runs_a_few_of_an_entrys_tests(project):
    write_suite(project, b="{}[1]", c="{}[1]")
    project.registry("- {tests: TestOps, except: test_d, reason: R.}", "policy: {sample: 1}")
    ran = project.skipper("exec", "--mode", "sample", PYTHON, "test/test_ops.py")
    assert "OK (skipped=2, expected failures=1)" in ran.stderr


@pytest.mark.parametrize("arguments", [["test/test_ops.py"], ["-m", "unittest", "discover", "-s", "test"]], ids=str)
@pytest.mark.parametrize(
    ("top", "keys", "verdict", "status"),
    [
        ("import vendor_sdk", "raises: ImportError", "xfailed", 0),
        ("raise KeyError", "raises: ImportError", "changed_failure", 1),
        ("os.abort()", "action: skip, cause: crash", "skipped", 0),
        ("", "raises: ImportError", "newly_passing", 1),
    ],
)
def test_an_entry_about_a_modules_import(project, arguments, top, keys, verdict, status):
    write_suite(project, entries=f"- {{tests: test/test_ops.py, during: import, {keys}, reason: No SDK.}}")
    project.replace("test/test_ops.py", "\nclass ", f"{top}\nclass ")
    project.skipper("exec", PYTHON, *arguments, expect=status, tracebacks=True)
    assert project.results()["test/test_ops.py"] == verdict


@pytest.mark.parametrize(
    ("arguments", "more", "is_gone"),
    [([], "", True), (["TestOps.test_b"], "", False), ([], "def test_only_for_pytest(): pass", False)],
)
def test_only_a_file_that_was_run_whole_shows_a_test_gone(project, arguments, more, is_gone):
    write_suite(project, entries="- {tests: test/test_ops.py::TestOps::test_old, reason: R.}")
    project.replace("test/test_ops.py", "\nclass ", f"{more}\nclass ")
    project.skipper("exec", PYTHON, "test/test_ops.py", *arguments)
    assert bool(project.report()["unmatched"]) == is_gone


def test_a_pytest_run_without_a_cache_is_known_by_its_results(project):
    write_suite(project)
    ran = project.skipper("exec", "--results", "results", PYTHON, "-m", "pytest", "test", "-pno:cacheprovider")
    assert "1 xfailed" in ran.stdout and "no test run was seen" not in ran.stderr
