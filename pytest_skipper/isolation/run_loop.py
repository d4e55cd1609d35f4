"""Runs round after round, until no test is worth another or the time is spent."""

import itertools
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import pytest

from pytest_skipper.isolation.agenda import Agenda
from pytest_skipper.isolation.budget import Budget
from pytest_skipper.isolation.death_reports import DeathReports
from pytest_skipper.isolation.deaths import Deaths
from pytest_skipper.isolation.inquest import Inquest
from pytest_skipper.isolation.pool import Pool
from pytest_skipper.isolation.round import Round
from pytest_skipper.isolation.slot import Slot
from skip_registry.wording import count


@dataclass
class RunLoop:
    session: pytest.Session
    pool: Pool
    slots: Sequence[Slot]
    agenda: Agenda
    deaths: Deaths
    inquest: Inquest
    budget: Budget
    reports: DeathReports

    def run(self) -> Round:
        """Gives the first round, which is the one that covers every test."""
        every_test = {key for slot in self.slots for key in slot.plan}
        first = latest = self._run_round(every_test, self._must_leave_time)
        for number in itertools.count(2):
            if self.has_failed_enough() or self.budget.is_spent() or not (keys := self.agenda.next_round()):
                break
            self.reports.say(f"round {number}: {count(len(keys), 'test')}")
            self.pool.draw_hash_seed()
            latest = self._run_round(keys | self.agenda.controls, lambda round_: self.budget.is_spent())

        # The controls close each round. Without them, the results of one that was cut short would say little.
        unrun_controls = self.agenda.controls - latest.done
        if latest.was_stopped and unrun_controls and not self.has_failed_enough():
            self._run_round(unrun_controls, lambda round_: False)
        return first

    def _run_round(self, keys: Collection[str], is_out_of_time: Callable[[Round], bool]) -> Round:
        def should_stop(round_: Round) -> bool:
            return self.has_failed_enough() or is_out_of_time(round_)

        schedules = {}
        for slot in self.slots:
            schedules[slot] = self.agenda.in_order([test for test in slot.plan.values() if test.key in keys])
        round_ = Round(self.pool, self.deaths, schedules, should_stop)
        round_.run()

        hopeless: set[str] = set()
        for death in list(self.deaths.open):
            hopeless |= self.inquest.hold(death)
        self.agenda.take_in(round_.done, round_.voided, hopeless)
        return round_

    def has_failed_enough(self) -> bool:
        """A death that is still open will fail the run too, so it counts towards `-x`."""
        session = self.session
        most = session.config.option.maxfail or math.inf
        return session.testsfailed + len(self.deaths.open) >= most or bool(session.shouldfail or session.shouldstop)

    def _must_leave_time(self, first_round: Round) -> bool:
        must_stop = self.budget.has_only_enough_to_follow_up(
            start_seconds=self.pool.start_seconds,
            open_deaths=len(self.deaths.open),
            seconds_in_fixes=first_round.seconds_in_fixes / len(self.slots),
            has_voided_passes=bool(first_round.voided),
        )
        return must_stop and self.agenda.first_unit <= first_round.done  # However short the nights, each gets on.
