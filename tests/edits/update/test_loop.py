"""Whole stories of the nightly loop, with the real pytest, the real command and the real git."""

import pytest

from support.isolated import load_few_plugins


@pytest.fixture(autouse=True)
def few_plugins(project):
    load_few_plugins(project)


def rows(project, *keys):
    return {row["test"].partition("::")[2]: tuple(row[key] for key in keys) for row in project.listed()}


def test_one_chips_pass_narrows_a_broad_condition(project):
    project.write("test_a.py", "def test_a(): pass\ndef test_b(): pass")
    project.registry(
        """
        - {tests: test_a, when: {chip: Ascend910*}, reason: All 910s.}
        - {tests: test_b, when: {device: npu, packages: {pytest: '>=7'}}, reason: Since 7.}
        """
    )
    project.pytest("--skipper-set=device=npu,chip=Ascend910B", expect=1)
    project.skipper("update")
    project.pytest("--skipper-set=device=npu,chip=Ascend910B", expect=0)
    elsewhere = project.pytest("--skipper-set=device=npu,chip=Ascend910A,packages.pytest=7.0.0")
    assert elsewhere.tally == "2 failed"


DEVICE = """
import os, pytest

@pytest.fixture(autouse=True)
def device():
    if os.environ.get("DEAD"):
        raise RuntimeError("No XPU devices are available.")

def test_segv(): os.abort()
"""


@pytest.mark.parametrize("healthy_tests", [0, 20])
def test_a_night_with_a_dead_driver_changes_nothing(project, healthy_tests):
    project.write("test_a.py", DEVICE + "".join(f"def test_{n}(): pass\n" for n in range(healthy_tests)))
    project.registry("- {tests: test_segv, action: skip, cause: crash, reason: Takes the driver down.}")
    project.commit()
    for options in ([], ["--skipped", "--repeat=3"])[not healthy_tests :]:
        project.skipper("run", "--results=results", *options, env={"DEAD": "1"}, expect=None)
    said = project.skipper("update", "results", "--add").stdout
    assert "Not counted" in said and "Nothing to change" in said


def test_a_flaky_test_is_removed_once_and_comes_back_for_good(project):
    project.write("test_a.py", "import os\ndef test_race():\n    assert os.environ['LUCK'] == 'good', 'Not close!'")
    project.registry("- {tests: test_race, raises: AssertionError, reason: Race., issue: 'https://e.org/7', owner: a}")
    for night, luck in enumerate(["good", "bad", "good", "bad"]):
        project.commit()
        ran = project.pytest("--skipper-target=a1", f"--skipper-results=results/{night}", env={"LUCK": luck})
        assert ran.returncode == (night < 2)
        project.skipper("update", f"results/{night}", "--add", "--commit")
    assert rows(project, "strict", "reason", "issue", "owner") == {
        "test_race": (False, "Race.", "https://e.org/7", "a")
    }
    assert project.git("log", "--format=%s", "--grep=Update").splitlines() == [
        "Update the test registry: 1 brought back",
        "Update the test registry: 1 removed",
    ]


def test_mondays_failure_doesnt_block_three_later_passes_and_a_revert_stands(project):
    project.write("test_a.py", "def test_x(): raise RuntimeError('no kernel')")
    project.registry("- {tests: test_x, action: skip, cause: crash, reason: R.}")
    project.commit()
    project.skipper("run", "--skipped", "--results=results", expect=None)
    project.write("test_a.py", "def test_x(): pass")
    project.commit()
    project.skipper("run", "--skipped", "--repeat=3", "--results=results", expect=None)
    assert "test_a.py::test_x on default: 3 passed" in project.skipper("update", "results", "--commit").stdout
    project.git("revert", "--no-edit", "HEAD")
    assert "Nothing to change" in project.skipper("update", "results").stdout


