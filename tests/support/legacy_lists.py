"""Small suites, and steps, for the tests of `import` and `export`."""

PLAIN_SUITE = """
import pytest
@pytest.mark.parametrize("n", ["a b", "ab", "b*", "ba"])
def test_p(n): pass
def test_x(): pass
def test_x_out(): pass
class TestA:
    def test_x(self): pass
    def test_y(self): pass
"""
TORCH_SUITE = """
import torch
from torch.testing._internal.common_device_type import dtypes, instantiate_device_type_tests
from torch.testing._internal.common_utils import TestCase, run_tests

class TestD(TestCase):
    @dtypes(torch.float32, torch.int8)
    def test_add(self, device, dtype): pass
    def test_mul(self, device): pass
class TestDOther(TestCase):
    def test_add(self): pass
    def test_add_float32(self): pass
    def test_mul(self): pass
class TestE(TestDOther): pass
instantiate_device_type_tests(TestD, globals(), only_for="cpu")

if __name__ == "__main__":
    run_tests()
"""


def skipped(project, *arguments, **options):
    return {test for test, outcome in project.outcomes(*arguments, **options) if outcome == "SKIPPED"}


def imported(project, *arguments):
    """Import, check that the result is clean and that a second time changes nothing, and return the summary."""
    summary = project.skipper("import", *arguments).stdout
    files = project.files()
    assert " 0 imported" in project.skipper("import", *arguments).stdout
    assert project.files() == files
    project.skipper("lint")
    return summary
