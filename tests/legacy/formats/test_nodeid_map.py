"""Node ids as the keys of JSON or of Python dicts."""

import json

import pytest

from support.legacy_lists import PLAIN_SUITE, imported, skipped

TESTS = {
    "test_a.py::test_p[b*]": {"category": "gap", "reason": "No  kernel.", "issue": "https://example.org/x"},
    "test_a.py::test_x": {"reason": "", "issue": 12.0},
    "test_a.py::TestA::test_y": {"reason": ["not", "text"]},
}
AS_OBJECT = json.dumps({"_comment": "Sorted by hand.", **TESTS}, indent=1)
RECORDS = [{"nodeid": test, **value} for test, value in TESTS.items()]
AS_LINES = "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS))


@pytest.mark.parametrize("content", [AS_OBJECT, AS_LINES, json.dumps(RECORDS)], ids=["object", "lines", "array"])
def test_json_skips_exact_ids_and_names_what_it_didnt_read(project, content):
    project.write("test_a.py", PLAIN_SUITE)
    project.write("disabled.json", content.encode())
    summary = imported(project, "nodeid-map", "disabled.json")
    assert "3 lines read: 2 imported, 0 merged as duplicates, 1 rejected." in summary
    assert "the field 'category'" in summary
    assert skipped(project) == {"test_p[b*]", "test_x"}
    assert {(row["reason"], row["issue"]) for row in project.listed()} == {
        ("No kernel.", "https://example.org/x"),
        ("No reason given; see the issue.", "#12"),
    }


def test_a_dicts_name_gives_its_action(project):
    project.write("pytest.ini", "[pytest]\nxfail_strict = true")
    project.write("test_a.py", PLAIN_SUITE)
    project.write(
        "plugin.py",
        """
        open("ran", "w")
        WHY = "Wrong dtype."
        NODEIDS_THAT_FAIL: dict = {
            "test_a.py::test_p[ab]": WHY,
            "test_a.py::test_p[ba]": ("Only with the old version.", False),
            "test_a.py::test_p[a b]": ("Only with some versions.", is_old()),
        }
        NODEIDS_THAT_MAY_FAIL = {"test_a.py::TestA::test_x": "Flaky."}
        NODEIDS_TO_SKIP = {"test_a.py::TestA::test_y": "Crashes."}
        NODEIDS_PATHS_TO_SKIP = {"test_a.py::test_x": "Private."}
        NODEIDS_TO_SKIP_WHEN_SHARDED = {"test_a.py::test_p[b*]": "Order."}
        OTHER_FAILURES = ["test_a.py::test_x"]
        """,
    )
    summary = imported(project, "nodeid-map", "plugin.py")
    for line in ("plugin.py:6: rejected", "plugin.py:11: rejected", "plugin.py:12: OTHER_FAILURES"):
        assert line in summary
    assert {test: outcome for test, outcome in project.outcomes() if outcome != "PASSED"} == {
        "test_p[ab]": "FAILED",
        "TestA::test_x": "XPASS",
        "TestA::test_y": "SKIPPED",
        "test_x": "SKIPPED",
        "test_x_out": "SKIPPED",
    }
    assert not (project.path / "ran").exists()


def test_a_name_that_says_nothing_needs_the_option(project):
    project.write("ids.py", 'KNOWN = {"test_a.py::test_x": "Wrong."}')
    assert "give --action" in project.skipper("import", "nodeid-map", "ids.py", expect=2).stderr
    assert "import with --strict" in project.skipper("import", "nodeid-map", "ids.py", "--action", "xfail").stdout
    assert project.listed()[0]["action"] == "xfail"
