"""The cases in which adding pytest's xfail mark would give the wrong answer."""

import re

import pytest

EVERYTHING = "- {tests: test_a.py, raises: ValueError, reason: Known.}"


def test_the_registry_decides_over_expectations_in_the_source(project):
    project.write(
        "test_a.py",
        """
        import unittest, pytest

        class TestA(unittest.TestCase):
            @unittest.expectedFailure
            def test_fixed(self): pass
            @unittest.expectedFailure
            def test_known(self): raise ValueError
            @unittest.expectedFailure
            def test_changed(self): raise KeyError

        @pytest.mark.xfail(strict=False)
        def test_fixed(): pass
        @pytest.mark.xfail(strict=False)
        def test_changed(): raise KeyError
        @pytest.mark.xfail(raises=KeyError, strict=True)
        def test_known(): raise ValueError
        def test_gives_up(): pytest.xfail("early")
        """,
    )
    project.registry(EVERYTHING)
    assert project.pytest().tally == "4 failed, 3 xfailed"
    verdicts = {"test_fixed": "newly_passing", "test_known": "xfailed", "test_changed": "changed_failure"}
    in_class = {f"TestA::{name}": verdict for name, verdict in verdicts.items()}
    assert project.results() == verdicts | in_class | {"test_gives_up": "not_exercised"}
    project.registry()
    assert project.pytest().tally == project.pytest("--skipper-mode=off").tally


PHASES = """
import unittest, pytest

@pytest.fixture
def before(): raise ValueError
@pytest.fixture
def after():
    yield
    raise ValueError

def test_setup(before): pass
def test_teardown(after): pass
def test_misspelt(bfeore): pass
def test_fixed(): pass

class TestSetUp(unittest.TestCase):
    def setUp(self): raise ValueError
    def test_setup(self): pass
class TestSetUpClass(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise ValueError
    def test_setup(self): pass
class TestTearDown(unittest.TestCase):
    def tearDown(self): raise ValueError
    def test_teardown(self): pass
"""


@pytest.mark.parametrize("during", ["call", "setup", "teardown", "[setup, call, teardown]"])
def test_only_the_listed_phases_count(project, during):
    project.write("test_a.py", PHASES)
    project.registry(f"- {{tests: test_a.py, raises: ValueError, during: {during}, reason: Known.}}")
    project.pytest(expect=1)
    results = project.results()
    assert results.pop("test_fixed") == "newly_passing"
    assert len(results) == 6
    for test, verdict in results.items():
        assert verdict == ("xfailed" if test.rpartition("_")[2] in during else "changed_failure"), test


@pytest.mark.parametrize("workers", ["0", "1"])
def test_a_failure_in_teardown_is_awaited_before_calling_a_test_fixed(project, workers):
    project.write("test_a.py", PHASES)
    project.registry("- {tests: [test_teardown, test_fixed], during: [call, teardown], reason: Known.}")
    assert project.pytest("-n", workers, "test_a.py::test_teardown", expect=0).tally == "1 xfailed"
    ran = project.pytest("-n", workers, "test_a.py::test_fixed", "--junitxml=out.xml", expect=1)
    assert ran.tally == "1 failed"
    assert 'errors="0" failures="1" skipped="0" tests="1"' in project.read("out.xml")


def test_other_plugins_see_only_pytests_own_phases_and_one_verdict(project):
    project.write("test_a.py", PHASES)
    project.write(
        "conftest.py",
        """
        def pytest_runtest_logreport(report):
            print(f"\\nseen {report.head_line} {report.when} {report.outcome}")
        """,
    )
    project.registry("- {tests: [test_teardown, test_fixed], during: [call, teardown], reason: Known.}")
    ran = project.pytest("-s", "test_a.py::test_teardown", "test_a.py::test_fixed")
    assert re.findall(r"(?m)^seen (.*)", ran.stdout) == [
        "test_teardown setup passed",
        "test_teardown call skipped",
        "test_teardown teardown passed",
        "test_fixed setup passed",
        "test_fixed call failed",
        "test_fixed teardown passed",
    ]


