"""`skipper import` and `skipper export`, checked against the tools that own the formats where those are installed."""

import importlib.util
import json
import random
import re
import sys

import pytest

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


@pytest.mark.torch
@pytest.mark.parametrize("seed", range(3))
def test_pytorch_json_disables_what_torch_does(project, seed):
    rng = random.Random(seed)
    methods = ["test_add", "test_add_cpu", "test_add_cpu_int8", "test_add_float32", "test_mul", "test_mul_cpu"]
    classes = ["__main__.TestD", "__main__.TestDCPU", "other.TestDOther", "__main__.TestE", "__main__.x.TestE"]
    platforms = [[], ["linux"], ["win", "rocm"], ["typo"], ["typo", "mac"], ["dynamo"]]
    keys = {f"{rng.choice(methods)} ({rng.choice(classes)})": ["", rng.choice(platforms)] for _ in range(9)}
    project.write("list.json", json.dumps(keys))
    project.write("test_a.py", TORCH_SUITE)
    before = skipped(project, env={"DISABLED_TESTS_FILE": "list.json"})
    imported(project, "pytorch-json", "list.json")
    assert skipped(project) == before
    assert 0 < len(before) < 9


@pytest.mark.skipif(not importlib.util.find_spec("pytest_skip"), reason="needs pytest-skip")
@pytest.mark.parametrize(
    "lines",
    [
        ["test_a.py::test_p[a b]", "test_p[b*]", "test_a.py::test_x"],
        ['test_a.py::test_p[r"a"]@regexp', "test_x"],
        ['test_a.py::test_p[r"ab|a$"]@regexp', "test_a.py::TestA::test_y"],
        ["test_a.py::test_p", "test_a.py::test_gone"],
    ],
)
def test_a_text_list_disables_what_pytest_skip_does(project, lines):
    project.write("test_a.py", PLAIN_SUITE)
    project.write("list.txt", "\n".join(lines))
    before = skipped(project, "--skip-from-file=list.txt")
    imported(project, "text", "list.txt")
    assert skipped(project) == before != set()


def test_every_line_of_a_text_list_is_accounted_for(project):
    project.write("test_a.py", PLAIN_SUITE)
    lines = """\
        \ufeff# No kernel. https://example.org/7
        test_a.py::test_x
        test_a.py::TestA::test_x

        test_a.py::test_x
        test_a.py::test_p[ab] test_a.py::test_p[ba]
        test_a.py::test_p[r"("]@regexp
    """
    project.write("xfails.txt", re.sub(r"(?m)^ +", "", lines).replace("\n", "\r\n").encode())
    summary = imported(project, "text", "xfails.txt", "--set", "device=CUDA")
    assert "5 lines read: 2 imported, 1 merged as duplicates, 2 rejected." in summary
    assert re.findall(r"xfails.txt:(\d): rejected", summary) == ["6", "7"]
    assert project.read("skiplists/imported/xfails.yaml") == (
        "version: 1\nentries:\n  - tests:\n      - test_a.py::TestA::test_x\n      - test_a.py::test_x\n"
        "    reason: No kernel.\n    cause: untriaged\n    strict: false\n    during: [setup, call, teardown]\n"
        "    when: {device: cuda}\n    issue: https://example.org/7\n"
    )


def test_a_platforms_folder_replaces_the_default(project):
    project.write("test_a.py", PLAIN_SUITE)
    project.write("lists/default/a.txt", "test_a.py::test_x\ntest_a.py::test_x_out")
    project.write("lists/old/a.txt", "test_a.py::test_x\ntest_y")
    project.write("lists/new/a.txt", "")
    imported(project, "text", "lists")
    assert len(project.listed()) == 3
    assert skipped(project) == {"test_x", "test_x_out"}
    assert skipped(project, "--skipper-target=old") == {"test_x", "TestA::test_y"}
    assert skipped(project, "--skipper-target=new") == set()


def test_ascends_platforms_work_by_exclusion(project):
    names = ("all", "a2", "old", "prose")
    project.write("test_a.py", "class TestACPU:\n" + "".join(f"    def test_{it}(self): pass\n" for it in names))
    keys = [
        '"test_all (__main__.TestA)": ["", ["A2"]]',
        '"test_all (__main__.TestA)": ["", [""]]',
        '"test_a2 (__main__.TestA)": ["", ["A2"]]',
        '"test_old (__main__.TestA)": ["", ["910A"]]',
        '"test_prose (__main__.TestA)": ["", ["Off since the new chip"]]',
        '"test_classless": ["", [""]]',
        '"test_z ( main .TestA)": ["", [""]]',
    ]
    project.write("list.json", "{\n" + ",\n".join(keys) + "\n}")
    summary = imported(project, "ascend-json", "list.json")
    assert "7 lines read: 5 imported, 1 merged as duplicates, 1 rejected." in summary
    assert "list.json:7: rejected" in summary and "every class" in summary and "unknown platform" in summary
    assert skipped(project) == set()
    for chip, only_there in (("Ascend910B3", "a2"), ("Ascend910ProB", "old")):
        expected = {f"TestACPU::test_{name}" for name in ("all", "prose", only_there)}
        assert skipped(project, f"--skipper-set=accelerator=npu,chip={chip}") == expected


