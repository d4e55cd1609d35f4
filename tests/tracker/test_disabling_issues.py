"""`skipper import github-issues`."""

from support.github_server import DROP

IMPORT = ("import", "github-issues", "acme/npu", "--label", "skipped")
MULTIPLE = """\
Disable the following tests:
```
test_a (__main__.TestNN): mac, Windows
test_b (__main__.TestNN)
```
test_c (__main__.TestNN)
"""
CASES = """\
### Describe the bug

Cases:
op_ut,third_party.torch-xpu-ops.test.xpu.test_ops_xpu.TestOpsXPU,test_fails_xpu
op_ut,third_party.torch-xpu-ops.test.xpu.test_ops_xpu.TestOpsXPU,test_passes_xpu
~~op_ut,third_party.torch-xpu-ops.test.xpu.test_ops_xpu.TestOpsXPU,test_fixed_xpu~~
op_ut,,third_party.torch-xpu-ops.test.xpu.test_broken_xpu
op_ut,test_ops_xpu.TestOpsXPU,*

op_ut,test_ops_xpu.TestOpsXPU,test_below_xpu
"""


def listed(project):
    return {row["test"]: (row["summary"], row["conditions"]) for row in project.listed()}


def test_pytorchs_issues_become_skips(project, github):
    title = "DISABLED test_x (__main__.TestNN)"
    issue = github.add(title=title, body="Platforms: linux\r\n\r\nIt is flaky.", labels=["skipped"])
    github.add(title="DISABLED MULTIPLE flaky tests", body=MULTIPLE.replace("\n", "\r\n"), labels=["skipped"])
    github.add(title=title.replace("test_x", "test_unlabelled"))
    github.add(title=title.replace("test_x", "test_closed"), labels=["skipped"], state="closed")
    github.add(title=title.replace("test_x", "test_pull"), labels=["skipped"], is_pull_request=True)
    github.add(title="DISABLED pull / linux-build", labels=["skipped"])
    assert "names no test" in project.skipper(*IMPORT).stdout
    assert listed(project) == {
        "TestNN::test_x": ("skip (untriaged)", "when os is linux"),
        "TestNN::test_a": ("skip (untriaged)", "when os is macos or windows"),
        "TestNN::test_b": ("skip (untriaged)", ""),
    }
    assert [row["test"] for row in project.listed("--entry", issue.url)] == ["TestNN::test_x"]


def test_intels_issues_unblock_a_run(project, github):
    github.add(title="[Bug Skip]: new failures", body=CASES, labels=["skipped"])
    methods = {"fails": "1 / 0", "passes": "pass", "fixed": "1 / 0", "below": "1 / 0"}
    source = "".join(f"    def test_{name}_xpu(self): {body}\n" for name, body in methods.items())
    project.write("test/xpu/test_ops_xpu.py", f"class TestOpsXPU:\n{source}")
    project.write("test/xpu/test_broken_xpu.py", "import vendor_sdk")
    project.skipper(*IMPORT, "--set", "device=xpu")
    assert project.pytest("--skipper-set", "device=xpu").tally == "2 failed, 2 xfailed, 1 xpassed"


def test_a_later_import_follows_the_issues(project, github):
    def add(test):
        return github.add(title=f"DISABLED {test} (__main__.TestNN)", body="", labels=["skipped"])

    closing, twin, unlabelled, narrowed, owned = map(add, ("test_a", "test_a", "test_b", "test_c", "test_d"))
    for number in range(120):
        add(f"test_page_{number}")
    project.registry(f"- {{tests: test_by_hand, reason: R., issue: {closing.url}}}")
    project.skipper(*IMPORT)
    project.skipper("edit", owned.url, "--owner", "kernels")
    before = project.files()
    project.skipper(*IMPORT)
    assert project.files() == before

    closing.state, unlabelled.labels, narrowed.body = "closed", [], "Platforms: mac"
    assert "Dropped 3 selectors" in project.skipper(*IMPORT).stdout
    rows = {row["test"]: row for row in project.listed()}
    assert len(rows) == 124 and "TestNN::test_b" not in rows and "test_by_hand" in rows
    assert rows["TestNN::test_a"]["issue"] == twin.url
    assert rows["TestNN::test_c"]["conditions"] == "when os is macos"
    assert rows["TestNN::test_d"]["owner"] == "kernels"


def test_a_failure_halfway_changes_nothing(project, github):
    for number in range(101):
        github.add(title=f"DISABLED test_{number} (__main__.TestNN)", labels=["skipped"])
    project.skipper(*IMPORT)
    before = project.files()
    github.script["GET"] = [None, DROP, DROP, DROP]
    assert "can't be reached" in project.skipper(*IMPORT, expect=2).stderr
    assert project.files() == before


def test_a_label_is_required_and_no_issue_is_no_error(project, github):
    assert "--label" in project.skipper(*IMPORT[:3], expect=2).stderr
    assert "0 lines read" in project.skipper(*IMPORT).stdout