def test_a_failure_that_a_plugin_reports_without_an_exception_counts(project):
    project.write(
        "conftest.py",
        """
        import pytest
        @pytest.hookimpl(hookwrapper=True)
        def pytest_runtest_makereport(item, call):
            report = (yield).get_result()
            if call.when == "call" and (leak := getattr(item.module, item.name).__doc__):
                report.outcome, report.longrepr = "failed", leak
        """,
    )
    project.write(
        "test_a.py",
        """
        def test_known(): "leaked 4 bytes"
        def test_changed(): "wrote out of bounds"
        def test_fixed(): pass
        def test_unlisted(): "leaked 4 bytes"
        """,
    )
    project.registry("- {tests: test_a.py, except: test_unlisted, match: leaked, reason: Known.}")
    assert project.pytest(expect=1).tally == "3 failed, 1 xfailed"
    assert project.results() == {
        "test_known": "xfailed",
        "test_changed": "changed_failure",
        "test_fixed": "newly_passing",
        "test_unlisted": "failed",
    }


def test_a_result_holds_the_time_of_all_its_phases(project):
    project.write(
        "test_a.py",
        """
        import time, pytest
        @pytest.fixture
        def slow():
            time.sleep(0.02)
            yield
            time.sleep(0.02)
        def test_x(slow):
            time.sleep(0.02)
            raise ValueError
        """,
    )
    project.registry(EVERYTHING)
    project.pytest(expect=0)
    assert project.results("duration")["test_x"] >= 0.06


def test_every_member_of_an_exception_group_must_fit(project):
    project.write(
        "test_a.py",
        """
        import sys
        if sys.version_info < (3, 11):
            from exceptiongroup import ExceptionGroup
        def test_fits(): raise ExceptionGroup("", [ValueError(), UnicodeError()])
        def test_differs(): raise ExceptionGroup("", [ValueError(), KeyError()])
        """,
    )
    project.registry(EVERYTHING)
    project.pytest()
    assert project.results() == {"test_fits": "xfailed", "test_differs": "changed_failure"}


def test_a_timeout_is_not_the_listed_failure(project):
    project.write("test_a.py", "import time\ndef test_x(): time.sleep(60)")
    project.registry("- {tests: test_x, reason: Known.}")
    assert project.pytest("--timeout=0.5", expect=1).tally == "1 failed"
    assert project.results("outcome") == {"test_x": "hung"}


def test_every_rerun_is_recorded(project):
    project.write(
        "test_a.py",
        """
        import pytest
        calls = []
        @pytest.fixture(scope="module")
        def resource():
            yield
            open("released", "w").close()
        def test_pass_then_fail():
            calls.append(1)
            if len(calls) > 1: raise ValueError
        def test_known(resource): raise ValueError
        """,
    )
    project.write("test_b.py", "import os\ndef test_next(): assert os.path.exists('released')")
    project.registry(EVERYTHING)
    assert project.pytest("--reruns=2", expect=0).tally == "1 passed, 2 xfailed, 1 rerun"
    verdicts = [record["verdict"] for record in project.records() if "test" in record]
    assert verdicts == ["newly_passing", "xfailed", "xfailed", "passed"]
    report = project.report()
    assert ([item["test"] for item in report["flaky"]], report["newly_passing"]) == (
        ["test_a.py::test_pass_then_fail"],
        [],
    )


def test_an_expected_hypothesis_failure_is_not_shrunk_and_effort_is_recorded(project):
    project.write(
        "test_a.py",
        """
        import pytest
        from hypothesis import given, settings, strategies as st
        failures = []

        @pytest.mark.parametrize("case", [1])
        @settings(derandomize=True, database=None, report_multiple_bugs=False)
        @given(st.lists(st.integers()))
        def test_known(case, values):
            if sum(values) > 1000:
                failures.append(values)
                raise ValueError

        def test_it_was_not_shrunk(): assert [1001] not in failures and len(failures) <= 3

        @settings(max_examples=5)
        @given(st.integers())
        def test_lucky(value): pass
        """,
    )
    project.registry("- {tests: [test_known, test_lucky], reason: Known.}")
    ran = project.pytest("-rX", expect=0)
    assert ran.tally == "1 passed, 1 xfailed, 1 xpassed"
    assert "test_lucky - passed on 5 examples, and a fix takes" in ran.stdout or pytest.version_tuple < (8,)
    assert project.results()["test_lucky"] == "inconclusive"
    assert project.results("examples")["test_lucky"] == 5
    assert "Nothing to change" in project.skipper("update").stdout


