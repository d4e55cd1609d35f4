"""JUnit XML, written by the real pytest and xmlrunner. After the import, the same run must be green."""

import sys

import pytest

from support.legacy_lists import imported

CLASSES = """
import os, unittest
WHY = os.environ.get("WHY", "no kernel")
class Oops(ValueError): pass
def check(value):
    assert value
class TestA(unittest.TestCase):
    def test_equal(self):
        self.assertTrue(WHY == "no kernel")
        self.assertTrue(
            1 == 2
        )
    def test_subtests(self):
        for size in (1, 2):
            with self.subTest(size=size):
                raise Oops(f"{WHY} for size {size}\\nsecond line")
    def test_chained(self):
        try:
            {}["k"]
        except KeyError as error:
            raise RuntimeError(f"\\x1b[31m{WHY}\\x1b[0m <&>") from error
    def test_helper(self): check([])
    @unittest.expectedFailure
    def test_works_here(self): pass
    @unittest.expectedFailure
    def test_expected(self): assert False
    def test_fine(self): pass
class TestSetUp(unittest.TestCase):
    def setUp(self): raise KeyError(WHY)
    def test_x(self): pass
class TestSetUpClass(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError(WHY)
    def test_x(self): pass
if __name__ == "__main__":
    import xmlrunner
    unittest.main(testRunner=xmlrunner.XMLTestRunner(output="reports"))
"""
FUNCTIONS = """
import pytest
@pytest.fixture
def leaky():
    yield
    raise RuntimeError("leaked")
@pytest.mark.parametrize("name", ["a.b", "c::d*"])
def test_cases(name, leaky): assert name == 1
@pytest.mark.xfail(strict=True)
def test_works_here(): pass
def test_fail(): pytest.fail("nope")
class TestOuter:
    class TestInner:
        def test_bare(self):
            assert not [1]  # No part of the statement.
"""


@pytest.mark.parametrize("options", [["--tb=auto"], ["--tb=short", "--rootdir=pkg"], ["--tb=no"]])
def test_pytests_failures_become_signed_xfails(project, options):
    project.write("pkg/sub/test_a.py", CLASSES)
    project.write("pkg/test_b.py", FUNCTIONS)
    project.write("pkg/test_c.py", "import no_such_module")
    project.pytest("--junit-xml=run.xml", "--continue-on-collection-errors", *options, expect=1)
    project.skipper("import", "junit", "run.xml")
    project.pytest(expect=0)
    assert {row["test"] for row in project.listed() if row["action"] == "pass"} == {
        "pkg/sub/test_a.py::TestA::test_works_here",
        "pkg/test_b.py::test_works_here",
    }

    project.pytest("pkg/sub", env={"WHY": "another bug"}, expect=1)
    changed = {test for test, verdict in project.results().items() if verdict == "changed_failure"}
    assert changed >= {"TestA::test_subtests", "TestA::test_chained", "TestSetUp::test_x", "TestSetUpClass::test_x"}
    assert "TestA::test_equal" in changed or options == ["--tb=no"]


def test_xmlrunners_failures_are_found_in_their_files(project):
    project.write("test/test_a.py", CLASSES)
    project.write("other/test_b.py", "class TestA:\n    def test_equal(self): pass")
    project.run(sys.executable, "test_a.py", cwd="test", expect=1)
    imported(project, "junit", "test/reports")
    assert {row["test"].partition("::")[0] for row in project.listed()} == {"test/test_a.py"}
    project.skipper("exec", "--", sys.executable, "test_a.py", cwd="test")
    project.pytest(expect=0)


def test_a_crash_becomes_a_skip_and_a_flaky_test_isnt_strict(project):
    project.write(
        "test_a.py",
        """
        import os
        def test_flaky(): assert "FAIL" not in os.environ, "unlucky"
        def test_crash():
            if "FAIL" in os.environ: os._exit(9)
        """,
    )
    project.pytest("--junit-xml=reports/green.xml", expect=0)
    assert "nothing was imported" in project.skipper("import", "junit", "reports", expect=2).stderr
    project.pytest("--junit-xml=reports/red.xml", "-n1", env={"FAIL": "1"}, expect=1)
    imported(project, "junit", "reports")
    assert project.pytest().tally == "1 skipped, 1 xpassed"


@pytest.mark.torch
def test_the_error_under_torchs_wrapper_is_signed(project):
    project.write(
        "test_a.py",
        """
        import torch
        from torch.testing._internal.common_device_type import instantiate_device_type_tests, ops
        from torch.testing._internal.common_dtype import floating_types
        from torch.testing._internal.common_utils import TestCase
        from torch.testing._internal.opinfo.core import OpInfo, SampleInput

        def samples(op, device, dtype, requires_grad, **kwargs):
            yield SampleInput(torch.ones(2))
        class TestOps(TestCase):
            @ops([OpInfo("neg", dtypes=floating_types(), sample_inputs_func=samples)])
            def test_op(self, device, dtype, op):
                for sample in op.sample_inputs(device, dtype):
                    if dtype is torch.float64:
                        raise NotImplementedError("aten::neg has no kernel")
                    self.assertEqual(sample.input, sample.input + 0.01)
        instantiate_device_type_tests(TestOps, globals(), only_for="cpu")
        """,
    )
    project.pytest("--junit-xml=run.xml", expect=1)
    project.skipper("import", "junit", "run.xml")
    written = project.read("skiplists/imported/test_a.yaml")
    assert "raises: NotImplementedError" in written and "within: {" in written
    assert project.pytest().tally == "2 xfailed"
