"""`skipper issues --file` and `--close`."""

import re

import pytest

from support.github_server import DROP, DROP_AFTER, complaint

SUITE = """
    import pytest

    @pytest.mark.parametrize("size", range(3))
    def test_sort(size): raise NotImplementedError("no kernel for aten::sort")

    def test_scan(): raise ValueError("scan is wrong")
"""
ENTRIES = """
    - {tests: test_a.py::test_sort, raises: NotImplementedError, reason: There is no sort.}
    - {tests: test_a.py::test_scan, raises: ValueError, reason: The scan is wrong.}
"""


@pytest.fixture
def failing(project, github):
    project.write("test_a.py", SUITE)
    project.registry(ENTRIES)
    project.commit()
    project.pytest("--skipper-results", "results", "--skipper-target", "a2", expect=0)
    return project


def citations(project):
    return {row["test"].partition("::")[2]: row["issue"] for row in project.listed()}


def test_filing_opens_one_issue_for_each_cause_and_only_once(failing, github):
    before = failing.files()
    assert "Would open" in failing.skipper("issues", "results", "--file", "--dry-run").stdout
    assert github.writes == [] and failing.files() == before

    failing.skipper("issues", "results", "--file", "--limit", "1")
    (issue,) = github.issues["acme/npu"]
    assert citations(failing) == {"test_sort": issue.url, "test_scan": None}
    assert "aten::sort" in issue.title and "blocks 3 tests" in issue.body and "`a2`" in issue.body
    command = re.search(r"(?m)^pytest (.*)", issue.body)[1]
    assert failing.pytest(*command.replace("'", "").split(), expect=1).tally == "1 failed"

    for _ in range(2):
        failing.skipper("issues", "results", "--file")
        assert len(github.issues["acme/npu"]) == 2


@pytest.mark.parametrize("may_set_labels", [True, False])
def test_a_run_that_is_cut_off_leaves_no_duplicate(failing, github, may_set_labels):
    github.may_set_labels = may_set_labels
    github.script["POST"] = [DROP_AFTER]
    failing.skipper("issues", "results", "--file", "--limit", "1", expect=2)
    assert set(citations(failing).values()) == {None}

    # Without results the cause has another name, and is known by its entry.
    failing.run("rm", "-r", ".pytest_cache")
    assert "Found" in failing.skipper("issues", "--file").stdout
    sort, scan = github.issues["acme/npu"]
    assert citations(failing) == {"test_sort": sort.url, "test_scan": scan.url}


def test_the_issues_that_were_opened_are_cited_when_a_later_one_fails(failing, github):
    github.script["POST"] = [None, complaint(403, "Resource not accessible by integration")]
    assert "issues: write" in failing.skipper("issues", "results", "--file", expect=2).stderr
    assert citations(failing) == {"test_sort": github.issues["acme/npu"][0].url, "test_scan": None}


def test_a_stamp_that_an_outsider_copied_counts_for_nothing(failing, github):
    preview = failing.skipper("issues", "results", "--file", "--dry-run").stdout
    copy = github.add(body=re.search("<!-- skipper .* -->", preview)[0], author="outsider")
    failing.skipper("issues", "results", "--file", "--limit", "1")
    assert citations(failing)["test_sort"] not in (None, copy.url)


def test_text_from_tests_mentions_nobody_and_closes_nothing(project, github):
    text = "@team ``` fixes #7 --> " + "long " * 30_000
    project.write("test_a.py", "import pytest\n@pytest.mark.parametrize('x', ['`@lead`'])\ndef test_a(x): assert 0")
    project.registry(f"- {{tests: 'test_a.py::test_a[`@lead`]', reason: '{text}'}}")
    project.skipper("issues", "--file")
    (issue,) = github.issues["acme/npu"]
    outside_code = re.sub(r"(?ms)^(`{3,})\n.*?\n\1$|(`+) ?.*?\2", "", issue.body)
    assert "@team" in issue.body and "@lead" in issue.body
    assert not re.search(r"@\w|#\d", issue.title + outside_code)


def fix_sort(project):
    project.replace("test_a.py", 'raise NotImplementedError("no kernel for aten::sort")', "pass")
    project.commit("Add a sort kernel")
    project.pytest("--skipper-results", "results", "--skipper-target", "a2", expect=1)


def test_closing_waits_for_the_entries_to_go_from_every_named_branch(failing, github):
    failing.skipper("issues", "results", "--file", "--limit", "1")
    (issue,) = github.issues["acme/npu"]
    failing.commit("Cite the issue")
    failing.git("branch", "release")
    fix_sort(failing)
    assert issue.url in failing.skipper("issues", "results", "--close").stdout
    failing.skipper("update", "results", "--commit")
    assert "release still cites it" in failing.skipper("issues", "results", "--close", "--branch", "release").stdout
    assert "Would close" in failing.skipper("issues", "results", "--close", "--dry-run").stdout
    assert "no revision" in failing.skipper("issues", "--close", "--branch", "relaese", expect=2).stderr
    assert issue.state == "open"

    github.script["PATCH"] = [DROP]
    failing.skipper("issues", "results", "--close", expect=2)
    failing.skipper("issues", "results", "--close")
    (comment,) = issue.comments
    assert issue.state == "closed" and "passed on a2" in comment

    issue.state, issue.state_reason = "open", "reopened"
    assert "reopened" in failing.skipper("issues", "results", "--close").stdout
    assert issue.state == "open"


def test_an_issue_whose_url_was_never_merged_is_not_closed(failing, github):
    failing.skipper("issues", "results", "--file", "--limit", "1")
    failing.git("checkout", "skiplists")
    failing.skipper("issues", "--close")
    assert github.issues["acme/npu"][0].state == "open"


def test_another_registry_of_the_repository_leaves_the_issue_alone(failing, github):
    failing.skipper("issues", "results", "--file", "--limit", "1")
    failing.write("other/skiplists/skipper.yaml", "version: 1")
    failing.write("other/test_a.py", SUITE.replace("raise NotImplementedError", "str"))
    failing.commit("Add a project whose tests have the same names, and pass")
    failing.pytest("--skipper-results", "results", "-k", "sort", cwd="other", expect=0)
    failing.skipper("issues", "results", "--close", cwd="other")
    assert github.issues["acme/npu"][0].state == "open"


def test_only_a_commit_that_took_the_tests_off_closes_without_results(project, github):
    project.registry()
    project.commit()
    project.git("branch", "older")
    project.registry(ENTRIES)
    project.skipper("issues", "--file", "--limit", "1")
    project.commit()
    (issue,) = github.issues["acme/npu"]

    project.git("checkout", "older")
    project.skipper("issues", "--close")
    project.git("checkout", "main")
    project.skipper("remove", "--entry", issue.url)
    assert "HEAD still cites it" in project.skipper("issues", "--close").stdout
    assert issue.state == "open"
    project.commit()
    project.skipper("issues", "--close")
    assert issue.state == "closed"


def test_an_issue_stays_open_while_its_cause_blocks_other_tests(project, github):
    project.write("test_a.py", SUITE)
    project.registry()
    project.commit()
    project.pytest("--skipper-results", "results", "-k", "sort", expect=1)
    project.skipper("issues", "results", "--file")
    project.write("test_b.py", SUITE)
    fix_sort(project)
    project.skipper("issues", "results", "--close")
    assert github.issues["acme/npu"][0].state == "open"
