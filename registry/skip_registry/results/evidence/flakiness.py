"""Tells a test that passes and fails by chance from one whose bug came and went."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from skip_registry.results.evidence.lineage import Lineage
from skip_registry.results.run import Run

#: After so many attempts in a row that end alike, earlier flakiness is forgotten. A policy can ask for more.
SETTLED = 10


class Trial(NamedTuple):
    """An attempt that passed, or failed in the one way that is in question."""

    run: Run
    passed: bool
    #: It is from before the test was listed. That a test passed before its bug came doesn't make the fix a fluke.
    predates_the_entry: bool


def since_it_last_settled(newest_first: Iterable[Trial], length: int) -> list[Trial]:
    """The trials back to the last long streak, that streak included, oldest first."""
    trials: list[Trial] = []
    streak = 0
    for trial in newest_first:
        streak = streak + 1 if trials and trials[-1].passed == trial.passed else 1
        trials.append(trial)
        if streak >= length:
            break
    return trials[::-1]


def is_mixed_on_one_build(trials: Sequence[Trial]) -> bool:
    passing = {trial.run.build for trial in trials if trial.passed}
    return any(trial.run.build in passing for trial in trials if not trial.passed)


def fails_between_passes(trials: Sequence[Trial], lineage: Lineage) -> bool:
    """Whether it passed, failed and passed along one line of commits.

    A pass on a branch that hadn't been merged yet, or with somebody's uncommitted fix, is of other code.
    """
    for position, trial in enumerate(trials):
        if trial.passed:
            continue
        commit, edits = trial.run.revision
        earlier = _passing_commits(_leading_up_to(trial.run, trials[:position]), edits)
        later = _passing_commits(trials[position:], edits)
        passed_before = any(lineage.includes(commit, other) for other in earlier)
        if passed_before and any(lineage.includes(other, commit) for other in later):
            return True
    return False


def _leading_up_to(run: Run, earlier: Sequence[Trial]) -> list[Trial]:
    """The trials with the run's packages, or from before those came. Any others ran beside them, and may disagree."""
    arrival = next((trial.run for trial in earlier if trial.run.packages == run.packages), run)
    before = takewhile(lambda trial: trial.run is not arrival, earlier)
    forebears = {it.run for it in before if it.run.header.commit is None or it.run.revision != arrival.revision}
    return [trial for trial in earlier if trial.run in forebears or trial.run.packages == run.packages]


def _passing_commits(trials: Sequence[Trial], edits: str | None) -> list[str | None]:
    passing = [trial.run for trial in trials if trial.passed and not trial.predates_the_entry]
    return [run.header.commit for run in passing if run.header.edits == edits]
