"""Whose results are, where they were made and when, with real pytest runs and real git."""

import json
import shutil

import pytest

from support.isolated import load_few_plugins
from support.nights import PASS, TWO_TARGETS

ENTRY = "- {tests: test_a.py::test_a, raises: KeyError, reason: R.}"
PASSING, FAILING = "def test_a(): pass", "def test_a(): raise KeyError"


@pytest.fixture
def listed(project):
    """A project with one xfail, which passes."""
    load_few_plugins(project)
    project.write("test_a.py", PASSING)
    project.write(".gitignore", ".worktrees\nthird_party\n")
    project.registry(ENTRY)
    return project


def removes(project, *arguments, **options):
    """Whether `update` would remove the entry, and what it says."""
    said = project.skipper("update", "--dry-run", *arguments, **options).stdout
    return "Removed (1)" in said, said


def assert_not_counted(project, why, *arguments, **options):
    is_removed, said = removes(project, *arguments, **options)
    assert not is_removed and why in said


def test_results_from_before_the_bug_or_from_another_branch_remove_nothing(listed):
    listed.registry()
    listed.commit()
    listed.pytest("--skipper-results=results")
    listed.write("test_a.py", FAILING)
    listed.registry(ENTRY)
    listed.commit()
    assert_not_counted(listed, "it passed before it was listed", "results")

    listed.git("switch", "-qc", "fix")
    listed.write("test_a.py", PASSING)
    fix = listed.commit()
    listed.pytest()
    listed.git("switch", "-q", "main")
    assert_not_counted(listed, f"its commit {fix[:12]} is not HEAD or an ancestor")
    assert removes(listed, "--trust")[0]
    listed.git("merge", "--no-ff", "-m", "Merge", "fix")
    assert removes(listed)[0]


def test_a_worktree_is_the_same_registry_and_a_nested_repository_is_not(listed):
    listed.commit()
    listed.git("worktree", "add", "-q", ".worktrees/fix")
    listed.pytest("--skipper-results=results", cwd=".worktrees/fix")
    assert removes(listed, "results", cwd=".worktrees/fix")[0]
    assert removes(listed, ".worktrees/fix/results")[0]

    for name in ("test_a.py", "skiplists/known.yaml", "skiplists/skipper.yaml"):
        listed.write(f"third_party/fork/{name}", listed.read(name))
    for command in (["init", "-q"], ["add", "."], ["commit", "-qm", "Fork"]):
        listed.git(*command, cwd="third_party/fork")
    listed.pytest("third_party/fork")
    assert_not_counted(listed, "made for another registry, third_party/fork/skiplists", "--trust")


@pytest.mark.parametrize("has_git", [False, True])
def test_the_projects_of_a_monorepo_dont_mix(listed, has_git):
    for name in "ab":
        shutil.copytree(listed.path / "skiplists", listed.path / name / "skiplists")
        listed.write(f"{name}/test_a.py", PASSING)
    shutil.rmtree(listed.path / "skiplists")
    if has_git:
        listed.commit()
    listed.pytest("--skipper-results=../results", cwd="a")
    assert_not_counted(listed, "made for another registry", "../results", "--trust", cwd="b")
    assert removes(listed, "../results", cwd="a")[0]


def test_without_a_commit_results_count_until_the_registry_changes(listed):
    listed.pytest()
    assert removes(listed)[0]
    listed.registry(f"{ENTRY}\n- {{tests: test_b, reason: R.}}")
    assert_not_counted(listed, "no commit is known for it, and the registry has changed since")


def test_where_git_cant_tell_nothing_is_guessed(listed):
    listed.commit()
    listed.pytest("--skipper-results=results")
    listed.commit()
    listed.git("clone", "-q", "--depth=1", listed.path.as_uri(), "../shallow")
    assert_not_counted(listed, "this clone is shallow", listed.path / "results", cwd="../shallow")
    listed.git("fetch", "-q", "--unshallow", cwd="../shallow")
    assert removes(listed, listed.path / "results", cwd="../shallow")[0]

    # git's own tests use this variable to stand in for a checkout that another user owns.
    not_ours = {"GIT_TEST_ASSUME_DIFFERENT_OWNER": "1", "GIT_CONFIG_NOSYSTEM": "1"}
    assert_not_counted(listed, "dubious ownership", "results", env=not_ours)
    listed.pytest(env=not_ours)
    listed.registry(f"# Edited.\n{ENTRY}")
    assert_not_counted(listed, "git wouldn't name its commit (detected dubious ownership")


def test_a_commit_in_results_is_never_taken_for_a_revision_or_an_option(listed):
    listed.commit()
    listed.pytest("--skipper-results=results")
    (file,) = (listed.path / "results").iterdir()
    header, *rest = file.read_text().splitlines(keepends=True)
    for number, commit in enumerate(["HEAD", "--all", "0" * 40, "a\nb"]):
        changed = {**json.loads(header)["run"], "commit": commit, "id": str(number)}
        listed.write(f"odd/{number}.jsonl", json.dumps({"run": changed}) + "\n" + "".join(rest))
    assert_not_counted(listed, "Not counted (4)", "odd")


def test_a_laptop_doesnt_speak_for_a_declared_target(listed):
    listed.registry(ENTRY, "targets: {ci: {device: cpu}}")
    listed.pytest("--skipper-set=os=macos,machine=aarch64")
    assert_not_counted(listed, "it names no target. Run with --skipper-target and one of ci.", "--trust")


def test_nor_does_a_run_that_contradicts_its_target_or_whose_target_is_gone(nights):
    nights.list(ENTRY, TWO_TARGETS)
    nights.run("a1", set=["chip=B9"], test_a=PASS)
    nights.run("a2", test_a=PASS)
    nights.list(ENTRY, "targets: {a1: {chip: A1}}")
    causes = [note.cause for note in nights.evidence().set_aside]
    assert causes == ["it had chip=B9, and target a1 has A1", "its target a2 isn't declared"]
