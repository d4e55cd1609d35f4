"""The quick form of the simulation. `scripts/simulate` runs the long one."""

from collections import Counter
from functools import partial

import pytest

from simulation.habits import Habits
from simulation.in_memory import InMemory
from simulation.real_runs import RealRuns
from simulation.year import Year


def broken_by(checkout_type, folder, seeds=range(4), nights=60):
    """The properties that are broken first in some teams' years."""
    broken = set()
    for seed in seeds:
        broken |= {it.property for it in Year(seed, folder / str(seed), checkout_type).live(nights)}
    return broken


def test_no_update_breaks_a_property(tmp_path):
    seen = Counter()
    for seed in range(20):
        year = Year(seed, tmp_path / str(seed), InMemory)
        violations = year.live(75)
        assert not violations, f"seed {seed}, {violations[0]}"
        seen += year.judge.seen
    edits = "added an xfail, added a skip, removed an xfail, removed a skip, made a skip an xfail, moved an xfail"
    assert {*edits.split(", "), "made an xfail non-strict", "followed a rename"} <= seen.keys()


def test_passes_from_before_a_crash_at_exit_do_not_lift_its_skip(tmp_path):
    assert not Year(47, tmp_path, InMemory).live(75)


def test_the_model_agrees_with_real_pytest_and_git(tmp_path):
    kinds = set()
    for seed in (1, 2):
        habits = Habits.of(seed)._replace(pace=3, repeat=1, slow_faults=False, add=True, declares_targets=seed == 1)
        year = Year(seed, tmp_path / str(seed) / "project", partial(RealRuns, kinds_done=kinds), habits)
        violations = year.live(5)
        assert not violations, f"seed {seed}, {violations[0]}"
        assert year.judge.seen
    assert len(kinds) >= 10


class DoesNothing(InMemory):
    def update(self, jobs):
        return self.team.head.files, ""


class Edited(InMemory):
    """The real update, with some text in the files that it wrote replaced."""

    def __init__(self, old, new, *arguments):
        super().__init__(*arguments)
        self.old, self.new = old, new

    def update(self, jobs):
        files, message = super().update(jobs)
        if files == self.team.head.files:
            return files, message
        return {name: content.replace(self.old, self.new) for name, content in files.items()}, message


class EmptiesTheRegistry(InMemory):
    def update(self, jobs):
        return {"skipper.yaml": self.team.head.files["skipper.yaml"]}, ""


class ReadsHalfOfTheFiles(InMemory):
    def update(self, jobs):
        return super().update(jobs[::2])


@pytest.mark.parametrize(
    ("faulty", "number"),
    [
        pytest.param(EmptiesTheRegistry, 1, id="empties the registry"),
        pytest.param(partial(Edited, b"match: aten::", b"match: .|"), 2, id="loosens signatures"),
        pytest.param(partial(Edited, b"'@bug-", b"'@nobody-"), 3, id="changes owners"),
        pytest.param(DoesNothing, 4, id="does nothing"),
        pytest.param(ReadsHalfOfTheFiles, 5, id="depends on the order of files"),
    ],
)
def test_a_faulty_update_is_caught(tmp_path, faulty, number):
    assert number in broken_by(faulty, tmp_path)
