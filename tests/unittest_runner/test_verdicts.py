"""Each kind of verdict, under pytest and under `skipper exec`: the two runners record the same."""

import re
import sys

import pytest

from support.toy_device import toy_device_source

SUITE = """
    import unittest

    def fail(message="no kernel"):
        raise NotImplementedError(message)

    class TestPlain(unittest.TestCase):
        def test_unlisted_pass(self): pass
        def test_unlisted_failure(self): self.assertEqual(1, 2)
        def test_unlisted_skip(self): self.skipTest("no")
        def test_known(self): fail()
        def test_changed(self): raise KeyError("other")
        def test_fixed(self): pass
        def test_flaky_pass(self): pass
        def test_skips_itself(self): self.skipTest("no")
        def test_skipped(self): raise SystemExit("it ran")
        def test_allowed(self): fail("no complex")
        def test_beyond_the_allow(self): fail()
        def test_known_at(self):
            self.assertTrue(True)
            self.assertTrue(not self)
        def test_changed_at(self):
            self.assertTrue(False)
            self.assertTrue(not self)

        def subtests(self, *actions):
            for number, action in enumerate(actions):
                with self.subTest(number=number):
                    action()
        def test_known_subtests(self): self.subtests(fail, int, fail)
        def test_changed_subtest(self): self.subtests(fail, {}.popitem)
        def test_fixed_subtests(self): self.subtests(int, int)
        def test_unlisted_subtest(self): self.subtests(int, fail)

        @unittest.expectedFailure
        def test_source_expects(self): fail()
        @unittest.expectedFailure
        def test_source_is_wrong(self): pass
        @unittest.expectedFailure
        def test_passes_here(self): pass
        @unittest.expectedFailure
        def test_should_pass_here(self): fail()

    class TestSetUp(unittest.TestCase):
        def setUp(self): fail()
        def test_known(self): pass
        def test_wrong_phase(self): pass

    class TestTearDown(unittest.TestCase):
        def tearDown(self): fail()
        def test_known(self): pass

    class TestClassSetUp(unittest.TestCase):
        @classmethod
        def setUpClass(cls): fail()
        def test_one(self): pass
        def test_two(self): pass

    class TestClassTearDown(unittest.TestCase):
        @classmethod
        def tearDownClass(cls): fail()
        def test_last(self): pass

    class TestNeverSetUp(unittest.TestCase):
        @classmethod
        def setUpClass(cls):
            if cls is TestNeverSetUp:
                raise SystemExit("it was set up")
        def test_one(self): pass

    class TestHeir(TestNeverSetUp):
        pass

    if __name__ == "__main__":
        unittest.main()
"""
ENTRIES = """
    - tests:
        [TestPlain::test_known, TestPlain::test_changed, test_fixed, test_skips_itself, test_known_subtests,
         test_changed_subtest, test_fixed_subtests, test_wrong_phase]
      raises: NotImplementedError
      reason: No kernel.
    - {tests: [test_known_at, test_changed_at], at: not self, reason: Wrong.}
    - {tests: test_flaky_pass, strict: false, reason: Flaky.}
    - {tests: [test_skipped, TestNeverSetUp], action: skip, cause: crash, reason: Aborts.}
    - {tests: [test_allowed, test_beyond_the_allow], action: allow, match: complex, reason: No complex dtypes.}
    - {tests: [test_passes_here, test_should_pass_here], action: pass, reason: We have it.}
    - {tests: [TestSetUp::test_known, TestClassSetUp], during: setup, match: kernel, reason: No set-up.}
    - {tests: [TestTearDown, TestClassTearDown], during: teardown, match: kernel, reason: No teardown.}
"""
#: The verdict, and what unittest shows.
EXPECTED = {
    "TestPlain::test_unlisted_pass": ("passed", "ok"),
    "TestPlain::test_unlisted_failure": ("failed", "FAIL"),
    "TestPlain::test_unlisted_skip": ("skipped", "skipped"),
    "TestPlain::test_known": ("xfailed", "expected failure"),
    "TestPlain::test_changed": ("changed_failure", "ERROR"),
    "TestPlain::test_fixed": ("newly_passing", "unexpected success"),
    "TestPlain::test_flaky_pass": ("newly_passing", "ok"),
    "TestPlain::test_skips_itself": ("not_exercised", "skipped"),
    "TestPlain::test_skipped": ("skipped", "skipped"),
    "TestPlain::test_allowed": ("xfailed", "expected failure"),
    "TestPlain::test_beyond_the_allow": ("failed", "ERROR"),
    "TestPlain::test_known_at": ("xfailed", "expected failure"),
    "TestPlain::test_changed_at": ("changed_failure", "FAIL"),
    "TestPlain::test_known_subtests": ("xfailed", "expected failure"),
    "TestPlain::test_changed_subtest": ("changed_failure", None),
    "TestPlain::test_fixed_subtests": ("newly_passing", "unexpected success"),
    "TestPlain::test_unlisted_subtest": ("failed", None),
    "TestPlain::test_source_expects": ("skipped", "expected failure"),
    "TestPlain::test_source_is_wrong": ("failed", "unexpected success"),
    "TestPlain::test_passes_here": ("passed", "ok"),
    "TestPlain::test_should_pass_here": ("failed", "FAIL"),
    "TestSetUp::test_known": ("xfailed", "expected failure"),
    "TestSetUp::test_wrong_phase": ("changed_failure", "ERROR"),
    "TestTearDown::test_known": ("xfailed", "expected failure"),
    "TestClassSetUp::test_one": ("xfailed", "expected failure"),
    "TestClassSetUp::test_two": ("xfailed", "expected failure"),
    "TestClassTearDown::test_last": ("xfailed", "expected failure"),
    "TestNeverSetUp::test_one": ("skipped", "skipped"),
    "TestHeir::test_one": ("passed", "ok"),
}
WORDS = "ok|FAIL|ERROR|skipped|expected failure|unexpected success"


