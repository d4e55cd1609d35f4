"""The controller's side of `skipper run`: it takes the place of pytest-xdist's main loop, and runs rounds of tests."""

import itertools
import math
import os
import random
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

import pytest

from pytest_skipper.isolation.agenda import Agenda
from pytest_skipper.isolation.budget import Budget
from pytest_skipper.isolation.death_reports import DeathReports
from pytest_skipper.isolation.deaths import Deaths
from pytest_skipper.isolation.earlier import checks_like
from pytest_skipper.isolation.inquest import Inquest
from pytest_skipper.isolation.planned_test import PlannedTest
from pytest_skipper.isolation.pool import Ended, Pool
from pytest_skipper.isolation.repeats import Repeats
from pytest_skipper.isolation.round import Round
from pytest_skipper.isolation.slot import Slot
from pytest_skipper.isolation.startup import HEARTBEAT
from pytest_skipper.isolation.supervision import Supervision
from pytest_skipper.session.outbox import Outbox
from skip_registry.errors import SkipperError
from skip_registry.results.run import Run
from skip_registry.wording import count

_HASH_SEED = "PYTHONHASHSEED"


class Supervisor:
    def __init__(self, config: pytest.Config, supervision: Supervision, outbox: Outbox) -> None:
        self._config = config
        self._supervision = supervision
        self._recorder = outbox.recorder
        self._budget = Budget(supervision)
        self._goes_by_age = bool(supervision.causes or supervision.budget)
        self._earlier: list[Run] = []
        self._draws_hash_seeds = os.environ.get(_HASH_SEED, "random") == "random"
        self._draw_hash_seed()
        self._pool = Pool(config, supervision, self._recorder)
        config.pluginmanager.register(self._pool, "skipper-pool")
        outbox.deliver = self._pool.deliver
        if self._goes_by_age:
            config.option.loadscopereorder = False  # pytest-xdist would put the largest units first.
        if supervision.repeat > 1:  # The results are read back between rounds, and there may be no other copy.
            self._recorder.extra_folders.append(Path(supervision.scratch))

    def _draw_hash_seed(self) -> None:
        """The processes of one round agree on the order of a set, as one process would. The next round may differ."""
        if self._draws_hash_seeds:
            os.environ[_HASH_SEED] = str(random.SystemRandom().randrange(1, 2**32))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        self._session = session
        self._reports = DeathReports(session, self._recorder.summary)
        self._config.pluginmanager.register(self._reports, "skipper-death-reports")
        self._deaths = Deaths(self._pool, self._recorder, self._reports)
        try:
            self._slots = [Slot(self._pool, worker) for worker in self._pool.adopt_first_workers()]
            self._read_earlier_results()
            self._wait_for_collection()
            self._run_rounds()
        finally:
            self._pool.kill_all()
            self._deaths.close_rest()
        if session.shouldfail:
            raise session.Failed(session.shouldfail)
        if session.shouldstop:
            raise session.Interrupted(session.shouldstop)
        return True

    def _read_earlier_results(self) -> None:
        """Before this run's own files are opened, and the last run's are deleted. The workers start meanwhile."""
        if not self._goes_by_age and self._supervision.repeat == 1:
            return
        from skip_registry.results.reader import read_runs

        try:
            with self._config.stash[HEARTBEAT].paused():
                self._earlier = read_runs(self._recorder.folders_of_earlier_runs(), brief=True)
        except (SkipperError, OSError) as error:
            self._recorder.summary.note(f"the earlier results were left out of the plan: {error}")

    def _wait_for_collection(self) -> None:
        while any(slot.model.keys is None for slot in self._slots):
            event = self._pool.next_event()
            if isinstance(event, Ended):
                slot = next(slot for slot in self._slots if slot.worker is event.worker)
                self._deaths.take_in(slot, event.worker)
                slot.worker = slot.model = self._pool.start_like(event.worker)
        self._pool.describe_tests = False
        self._agree_on_tests()

    def _agree_on_tests(self) -> None:
        first = self._slots[0].model
        for slot in self._slots:
            own = slot.model if self._config.option.dist == "each" else first
            if len(slot.model.described) != len(own.described):
                raise self._session.Interrupted(f"workers {first.name} and {slot.model.name} collected other tests")
            slot.plan = {test.key: test for test in own.described}
        self._tests = first.described
        assert first.selected is not None
        self._repeats = Repeats(self._recorder.writers, first.selected.registries, self._earlier)
        # A shard that happens to be empty has done its part, and isn't a run that found no tests.
        self._session.testscollected = len(self._tests) or first.selected.tests_in_all_shards
        self._unrun = self._recorder.pending = {test.nodeid for test in self._tests if test.role != "victim"}
        if self._config.option.verbose >= 0:
            self._reports.say(f"{count(len(self._tests), 'test')} for {count(len(self._slots), 'worker')}")

    def _run_rounds(self) -> None:
        checks = {run: checks_like(header, self._earlier) for run, header in self._recorder.headers.items()}
        self._agenda = Agenda(checks, self._supervision.repeat)
        controls = {test.key for test in self._tests if test.role == "control"}
        first = self._run_round(keys=None, should_stop=self._first_round_should_stop())
        latest = first
        for number in itertools.count(2):
            keys = self._keys_of_next_round()
            if not keys:
                break
            self._reports.say(f"round {number}: {count(len(keys), 'test')}")
            self._draw_hash_seed()
            latest = self._run_round(keys | controls, should_stop=lambda round_: self._budget.is_spent())
        # The controls close each round. Without them, the results of one that was cut short would say little.
        if latest.was_stopped and controls - latest.done and not self._has_failed_enough():
            self._run_round(controls - latest.done, should_stop=lambda round_: False)
        if self._supervision.budget and self._tests and not self._has_failed_enough():
            self._recorder.summary.note(self._agenda.describe_coverage(self._tests, first.done))
            if first.was_stopped:
                self._unrun.clear()  # They were left out on purpose.

    def _run_round(self, keys: Collection[str] | None, should_stop: Callable[[Round], bool]) -> Round:
        schedules = {}
        for slot in self._slots:
            tests = [test for test in slot.plan.values() if keys is None or test.key in keys]
            schedules[slot] = self._agenda.in_order(tests) if self._goes_by_age else tests
        round_ = Round(self._pool, self._deaths, schedules, lambda it: self._has_failed_enough() or should_stop(it))
        round_.run()
        # A fresh process may give a test another node id, if that holds an address.
        self._unrun.difference_update(test.nodeid for test in self._tests if test.key in round_.done)
        inquest = Inquest(self._pool, self._deaths, self._recorder, self._reports, self._budget)
        hopeless: set[str] = set()
        for death in list(self._deaths.open):
            hopeless |= inquest.hold(death)
        self._agenda.take_in(round_.done, round_.workers, hopeless)
        return round_

    def _keys_of_next_round(self) -> set[str]:
        if self._has_failed_enough() or self._budget.is_spent():
            return set()
        owed = [test for test in self._tests if self._agenda.is_owed_another_try(test)]
        repeatable = [test for test in self._tests if self._agenda.may_be_repeated(test)]
        return {test.key for test in owed + self._worth_repeating(repeatable)}

    def _worth_repeating(self, tests: Sequence[PlannedTest]) -> list[PlannedTest]:
        if not tests:
            return []
        with self._config.stash[HEARTBEAT].paused():
            return self._repeats.worth_repeating(tests)

    def _has_failed_enough(self) -> bool:
        """A death that is still open will fail the run too, so it counts towards `-x`."""
        most = self._config.getoption("maxfail") or math.inf
        has_reached_maxfail = self._session.testsfailed + len(self._deaths.open) >= most
        return has_reached_maxfail or bool(self._session.shouldfail or self._session.shouldstop)

    def _first_round_should_stop(self) -> Callable[[Round], bool]:
        if not self._supervision.budget:
            return lambda round_: False
        subjects = [test for test in self._agenda.in_order(self._tests) if test.role == "subject"]
        first_unit = {test.key for test in subjects if test.unit == subjects[0].unit}

        def should_stop(round_: Round) -> bool:
            must_stop = self._budget.has_only_enough_to_follow_up(
                start_seconds=self._pool.start_seconds,
                open_deaths=len(self._deaths.open),
                seconds_in_fixes=round_.seconds_in_fixes / len(self._slots),
                has_voided_passes=round_.has_voided_passes,
            )
            return must_stop and first_unit <= round_.done  # However short the nights are, each gets on.

        return should_stop
