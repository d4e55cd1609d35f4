"""Results that say more about the machine than about their tests."""

import pytest

from support.nights import CRASH, FAIL, PASS, failing

DEAD = failing("No XPU devices are available.", "RuntimeError")


def many(fields, number=20):
    return {f"test_{n}": fields for n in range(number)}


@pytest.mark.parametrize(
    ("entries", "tests", "is_void"),
    [
        ("", many(DEAD), True),
        ("", many(CRASH), True),
        ("", many(DEAD, 19), False),
        ("", {**many(DEAD), "test_x": PASS}, False),
        ("", {**many({**DEAD, "facts": {"device": "xpu"}}), "test_x": PASS}, True),
        ("- {tests: test_x, match: 'aten::sort', reason: R.}", {**many(DEAD), "test_x": FAIL}, False),
        ("- {tests: test_x, reason: R.}", {**many(DEAD), "test_x": DEAD}, True),
        ("- {tests: test_x, raises: RuntimeError, reason: R.}", {**many(DEAD), "test_x": DEAD}, True),
    ],
)
def test_a_device_on_which_nothing_works_is_dead(nights, entries, tests, is_void):
    nights.list(entries)
    nights.run(**tests)
    evidence = nights.evidence()
    assert ("test_a.py::test_0" not in evidence.histories) is is_void
    assert [note.rule for note in evidence.set_aside] == ["health"] * is_void
    assert "test_a.py::test_0" in nights.evidence(trust=True).histories


def test_so_is_one_that_cut_the_run_short(nights):
    nights.list()
    run = nights.run(**many(DEAD))
    run.results, run.finished = run.results[:2], False
    assert "2 tests ran on cpu before the run was cut off" in nights.update(add=True)
    assert nights.registry.entries == []


def test_a_failure_that_hits_the_controls_says_nothing_about_a_skip(nights):
    nights.list("- {tests: [test_x, test_y], action: skip, cause: crash, reason: R.}")
    nights.run(test_x=DEAD, test_y=FAIL, test_1={**DEAD, "control": True}, test_2={**PASS, "control": True})
    said = nights.update(add=True)
    assert "test_x: the unlisted control test_a.py::test_1 failed on cpu too (RuntimeError: No XPU" in said
    assert [nights.decision(name).action for name in ("test_x", "test_y", "test_1")] == ["skip", "xfail", None]


@pytest.mark.parametrize(
    ("result", "clean", "cause"),
    [
        (failing(phase="setup"), True, "before its body ran"),
        (FAIL, False, "exited cleanly"),
        (PASS, False, "exited cleanly"),
        ({**PASS, "process": None}, True, "exited cleanly"),
    ],
)
@pytest.mark.parametrize("death", ["crash", "hang"])
def test_a_death_is_ruled_out_only_by_a_body_that_ran_and_a_clean_exit(nights, death, result, clean, cause):
    nights.list(f"- {{tests: test_x, action: skip, cause: {death}, reason: R.}}")
    nights.run(test_x=[result] * 3, clean=clean)
    assert cause in nights.update(trust=True)
    assert nights.decision().action == "skip"
