"""What every import does, whatever its source."""

import json
import re

import pytest

from skip_registry.analysis.claim import Claim
from skip_registry.analysis.issue_mentions import comment_text


@pytest.mark.parametrize(
    ("form", "content", "message"),
    [
        ("pytorch-json", '{\n"a (b.C)": ["", []],\n}', "list:[23]: this is not valid JSON"),
        ("ascend-json", "", "list:1: the file is empty"),
        ("text", "test_a\n驱".encode("gbk"), "list:2: this is not UTF-8"),
        ("nodeid-map", '{"nodeid": "a.py::test_a"}\n{"nodeid"', "list:2: this is not valid JSON"),
        ("junit", "<testsuite>\n<testcase", "list:2: this is not valid XML"),
        ("junit", '<!DOCTYPE a [<!ENTITY a "b">]><testsuite/>', "list:1: the file declares an entity"),
        ("text", "# Only a comment.", "nothing was imported"),
        ("pytorch-json", '{"a.py::test_a": {"reason": ""}}', "(?s)import nodeid-map.*nothing was imported"),
        ("python", "skip_dict = {\n(", r"list:\d: this is not valid Python"),
    ],
)
def test_a_file_that_cant_be_read_changes_nothing(project, form, content, message):
    project.write("list", content)
    assert re.search(message, project.skipper("import", form, "list", expect=2).stderr)
    assert list(project.files(".")) == ["list"]


def test_two_releases_lists_are_merged(project):
    keys = {f"test_{number} (__main__.TestA)": ["", []] for number in range(50)}
    project.write("old.json", json.dumps(keys | {"test_old (__main__.TestA)": ["", []]}))
    project.write("new.json", json.dumps(keys | {"test_new (__main__.TestA)": ["", []]}))
    for name in ("old", "new", "old"):
        summary = project.skipper("import", "ascend-json", f"{name}.json", "--set", f"target={name}", "--into", name)
    assert "0 imported, 51 merged" in summary.stdout
    conditions = {row["test"]: row["conditions"] for row in project.listed()}
    assert len(project.listed()) == len(conditions) == 52
    assert conditions["TestA::test_old"].endswith("target is old")
    assert conditions["TestA::test_new"].endswith("target is new")
    assert conditions["TestA::test_7"].endswith("target is new or old")


def test_a_line_is_no_duplicate_of_an_entry_for_another_machine(project):
    project.registry()
    entry = "{tests: test_x, action: skip, cause: crash, reason: Crashes.}"
    project.write("skiplists/npu.yaml", f"version: 1\nwhen: {{accelerator: npu}}\nentries: [{entry}]")
    project.write("skips.txt", "test_x")
    assert "1 imported" in project.skipper("import", "text", "skips.txt").stdout


def test_imported_text_is_redacted(project):
    token = "ghp_" + "a1B2" * 9
    project.write("skips.txt", f"# Fails with {token}, see https://me:hunter2pw@example.org/issues/1\ntest_x")
    project.skipper("import", "text", "skips.txt")
    written = project.read("skiplists/imported/skips.yaml")
    assert "Fails with" in written and token not in written and "hunter2pw" not in written


@pytest.mark.parametrize(
    ("comment", "reason", "issue"),
    [
        ("# No kernel. https://example.org/a/b/issues/7", "No kernel.", "https://example.org/a/b/issues/7"),
        ("# https://example.org/bugs/7: no kernel", "no kernel", "https://example.org/bugs/7"),
        ("# skipped due to #2309, no kernel", "skipped due to #2309, no kernel", "#2309"),
        ("#2309", "", "#2309"),
        ("# As in pytorch/pytorch#180969", "As in pytorch/pytorch#180969", "pytorch/pytorch#180969"),
        ("# https://example.org/a/b/blob/7/issues/7.py#L7", "https://example.org/a/b/blob/7/issues/7.py#L7", None),
        ("# https://docs.example.org/2.12/a.html", "https://docs.example.org/2.12/a.html", None),
        ("# frame #2 is wrong", "frame #2 is wrong", None),
    ],
)
def test_which_part_of_a_comment_is_its_issue(comment, reason, issue):
    claim = Claim().explained_by([comment_text(comment)])
    assert (claim.reason, claim.issue) == (reason, issue)
