"""`--skipper-only` and `--skipper-mode=sample`, which run a part of what is listed."""

import shlex

import pytest

FIXABLE = """
import os, pytest
@pytest.mark.parametrize("n", range(8))
def test_add(n): assert os.environ.get("FIXED")
@pytest.mark.parametrize("n", range(8))
def test_mul(n): assert False
def test_unlisted(): pass
"""


def ran_tests(project):
    """The ids of the listed tests that the last run didn't leave out."""
    return {record["test"] for record in project.records() if record.get("verdict") in ("xfailed", "newly_passing")}


def listing(*selectors):
    return f"- {{tests: [{', '.join(map(repr, selectors))}], raises: AssertionError, reason: Known.}}\n"


@pytest.fixture
def two_files(project):
    """One entry lists each `test_add` by itself, and one lists every `test_mul` at once."""
    for name in "ab":
        project.write(f"test_{name}.py", FIXABLE)
    adds = [f"test_{name}.py::test_add[{n}]" for name in "ab" for n in range(8)]
    project.registry(listing(*adds) + listing("test_a.py::test_mul", "test_b.py::test_mul"))
    project.commit()
    return project


def test_a_sample_is_three_tests_of_each_entry_on_every_shard_and_worker(two_files):
    ran = two_files.pytest("--skipper-mode=sample", expect=0)
    assert ran.tally == "2 passed, 26 skipped, 6 xfailed"
    assert "skipper: the sample left out 26 xfails" in ran.stdout
    sample = ran_tests(two_files)
    assert sum("test_add" in test for test in sample) == 3

    assert two_files.pytest("--skipper-mode=sample", "-n2", expect=0).stdout.count("left out 26 xfails") == 1
    assert ran_tests(two_files) == sample
    for shards in (["test_a.py", "test_b.py"], ["-k1 or 2 or 3", "-knot (1 or 2 or 3)"]):
        together = set()
        for shard in shards:
            two_files.pytest("--skipper-mode=sample", shard, expect=0)
            together |= ran_tests(two_files)
        assert together == sample


def test_the_sample_rotates_with_the_commit(project):
    project.write("test_a.py", FIXABLE)
    project.registry(listing("test_add") + listing(*(f"test_mul[{n}]" for n in range(8))), "policy: {sample: 6}")
    seen = set()
    # Each commit leaves a test out with a chance of 1 in 4, so that 20 in a row do about once in 10**11 runs.
    for _ in range(20):
        project.commit()
        project.pytest("--skipper-mode=sample", expect=0)
        assert len(ran_tests(project)) == 12
        seen |= ran_tests(project)
        if len(seen) == 16:
            break
    assert len(seen) == 16


def test_selectors_that_match_nothing_take_no_place_in_the_sample(project):
    project.write("test_a.py", FIXABLE)
    stale = [f"{file}::test_gone_{n}" for file in ("test_a.py", "test_gone.py") for n in range(50)]
    project.registry(listing(*stale, "test_a.py::test_add") + listing("test_mul"))
    assert project.pytest("--skipper-mode=sample", "test_a.py", expect=0).tally == "1 passed, 10 skipped, 6 xfailed"


def test_a_fix_in_the_sample_gives_the_command_that_runs_the_rest(two_files):
    fixed = {"FIXED": "1"}
    ran = two_files.pytest("--skipper-mode=sample", env=fixed, expect=1)
    assert ran.tally == "3 failed, 2 passed, 26 skipped, 3 xfailed"
    (command,) = {line for line in ran.stdout.splitlines() if line.startswith("  pytest ")}
    rest = two_files.pytest(*shlex.split(command)[1:], env=fixed | {"SKIPPER_MODE": "sample"}, expect=1)
    assert rest.tally == "16 failed, 18 deselected"
    assert set(two_files.results().values()) == {"newly_passing"}


def test_what_a_sample_left_out_is_not_evidence(two_files):
    two_files.pytest("--skipper-mode=sample", env={"FIXED": "1"})
    two_files.skipper("update")
    assert two_files.read("skiplists/known.yaml").count("test_add") == 13


ENTRIES = """
- {tests: [test_fixed, test_known, test_crashes], action: skip, cause: slow, issue: "https://github.com/o/r/issues/7", reason: Slow.}
- {tests: test_crashes, action: skip, cause: crash, reason: Aborts.}
- {tests: test_xfail, issue: "https://github.com/o/r/issues/7", reason: Known.}
"""  # noqa: E501


@pytest.mark.parametrize(
    ("arguments", "tally"),
    [
        (["--skipper-only=skiplists/known.yaml:3"], "1 skipped, 2 deselected, 1 xfailed, 1 xpassed"),
        (["--skipper-only=known.yaml:5", "--skipper-mode=fast"], "4 deselected, 1 xfailed"),
        (["--skipper-only=#7", "-n1"], "1 skipped, 2 xfailed, 1 xpassed"),
    ],
)
def test_only_runs_just_the_tests_of_an_entry(project, arguments, tally):
    project.write(
        "test_a.py",
        """
        import os
        def test_fixed(): pass
        def test_known(): assert False
        def test_crashes(): os.abort()
        def test_xfail(): assert False
        def test_unlisted(): assert False
        """,
    )
    project.registry(ENTRIES)
    assert project.pytest(*arguments, expect=0).tally == tally


def test_only_imports_no_module_that_the_entry_cant_reach(project):
    project.write("test_a.py", "def test_x(): assert False")
    project.write("test_b.py", "import os\nos.abort()")
    project.registry("- {tests: test_a.py::test_x, reason: Known.}")
    assert project.pytest("--skipper-only=known.yaml:3", expect=0).tally == "1 xfailed"


def test_only_refuses_an_entry_that_it_cant_find(project):
    project.write("test_a.py", "def test_x(): pass")
    assert "there is no registry here" in project.pytest("--skipper-only=#8", expect=4).stderr
    project.registry(ENTRIES)
    assert "no entry is at '#8' or cites it" in project.pytest("--skipper-only=#8", expect=4).stderr
    assert "mode is off" in project.pytest("--skipper-only=#7", "--skipper-mode=off", expect=4).stderr
