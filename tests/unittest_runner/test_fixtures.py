"""Class and module fixtures, cleanups and unusual tests under `skipper exec`."""

import sys

PYTHON = sys.executable


def run(project, source, entries, *, expect):
    project.write("test_ops.py", source)
    project.registry(entries)
    return project.skipper("exec", PYTHON, "-m", "unittest", "test_ops", expect=expect, tracebacks=True).stderr


def test_a_failed_set_up_is_not_blamed_on_another_class_of_the_same_name(project):
    source = """
        import unittest

        def make(divisor):
            class Generic(unittest.TestCase):
                @classmethod
                def setUpClass(cls): 1 / divisor
                def test_a(self): pass
            return Generic

        TestA, TestB, TestC = make(0), make(1), make(0)
    """
    entry = "- {tests: [TestA, TestC], during: setup, raises: ZeroDivisionError, reason: R.}"
    assert "OK (expected failures=2)" in run(project, source, entry, expect=0)
    verdicts = [record["verdict"] for record in project.records() if "test" in record]
    assert verdicts == ["xfailed", "passed", "xfailed"]


def test_a_modules_set_up_is_excused_only_if_all_of_its_tests_are(project):
    source = """
        import unittest

        def setUpModule(): 1 / 0

        class TestA(unittest.TestCase):
            def test_a(self): pass
        class TestB(unittest.TestCase):
            def test_b(self): pass
    """
    run(project, source, "- {tests: TestA, during: setup, reason: R.}", expect=1)
    assert project.results() == {"TestA::test_a": "xfailed", "TestB::test_b": "failed"}
    run(project, source, "- {tests: test_ops.py, during: setup, reason: R.}", expect=0)


def test_a_failed_class_cleanup_is_recorded_though_the_last_test_is_skipped(project):
    source = """
        import unittest

        class TestA(unittest.TestCase):
            def test_a(self): self.addClassCleanup({}.popitem)
            def test_z(self): pass
    """
    skip = "- {tests: test_z, action: skip, cause: crash, reason: R.}\n"
    run(project, source, skip, expect=1)
    assert project.results() == {"TestA::test_a": "failed", "TestA::test_z": "skipped"}
    shown = run(project, source, skip + "- {tests: test_a, during: teardown, raises: KeyError, reason: R.}", expect=0)
    assert "OK (skipped=1, expected failures=1)" in shown


def test_async_tests_and_cleanups(project):
    source = """
        import unittest

        class TestA(unittest.IsolatedAsyncioTestCase):
            async def test_known(self): 1 / 0
            async def test_fixed(self): pass
            async def test_cleanup_fails_too(self):
                self.addCleanup({}.popitem)
                1 / 0
    """
    run(project, source, "- {tests: TestA, raises: ZeroDivisionError, reason: R.}", expect=1)
    assert project.results() == {
        "TestA::test_known": "xfailed",
        "TestA::test_fixed": "newly_passing",
        "TestA::test_cleanup_fails_too": "changed_failure",
    }


def test_a_base_class_may_report_with_keywords(project):
    source = """
        import unittest

        class TestA(unittest.TestCase):
            def run(self, result):
                result.startTest(self)
                result.addSkip(test=self, reason="On our own list.")
                result.stopTest(self)
            def test_a(self): pass
    """
    assert "OK (skipped=1)" in run(project, source, "", expect=0)


def test_ctrl_c_keeps_the_finished_tests_result_and_blames_none(project):
    source = """
        import unittest

        class TestA(unittest.TestCase):
            def test_a(self): 1 / 0
        class TestB(unittest.TestCase):
            @classmethod
            def setUpClass(cls): raise KeyboardInterrupt
            def test_b(self): pass
    """
    run(project, source, "", expect=130)
    assert project.results() == {"TestA::test_a": "failed"}
    run(project, source.replace("1 / 0", "raise KeyboardInterrupt"), "", expect=130)
    assert project.results() == {}
