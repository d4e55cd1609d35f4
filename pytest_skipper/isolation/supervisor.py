"""The controller's side of `skipper run`. It takes the place of pytest-xdist's main loop."""

from collections.abc import Sequence
from pathlib import Path

import pytest

from pytest_skipper.isolation.agenda import Agenda
from pytest_skipper.isolation.budget import Budget
from pytest_skipper.isolation.death_reports import DeathReports
from pytest_skipper.isolation.deaths import Deaths
from pytest_skipper.isolation.earlier import checks_like
from pytest_skipper.isolation.events import Ended
from pytest_skipper.isolation.inquest import Inquest
from pytest_skipper.isolation.pool import Pool
from pytest_skipper.isolation.repeats import Repeats
from pytest_skipper.isolation.run_loop import RunLoop
from pytest_skipper.isolation.slot import Slot
from pytest_skipper.isolation.startup import HEARTBEAT
from pytest_skipper.isolation.supervision import Supervision
from pytest_skipper.session.outbox import Outbox
from skip_registry.errors import SkipperError
from skip_registry.results.run import Run
from skip_registry.wording import count


class Supervisor:
    """Learns the tests from the first workers, and puts together the parts that run them."""

    def __init__(self, config: pytest.Config, supervision: Supervision, outbox: Outbox) -> None:
        self._config = config
        self._supervision = supervision
        self._recorder = outbox.recorder
        self._heartbeat = config.stash[HEARTBEAT]
        self._budget = Budget(supervision)
        self._pool = Pool(config, supervision, self._recorder)
        config.pluginmanager.register(self._pool, "skipper-pool")
        outbox.deliver = self._pool.deliver
        if supervision.goes_by_age:
            config.option.loadscopereorder = False  # pytest-xdist would put the largest units first.
        if supervision.repeat > 1:  # The results are read back between rounds, and there may be no other copy.
            self._recorder.extra_folders.append(Path(supervision.scratch))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool:
        reports = DeathReports(session, self._recorder.summary)
        self._config.pluginmanager.register(reports, "skipper-death-reports")
        deaths = Deaths(self._pool, self._recorder, reports)
        try:
            self._run(session, deaths, reports)
        finally:
            self._pool.kill_all()
            deaths.close_rest()
        if session.shouldfail:
            raise session.Failed(session.shouldfail)
        if session.shouldstop:
            raise session.Interrupted(session.shouldstop)
        return True

    def _run(self, session: pytest.Session, deaths: Deaths, reports: DeathReports) -> None:
        slots = [Slot(self._pool, worker) for worker in self._pool.adopt_first_workers()]
        earlier = self._read_earlier_results()
        self._wait_for_collection(slots, deaths)
        self._agree_on_tests(slots)
        tests, selected = slots[0].model.described, slots[0].model.selected
        assert selected is not None
        # A shard that happens to be empty has done its part, and isn't a run that found no tests.
        session.testscollected = len(tests) or selected.tests_in_all_shards
        if self._config.option.verbose >= 0:
            reports.say(f"{count(len(tests), 'test')} for {count(len(slots), 'worker')}")

        checks = {run: checks_like(header, earlier) for run, header in self._recorder.headers.items()}
        # The last run in pytest's cache has just been deleted, so `update` won't count its passes.
        evidence = earlier if self._recorder.keeps_results else []
        repeats = Repeats(self._recorder.writers, selected.registries, evidence, self._heartbeat)
        agenda = Agenda(tests, checks, repeats, self._supervision)
        inquest = Inquest(self._pool, deaths, self._recorder, reports, self._budget)
        loop = RunLoop(session, self._pool, slots, agenda, deaths, inquest, self._budget, reports)

        # The recorder goes by node ids, but a fresh process gives a test another one if that holds an address.
        self._recorder.pending = {test.nodeid for test in tests if test.role != "victim"}
        first_round = loop.run()
        self._recorder.pending -= {test.nodeid for test in tests if test.key in first_round.done}
        if self._supervision.budget and tests and not loop.has_failed_enough():
            self._recorder.summary.note(agenda.describe_coverage(first_round.done))
            if first_round.was_stopped:
                self._recorder.pending.clear()  # They were left out on purpose.
                if not self._recorder.keeps_results:
                    self._recorder.summary.note("nights add up only if each is given the same --results folder")

    def _read_earlier_results(self) -> list[Run]:
        """This must come before this run's own files are opened, and the last run's are deleted."""
        if not self._supervision.goes_by_age and self._supervision.repeat == 1:
            return []
        from skip_registry.results.reader import read_runs

        try:
            with self._heartbeat.paused():
                return read_runs(self._recorder.folders_of_earlier_runs(), brief=True)
        except (SkipperError, OSError) as error:
            self._recorder.summary.note(f"the earlier results were left out of the plan: {error}")
            return []

    def _wait_for_collection(self, slots: Sequence[Slot], deaths: Deaths) -> None:
        while any(slot.model.keys is None for slot in slots):
            event = self._pool.next_event()
            if isinstance(event, Ended):
                slot = next(slot for slot in slots if slot.worker is event.worker)
                deaths.take_in(slot, event.worker)
                slot.worker = slot.model = self._pool.start_like(event.worker)
        self._pool.describe_tests = False

    def _agree_on_tests(self, slots: Sequence[Slot]) -> None:
        """All slots go by the first one's tests, unless each is to run its own."""
        first = slots[0].model
        for slot in slots:
            source = slot.model if self._config.option.dist == "each" else first
            if len(slot.model.described) != len(source.described):
                raise pytest.Session.Interrupted(f"workers {first.name} and {slot.model.name} collected other tests")
            slot.plan = {test.key: test for test in source.described}