def recorded(project):
    """Each result, less what differs from run to run."""
    results = {record["test"]: record for record in project.records() if "test" in record}
    return {test: {k: v for k, v in it.items() if k not in ("duration", "process")} for test, it in results.items()}


def shown(output):
    """Python 3.10 doesn't end the line of a test whose subtest has failed."""
    lines = re.findall(rf"(\w+) \(__main__\.(\w+)[\w.]*\) \.\.\. ({WORDS})", output)
    return {f"{cls}::{method}": word for method, cls, word in lines}


def test_both_runners_record_the_same(project):
    project.write("test_ops.py", SUITE)
    project.registry(ENTRIES)
    ran = project.skipper("exec", "--", sys.executable, "test_ops.py", "-v", expect=1, tracebacks=True)
    assert project.results() == {test: verdict for test, (verdict, _) in EXPECTED.items()}
    assert shown(ran.stderr) == {test: word for test, (_, word) in EXPECTED.items() if word}
    assert f"Ran {len(EXPECTED)} tests" in ran.stderr
    assert "skipper remove test_ops.py::TestPlain::test_fixed" in ran.stderr

    under_unittest = recorded(project)
    project.pytest(expect=1)
    assert under_unittest == recorded(project)


def test_without_entries_the_output_is_unittests_own(project):
    project.write("test_ops.py", SUITE.replace("raise SystemExit", "raise KeyError"))
    project.registry()
    command = (sys.executable, "test_ops.py", "-v", "--buffer")
    plain, applied = project.run(*command), project.skipper("exec", *command, expect=1, tracebacks=True)
    assert re.sub(r"in [\d.]+s", "", applied.text) == re.sub(r"in [\d.]+s", "", plain.text)


DEVICE_SUITE = """
import torch
from torch.testing._internal.common_device_type import dtypes, instantiate_device_type_tests
from torch.testing._internal.common_utils import TestCase, run_tests

class TestOps(TestCase):
    @dtypes(torch.float32, torch.float16)
    def test_add(self, device, dtype):
        if dtype == torch.float16:
            raise RuntimeError("add is not implemented for Half")

    def test_native(self, device):
        torch.ones(2).to(device).neg().cpu()

    def test_falls_back(self, device):
        torch.ones(2).to(device).cumsum(0)

instantiate_device_type_tests(TestOps, globals(), only_for="npu")

if __name__ == "__main__":
    run_tests()
"""
DEVICE_ENTRIES = """
    - {tests: TestOps::test_add, when: {device: npu, dtype: float16}, match: Half, reason: No half.}
    - {tests: [TestOps::test_native, TestOps::test_falls_back], strict: false, reason: No kernel.}
"""


def by_method(results):
    """torch gives a class of an out-of-tree device its other name when the file is imported a second time."""
    return {test.rpartition("::")[2]: {**result, "test": None, "origin": None} for test, result in results.items()}


@pytest.mark.torch
def test_torchs_run_tests_on_a_device_with_xml_reports_and_with_pytest(project):
    project.write("torch_npu.py", toy_device_source("npu"))
    project.write("test_ops.py", "import torch_npu" + DEVICE_SUITE)
    project.registry(DEVICE_ENTRIES)
    ran = project.skipper("exec", sys.executable, "test_ops.py", "--save-xml", "reports")
    assert "OK (expected failures=2)" in ran.stderr
    (report,) = (project.path / "reports").rglob("*.xml")
    assert report.read_text().count("XFAIL") == 2
    verdicts = {test.partition("::")[2]: verdict for test, verdict in project.results().items()}
    assert verdicts == {
        "test_add_npu_float16": "xfailed",
        "test_add_npu_float32": "passed",
        "test_native_npu": "newly_passing",
        "test_falls_back_npu": "fell_back",
    }
    under_unittest = by_method(recorded(project))

    project.write("conftest.py", "def pytest_addoption(parser): parser.addoption('--use-main-module', action='count')")
    ran = project.skipper("exec", sys.executable, "test_ops.py", "--use-pytest")
    assert not re.search("rewritten. (pytest_skipper|skip_registry)", ran.text)
    assert "1 passed, 2 xfailed, 1 xpassed" in ran.stdout and "no test run was seen" not in ran.stderr
    assert under_unittest == by_method(recorded(project))


@pytest.mark.torch
def test_a_fix_is_noticed_under_torchs_dynamo_mode(project):
    project.write(
        "test/test_ops.py",
        """
        import torch
        from torch.testing._internal.common_utils import TestCase, run_tests

        class TestOps(TestCase):
            def test_fixed(self): self.assertEqual(torch.ones(2) + 1, torch.full((2,), 2.0))
            def test_known(self): torch.ones(2) @ torch.ones(3)

        run_tests()
        """,
    )
    project.registry("- {tests: TestOps, when: {backend: dynamo}, raises: RuntimeError, reason: R.}")
    project.env["PYTORCH_TEST_WITH_DYNAMO"] = "1"
    ran = project.skipper("exec", sys.executable, "test/test_ops.py", expect=1, tracebacks=True)
    assert "expected failures=1, unexpected successes=1" in ran.stderr
    assert project.results() == {"TestOps::test_fixed": "newly_passing", "TestOps::test_known": "xfailed"}