def test_a_test_moves_to_the_entry_of_its_next_blocker(project):
    project.write(
        "test_a.py",
        """
        def gather(): raise NotImplementedError("Could not run 'aten::gather'")
        def test_sort(): pass
        def test_quantile(): gather()
        def test_gather(): gather()
        def test_take_along_dim(): gather()
        """,
    )
    project.registry(
        """
        - {tests: [test_sort, test_quantile], match: 'aten::sort', reason: No sort., owner: a}
        - {tests: test_a.py::test_gather, match: 'aten::gather', reason: No gather., owner: b}
        """
    )
    project.pytest()
    project.skipper("update", "--add", "--accept-changed")
    assert project.read("skiplists/known.yaml").count("reason") == 1
    assert rows(project, "owner") == dict.fromkeys(["test_gather", "test_quantile", "test_take_along_dim"], ("b",))


def test_two_builds_of_one_commit_both_stay_green(project):
    project.write("old/vendor.egg-info/PKG-INFO", "Name: vendor\nVersion: 1.0\n")
    project.write("new/vendor-2.0.dist-info/RECORD", "")
    project.write(
        "test_a.py",
        """
        import os
        NEW = os.environ["PYTHONPATH"] == "new"
        def test_broken(): assert not NEW
        def test_fixed(): assert NEW
        def test_milder():
            if NEW: raise ValueError("a clean error")
            os.abort()
        """,
    )
    project.registry(
        """
        - {tests: test_fixed, raises: AssertionError, reason: Old bug.}
        - {tests: test_milder, action: skip, cause: crash, reason: Driver aborts.}
        """
    )
    project.commit()
    for build in ("new", "old"):
        project.pytest("--skipper-results=results", env={"PYTHONPATH": build})
        project.skipper("run", "--skipped", "--results=results", env={"PYTHONPATH": build}, expect=None)
    project.skipper("update", "results", "--add")
    assert project.pytest(env={"PYTHONPATH": "old"}).tally == "1 passed, 1 skipped, 1 xfailed"
    assert project.pytest(env={"PYTHONPATH": "new"}).tally == "1 passed, 2 xfailed"


def test_an_environment_value_never_becomes_a_condition(project):
    project.write("test_a.py", "import os\ndef test_hub(): assert os.environ['MODEL'] == 'private-name'")
    project.registry("- {tests: test_hub, unless: {env: {MODEL: none}}, reason: Needs the hub.}")
    for value in ("private-name", "other"):
        project.pytest("--skipper-results=results", env={"MODEL": value})
    assert "Nothing to change" in project.skipper("update", "results").stdout


def test_a_fix_that_was_tried_on_one_chip_stays_listed_for_the_other(project):
    project.write("test_a.py", "def test_sort(): raise NotImplementedError('aten::sort')")
    project.registry("", "targets: {a1: {device: xpu, chip: A1}, a2: {device: xpu, chip: A2}}")
    project.commit()
    for target in ("a1", "a2"):
        project.pytest(f"--skipper-target={target}", "--skipper-results=results")
    project.skipper("update", "results", "--add", "--commit")
    assert "test_sort" in project.read("skiplists/common.yaml")
    project.write("test_a.py", "def test_sort(): pass")
    project.pytest("--skipper-target=a1")
    assert "`skipper remove --entry` (1):\n  test_a.py::test_sort on a2" in project.skipper("update").stdout
    assert "unless: {target: a1}" in project.read("skiplists/common.yaml")


def test_a_test_that_upstream_expects_to_fail_ends_up_green(project):
    project.write(
        "test_a.py",
        """
        import unittest
        class TestA(unittest.TestCase):
            @unittest.expectedFailure
            def test_x(self): pass
        """,
    )
    project.registry()
    project.pytest(expect=1)
    project.skipper("update", "--add")
    assert project.pytest().tally == "1 passed"
    assert "Nothing to change" in project.skipper("update").stdout
    project.replace("test_a.py", "@unittest.expectedFailure", "")
    project.pytest(expect=0)
    project.skipper("update")
    assert project.listed() == []
