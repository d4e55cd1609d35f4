"""`skipper report`, over shards and targets."""

import shutil

import pytest

from support.written_results import attempt, write_run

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


def test_a_fix_is_not_also_a_failure_on_the_same_target(project):
    project.write("test_a.py", "def test_x(): raise KeyError('no kernel')")
    project.registry("- {tests: test_x, action: skip, cause: untriaged, reason: Known.}")
    project.commit()
    recheck = ("run", "--skipped", "--target", "a1", "--results", "results")
    project.skipper(*recheck, expect=None)
    project.write("test_a.py", "def test_x(): pass")
    project.commit()
    project.skipper(*recheck, expect=None)
    text = project.skipper("report", "results", expect=1).stdout
    assert "has 1 of the 3 passes needed on a1" in text
    assert "still fails" not in text and "`skipper update` removes" not in text

    project.replace("skiplists/skipper.yaml", "version: 1", "version: 1\npolicy: {skip_passes: 1}")
    (fixed,) = project.report("results", expect=1)["newly_passing"]
    assert (fixed["passes_on"], fixed["fails_on"], fixed["fixed_on"]) == (["a1"], [], ["a1"])
    project.skipper("update", "results")
    assert project.listed() == []


def test_two_machines_of_one_name_are_told_apart(project):
    project.registry("- {tests: test_x, reason: Known.}")
    for system, outcome in (("linux", "passed"), ("macos", "failed")):
        write_run(project, [attempt("test_a.py::test_x", outcome, listed=True)], target="a1", os=system)
    assert "passes on a1 (os=linux) (backend use unobserved); still fails on a1 (os=macos)" in text_of(project)


def test_a_crash_that_repeats_is_not_flaky(project):
    project.registry()
    for number in range(3):
        once = [attempt("test_a.py::test_once", "unconfirmed")] if number == 0 else []
        deaths = [attempt("test_a.py::test_crash", "crashed"), attempt("test_a.py::test_victim", "unconfirmed")]
        survivors = [attempt("test_a.py::test_once"), attempt("test_a.py::test_victim")]
        write_run(project, [*once, *deaths, *survivors])
    report = project.report("results", expect=1)
    assert [item["test"] for item in report["flaky"]] == ["test_a.py::test_once"]
    assert [item["test"] for item in report["new_failures"]] == ["test_a.py::test_crash"]
    assert "died more than once in test_a.py::test_victim" in report["problems"][0]["problem"]


def test_what_does_not_count_is_named_and_shown(project):
    project.registry("- {tests: test_x, reason: Known.}", "targets: {a1: {device: npu}}")
    write_run(project, [attempt("test_a.py::test_x", listed=True)])
    dead = [attempt(f"test_a.py::test_y[{number}]", "failed", "No devices.") for number in range(25)]
    write_run(project, dead, target="a1", device="npu")
    report = project.report("results", expect=1)
    assert [item["rule"] for item in report["not_counted"]] == ["where", "health"]
    assert [(item["counts"], item["fixed_on"]) for item in report["newly_passing"]] == [(False, [])]
    assert [item["counts"] for item in report["new_failures"]] == [False] * 25
    text = text_of(project)
    assert "it names no target" in text and "Newly passing, in results that don't count (1)" in text
    assert "`skipper update` removes" not in text

    write_run(project, [attempt(result.test) for result in dead], target="a1", device="npu")
    assert project.report("results")["new_failures"] == []


def test_a_death_that_does_not_repeat_is_shown(project):
    project.write(
        "test_a.py",
        """
        import os
        def test_first(): pass
        def test_unlucky():
            if not os.path.exists("died"):
                open("died", "w").close()
                os._exit(3)
        """,
    )
    project.skipper("run", expect=1)
    assert [item["test"] for item in project.report()["flaky"]] == ["test_a.py::test_unlucky"]


def test_many_failures_are_grouped_by_cause_and_fit_a_screen(project):
    project.registry()
    results = [attempt("test_a.py::test_fine")]
    for number in range(256):
        op = "sort" if number < 39 else f"op_{'abcdefghijklmnopqrstuvwxyz'[number % 26] * 2}"
        results.append(attempt(f"test_a.py::test_x[{number}]", "failed", f"Could not run 'aten::{op}' at {number}.5"))
    for target in ("a1", "a2"):
        write_run(project, results, target=target)
    lines = text_of(project).splitlines()
    assert lines[:2] == ["New failures (256)", "  test_a.py::test_x[0] and 38 more"]
    assert lines[2].startswith("    failed on a1, a2: RuntimeError: Could not run 'aten::sort'")
    assert len(lines) <= 45
    assert text_of(project, "--all").count("test_a.py::test_x[") == 256


def text_of(project, *options):
    return project.skipper("report", "results", *options, expect=1).stdout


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
