"""`skipper export`, checked against torch and pytest-skip themselves."""

import importlib.util
import json
import re
import sys

import pytest

from support.legacy_lists import PLAIN_SUITE, skipped


def test_export_takes_a_tests_own_facts_from_results(project):
    suite = "import pytest\n@pytest.mark.parametrize('dtype', ['int8', 'half'])\ndef test_p(dtype): pass\n"
    project.write("test_a.py", suite + "def test_x(): pass\ndef test_conv1(): pass")
    project.registry("""
        - {tests: test_a.py::test_p, when: {dtype: float16}, reason: Half.}
        - {tests: test_conv*, reason: Conv.}
        - {tests: test_a.py::test_x, when: {device: cuda}, reason: "Two\\nlines."}
    """)
    guessed = project.skipper("export", "text", "--set", "device=cuda", expect=1)
    assert guessed.stdout == "# Two lines.\ntest_a.py::test_x\n"
    assert "known.yaml:3: test_a.py::test_p is left out: it depends on dtype" in guessed.stderr
    assert "known.yaml:4: test_conv* is left out" in guessed.stderr
    project.pytest("--skipper-results=results")
    exact = project.skipper("export", "text", "--results", "results").stdout
    assert exact == "# Conv.\ntest_a.py::test_conv1\n\n# Half.\ntest_a.py::test_p[half]\n"


GENERATED_SUITE = """
import unittest
import torch
from torch.testing._internal.common_device_type import dtypes, instantiate_device_type_tests
from torch.testing._internal.common_utils import TestCase, instantiate_parametrized_tests, parametrize

class TestE(TestCase):
    def test_plain(self, device): pass
    @dtypes(torch.float32, torch.int8)
    def test_typed(self, device, dtype): pass
instantiate_device_type_tests(TestE, globals(), only_for="cpu")
@instantiate_parametrized_tests
class TestP(TestCase):
    @parametrize("x", [1, "a b"])
    def test_param(self, x): pass
    def test_written(self): pass
class TestPOther(TestCase):
    def test_written(self): pass
class TestOwnBase(unittest.TestCase):
    def test_x(self): pass
class TestOwnSetUp(TestCase):
    def setUp(self): pass
    def test_x(self): pass

if __name__ == "__main__":
    unittest.main()
"""


def list_as_skips(project, *tests):
    project.registry(f"- {{tests: {json.dumps(tests)}, action: skip, cause: crash, reason: Crashes.}}")


def left_out(ran):
    return set(re.findall(r": (\S+) is left out", ran.stderr))


@pytest.mark.torch
def test_torch_skips_every_key_that_is_written(project):
    project.write("test_a.py", GENERATED_SUITE)
    templates = {"TestE::test_plain", "test_a.py::TestE::test_typed", "TestP::test_param"}
    unread = {"TestOwnBase::test_x", "TestOwnSetUp::test_x"}
    list_as_skips(project, *templates, *unread, "TestP::test_written")

    guessed = project.skipper("export", "pytorch-json", expect=1)
    assert list(guessed.json) == ["test_written (__main__.TestP)"]
    assert left_out(guessed) == templates | unread

    listed = skipped(project, "--skipper-results=results")
    exact = project.skipper("export", "pytorch-json", "--results", "results", "--output", "list.json", expect=1)
    assert left_out(exact) == unread | {"TestP::test_param"}
    assert "also disables test_a.py::TestPOther::test_written" in exact.stderr

    # Even with keys for the tests that were left out, torch would run them.
    written = json.loads(project.read("list.json"))
    refused = ["test_x (__main__.TestOwnBase)", "test_x (__main__.TestOwnSetUp)", "test_param_x_a b (__main__.TestP)"]
    project.write("list.json", json.dumps(written | {key: ["", []] for key in refused}))
    ran = project.run(sys.executable, "test_a.py", "-v", env={"DISABLED_TESTS_FILE": "list.json"}, expect=0)
    by_torch = {f"{cls}::{name}" for name, cls in re.findall(r"(\w+) \(__main__\.(\w+).*skipped", ran.stderr)}
    assert by_torch == listed - unread - {"TestP::test_param_x_a b"} | {"TestPOther::test_written"}
    assert len(written) == len(by_torch) - 1 == 5


def test_a_bare_name_that_torch_lengthens_is_left_out(project):
    project.write("test_a.py", GENERATED_SUITE)
    list_as_skips(project, "test_plain", "test_param", "test_written")
    assert left_out(project.skipper("export", "text", expect=1)) == {"test_plain", "test_param"}


def test_a_base_class_is_followed_into_other_modules(project):
    project.write("base.py", "import expecttest\nclass Own(expecttest.TestCase): pass")
    project.write(
        "sub/test_a.py", "from base import Own\nimport unknown\nclass TestA(Own): pass\nclass TestB(unknown.A): pass"
    )
    list_as_skips(project, "TestA::test_x", "TestB::test_x")
    ran = project.skipper("export", "pytorch-json", expect=1)
    assert left_out(ran) == {"TestA::test_x"} and "skipper exec" in ran.stderr
    assert list(ran.json) == ["test_x (__main__.TestB)"] and "doesn't show that of TestB" in ran.stderr


def test_an_imported_list_comes_back_out(project):
    keys = {"test_add (__main__.TestD)": ["https://example.org/1", []], "test_mul (__main__.)": ["", []]}
    project.write("list.json", json.dumps(keys))
    project.skipper("import", "pytorch-json", "list.json")
    assert project.skipper("export", "pytorch-json").json == keys


@pytest.mark.skipif(not importlib.util.find_spec("pytest_skip"), reason="needs pytest-skip")
def test_pytest_skip_skips_every_line_that_is_written(project):
    project.write("test_a.py", PLAIN_SUITE)
    project.write("sub/test_s.py", "def test_in_folder(): pass")
    project.write("test_f.py", "def test_in_file(): pass")
    wide = {"sub/", "test_f.py", "test_a.py::TestA"}
    list_as_skips(project, *wide, "test_x_out", {"test": "test_a.py::test_p", "params_regex": "(?i)B$"})
    listed = skipped(project, "--skipper-results=results")

    assert left_out(project.skipper("export", "text", "--output", "guessed.txt", expect=1)) == wide
    by_pytest_skip = skipped(project, "--skipper-mode=off", "--skip-from-file=guessed.txt")
    assert by_pytest_skip == {"test_x_out", "test_p[a b]", "test_p[ab]"}

    project.skipper("export", "text", "--results", "results", "--output", "exact.txt")
    assert skipped(project, "--skipper-mode=off", "--skip-from-file=exact.txt") == listed


def test_what_a_list_cant_say_is_left_out(project):
    project.registry("""
        - {tests: test_a.py::test_x, action: pass, reason: Works here.}
        - {tests: test_a.py::test_y, action: allow, raises: KeyError, reason: A gap.}
        - {tests: test_a.py::test_z, reason: Wrong.}
    """)
    ran = project.skipper("export", "text", expect=1)
    assert left_out(ran) == {"test_a.py::test_x", "test_a.py::test_y"}
    assert (
        ran.stdout == project.skipper("export", "text", "--action", "xfail").stdout == "# Wrong.\ntest_a.py::test_z\n"
    )
