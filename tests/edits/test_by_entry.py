"""edit, remove --entry and list --entry, and removing a test in one place only."""

import json
import os
import random

import pytest

from skip_registry.edits.draft import Draft
from skip_registry.edits.narrowing import Where
from skip_registry.edits.removal import Removal
from skip_registry.model.selector import Selector
from skip_registry.model.unittest_names import as_node_id
from skip_registry.store.loader import load
from support.random_registries import OWN_FACTS, TARGETS, effect, random_entry, run_facts

ENTRIES = """
    - tests: [test_a, test_b]   # Both sort.
      reason: No sort.
      raises: NotImplementedError
      issue: https://github.com/acme/npu/issues/412
      when: {chip: [A1, A2]}

    - tests: test_c
      reason: No msort.
      issue: '#412'

    - tests: test_d
      reason: Aborts.
      action: skip
      cause: crash
"""


def listed(project, *arguments):
    return [(row["test"], row["conditions"]) for row in project.listed(*arguments)]


@pytest.mark.parametrize(
    ("reference", "tests"),
    [
        ("skiplists/known.yaml:3", ["test_a", "test_b"]),
        ("known.yaml:7:", ["test_a", "test_b"]),
        ("#412", ["test_a", "test_b", "test_c"]),
        ("https://github.com/Acme/npu/issues/412#issuecomment-1", ["test_a", "test_b", "test_c"]),
    ],
)
def test_an_entry_is_named_by_any_of_its_lines_or_by_its_issue(project, reference, tests):
    project.env["GITHUB_REPOSITORY"] = "acme/npu"
    project.registry(ENTRIES)
    assert [row["test"] for row in project.listed("--entry", reference)] == tests


@pytest.mark.parametrize(
    ("reference", "message"),
    [
        ("known.yaml:8", "no entry is at this line"),
        ("known.yaml:18", "no entry is at this line"),
        ("flow.yaml:2", "several entries start on this line"),
        ("other.yaml:3", "not a file of"),
        ("#41", "or cites it"),
        ("#412", "of this project and of acme/npu"),
    ],
)
def test_a_reference_to_no_entry_removes_nothing(project, reference, message):
    project.registry(ENTRIES)
    project.replace("skiplists/known.yaml", "cause: crash\n", "cause: crash\nwhen:\n    os: linux\n")
    on_one_line = "[{tests: test_e, reason: E.}, {tests: test_f, reason: F.}]"
    project.write("skiplists/flow.yaml", f"version: 1\nentries: {on_one_line}")
    before = project.files()
    assert message in project.skipper("remove", "--entry", reference, expect=2).stderr
    assert project.files() == before


def test_a_number_that_two_repositories_share_is_refused(project):
    project.registry(ENTRIES.replace("'#412'", "pytorch/pytorch#412"))
    assert "acme/npu and of pytorch/pytorch" in project.skipper("list", "--entry", "#412", expect=2).stderr


def test_a_number_is_the_projects_own_issue_and_not_upstreams(project):
    project.registry(ENTRIES.replace("acme/npu", "pytorch/pytorch"))
    project.commit()
    project.git("remote", "add", "origin", "git@github.example:acme/npu.git")
    assert listed(project, "--entry", "#412") == [("test_c", "")]
    assert [test for test, _ in listed(project, "--entry", "pytorch/pytorch#412")] == ["test_a", "test_b"]


def test_removing_the_entries_of_an_issue_for_every_chip(project):
    project.env["GITHUB_REPOSITORY"] = "acme/npu"
    project.registry(ENTRIES)
    assert "known.yaml:3: removed 2 selectors (No sort.)" in project.skipper("remove", "--entry", "#412").stdout
    assert listed(project) == [("test_d", "")]


def test_removing_an_entry_for_one_chip_keeps_its_lines(project):
    project.registry(ENTRIES)
    before = project.read("skiplists/known.yaml")
    project.skipper("remove", "--entry", "known.yaml:3", "--set", "chip=A1")
    assert project.read("skiplists/known.yaml") == before.replace("[A1, A2]", "A2")


def test_removing_a_test_for_one_chip_keeps_it_for_the_other(project):
    project.registry(ENTRIES)
    assert "still listed when chip is A2" in project.skipper("remove", "test_a", "--set", "chip=A1").stdout
    rows = {row["test"]: row for row in project.listed()}
    assert (rows["test_a"]["conditions"], rows["test_b"]["conditions"]) == ("when chip is A2", "when chip is A1 or A2")
    assert rows["test_a"]["issue"] == rows["test_b"]["issue"]


def test_a_test_that_stays_listed_elsewhere_keeps_its_comment(project):
    project.registry("- tests:\n    - 'test_a[x #1]'  # Only on big inputs.\n    - test_b\n  reason: R.")
    project.skipper("remove", "test_a[x #1]", "--set", "chip=A1")
    assert listed(project, "test_a") == [("test_a[x #1]", "unless chip is A1")]
    assert "- 'test_a[x #1]'  # Only on big inputs.\n" in project.read("skiplists/known.yaml")


def test_removing_a_test_on_each_target_in_turn_leaves_nothing(project):
    project.registry("- {tests: test_a, reason: R.}", "targets: {a1: {chip: A1}, a2: {chip: A2}}")
    project.skipper("remove", "test_a", "--target", "a1")
    assert listed(project) == [("test_a", "unless target is a1")]
    project.skipper("remove", "test_a", "--target", "a2")
    assert listed(project) == []


