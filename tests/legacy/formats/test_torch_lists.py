"""PyTorch's and Ascend's JSON, and Dynamo's folders."""

import json
import random

import pytest

from support.legacy_lists import PLAIN_SUITE, TORCH_SUITE, imported, skipped


@pytest.mark.torch
@pytest.mark.parametrize("seed", range(2))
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
    for name in ("dynamo_expected_failures/TestA.test_x", "dynamo_skips/TestA.test_y", "dynamo_skips/stray"):
        project.write(f"test/{name}", "")
    project.write("test/dynamo_skips/README.md", "")
    assert "2 imported, 0 merged as duplicates, 1 rejected" in imported(project, "dynamo-dir", "test")
    assert project.pytest().tally == "8 passed"
    assert project.pytest(env={"PYTORCH_TEST_WITH_DYNAMO": "1"}).tally == "1 failed, 6 passed, 1 xpassed"


def test_dynamo_means_the_runs_backend_and_not_a_tests_own(project):
    project.write(
        "test_a.py",
        """
        import pytest
        @pytest.mark.parametrize("backend", ["eager", "inductor"], ids="_backend_{}".format)
        class TestA:
            def test_x(self, backend): pass
        """,
    )
    keys = {f"test_x[_backend_{name}] (__main__.TestA)": ["", ["dynamo"]] for name in ("eager", "inductor")}
    project.write("list.json", json.dumps(keys))
    project.skipper("import", "pytorch-json", "list.json")
    assert project.pytest().tally == "2 passed"
    assert project.pytest(env={"PYTORCH_TEST_WITH_DYNAMO": "1"}).tally == "2 skipped"


def test_a_key_that_no_class_read_is_named(project):
    for name, origin in (("own", "torch_npu.testing.testcase"), ("torchs", "torch.testing._internal.common_utils")):
        project.write(f"test_{name}.py", f"from {origin} import TestCase\nclass TestAdd(TestCase):\n def test_x(s): 1")
    project.write("list.json", '{"test_x (__main__.TestA)": ["", [""]]}')
    summary = project.skipper("import", "ascend-json", "list.json").stdout
    assert "list.json:1: test_own.py::TestAdd::test_x" in summary and "test_torchs.py" not in summary
