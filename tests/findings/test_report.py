"""`skipper report`, over shards and targets."""

import shutil

import pytest

SUITE = """
import os
def test_fixed_on_cpu(): assert os.environ["SKIPPER_TARGET"] == "cpu"
def test_changed(): raise KeyError("`code` <b>@team</b>\\n::error::")
def test_new(): assert False
def test_fine(): pass
"""


@pytest.fixture
def recorded(project):
    project.write("test_a.py", SUITE)
    project.registry(
        """
        - {tests: test_a.py::test_fixed_on_cpu, reason: Known.}
        - {tests: [test_changed, test_a.py::test_gone], raises: ValueError, reason: Known.}
        """,
        "targets: {cpu: {device: cpu}, gpu: {device: cuda}, npu: {device: npu}}",
    )
    for target, shard in (("cpu", "fixed"), ("cpu", "not fixed"), ("gpu", "test")):
        project.pytest("-k", shard, env={"SKIPPER_TARGET": target, "SKIPPER_RESULTS": "results"})
    return project


def test_it_names_fixes_changes_and_silent_targets(recorded):
    report = recorded.report("results", expect=1)
    (fixed,) = report["newly_passing"]
    assert (fixed["test"], fixed["file"], fixed["line"]) == ("test_a.py::test_fixed_on_cpu", "skiplists/known.yaml", 3)
    assert (fixed["passes_on"], fixed["fails_on"]) == (["cpu"], ["gpu"])
    assert [item["test"] for item in report["changed_failures"]] == ["test_a.py::test_changed"]
    assert [(item["test"], item["targets"]) for item in report["new_failures"]] == [
        ("test_a.py::test_new", ["cpu", "gpu"])
    ]
    assert (report["missing_targets"], report["unmatched"]) == ([{"target": "npu"}], [])
    assert recorded.report()["missing_targets"] == []
    assert (
        "passes on cpu (backend use unobserved); still fails on gpu"
        in recorded.skipper("report", "results", expect=1).stdout
    )
    markdown = recorded.skipper("report", "results", "--format", "markdown", expect=1).stdout
    assert "`` KeyError: '`code` <b>@team</b>\\n::error::' ``" in markdown

    recorded.pytest(env={"SKIPPER_TARGET": "npu", "SKIPPER_RESULTS": "results"})
    assert [item["selector"] for item in recorded.report("results")["unmatched"]] == ["test_a.py::test_gone"]


def test_results_need_no_registry_and_count_once(recorded):
    shutil.copytree(recorded.path / "results", recorded.path / "copy")
    shutil.rmtree(recorded.path / "skiplists")
    report = recorded.report("results", "copy", expect=1)
    assert (report["summary"]["runs"], report["newly_passing"][0]["line"]) == (3, 3)


def test_a_file_cut_off_in_mid_line_gives_what_it_holds(recorded):
    last = max((recorded.path / "results").iterdir())
    content = last.read_bytes()
    last.write_bytes(content[: content.index(b'{"test":"test_a.py::test_new"') + 30])
    report = recorded.report(last, expect=1)
    assert report["summary"]["verdicts"] == {"xfailed": 1, "changed_failure": 1}
    assert (report["unfinished"][0]["partial"], report["unfinished"][0]["lost"]) == (True, 2)

    for newline in (b"\r\n\r\n", b"\r"):
        last.write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", newline))
        assert recorded.report(last)["unfinished"] == []
    last.write_bytes(content.replace(b'"xfailed"', b"oops"))
    assert f"{last.name}:4: this is not a line" in recorded.skipper("report", last, expect=2).stderr
    last.write_bytes(content.replace(b'"version":1', b'"version":2'))
    assert "Upgrade" in recorded.skipper("report", last, expect=2).stderr


def test_having_no_results_is_status_2(project):
    project.registry()
    project.write("empty/readme.txt", "")
    for arguments in ([], ["empty"], ["nowhere"]):
        assert "no " in project.skipper("report", *arguments, expect=2).stderr


def test_the_last_run_is_found_in_a_moved_cache_and_outlives_collect_only(project):
    project.write("pytest.ini", "[pytest]\ncache_dir = build/elsewhere")
    project.write("test_a.py", "def test_x(): pass")
    project.registry("- {tests: test_x, reason: Known.}")
    project.pytest(expect=1)
    project.pytest("--collect-only", expect=0)
    project.pytest("--fixtures", expect=0)
    assert len(project.report(expect=1)["newly_passing"]) == 1


def test_what_format_version_1_stored_still_opens(project, checkout):
    shutil.copytree(checkout / "tests/stored/v1", project.path, dirs_exist_ok=True)
    report = project.report("results", expect=1)
    assert report["summary"]["verdicts"] == dict.fromkeys(
        ("xfailed", "newly_passing", "changed_failure", "fell_back", "skipped", "passed"), 1
    )
    assert len(project.listed()) == 6