CRASHES = "import os\ndef test_1(): os.abort()\ndef test_2(): os.abort()\ndef test_3(): pass\ndef test_4(): pass"


def test_a_signature_from_a_minimal_example_fits_the_next_run(project):
    project.write(
        "test_a.py",
        """
        import unittest
        from hypothesis import given, settings, strategies
        def check(text):
            if len(text) > 1:
                raise ValueError(f"no kernel for {text}")
        texts = given(strategies.text("abcdef"))
        once = settings(derandomize=True)
        @once
        @texts
        def test_x(text): check(text)
        class TestA(unittest.TestCase):
            @once
            @texts
            def test_y(self, text): check(text)
        """,
    )
    project.pytest("--skipper-results=results", env={"CI": "true"}, expect=1)  # Hypothesis has a profile for CI.
    project.skipper("update", "--add")
    assert "no kernel for aa" in project.read("skiplists/cpu.yaml")
    assert project.pytest(expect=0).tally == "2 xfailed"


def test_a_workers_crash_is_never_an_xfail(project):
    project.write("test_a.py", CRASHES)
    project.registry("- {tests: [test_1, test_2], reason: Known.}")
    assert project.pytest("-n1", expect=1).tally == "2 failed, 2 passed"
    assert project.results("outcome")["test_1"] == "crashed"
    assert project.results()["test_1"] == "changed_failure"


def test_a_crash_in_the_teardown_that_follows_a_skipped_test_is_recorded(project):
    fixture = "@pytest.fixture(scope='module')\ndef device():\n    yield\n    os._exit(1)"
    project.write("test_a.py", f"import os, pytest\n{fixture}\ndef test_1(device): pass\ndef test_2(): pass")
    project.registry("- {tests: test_2, reason: Known.}")
    project.pytest("-n1", "--skipper-mode=fast", expect=1)
    assert project.results() == {"test_1": "passed", "test_2": "changed_failure"}


def test_a_run_that_lost_tests_to_the_restart_limit_fails(project):
    project.write("test_a.py", CRASHES)
    project.write("conftest.py", "def pytest_handlecrashitem(report): report.outcome = 'passed'")
    project.registry()
    assert "never ran" in project.pytest("-n1", "--max-worker-restart=0", expect=1).stdout


@pytest.mark.parametrize("ending", ["os._exit(0)", "pytest.exit('enough', returncode=0)"])
def test_a_test_cant_end_the_run_green(project, ending):
    project.write("test_a.py", f"import os, pytest\ndef test_1(): pass\ndef test_2(): {ending}\ndef test_3(): pass")
    project.registry()
    project.pytest(expect=1)
    lost = [item.get("test") for item in project.report(expect=1)["unfinished"]]
    assert lost == [None, "test_a.py::test_2", "test_a.py::test_3"]


def test_a_sticky_device_error_is_not_swallowed(project):
    project.write("conftest.py", "import os\ndef pytest_skipper_check_device():\n    assert 'LOST' not in os.environ")
    project.write(
        "test_a.py", "import os\ndef test_1():\n    os.environ['LOST'] = '1'\n    raise ValueError\ndef test_2(): pass"
    )
    project.registry(EVERYTHING)
    assert "the device is no longer usable" in project.pytest(expect=1).stdout
    assert project.results() == {"test_1": "changed_failure"}


def test_a_slow_expression_fails_the_test_and_doesnt_hang(project):
    project.write("test_a.py", "def test_x(): raise ValueError('a' * 60 + '!')")
    project.registry("- {tests: test_x, match: '^(a|aa)+(?<!b)\\1*$', reason: Known.}")
    assert "took over 1 s" in project.pytest(expect=1).stdout
