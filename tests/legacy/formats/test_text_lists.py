"""Lists with a test on each line, checked against pytest-skip where it is installed."""

import importlib.util
import re

import pytest

from support.legacy_lists import PLAIN_SUITE, imported, skipped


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
        \x1b[1mtest_a.py::TestA::test_x\x1b[0m

        test_a.py::test_x
        test_a.py::test_p[ab] test_a.py::test_p[ba]
        test_a.py::test_p[r"("]@regexp
        FAILED test_a.py::test_x_out
    """
    project.write("xfails.txt", re.sub(r"(?m)^ +", "", lines).replace("\n", "\r\n").encode())
    summary = imported(project, "text", "xfails.txt", "--set", "device=CUDA")
    assert "6 lines read: 2 imported, 1 merged as duplicates, 3 rejected." in summary
    assert re.findall(r"xfails.txt:(\d): rejected", summary) == ["6", "7", "8"] and "text comes before" in summary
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


def test_a_waive_for_unit_tests_names_a_parameter_of_their_wrapper(project):
    project.write(
        "defs/test_unittests.py",
        """
        import pytest
        @pytest.mark.parametrize("case", ['unittest/a/test_b.py::test_c -k "d"', "unittest/e"])
        def test_unittests_v2(case): pass
        """,
    )
    project.write("waives.txt", 'full:sm100/unittest/a/test_b.py::test_c -k "d" TIMEOUT (90) SKIP (see #12)')
    assert "waives.txt:1: TIMEOUT (90)" in imported(project, "waives", "waives.txt")
    assert project.pytest("--skipper-target=sm100,B200").tally == "1 passed, 1 skipped"
    assert project.listed()[0]["issue"] == "#12"


def test_kerass_lines_are_parts_of_an_id(project):
    project.write("sub/test_a.py", PLAIN_SUITE)
    lines = ["stA::test_y", "b/test_a.py::test_x", "_p[a"]
    project.write("excluded_concrete_tests.txt", "\n".join(lines))
    imported(project, "text", "excluded_concrete_tests.txt")
    tests = [test for test, _ in project.outcomes("--skipper-mode=off")]
    assert skipped(project) == {test for test in tests if any(line in f"sub/test_a.py::{test}" for line in lines)}


def test_xfails_are_as_strict_as_their_marks_were(project):
    project.write("pytest.ini", "[pytest]\nxfail_strict = true")
    project.write("test_a.py", PLAIN_SUITE)
    project.write("xfails.txt", "test_a.py::test_x")
    project.write("flaky.txt", "test_a.py::test_x_out")
    imported(project, "text", "xfails.txt")
    imported(project, "text", "flaky.txt", "--action", "xfail", "--no-strict")
    assert project.pytest().tally == "1 failed, 6 passed, 1 xpassed"


@pytest.mark.parametrize(
    ("name", "line", "note"),
    [
        ("skips_win.txt", "test_a.py::test_x", "one kind of machine applies on all"),
        ("lists/lts/a.txt", "test_a.py::test_x", "lists/lts/a.txt:1: lts"),
        ("skips.txt", "tests/test_a.py::test_x", "aren't under the registry's root"),
        ("skips.txt", "test_a.py::TestA", "pytest-skip would pass such a line over"),
        ("skips.txt", "TestA::test_x", "--substrings"),
    ],
)
def test_the_summary_tells_where_the_meaning_may_have_changed(project, name, line, note):
    project.write("test_a.py", PLAIN_SUITE)
    project.write("lists/default/a.txt", "")
    project.write(name, line)
    assert note in project.skipper("import", "text", name).stdout
