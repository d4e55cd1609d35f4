"""`skipper issues` without --file and --close, and how it talks to GitHub."""

import random

import pytest

from support.github_server import DROP, SITE, TOKEN, GitHub, Reply, complaint, primary_limit, secondary_limit

LISTS = ("closed_but_listed", "fixed_but_open", "moved", "unchecked")


def cite(project, *citations, keys=""):
    entries = [f"- {{tests: test_{n}, reason: Bug {n}., issue: '{it}'{keys}}}" for n, it in enumerate(citations)]
    project.registry("\n".join(entries))


def compared(project, *arguments, expect=0):
    data = project.skipper("issues", "--format", "json", *arguments, expect=expect).json
    return {name: [item["issue"] for item in data[name]] for name in LISTS if data[name]}


def test_each_kind_of_drift(project, github):
    still_open = github.add()
    completed = github.add(state="closed", state_reason="completed")
    duplicate = github.add(state="closed", state_reason="duplicate")
    transferred, deleted, pull_request = github.add(), github.add(), github.add(is_pull_request=True)
    new_home = github.add("acme/driver")
    github.gone["acme/npu", transferred.number] = new_home
    github.gone["acme/npu", deleted.number] = complaint(410, "This issue was deleted")
    private, elsewhere = f"{SITE}/acme/secret/issues/1", "https://gitee.com/ascend/pytorch/issues/4"
    others = [duplicate.url, transferred.url, deleted.url, pull_request.url, private, elsewhere, "NPU-12"]
    cite(project, still_open.url, "#2", f"{SITE}/Acme/NPU/issues/2#issuecomment-1", *others)

    assert compared(project, expect=1) == {
        "closed_but_listed": [completed.url],
        "moved": [duplicate.url, transferred.url],
        "unchecked": [elsewhere, "NPU-12", deleted.url, pull_request.url, private],
    }
    text = project.skipper("issues", expect=1).stdout
    assert f"{completed.url}: closed as completed (2 selectors at skiplists/known.yaml:4, " in text
    assert f"moved to {new_home.url}" in text
    assert github.writes == []


def test_an_unsupported_test_may_cite_an_issue_that_was_turned_down(project, github):
    issue = github.add(state="closed", state_reason="not_planned")
    cite(project, issue.url, keys=", action: skip, cause: unsupported")
    assert compared(project) == {}
    cite(project, issue.url)
    assert compared(project, expect=1) == {"closed_but_listed": [issue.url]}


def test_an_open_issue_is_named_once_all_of_its_tests_are_fixed(project, github):
    fixed, half_fixed, replaced, successor = (github.add() for _ in range(4))
    project.write("test_a.py", "def test_0(): pass\ndef test_1(): pass\ndef test_2(): 1 / 0\ndef test_3(): 1 / 0")
    cite(project, fixed.url, half_fixed.url, half_fixed.url, replaced.url)
    project.commit()
    project.pytest(expect=1)
    assert compared(project) == {"fixed_but_open": [fixed.url]}

    project.skipper("update")
    project.skipper("edit", replaced.url, "--issue", successor.url)
    project.commit()
    assert compared(project) == {"fixed_but_open": [fixed.url]}
    project.skipper("issues", "--close")
    assert github.writes == []


def test_a_test_run_never_asks_github(project, github):
    cite(project, github.add(state="closed").url)
    project.write("test_a.py", "def test_0(): 1 / 0")
    assert project.pytest(expect=0).tally == "1 xfailed"
    assert github.requests == []


@pytest.mark.parametrize(("closed_share", "most_requests"), [(0.05, 90), (1, 90)])
def test_a_thousand_issues_take_few_requests(project, github, closed_share, most_requests):
    rng = random.Random(0)
    issues = [github.add(state=rng.choice(["open", "closed"]), is_pull_request=n % 3 == 0) for n in range(6000)]
    closed = [issue for issue in issues if issue.state == "closed" and not issue.is_pull_request]
    still_open = [issue for issue in issues if issue.state == "open" and not issue.is_pull_request]
    cited_closed = rng.sample(closed, round(1000 * closed_share))
    cite(project, *(issue.url for issue in [*cited_closed, *rng.sample(still_open, 1000 - len(cited_closed))]))
    assert set(compared(project, expect=1)["closed_but_listed"]) == {issue.url for issue in cited_closed}
    assert len(github.requests) <= most_requests


def test_passing_trouble_is_waited_out(project, github):
    cite(project, github.add(state="closed").url)
    github.script["GET"] = [secondary_limit(), DROP, None, primary_limit(0), complaint(502, "Bad Gateway")]
    assert "closed_but_listed" in compared(project, expect=1)


@pytest.mark.parametrize(
    ("script", "token", "message"),
    [
        ([primary_limit(3000)], TOKEN, "rate limit is reached"),
        ([DROP] * 3, TOKEN, "can't be reached"),
        ([complaint(429, "Slow down", retry_after="Tue, 5 Jan 2027 00:00:00 GMT")], TOKEN, "as GitHub's API does"),
        ([Reply(200, [], {"link": '<?page=2>; rel="next"'})] * 2, TOKEN, "in a circle"),
        ([Reply(200, [], {"link": '<//127.0.0.1:port/>; rel="next"'})], TOKEN, "as GitHub's API does"),
        ([Reply(200, "<html>Sign in</html>")], TOKEN, "as GitHub's API does"),
        ([], "ghp_expired", "refuses the token"),
        ([], "two\nlines", "stray character"),
    ],
)
def test_lasting_trouble_is_an_error_and_not_a_clean_bill(project, github, script, token, message):
    cite(project, github.add().url)
    github.script["GET"] = list(script)
    ran = project.skipper("issues", env={"GITHUB_TOKEN": token}, expect=2)
    assert message in ran.stderr and token not in ran.text and not ran.stdout


def test_the_token_goes_to_no_host_that_an_entry_or_a_redirect_names(project, github):
    with GitHub() as other:
        issue = github.add()
        github.gone["acme/npu", 1] = complaint(
            301, "Moved Permanently", location=f"{other.api}/repos/acme/npu/issues/1"
        )
        named = other.api.replace("/api/v3", "/acme/npu/issues/1")
        cite(project, issue.url, named, f"{SITE}/acme/../issues/1")
        assert len(compared(project)["unchecked"]) == 3
        assert other.requests == []
    assert github.tokens_seen == {f"token {TOKEN}"}


def test_the_repository_comes_from_the_remote(project, github):
    issue = github.add(state="closed")
    cite(project, "#1")
    del project.env["GITHUB_REPOSITORY"]
    assert compared(project) == {"unchecked": ["#1"]}
    project.commit()
    project.git("remote", "add", "inhouse", "https://git.example/acme/npu.git")
    assert compared(project) == {"unchecked": ["#1"]}
    project.git("remote", "add", "origin", "git@github.example:acme/npu.git")
    assert compared(project, expect=1) == {"closed_but_listed": [issue.url]}
