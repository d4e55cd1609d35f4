"""What a test's attempts add up to. In `nights.play`, a word is a commit and a letter is one run's outcome."""

import pytest

from skip_registry.results.evidence import as_seen, could_change_an_edit
from support.nights import CRASH, FAIL, PASS, failing

XFAIL = "- {tests: test_x, match: 'aten::sort', reason: R.}"
FLAKY = "- {tests: test_x, match: 'aten::sort', strict: false, reason: R.}"
SKIP = "- {tests: test_x, action: skip, cause: crash, reason: R.}"


@pytest.mark.parametrize(
    ("entries", "story", "standing"),
    [
        (XFAIL, "F F", "known_failure"),
        (XFAIL, "F P", "fixed"),
        (XFAIL, "F P -", "fixed"),
        (XFAIL, "P F", "known_failure"),
        (XFAIL, "FP", "flaky"),
        (XFAIL, "P F P", "flaky"),
        (XFAIL, "P O P", "fixed"),
        (XFAIL, "P" + " F" * 10 + " P", "fixed"),
        (XFAIL, "P F" + " P" * 10, "fixed"),
        (XFAIL, "F" + "P" * 12, "flaky"),
        (XFAIL, "F O", "changed_failure"),
        (XFAIL, "O F", "known_failure"),
        (XFAIL, "F C", "changed_failure"),
        (XFAIL, "- S", "untested"),
        (FLAKY, "F" + " P" * 9, "recovering"),
        (FLAKY, "F" + " PP" * 5, "fixed"),
        (SKIP, "C P P", "recovering"),
        (SKIP, "C P - P P", "fixed"),
        (SKIP, "CCC", "known_failure"),
        (SKIP, "P C P P P", "flaky"),
        ("", "P F", "new_failure"),
        ("", "F P", "passing"),
        ("", "P F P", "flaky"),
        ("", "P F P O", "new_failure"),
    ],
)
def test_the_latest_streak_decides(nights, entries, story, standing):
    nights.list(entries)
    nights.play(story)
    assert nights.standings() == {"default": standing}


def test_a_pass_counts_only_if_the_test_was_listed(nights):
    nights.list()
    nights.play("P")
    nights.list(XFAIL)
    assert nights.evidence().notes() == [
        "run0.jsonl, test_a.py::test_x: it passed before it was listed. Run the test again."
    ]
    nights.play("F P")
    assert nights.standings() == {"default": "fixed"}


def test_a_rerun_of_an_old_commit_doesnt_outrank_a_later_one(nights):
    nights.list(XFAIL)
    old = nights.commit()
    new = nights.commit()
    nights.run(test_x=FAIL)
    nights.head = old
    nights.run(test_x=PASS)
    nights.head = new
    assert nights.standings() == {"default": "known_failure"}


def test_a_fix_that_waited_on_a_branch_isnt_flaky(nights):
    nights.list(XFAIL)
    fork = nights.head
    nights.play("P")
    branch, nights.head = nights.head, fork
    nights.play("F")
    assert "is not HEAD or an ancestor" in nights.evidence().notes()[0]
    nights.commit(branch)
    nights.run(test_x=PASS)
    assert nights.standings() == {"default": "fixed"}


def test_somebodys_uncommitted_fix_doesnt_outrank_the_code_that_is_here(nights):
    nights.list(XFAIL)
    nights.run(test_x=FAIL)
    nights.run(test_x=PASS, edits="their fix")
    assert nights.standings() == {"default": "known_failure"}
    nights.edits_since = lambda commit: "their fix"
    assert nights.standings() == {"default": "fixed"}


def test_edits_count_on_a_target_that_patches_its_checkout_for_every_run(nights):
    nights.list(XFAIL)
    nights.play("F P", edits="patches")
    assert nights.standings() == {"default": "fixed"}


def test_a_failure_in_set_up_doesnt_interrupt_a_crash_skips_passes(nights):
    nights.list(SKIP)
    nights.play("PP")
    nights.commit()
    nights.run(test_x=failing(phase="setup"))
    nights.play("P")
    assert nights.standings() == {"default": "fixed"}


