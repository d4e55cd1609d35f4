"""What `skipper exec` takes for a module's import, and what it records when one fails."""

import sys

import pytest

PYTHON = sys.executable
SUITE = """
import unittest

class TestOps(unittest.TestCase):
    def test_a(self): pass
"""
DISCOVER = ("-m", "unittest", "discover", "-p", "test_*.py")


@pytest.mark.parametrize(
    "script",
    [
        # A launcher, such as torch's run_test.py.
        "import unittest\ndef main(): raise RuntimeError('test_ops failed')\nif __name__ == '__main__':\n    main()",
        # What torch's `run_tests()` does for `--subprocess`.
        "import __main__, unittest\nunittest.TestLoader().loadTestsFromModule(__main__)\nassert 0, '1 test failed'",
    ],
    ids=["launcher", "subprocess"],
)
def test_a_script_that_raises_for_its_failed_children_has_not_failed_to_import(project, script):
    project.write("run_test.py", script)
    project.registry("- {tests: '*.py', during: import, strict: false, reason: No SDK.}")
    project.skipper("exec", PYTHON, "run_test.py", expect=1, tracebacks=True)
    assert project.results() == {}


@pytest.mark.parametrize("arguments", [DISCOVER, ("-m", "unittest", "test_ops", "test_broken.TestOps")], ids=str)
def test_an_unlisted_module_that_cant_be_imported_is_a_failure_that_update_can_list(project, arguments):
    project.write("test_ops.py", SUITE)
    project.write("test_broken.py", "print('importing')\nimport vendor_sdk" + SUITE)
    project.registry()
    project.commit()
    ran = project.skipper("exec", "--results", "results", PYTHON, *arguments, expect=1, tracebacks=True)
    assert ran.stdout == "importing\n" and "FAILED (errors=1)" in ran.stderr
    assert project.results() == {"TestOps::test_a": "passed", "test_broken.py": "failed"}
    project.skipper("update", "results", "--add")
    assert "OK (expected failures=1)" in project.skipper("exec", PYTHON, *arguments).stderr


@pytest.mark.parametrize(
    ("top", "summary"),
    [
        ("raise SystemExit(0)", "FAILED (errors=1)"),
        ("import sys\nif not hasattr(sys, 'again'):\n    sys.again = 1\n    1 / 0", "FAILED (errors=1)"),
        ("import unittest\nraise unittest.SkipTest('no device')", "OK (skipped=1)"),
    ],
    ids=["exits", "fails only once", "skips itself"],
)
def test_discovery_meets_what_a_listed_module_really_raised(project, top, summary):
    project.write("test_listed.py", top + SUITE)
    project.write("test_ops.py", SUITE)
    project.registry("- {tests: test_listed.py, during: import, raises: ImportError, reason: No SDK.}")
    ran = project.skipper("exec", PYTHON, *DISCOVER, expect=0 if "OK" in summary else 1, tracebacks=True)
    assert summary in ran.stderr and project.results()["TestOps::test_a"] == "passed"


def test_the_tests_that_load_tests_adds_get_their_decisions(project):
    project.write("shared.py", SUITE.replace("pass", "1 / 0"))
    project.write(
        "test_ops.py",
        """
        import shared

        def load_tests(loader, tests, pattern):
            tests.addTests(loader.loadTestsFromModule(shared))
            tests.addTest(shared.TestOps("test_a"))
            return tests
        """,
    )
    project.registry("- {tests: TestOps::test_a, raises: ZeroDivisionError, reason: R.}")
    assert "OK (expected failures=2)" in project.skipper("exec", PYTHON, *DISCOVER).stderr
