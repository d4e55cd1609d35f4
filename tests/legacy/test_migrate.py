"""`skipper migrate`: the same outcomes, with the decorators in the registry."""

import re
import textwrap

import pytest

from support.decorated_suite import SUITE


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_outcomes_stay_and_nothing_else_changes(project, newline):
    project.write("test_a.py", SUITE.replace("\n", newline).encode())
    settings = ({}, {"MODE": "full"})
    before = [project.outcomes(env=env) for env in settings]
    summary = project.skipper("migrate", ".").stdout
    assert [project.outcomes(env=env) for env in settings] == before
    assert "8 decorators moved from 1 file; 1 left" in summary and "test_a.py:26: @unittest.skipIf(not HAS" in summary
    expected = re.sub(r"(?m)^ *@(?!unittest.skipIf|pt.mark.param).*\n|^import (os|sys)\n|^from unittest.*\n", "", SUITE)
    expected = re.sub(r"\((\d), marks=.*?[)\]]\)", r"(\1)", expected)
    assert project.read("test_a.py") == expected.replace("\n", newline)
    assert project.listed("test_conditional")[0]["issue"] == "https://example.org/1"
    project.skipper("lint")
    assert "0 decorators moved" in project.skipper("migrate", ".").stdout


def test_a_test_that_runs_under_other_names_keeps_its_decorator(project):
    source = """
        import unittest
        class TestBase(unittest.TestCase):
            @unittest.skip("Crashes.")
            def test_x(self): assert False
        class TestChild(TestBase): pass
        class TestShared(unittest.TestCase):
            @unittest.skip("Crashes.")
            def test_y(self): assert False
    """
    project.write("test_a.py", source)
    project.write("test_b.py", "from test_a import TestShared")
    assert "0 decorators moved from 0 files; 2 left" in project.skipper("migrate", "test_a.py").stdout


def test_vendors_decorators_and_the_projects_own(project):
    project.write(
        "test_a.py",
        """
        from torch.testing._internal.common_device_type import skipCUDAIf
        from torch.testing._internal.common_utils import TestCase, skipIfRocm, skipIfXpu
        from torch_npu.testing.common_utils import SupportedDevices
        from ours import broken_on_gaudi
        open("ran", "w")
        class TestA(TestCase):
            @skipCUDAIf(True, "Wrong sums.")
            def test_cuda(self, device): pass
            @skipIfXpu(msg="No kernel.")
            def test_xpu(self): pass
            @SupportedDevices(["Ascend910B"])
            def test_npu(self): pass
            @broken_on_gaudi("Wrong sums.")
            def test_hpu(self): pass
        """,
    )
    project.registry(manifest="decorators: {broken_on_gaudi: {action: xfail, when: {device: hpu}}}")
    project.skipper("migrate", "test_a.py")
    assert {row["test"].rpartition("_")[2]: (row["action"], row["conditions"]) for row in project.listed()} == {
        "cuda": ("skip", "when device is cuda"),
        "xpu": ("skip", "when accelerator is xpu"),
        "npu": ("skip", "unless chip is Ascend910B*"),
        "hpu": ("xfail", "when device is hpu"),
    }
    assert project.read("test_a.py").startswith(
        "from torch.testing._internal.common_utils import TestCase, skipIfRocm\n"
    )
    assert not (project.path / "ran").exists()


def test_the_xfail_strict_setting_is_kept(project):
    project.write("pytest.ini", "[pytest]\nxfail_strict = true")
    project.write("test_a.py", "import pytest\n@pytest.mark.xfail\ndef test_x(): pass")
    project.skipper("migrate", ".")
    assert project.pytest().tally == "1 failed"


def test_one_bad_file_or_a_dry_run_changes_nothing(project):
    project.write("test_a.py", SUITE)
    before = project.files(".")
    assert "-    @known" in project.skipper("migrate", ".", "--dry-run").stdout
    assert project.files(".") == before
    project.write("test_b.py", "import unittest\n@unittest.skip(\ndef")
    before = project.files(".")
    assert re.search(r"test_b.py:\d: this Python can't parse", project.skipper("migrate", ".", expect=2).stderr)
    assert project.files(".") == before


def test_lint_refuses_only_new_decorators_under_a_ratchet(project):
    project.write("test_a.py", SUITE)
    project.registry()
    assert project.lint() == []
    project.commit()
    new = """
        @unittest.skip("skip now")
        def test_new(): pass
        @unittest.skipIf(not HAS_GPU, "needs a GPU")
        def test_newer(): pass
    """
    project.write("test_a.py", SUITE + textwrap.dedent(new))
    assert len(project.lint("--forbid-decorators")) == 9
    assert project.lint("--forbid-decorators", "--base", "HEAD") == [("ad-hoc-skip", SUITE.count("\n") + 2)]