def test_passes_add_up_across_upgrades_and_not_across_builds_that_run_side_by_side(nights):
    nights.list(SKIP)
    for night in range(3):
        nights.commit()
        nights.run(test_x=CRASH, packages={"torch": "2.9"})
        nights.run(test_x=PASS, packages={"torch": f"2.10.dev{night}"})
    assert nights.standings() == {"default with torch 2.9": "known_failure", "default with torch 2.10.dev2": "fixed"}


def test_an_upgrade_continues_the_build_that_it_replaced(nights):
    nights.list(SKIP)
    nights.play("P", packages={"v": "8"})
    nights.run(test_x=CRASH, packages={"v": "2"})
    nights.play("P", packages={"v": "8"})
    nights.play("P", packages={"v": "9"})
    assert nights.standings() == {"default": "fixed"}


def test_a_night_on_which_only_the_other_build_ran_isnt_part_of_this_ones_history(nights):
    nights.list(SKIP)
    for letter, version in zip("PCPP", "2122", strict=True):
        nights.play(letter, packages={"v": version})
    assert nights.standings() == {"default": "fixed"}


def test_a_build_that_disagreed_yesterday_may_only_be_late_today(nights):
    nights.list(XFAIL)
    nights.run(test_x=FAIL, packages={"torch": "2.9"})
    nights.run(test_x=PASS, packages={"torch": "2.10"})
    nights.play("P", packages={"torch": "2.10"})
    assert set(nights.standings().values()) == {"known_failure", "fixed"}
    nights.play("P", packages={"torch": "2.10"})
    assert nights.standings() == {"default": "fixed"}


@pytest.mark.parametrize("lucky_night", [["1"], ["1", "2"]])
def test_one_lucky_night_doesnt_make_a_late_build_like_the_other(nights, lucky_night):
    nights.list(SKIP)
    for _ in range(2):
        nights.play("C", packages={"v": "1"})
        nights.run(test_x=PASS, packages={"v": "2"})
    nights.commit()
    for version in lucky_night:
        nights.run(test_x=PASS, packages={"v": version})
    nights.play("P", packages={"v": "2"})
    assert nights.standings() == {"default with v 1": "recovering", "default with v 2": "fixed"}


def test_a_fallback_and_too_few_examples_are_no_fix(nights):
    nights.list("- {tests: [test_x, test_y], reason: R.}")
    nights.run(test_x={**PASS, "usage": "none"}, test_y={**PASS, "examples": 20})
    assert (nights.standings(), nights.standings("test_y")) == ({"default": "fell_back"}, {"default": "recovering"})


def test_a_death_takes_back_the_pass_from_the_same_process(nights):
    nights.list()
    nights.run(test_x=[PASS, CRASH])
    assert nights.standings() == {"default": "new_failure"}


def test_a_test_that_is_gone_has_no_history(nights):
    nights.list()
    nights.run(test_x=FAIL, test_y=FAIL)
    nights.play("F")
    assert list(nights.evidence().histories) == ["test_a.py::test_x"]


def test_without_a_registry_results_keep_their_verdicts(nights):
    nights.list("- {tests: [test_x, test_y], reason: R.}")
    nights.run(test_x=FAIL, test_y=PASS, test_z=FAIL)
    standings = [history.standing for history in as_seen(None, nights.runs).each_history()]
    assert standings == ["known_failure", "fixed", "new_failure"]


def test_a_crash_skip_is_repeated_if_it_failed_in_a_process_that_then_died(nights):
    nights.list(SKIP)
    nights.head = None
    nights.run(test_x=FAIL, clean=False)
    assert could_change_an_edit(nights.registry, nights.runs) == {"test_a.py::test_x"}


def test_only_a_test_whose_next_result_matters_is_repeated(nights):
    nights.list("- {tests: 'test_*', action: skip, cause: untriaged, reason: R.}")
    nights.head = None
    nights.run(test_short=PASS, test_enough=[PASS] * 3, test_fails=failing(), test_crashes=CRASH)
    assert could_change_an_edit(nights.registry, nights.runs) == {"test_a.py::test_short"}


def test_a_skips_pass_in_a_process_that_died_doesnt_make_its_later_xfail_flaky(nights):
    nights.list(SKIP)
    nights.play("P", clean=False)
    nights.play("F")
    nights.list(XFAIL)
    nights.play("P")
    assert nights.standings() == {"default": "fixed"}
    assert not next(as_seen(nights.registry, nights.runs).each_history()).is_flaky
