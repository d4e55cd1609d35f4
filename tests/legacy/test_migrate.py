"""`skipper migrate`: the same outcomes, with the decorators in the registry."""

import re
import sys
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
    assert "7 decorators moved from 1 file; 2 left" in summary and "test_a.py:26: @unittest.skipIf(not HAS" in summary
    expected = re.sub(r"(?m)^ *@(?!unittest.skip[IU]|pt.mark.param).*\n|^import sys\n|^from unittest.*\n", "", SUITE)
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
        from torch.testing._internal.common_utils import TestCase, skipIfRocm, skipIfTorchDynamo, skipIfXpu
        from torch_npu.testing.common_utils import SupportedDevices
        from ours import broken_on_gaudi
        open("ran", "w")
        class TestA(TestCase):
            @skipCUDAIf(True, "Wrong sums.")
            def test_cuda(self, device): run()
            @skipIfXpu(msg="No kernel.")
            def test_xpu(self): run()
            @SupportedDevices(["Ascend910B"])
            def test_npu(self): run()
            @skipIfTorchDynamo("Recompiles.")
            def test_compiled(self, backend): run()
            @broken_on_gaudi("Wrong sums.")
            def test_hpu(self): run()
        """,
    )
    project.registry(manifest="decorators: {broken_on_gaudi: {action: xfail, when: {device: hpu}}}")
    project.skipper("migrate", "test_a.py")
    assert {row["test"].rpartition("_")[2]: (row["action"], row["conditions"]) for row in project.listed()} == {
        "cuda": ("skip", "when device is cuda"),
        "xpu": ("skip", "when accelerator is xpu"),
        "hpu": ("xfail", "when device is hpu"),
    }
    assert project.read("test_a.py").startswith(
        "from torch.testing._internal.common_utils import TestCase, skipIfRocm, skipIfTorchDynamo\n"
    )
    assert "@SupportedDevices" in project.read("test_a.py")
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
    assert len(project.lint("--forbid-decorators")) == 8
    assert project.lint("--forbid-decorators", "--base", "HEAD") == [("ad-hoc-skip", SUITE.count("\n") + 2)]


def test_a_decorator_stays_unless_an_entry_is_sure_to_do_the_same(project):
    project.write(
        "helpers.py",
        """
        import sys
        def twice(function):
            sys._getframe(1).f_locals[function.__name__ + "_again"] = function
            return function
        class Copying:
            def __init_subclass__(cls): cls.test_copy = cls.test_x
        """,
    )
    project.write("marks.py", "import pytest\ndef slow(function): return pytest.mark.filterwarnings('error')(function)")
    project.write(
        "test_a.py",
        """
        import sys, unittest
        import pytest
        from helpers import Copying, twice
        from marks import slow
        def hoist(cls):
            for name in [name for name in vars(cls) if name.startswith("test")]:
                setattr(sys.modules[cls.__module__], name, (lambda f: lambda: f(None))(getattr(cls, name)))
        @hoist
        class Relu(unittest.TestCase):
            @unittest.skip("Hoisted.")
            def test_inplace(self): assert False
        @twice
        @pytest.mark.skip(reason="Copied.")
        def test_twice(): assert False
        class TestCopied(Copying):
            @pytest.mark.skip(reason="Copied.")
            def test_x(self): assert False
        @unittest.skip("pytest ignores this.")
        class TestPlain:
            @unittest.expectedFailure
            def test_x(self): assert False
        @pytest.mark.xfail(reason="Never looked at.")
        @pytest.mark.xfail(raises=KeyError)
        def test_two_marks(): assert False
        @pytest.mark.skip(reason="To be written.")
        def test_empty():
            "Nothing yet."
        @pytest.mark.skipif(sys.platform != "darwin", reason="Needs a Mac.")
        def test_requirement(): assert False
        @slow
        @pytest.mark.skip(reason="Crashes.")
        def test_moves(): assert False
        """,
    )
    before = project.outcomes()
    summary = project.skipper("migrate", ".").stdout
    assert project.outcomes() == before
    assert "1 decorator moved from 1 file; 9 left" in summary and "an empty body" in summary
    assert [row["test"] for row in project.listed()] == ["test_a.py::test_moves"]


def test_raises_keeps_its_meaning_however_it_is_spelt(project):
    project.write("errors.py", "class Real(Exception): pass\nAlias = Real\nMade = type('Other', (Exception,), {})")
    spellings = {
        "IOError": "OSError()",
        "Renamed": "KeyError()",
        "Both": "IndexError()",
        "(Both, errors.Real)": "errors.Real()",
        "Imported": "errors.Real()",
        "errors.Alias": "errors.Real()",
        "subprocess.TimeoutExpired": "subprocess.TimeoutExpired('a', 1)",
        "pytest.fail.Exception": "pytest.fail.Exception('a')",
        "None": "KeyError()",
        "errors.Made": "errors.Made()",
    }
    source = "import subprocess, pytest, errors\nfrom errors import Alias as Imported\n"
    source += "Renamed = KeyError\nBoth = (Renamed, IndexError)\n"
    for number, (raises, error) in enumerate(spellings.items()):
        source += f"@pytest.mark.xfail(raises={raises})\ndef test_fits_{number}(): raise {error}\n"
        source += f"@pytest.mark.xfail(raises={raises})\ndef test_other_{number}(): raise ZeroDivisionError\n"
    project.write("test_a.py", source)
    before = project.outcomes()
    assert "18 decorators moved from 1 file; 2 left" in project.skipper("migrate", "test_a.py").stdout
    assert project.outcomes() == before
    assert sum(outcome == "XFAIL" for _, outcome in before) == len(spellings) + 1


def test_a_decorators_comment_goes_with_it(project):
    project.write(
        "test_a.py",
        """
        import unittest
        import pytest
        WHY = "skip now"
        class TestA(unittest.TestCase):
            # TODO: the kernel overflows,
            # see #2309.
            @unittest.skip(WHY)
            def test_above(self): assert False
            @unittest.expectedFailure  # Wrong sums. # noqa: E501
            def test_beside(self): assert False
            # ---- Convolutions ----
            @unittest.skip("Crashes.")
            def test_heading(self): assert False
            @pytest.mark.skip(reason="Only pytest obeys this.")
            def test_marked(self): assert True
        if __name__ == "__main__":
            unittest.main()
        """,
    )
    assert "skipper exec -- python test_a.py" in project.skipper("migrate", ".").stdout
    assert {row["test"].rpartition("_")[2]: (row["reason"], row["issue"]) for row in project.listed()} == {
        "above": ("skip now. TODO: the kernel overflows, see #2309.", "#2309"),
        "beside": ("Wrong sums.", None),
        "heading": ("Crashes.", None),
    }
    assert re.findall("#.*", project.read("test_a.py")) == ["# ---- Convolutions ----"]
    ran = project.skipper("exec", "--", sys.executable, "test_a.py")
    assert "OK (skipped=2, expected failures=1)" in ran.stderr


def test_any_layout_and_encoding_is_kept(project):
    source = """\
        # coding: latin-1
        from unittest import (
            TestCase,  # Größe
            skip,
        )
        import pytest
        class TestA(TestCase):
            @(
                skip("Größe")
            )
            def test_x(self): assert False
        @pytest.mark.parametrize("n", ["ö", pytest.param(
            "ß", marks=[pytest.mark.slow, pytest.mark.skip],
        )])
        def test_y(n): assert n
    """
    source = textwrap.dedent(source)
    project.write("test_a.py", source.replace("\n", "\r\n").encode("latin-1"))
    assert "2 decorators moved" in project.skipper("migrate", ".").stdout
    for gone in ("    skip,\n", '    @(\n        skip("Größe")\n    )\n', ", pytest.mark.skip"):
        source = source.replace(gone, "")
    assert project.files(".")["test_a.py"].decode("latin-1").replace("\r\n", "\n").split() == source.split()
    assert project.pytest().tally == "1 passed, 2 skipped"
