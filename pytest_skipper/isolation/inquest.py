"""Looks into a death that didn't repeat alone, or that happened outside any test, to name the test that caused it."""

from collections.abc import Callable, Sequence

from pytest_skipper.isolation.budget import Budget
from pytest_skipper.isolation.culprits import accusation, find_culprits
from pytest_skipper.isolation.death_reports import DeathReports
from pytest_skipper.isolation.deaths import Death, Deaths
from pytest_skipper.isolation.planned_test import positions_of
from pytest_skipper.isolation.pool import Pool
from pytest_skipper.isolation.supervision import Bodies
from pytest_skipper.isolation.worker import Attempted, Ticket, Worker
from pytest_skipper.session.recorder import Recorder
from skip_registry.wording import count

#: If more unlisted tests than this each set a death off, the fault is in what they share, such as the driver.
_MOST_CULPRITS = 3


class _OutOfTime(Exception):
    pass


class Inquest:
    """Replays run one at a time, on the machine where the death was. Nothing that they report is kept."""

    def __init__(self, pool: Pool, deaths: Deaths, recorder: Recorder, reports: DeathReports, budget: Budget) -> None:
        self._pool = pool
        self._deaths = deaths
        self._recorder = recorder
        self._reports = reports
        self._budget = budget

    def hold(self, death: Death) -> set[str]:
        """Close the death. Gives the keys of the tests that would only die with their process again."""
        try:
            return self._hold(death)
        except _OutOfTime:
            self._deaths.close_unexplained(death, "The budget was spent before the cause was found.")
            return set()

    def _hold(self, death: Death) -> set[str]:
        suspects = death.suspects
        if len(suspects) == 1 and suspects[0].test.runs_alone and not death.victim:
            return self._blame(death, suspects)  # It was known to do this, and has done it again.
        if not suspects:
            self._deaths.close_unexplained(death, "It had run no test.")
            return set()

        self._reports.say(f"a process {death.worker.fate}; replaying {count(len(suspects), 'test')} to find the cause")
        if self._dies_after(death, suspects, bodies="last" if death.victim else "none"):
            finding = "It does so without the earlier tests' bodies too, so look in the fixtures and the imports."
            self._deaths.close_unexplained(death, finding)
            return _sharing_the_fault(death)

        # A recheck gathers tests that are already known to kill, so there any number may be to blame.
        most = _MOST_CULPRITS + sum(suspect.test.is_rechecked for suspect in suspects)
        culprits = find_culprits(suspects, lambda tests: self._dies_after(death, tests, bodies="all"), most)
        if culprits:
            return self._blame(death, culprits)
        self._deaths.close_unexplained(death, "Replays didn't single out a test that causes it, so none is blamed.")
        return set() if death.victim else {suspect.test.key for suspect in suspects}

    def _blame(self, death: Death, culprits: Sequence[Attempted]) -> set[str]:
        worker = death.worker
        verb = "hang" if worker.fate == "hung" else "crash"
        if death.victim:
            why = f"{accusation(death.victim.id, verb)} There, {worker.cause_of_death}."
        else:
            why = f"It makes its process {verb} {death.moment}: {worker.cause_of_death}."
        for culprit in culprits:
            self._recorder.record_death(culprit.started, worker.fate, why, culprit.finished.duration)
            self._reports.fail(worker, culprit.test, why)
            self._reports.finish(worker, culprit.test)
        self._deaths.close(death)
        return {culprit.test.key for culprit in culprits}

    def _dies_after(self, death: Death, suspects: Sequence[Attempted], bodies: Bodies) -> bool:
        """Replay some of the suspects in a fresh process, and then the victim."""
        tests = [suspect.test for suspect in suspects]
        if death.victim:
            tests.append(death.victim)
        if self._budget.is_spent():
            raise _OutOfTime
        worker = self._pool.start_like(death.slot.model, replay=bodies)
        self._follow(worker, until=lambda: worker.keys is not None)
        if worker.keys is None:
            return False  # It died of something else.
        worker.positions = positions_of(list(death.slot.plan), worker.keys)
        if tickets := [Ticket(test) for test in tests if test.key in worker.positions]:
            worker.send(tickets)
        worker.close()
        self._follow(worker, until=self._budget.is_spent)
        if not worker.has_ended:
            worker.stop()
            self._follow(worker, until=lambda: False)
            raise _OutOfTime
        return worker.died and _died_alike(death, worker, len(suspects))

    def _follow(self, worker: Worker, until: Callable[[], bool]) -> None:
        while not worker.has_ended and not until():
            self._pool.next_event()


def _died_alike(death: Death, replay: Worker, suspects: int) -> bool:
    """Whether a replay's death is the one that is being looked into, and not another fault."""
    died_in_a_test = replay.started is not None and replay.provisional is None
    if death.victim is None:
        return not died_in_a_test or death.moment == "between two tests"
    # Corrupted memory strikes where it will, so any test may stand in for the victim. But a lone suspect that dies
    # itself only shows that it needs one of the tests that were left out.
    return died_in_a_test and (suspects > 1 or replay.tickets[0].test is death.victim)


def _sharing_the_fault(death: Death) -> set[str]:
    """The tests that can't run without the fixture or the import that kills their process."""
    suspects = death.suspects
    if death.victim:
        return set()
    if death.moment == "in a shared fixture's teardown":
        module = suspects[-1].test.id.partition("::")[0]
        suspects = [suspect for suspect in suspects if suspect.test.id.partition("::")[0] == module]
    return {suspect.test.key for suspect in suspects}
