"""Rechecks spend the machine's time only where a result can change the registry."""

import pytest

from support.isolated import processes


def write_tests(project, **bodies):
    tests = "".join(f"def test_{name}():\n    note('{name}')\n    {body}\n" for name, body in bodies.items())
    project.write("test_a.py", f"import os, time\nfrom notes import note\n{tests}")


def test_skipped_runs_the_skips_that_can_be_rechecked_and_a_few_controls(project):
    unlisted = {f"plain{number}": "pass" for number in range(6)}
    write_tests(project, **unlisted, crash="pass", slow="pass", xfail="pass")
    project.registry("""
        - {tests: test_crash, action: skip, cause: crash, reason: Crashes.}
        - {tests: test_slow, action: skip, cause: slow, reason: Slow.}
        - {tests: test_xfail, reason: Known.}
    """)
    project.skipper("run", "--skipped")
    [[first, *controls]] = processes(project)
    assert first == "crash"
    assert len(controls) == 3
    assert project.results("control") == {"test_crash": None} | {f"test_{name}": True for name in controls}
    assert set(controls) < set(unlisted)
    project.skipper("run", "--cause", "slow")
    assert processes(project)[0][0] == "slow"
    assert "no skipped test to recheck" in project.skipper("run", "--cause", "hang").stdout


def test_the_controls_run_on_the_device_of_the_skips(project):
    project.write(
        "test_a.py",
        "import pytest\n@pytest.mark.parametrize('device', ['cpu', 'cuda'])\nclass TestA:\n"
        "    def test_skip(self, device): pass\n    def test_plain(self, device): pass\n",
    )
    project.registry("- {tests: test_skip, when: {device: cuda}, action: skip, cause: crash, reason: Crashes.}")
    project.skipper("run", "--skipped")
    assert project.results("control") == {"TestA::test_skip[cuda]": None, "TestA::test_plain[cuda]": True}


def test_only_passes_are_repeated_and_a_known_crasher_costs_one_start(project):
    write_tests(project, fixed="pass", broken="assert False", crash="os.abort()")
    project.registry("- {tests: test_a.py, action: skip, cause: untriaged, reason: Unknown.}")
    night = ("run", "--skipped", "--results", "results", "--repeat")
    project.skipper(*night, "2", expect=1)
    # The first pass is lost with its process, and made up for.
    assert processes(project) == [["fixed", "broken", "crash"], ["crash"], ["fixed"], ["fixed"]]
    project.skipper(*night, "5", expect=1)
    # One more pass is all that the policy wants.
    assert processes(project) == [["crash"], ["fixed", "broken"]]
    project.skipper("update", "results")
    assert project.pytest(expect=0).tally == "1 passed, 1 skipped, 1 xfailed"


def test_a_pass_that_a_crash_undid_runs_again_in_a_process_that_is_there_anyway(project):
    write_tests(project, fixed="pass", crash="os.abort()", broken="assert False")
    project.registry("- {tests: test_a.py, action: skip, cause: untriaged, reason: Unknown.}")
    project.skipper("run", "--skipped", "--repeat", "2", expect=1)
    assert processes(project) == [["fixed", "crash"], ["crash"], ["broken", "fixed"], ["fixed"]]


def test_without_results_the_skips_for_crashes_go_first(project):
    write_tests(project, broken="assert False", crash="os.abort()")
    project.registry("""
        - {tests: test_broken, action: skip, cause: untriaged, reason: Unknown.}
        - {tests: test_crash, action: skip, cause: crash, reason: Crashes.}
    """)
    project.skipper("run", "--skipped", expect=1)
    assert processes(project) == [["crash"], ["broken"]]


def test_a_dead_machine_shows_in_the_controls(project):
    dead = "raise RuntimeError('no driver')"
    write_tests(project, crash=dead, plain=dead)
    project.registry("- {tests: test_crash, action: skip, cause: crash, reason: Crashes.}")
    before = project.files()
    project.skipper("run", "--skipped", expect=1)
    project.skipper("update", "--add", expect=None)
    assert project.files() == before


def test_short_nights_add_up_to_a_whole_recheck(project):
    # Each night's budget is spent before its first test, which runs all the same.
    write_tests(project, a="pass", b="pass", c="pass", d="pass", ok="pass")
    project.registry("- {tests: [test_a, test_b, test_c, test_d], action: skip, cause: untriaged, reason: Unknown.}")
    checked = []
    while len(checked) < 4:
        ran = project.skipper("run", "--skipped", "--budget", "0.01s", "--results", "results")
        *tonight, control = [name for process in processes(project) for name in process]
        assert control == "ok"
        assert {"end": {"finished": True}} in project.records()
        if not checked:
            assert "after 1 of 4 tests; with earlier results 1 (25%) are covered" in ran.stdout
            assert "about 3 more nights" in ran.stdout
        checked += tonight
    assert checked == ["a", "b", "c", "d"]
    assert "all are covered" in ran.stdout


def test_shards_share_out_the_tests(project):
    names = [f"t{number}" for number in range(20)]
    write_tests(project, **dict.fromkeys(names, "pass"))
    assert "shard 1/2 has" in project.skipper("run", "--shard", "1/2").stdout
    project.skipper("run", "--shard", "2/2")
    first, second = processes(project)
    assert sorted(first + second) == sorted(names)
    assert "has 0 of 20 tests" in project.skipper("run", "--shard", "1/99999").stdout


@pytest.mark.parametrize("option", ["--budget=2", "--budget=0s", "--budget=-1h", "--shard=0/8", "--shard=9/8"])
def test_a_budget_or_a_shard_that_makes_no_sense_is_refused(project, option):
    assert "Write it like" in project.skipper("run", option, expect=2).stderr
