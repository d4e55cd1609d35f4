"""A test with subtests gets one verdict, from pytest 9's own subtests and from the pytest-subtests plugin."""

import importlib.util

import pytest

pytestmark = pytest.mark.skipif(
    pytest.version_tuple < (9,) and not importlib.util.find_spec("pytest_subtests"),
    reason="this pytest has no subtests",
)


@pytest.mark.parametrize("workers", ["0", "1"])
def test_subtests_get_one_verdict(project, workers):
    project.write(
        "test_a.py",
        """
        import contextlib, pytest, unittest

        class TestA(unittest.TestCase):
            def each(self, *errors):
                for number, error in enumerate(errors):
                    with self.subTest(number=number):
                        if error:
                            raise error
            def test_all_fit(self): self.each(ValueError(), ValueError())
            def test_some_fit(self): self.each(None, ValueError())
            def test_one_differs(self): self.each(ValueError(), KeyError())
            def test_fixed(self): self.each(None, None)
            def test_unlisted(self): self.each(None, ValueError())

        def test_fixture(subtests):
            # pytest-subtests 0.13's fixture can't report a failure before pytest 7.4.
            with subtests.test() if pytest.version_tuple >= (7, 4) else contextlib.nullcontext():
                raise ValueError
        """,
    )
    project.registry("- {tests: test_a.py, except: test_unlisted, raises: ValueError, reason: Known.}")
    ran = project.pytest("-n", workers, expect=1)
    assert project.results() == {
        "TestA::test_all_fit": "xfailed",
        "TestA::test_some_fit": "xfailed",
        "TestA::test_one_differs": "changed_failure",
        "TestA::test_fixed": "newly_passing",
        "TestA::test_unlisted": "failed",
        "test_fixture": "xfailed",
    }
    assert "3 xfailed" in ran.tally
    assert project.pytest("-v", "-k", "fit or fixture", expect=0).tally == "3 deselected, 3 xfailed"


def test_a_subtest_that_skips_itself_hides_nothing(project):
    project.write(
        "test_a.py",
        """
        import unittest

        class TestA(unittest.TestCase):
            def each(self, *errors):
                for number, error in enumerate(errors):
                    with self.subTest(number=number):
                        if error:
                            raise error
            def test_known(self): self.each(unittest.SkipTest("no"), ValueError(), None)
            def test_changed(self): self.each(unittest.SkipTest("no"), KeyError(), None)
            def test_fixed(self): self.each(unittest.SkipTest("no"), None)
            def test_all_skipped(self): self.each(unittest.SkipTest("no"), unittest.SkipTest("no"))
        """,
    )
    project.registry("- {tests: test_a.py, raises: ValueError, reason: Known.}")
    project.pytest(expect=1)
    assert project.results() == {
        "TestA::test_known": "xfailed",
        "TestA::test_changed": "changed_failure",
        "TestA::test_fixed": "newly_passing",
        "TestA::test_all_skipped": "not_exercised",
    }
    project.pytest("-k", "known or all_skipped", expect=0)