def test_dynamos_folders(project):
    project.write("test_a.py", PLAIN_SUITE)
    for name in ("dynamo_expected_failures/TestA.test_x", "dynamo_skips/TestA.test_y", "dynamo_skips/README"):
        project.write(f"test/{name}", "")
    assert "2 imported, 0 merged as duplicates, 1 rejected" in imported(project, "dynamo-dir", "test")
    assert project.pytest().tally == "8 passed"
    assert project.pytest(env={"PYTORCH_TEST_WITH_DYNAMO": "1"}).tally == "1 failed, 6 passed, 1 xpassed"


def test_the_last_waive_wins(project):
    project.write("test_a.py", PLAIN_SUITE)
    project.write(
        "waives.txt",
        """
        test_a.py::test_x SKIP
        test_a.py::test_x XFAIL (https://example.org/1)
        full:B200/test_a.py::test_p[a b] SKIP (out of memory (again))
        test_a.py::test_x_out
        """,
    )
    assert "2 imported, 1 merged as duplicates, 1 rejected" in imported(project, "waives", "waives.txt")
    assert project.pytest().tally == "7 passed, 1 xpassed"
    assert skipped(project, "--skipper-target=B200") == {"test_p[a b]"}
    assert project.listed("test_p")[0]["reason"] == "out of memory (again)"


def test_python_lists_match_as_k_does_and_are_never_run(project):
    project.write("test_a.py", PLAIN_SUITE)
    project.write(
        "skip_list.py",
        """
        open("ran", "w")
        skip_dict = {
            f"{somewhere}/test_a.py": (
                # No kernel.
                "_X",
                "p[b",
                "test_fused"
                "test_y",
            ),
            "test_b.py": None,
        }
        """,
    )
    summary = imported(project, "python", "skip_list.py")
    assert "skip_list.py:7: rejected: a missing comma" in summary
    assert skipped(project) == {test for test, _ in project.outcomes("--skipper-mode=off", "-k", "_X or p[b")}
    assert not (project.path / "ran").exists()


def test_executorchs_patterns_are_by_flow_and_ignore_parameters(project):
    project.write(
        "test_a.py",
        """
        import types, pytest
        @pytest.mark.parametrize("test_runner", [types.SimpleNamespace(name=it) for it in "ab"], ids=["a", "argmax"])
        class TestOps:
            def test_argmax_dim(self, test_runner): pass
            def test_add(self, test_runner): pass
        """,
    )
    project.write("flows.py", 'def make(name): return TestFlow(name, skip_patterns=["argmax"])\nFLOW = make("b")')
    imported(project, "python", "flows.py")
    assert skipped(project) == {"TestOps::test_argmax_dim[argmax]"}


@pytest.mark.parametrize(
    ("form", "content", "message"),
    [
        ("pytorch-json", '{\n"a (b.C)": ["", []],\n}', "list:[23]: this is not valid JSON"),
        ("ascend-json", "", "list:1: the file is empty"),
        ("text", "test_a\n驱".encode("gbk"), "list:2: this is not UTF-8"),
        ("python", "skip_dict = {\n(", r"list:\d: this is not valid Python"),
    ],
)
def test_a_file_that_cant_be_read_changes_nothing(project, form, content, message):
    project.write("list", content)
    assert re.search(message, project.skipper("import", form, "list", expect=2).stderr)
    assert list(project.files(".")) == ["list"]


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


@pytest.mark.torch
def test_torchs_own_runner_reads_an_export(project):
    project.write("test_a.py", TORCH_SUITE)
    project.registry("""
        - {tests: TestD::test_add, when: {dtype: int8}, action: skip, cause: crash, reason: Crashes.}
        - {tests: test_a.py::TestE::test_mul, action: skip, cause: crash, reason: Crashes.}
    """)
    before = skipped(project, "--skipper-results=results")
    project.skipper("export", "pytorch-json", "--results", "results", "--output", "list.json")
    ran = project.run(sys.executable, "test_a.py", "-v", env={"DISABLED_TESTS_FILE": "list.json"}, expect=0)
    after = {f"{cls}::{name}" for name, cls in re.findall(r"(\w+) \(__main__\.(\w+).*skipped", ran.stderr)}
    assert after == before == {"TestDCPU::test_add_cpu_int8", "TestE::test_mul"}
