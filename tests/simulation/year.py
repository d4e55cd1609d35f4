"""One team's nights, from one seed."""

import difflib
import itertools
import random

from simulation import machines, records
from simulation.habits import Habits
from simulation.ledger import Ledger
from simulation.properties import Judge
from simulation.rulings import Rulings
from simulation.team import Team

#: On the nights when an update changes nothing, how often it is tried with its files in another order too.
_RESHUFFLED = 0.1


class Year:
    def __init__(self, seed, folder, checkout_type, habits=None):
        # Each part has its own stream, so that a change to one leaves the others' stories as they were.
        self.team = Team(habits or Habits.of(seed), random.Random(f"team {seed}"))
        self._luck = random.Random(f"machines {seed}")
        self._disorder = random.Random(f"files {seed}")
        self._turns = itertools.count()
        self.checkout = checkout_type(folder, self.team)
        self.ledger = Ledger()
        self.judge = Judge(self.team)

    def live(self, nights, *, stop_early=True):
        """The violations, up to the first night that has any. Later ones are often only that night's echo."""
        while self.team.night < nights and not (stop_early and self.judge.violations):
            self.team.work_a_day()
            self._test()
            self._update()
        return self.judge.violations

    def story(self):
        for commit in self.team.commits:
            yield f"night {commit.night}, {commit}: {commit.message}"
            if commit.parents and commit.files != commit.parents[0].files:
                yield _difference(commit.parents[0].files, commit.files)

    def _test(self):
        team = self.team
        for job in machines.schedule(team, self._luck):
            job.turn = next(self._turns)
            rulings = records.rulings_for(job, team.habits)
            machines.perform(job, team.drivers, rulings, self._luck)
            if job.selected:
                self.ledger.note(job, rulings)
                self.checkout.run(job)
        for job in self.ledger.forget_before(team.night - team.habits.kept_nights + 1):
            self.checkout.forget(job)

    def _update(self):
        team, before = self.team, self.team.head.files
        if not self._arrived():
            return
        after, message = self.checkout.update(self._arrived())
        self.judge.check(self.ledger.view(team.night, team.head), Rulings.of(before), Rulings.of(after))

        if after != before or self._disorder.random() < _RESHUFFLED:
            self._expect(after, "the order of the files mattered")
        if after != before:
            team.push(message, files=after, by_update=True)
            self._expect(after, "a second update changed the registry")

    def _expect(self, files, rule):
        """Property 5: another update, with the files in another order, gives these."""
        other, _ = self.checkout.update(self._arrived())
        if other != files:
            self.judge.report(5, rule, _difference(files, other))

    def _arrived(self):
        """The jobs whose results are at hand, in any order. Some are there twice."""
        jobs = [job for job in self.ledger.jobs if job.arrives <= self.team.night]
        jobs += [job for job in jobs if job.is_sent_twice]
        self._disorder.shuffle(jobs)
        return jobs


def _difference(files, other):
    lines = []
    for name in sorted({*files, *other}):
        old, new = (it.get(name, b"").decode().splitlines() for it in (files, other))
        lines += difflib.unified_diff(old, new, name, name, lineterm="", n=8)
    return "\n".join(f"  {line}" for line in lines)
