"""Beside each plugin that backend teams use, a known failure, a changed one, a crash and a fix get their verdicts.

Some of these plugins don't run on the newest pytest, or beside each other. `scripts/matrix plugins` has them all.
"""

import os
from importlib import metadata

import pytest

ENTRY = "- {tests: test_a.py, raises: [ValueError, AssertionError], match: no kernel, reason: Known.}"
VERDICTS = {"test_known": "xfailed", "test_changed": "changed_failure", "test_fixed": "newly_passing"}
CRASH = {"test_crash": "changed_failure"}

PLAIN = """
import os
def test_known(): raise ValueError("no kernel")
def test_changed(): raise KeyError("other")
def test_fixed(): pass
def test_crash(): os.abort()
"""
SOFT = """
import os
from pytest_check import check
def test_known():
    check.equal(3, 4, "no kernel")
def test_changed():
    check.equal(3, 4, "other")
def test_fixed():
    check.equal(3, 3)
def test_crash():
    check.equal(3, 4, "no kernel")
    os.abort()
"""
SUBTESTS = """
import os, unittest
class TestA(unittest.TestCase):
    def each(self, action):
        for number in range(2):
            with self.subTest(number): number and action()
    def test_known(self): self.each(lambda: int("no kernel"))
    def test_changed(self): self.each(lambda: {}["other"])
    def test_fixed(self): self.each(int)
    def test_crash(self): self.each(os.abort)
"""
DOCTESTS = '''
def test_known():
    """
    >>> int("no kernel")
    """
def test_changed():
    """
    >>> {}["no kernel"]
    """
def test_fixed():
    """
    >>> 1
    1
    """
def test_crash():
    """
    >>> import os; os.abort()
    """
'''

#: By the distribution's name: the test module, and the options that put the plugin to work.
PLUGINS = {
    "pytest-check": (SOFT, []),
    "pytest-forked": (PLAIN, ["--forked"]),
    "flaky": (PLAIN, ["--force-flaky", "--max-runs=2"]),
    "pytest-rerunfailures": (PLAIN, ["--reruns=1"]),
    "pytest-timeout": (PLAIN, ["--timeout=60"]),
    "pytest-subtests": (SUBTESTS, []),
    "pytest-flakefinder": (PLAIN, ["--flake-finder", "--flake-runs=2"]),
    "pytest-randomly": (PLAIN, ["-p", "no:cacheprovider", "--randomly-seed=3"]),
    "pytest-asyncio": (PLAIN.replace("def ", "async def "), ["--asyncio-mode=auto"]),
    "pytest-cov": (PLAIN, ["--cov=."]),
    "pytest": (DOCTESTS, ["--doctest-modules", "-o", "python_functions=none"]),
}


def only(distribution):
    """The options that turn off every installed plugin but this one, Skipper and pytest-xdist."""
    points = metadata.entry_points(group="pytest11")
    if distribution != "pytest" and distribution not in {point.dist.name.replace("_", "-") for point in points}:
        assert not os.environ.get("REQUIRE_PLUGINS"), f"{distribution} isn't installed"
        pytest.skip(f"needs {distribution}")
    wanted = (distribution, "pytest-skip-registry", "pytest-xdist")
    return [f"-pno:{point.name}" for point in points if point.dist.name.replace("_", "-") not in wanted]


def verdicts(project, folder):
    """Every attempt at a test must have the same verdict."""
    pairs = {
        (it["test"].replace(".", "::").rpartition("::")[2], it["verdict"])
        for it in project.records(folder)
        if "test" in it
    }
    assert len(pairs) == len(dict(pairs)), pairs
    return dict(pairs)


@pytest.mark.parametrize("distribution", PLUGINS)
def test_each_verdict_beside(project, distribution):
    module, options = PLUGINS[distribution]
    options = [*only(distribution), *options]
    project.write("test_a.py", module)
    project.registry(ENTRY)

    ran = project.pytest(*options, "-k", "known", expect=0)
    assert "xfailed" in ran.tally
    assert "failed," not in ran.tally.replace("xfailed", "")

    ran = project.pytest(*options, "-k", "not crash", "--skipper-results=alone", expect=1)
    assert verdicts(project, "alone") == VERDICTS
    assert "This is not the failure that the registry lists" in ran.stdout
    assert "skipper remove " in ran.stdout
    assert "newly passing" in ran.stdout

    project.pytest(*options, "-n1", "--max-worker-restart=9", "--skipper-results=workers", expect=1)
    assert verdicts(project, "workers") == VERDICTS | CRASH


def test_a_crash_in_a_fork_is_no_xfail(project):
    project.write("test_a.py", PLAIN + "def test_skipped(): pass")
    project.registry(ENTRY + "\n- {tests: test_skipped, action: skip, cause: slow, reason: Slow.}")
    ran = project.pytest(*only("pytest-forked"), "--forked", "-k", "crash or skipped", expect=1)
    assert ran.tally == "1 failed, 1 skipped, 3 deselected"
    assert project.results("outcome") == {"test_crash": "crashed", "test_skipped": "not_run"}
    project.report(expect=1)


def test_a_soft_failure_is_not_hidden_by_the_known_error_after_it(project):
    project.write(
        "test_a.py",
        """
        from pytest_check import check
        def test_x():
            check.equal(3, 4)
            raise ValueError("no kernel")
        """,
    )
    project.registry("- {tests: test_x, raises: ValueError, reason: Known.}")
    assert project.pytest(*only("pytest-check"), expect=1).tally == "1 failed"
    assert project.results() == {"test_x": "changed_failure"}


def test_a_repeated_test_keeps_its_id(project):
    project.write(
        "test_a.py",
        """
        import pytest, unittest
        @pytest.mark.parametrize("n", [0, 1])
        def test_p(n): assert n == 0
        class TestA(unittest.TestCase):
            def test_u(self): assert False
        """,
    )
    project.write("test_b.py", "raise ImportError")
    project.registry("""
        - {tests: ["test_p[1]", test_u], reason: Known.}
        - {tests: test_b.py, during: import, reason: No driver.}
    """)
    ran = project.pytest(*only("pytest-flakefinder"), "--flake-finder", "--flake-runs=3", expect=0)
    assert ran.tally == "3 passed, 7 xfailed"
    assert set(project.results()) == {"test_p[0]", "test_p[1]", "TestA::test_u", "test_b.py"}


@pytest.mark.parametrize("distribution", ["pytest-forked", "flaky", "pytest-rerunfailures"])
def test_a_plugin_that_runs_the_test_itself_still_waits_for_the_teardown(project, distribution):
    project.write(
        "test_a.py",
        """
        import pytest
        @pytest.fixture
        def after():
            yield
            raise ValueError
        def test_known(after): pass
        def test_fixed(): pass
        """,
    )
    project.registry("- {tests: test_a.py, during: teardown, reason: Known.}")
    options = [*only(distribution), *PLUGINS[distribution][1]]
    assert "1 xfailed" in project.pytest(*options, "-k", "known", expect=0).tally
    assert "[XPASS(strict)]" in project.pytest(*options, "-k", "fixed", expect=1).stdout