@pytest.mark.parametrize(
    ("file", "source", "stays"),
    [
        ("test_b.py", "def test_other(): pass", False),
        ("test_b.py", "def test_x(): pass", True),
        ("test_a.py", "def test_x(): pass\nclass TestA:\n    def test_x(self): pass", True),
    ],
)
def test_a_name_without_a_file_stays_while_another_test_shares_it(project, file, source, stays):
    project.registry("- {tests: test_x, reason: R.}")
    project.write("test_a.py", "def test_x(): pass")
    project.write(file, source)
    project.skipper("remove", "test_a.py::test_x")
    assert bool(project.listed()) == stays
    assert "runs normally" in project.skipper("explain", "test_a.py::test_x").stdout


@pytest.mark.parametrize("seed", range(int(os.environ.get("PROPERTY_SEEDS", "150"))))
def test_removing_a_test_somewhere_changes_nothing_else(tmp_path, seed):
    rng = random.Random(seed)
    for file in ("test_a.py", "test_b.py"):
        (tmp_path / file).write_text("def test_x(): pass\ndef test_y(): pass")
    entries = json.dumps({"version": 1, "entries": [random_entry(rng) for _ in range(4)]})
    manifest = json.dumps({"version": 1, "targets": TARGETS})
    before = load(tmp_path / "skiplists", {"known.yaml": entries.encode(), "skipper.yaml": manifest.encode()})
    removed_test, target = rng.choice(list(OWN_FACTS)), rng.choice(list(TARGETS))
    if rng.random() < 0.5 or "device" in OWN_FACTS[removed_test]:
        where, targets = Where({"target": [target]}, run_facts(target)), [target]
    else:
        device = TARGETS[target]["device"]
        where = Where({"device": [device]}, {"device": device})
        targets = [name for name in TARGETS if TARGETS[name]["device"] == device]

    draft = Draft(before)
    removal = Removal(draft, where)
    removal.remove_tests(Selector.of(removed_test), removed_test, {"dtype": None} | OWN_FACTS[removed_test])
    removal.flush()
    after = draft.result()

    for test in OWN_FACTS:
        for name in TARGETS:
            is_removed = test == removed_test and name in targets
            assert effect(after, test, name) == (None if is_removed else effect(before, test, name))


def test_edit_changes_only_the_lines_of_its_keys(project):
    project.registry(ENTRIES)
    before = project.read("skiplists/known.yaml")
    arguments = ("--owner", "@kernels", "--within", "abs=1e-5,rel=0.5", "--clear", "raises")
    assert "changed" in project.skipper("edit", "skiplists/known.yaml:4", *arguments).stdout
    added = "A2]}\n  within: {abs: 0.00001, rel: 0.5}\n  owner: '@kernels'\n"
    assert project.read("skiplists/known.yaml") == before.replace("  raises: NotImplementedError\n", "").replace(
        "A2]}\n", added
    )


def test_a_new_action_takes_along_the_keys_that_mean_nothing_beside_it(project):
    project.registry(ENTRIES)
    project.skipper("edit", "known.yaml:13", "--action", "xfail", "--at", "assert total")
    project.skipper("edit", "known.yaml:3", "--cause", "hang")
    rows = {row["test"]: row["summary"] for row in project.listed()}
    assert (rows["test_a"], rows["test_d"]) == ("skip (hang)", "xfail")
    assert "assert total" in project.skipper("explain", "test_d").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "nothing to change"),
        (["--clear", "reason"], "unknown key to clear"),
        (["--reason", ""], "reason is missing"),
        (["--action", "allow"], "an allow needs a signature"),
        (["--within", "0.1"], "abs=0.01"),
    ],
)
def test_edit_refuses_what_would_be_invalid(project, arguments, message):
    project.registry(ENTRIES)
    before = project.files()
    assert message in project.skipper("edit", "known.yaml:9", *arguments, expect=2).stderr
    assert project.files() == before


@pytest.mark.parametrize(
    ("text", "node_id"),
    [
        ("TestNNCUDA.test_add_cuda", "TestNNCUDA::test_add_cuda"),
        ("nn.test_conv.TestConv.test_pad_0.5", "TestConv::test_pad_0.5"),
        ("test_add (__main__.TestNN)", "TestNN::test_add"),
        ("test_add (test_nn.TestNN.test_add)", "TestNN::test_add"),
        ("PYTORCH_TEST_WITH_SLOW=1 python test/test_nn.py TestNN.test_add", "test/test_nn.py::TestNN::test_add"),
        ("test_doc.py::Module.test_thing", "test_doc.py::Module.test_thing"),
        ("Old.test_ops.py", "Old.test_ops.py"),
    ],
)
def test_the_names_that_unittest_and_torch_print(text, node_id):
    assert as_node_id(text) == node_id


def test_explain_takes_a_dotted_name(project):
    project.registry("- {tests: TestNN::test_add, when: {device: cuda}, reason: R.}")
    assert "any target: xfail" in project.skipper("explain", "TestNNCUDA.test_add_cuda_float32").stdout


def test_two_branches_that_each_add_an_entry_merge_as_a_rule(project):
    entries = [f"- tests: test_old_{number}\n  reason: Bug {number}.\n" for number in range(20)]
    project.registry("\n".join(entries))
    base = project.read("skiplists/known.yaml").encode()
    registry = load(project.path / "skiplists")
    project.write("base", base)

    def branch(name):
        draft = Draft(registry)
        draft.add("known.yaml", {"tests": [f"test_ops.py::test_{name}"], "reason": "No kernel."})
        return project.write(name, draft.snapshot()["known.yaml"])

    pairs = [(branch(f"conv{number}d"), branch(f"conv{number}d_out")) for number in range(60)]
    conflicts = [project.run("git", "merge-file", "-p", ours, "base", theirs).returncode for ours, theirs in pairs]
    assert conflicts.count(0) >= 52
