"""`action: pass` and `action: allow` in a run."""

import pytest

EXPECTED_TO_FAIL = """
import unittest, pytest

class TestA(unittest.TestCase):
    @unittest.expectedFailure
    def test_passes(self): pass
    @unittest.expectedFailure
    def test_fails(self): raise ValueError("the test's own error")

@pytest.mark.xfail(strict=True)
def test_passes(): pass
@pytest.mark.xfail(strict=False)
def test_passes_loosely(): pass
@pytest.mark.xfail
def test_fails(): raise ValueError("the test's own error")
def test_gives_up(): pytest.xfail("not here")
"""


@pytest.mark.parametrize("workers", ["0", "1"])
def test_pass_makes_a_test_an_ordinary_one(project, workers):
    project.write("test_a.py", EXPECTED_TO_FAIL)
    project.registry("- {tests: test_a.py, action: pass, reason: Works here.}")
    ran = project.pytest("-n", workers, expect=1)
    assert ran.tally == "3 failed, 3 passed"
    assert {test for test, verdict in project.results().items() if verdict == "passed"} == {
        "TestA::test_passes",
        "test_passes",
        "test_passes_loosely",
    }
    assert ran.stdout.count("\nE   ValueError: the test's own error") == 2
    assert "The registry says that this test passes here: Works here. (skiplists/known.yaml:3)" in ran.stdout


@pytest.mark.parametrize(
    ("entries", "verdict"),
    [
        ("", "failed"),
        ("- {tests: test_a.py, reason: Known.}", "newly_passing"),
        ("- {tests: test_a.py, action: allow, raises: KeyError, reason: A gap.}", "failed"),
    ],
)
def test_an_unexpected_success_is_recorded_as_one_whatever_the_registry_says(project, entries, verdict):
    project.write("test_a.py", EXPECTED_TO_FAIL)
    project.registry(entries)
    assert project.pytest("-k", "passes and not loosely", expect=1).tally == "2 failed, 4 deselected"
    assert set(project.results("unexpected_success").values()) == {True}
    assert set(project.results().values()) == {verdict}


def test_a_plugin_that_reruns_failures_sees_none_under_pass(project):
    fixture = "@pytest.fixture(scope='module', autouse=True)\ndef device(): yield; print('freed')"
    project.write("conftest.py", f"import pytest\n{fixture}")
    project.write("test_a.py", EXPECTED_TO_FAIL)
    project.write("test_b.py", "def test_passes_next(): print('next')")
    project.registry("- {tests: test_a.py, action: pass, reason: Works here.}")
    ran = project.pytest("--reruns=1", "-s", "test_a.py::TestA::test_passes", "test_b.py", expect=0)
    assert ran.tally == "2 passed"
    assert ran.stdout.index("freed") < ran.stdout.index("next")


GAP = """
import pytest

@pytest.fixture
def after():
    yield
    raise TypeError("no complex dtypes")

def test_passes(): pass
def test_hits_the_gap(): raise TypeError("no complex dtypes")
def test_hits_it_late(after): pass
def test_fails_otherwise(): raise TypeError("something else")
@pytest.mark.xfail
def test_marked(): raise KeyError
def test_listed_hits_the_gap(): raise TypeError("no complex dtypes")
def test_listed_known(): raise ValueError
def test_listed_changed(): raise KeyError
def test_listed_fixed(): pass
"""


def test_allow_excuses_only_its_own_failure_and_leaves_the_rest_alone(project):
    project.write("test_a.py", GAP)
    project.registry("""
        - {tests: test_a.py, action: allow, match: no complex, during: [call, teardown], reason: No complex dtypes.}
        - {tests: test_listed_*, raises: ValueError, reason: Known.}
    """)
    ran = project.pytest("-rx", expect=1)
    assert project.results() == {
        "test_passes": "passed",
        "test_hits_the_gap": "xfailed",
        "test_hits_it_late": "xfailed",
        "test_fails_otherwise": "failed",
        "test_marked": "skipped",
        "test_listed_hits_the_gap": "xfailed",
        "test_listed_known": "xfailed",
        "test_listed_changed": "changed_failure",
        "test_listed_fixed": "newly_passing",
    }
    assert ran.tally == "3 failed, 2 passed, 5 xfailed"  # As with a mark, a call passes before its teardown fails.
    assert "test_listed_hits_the_gap - No complex dtypes. (skiplists/known.yaml:3)\n" in ran.stdout
    assert "test_listed_known - Known. (skiplists/known.yaml:4)\n" in ran.stdout


@pytest.mark.parametrize("arguments", [["--skipper-mode=fast"], ["--skipper-mode=sample"], ["-m", "not xfail"]])
def test_allow_keeps_no_test_from_running(project, arguments):
    project.write("test_a.py", GAP)
    project.registry("- {tests: test_a.py, action: allow, match: no complex, reason: No complex dtypes.}")
    assert "2 passed, " in project.pytest(*arguments, "-k", "passes or fixed or gap", expect=0).tally
    assert sorted(project.results().values()) == ["passed", "passed", "xfailed", "xfailed"]
