"""What the honest results have shown about each test on each target. The model knows which results are honest."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from simulation.machines import Job, Step, processes
from simulation.world import Commit, Kind


class Sighting(NamedTuple):
    """One honest result."""

    job: Job
    step: Step
    was_listed: bool
    exited_cleanly: bool
    #: Its process is known to have ended badly, which that of a job that was cut off isn't.
    process_died: bool

    @property
    def passed(self):
        return self.step.outcome == "passed"

    def precedes(self, other: "Sighting"):
        """Whether it is earlier for certain. Results from two branches are neither earlier nor later."""
        if self.job.commit is other.job.commit:
            return self.job.turn < other.job.turn
        return other.job.commit.follows(self.job.commit)

    def __str__(self):
        notes = [self.step.outcome, "listed" if self.was_listed else "unlisted", str(self.step.bug or "no bug")]
        notes += [] if self.exited_cleanly else ["no clean exit"]
        return f"{self.job}: {', '.join(notes)}"


class Ledger:
    """The results that have arrived and are still kept."""

    def __init__(self):
        self.jobs: list[Job] = []
        self._sightings: dict[Job, dict[str, list[Sighting]]] = {}

    def note(self, job: Job, rulings):
        by_test = defaultdict(list)
        process_of_step, clean = processes(job)
        for step, process in zip(job.steps, process_of_step, strict=True):
            if job.is_honest and step.outcome != "not_run" and not step.control:
                if step.corrupts:  # A death at exit takes the test's pass back.
                    by_test[step.test].clear()
                was_listed = bool(rulings[step.test].entries)
                died = not clean[process] and not (job.is_cut_off and process == len(clean) - 1)
                by_test[step.test].append(Sighting(job, step, was_listed, clean[process], died))
        self._sightings[job] = by_test
        self.jobs.append(job)

    def forget_before(self, night):
        """Drop the jobs that are too old to keep, and return them."""
        old = [job for job in self.jobs if job.night < night]
        self.jobs = self.jobs[len(old) :]
        for job in old:
            del self._sightings[job]
        return old

    def view(self, night, head: Commit) -> "View":
        return View([job for job in self.jobs if job.arrives <= night], head, self._sightings)


class View:
    """The ledger as one update can see it."""

    def __init__(self, jobs, head, sightings):
        self._by_target = defaultdict(list)
        self._misleading = []
        for job in jobs:
            if job.is_honest and head.holds(job.commit):
                self._by_target[job.target].append(sightings[job])
            else:
                self._misleading.append(job)
        self._records = {}

    def misleading(self, test, target):
        """A line for each of the last results at hand that should have had no say."""
        lines = []
        for job in self._misleading:
            branch = ", on a branch that isn't merged" if job.is_honest else ""
            for step in job.steps:
                if job.target == target and step.test == test and step.outcome != "not_run":
                    lines.append(f"  MISLEADING {job}{branch}: {step.outcome}")
        return lines[-4:]

    def record(self, test, target) -> "Record":
        if (test, target) not in self._records:
            sightings = [it for by_test in self._by_target[target] for it in by_test.get(test, ())]
            self._records[test, target] = Record(sightings)
        return self._records[test, target]


class Record:
    """The sightings of one test on one target, in the order of the clock."""

    def __init__(self, sightings: list[Sighting]):
        self.sightings = [sighting for sighting in sightings if not sighting.step.is_noise]
        self.noise = [sighting for sighting in sightings if sighting.step.is_noise]

    @cached_property
    def _tips(self):
        """The sightings at the commits that no other sighting's commit follows."""
        followed = 0
        for sighting in self.sightings:
            followed |= sighting.job.commit.ancestors
        return [sighting for sighting in self.sightings if not followed >> sighting.job.commit.number & 1]

    @cached_property
    def latest_commit(self):
        return self._tips[-1].job.commit if self._tips else None

    @cached_property
    def latest(self) -> dict[int, list[Sighting]]:
        """The sightings on each build of the latest commit, by version."""
        by_version = defaultdict(list)
        for sighting in self._tips:
            if sighting.job.commit is self.latest_commit:
                by_version[sighting.job.version].append(sighting)
        return dict(by_version)

    def last_word(self, version) -> list[Sighting]:
        """The sightings on this version at the latest commit or, if it was seen to differ, at its own latest."""
        if version in self.latest:
            return self.latest[version]
        own = [it for it in self.sightings if it.job.version == version]
        if not own or own[-1].passed:
            return []
        at_that_commit = [it for it in self.sightings if it.job.commit is own[-1].job.commit]
        differed = any(it.job.version in self.latest and it.step.bug is None for it in at_that_commit)
        return own[-1:] if differed else []

    @cached_property
    def bugs(self):
        """Each bug that has shown itself."""
        return {it.step.bug for it in self.sightings if it.step.bug and not (it.passed and it.exited_cleanly)}

    @cached_property
    def is_settled(self):
        """Whether the last word is clear. It isn't after a merge of branches that disagree, or after a mishap."""
        latest_bugs = {it.step.bug for sightings in self.latest.values() for it in sightings}
        others = [it for it in self._tips if it.job.commit is not self.latest_commit]
        if any(it.step.bug not in latest_bugs or len(latest_bugs) > 1 for it in others):
            return False
        return all(self.latest_commit.follows(it.job.commit) for it in self.noise)

    def may_still_kill(self, version):
        """Whether a process died after the test's last attempt on this version, at a commit that nothing follows."""
        last_attempts = {it.job.commit: it for it in self._tips if it.job.version == version}
        return any(it.process_died for it in last_attempts.values())

    def sure_passes(self, version, *, clean, since: Commit | None = None):
        """The passes of the listed test on this version that come after every failure, however one orders them."""
        setbacks = [it for it in self.sightings if not it.passed and not self._is_beside(it, version)] + self.noise
        passes = [it for it in self._passes(clean) if it.job.version == version]
        # A pass from before the test was last unlisted was for an earlier entry.
        unlisted = [it for it in self.sightings if not it.was_listed and it.job.version == version]
        passes = [it for it in passes if not any(map(it.precedes, unlisted))]
        passes = [it for it in passes if since is None or it.job.commit.holds(since)]
        return sum(all(setback.precedes(it) for setback in setbacks) for it in passes)

    def possible_passes(self, version, *, clean):
        """The passes of the listed test that any fair reading could put in the latest streak."""
        failures = [it for it in self.sightings if not it.passed and it.job.version == version]
        return sum(not any(it.precedes(failure) for failure in failures) for it in self._passes(clean))

    def _passes(self, clean):
        return [it for it in self.sightings if it.passed and it.was_listed and (it.exited_cleanly or not clean)]

    def _is_beside(self, sighting, version):
        """Whether it is from another build of the latest commit."""
        return sighting.job.commit is self.latest_commit and sighting.job.version != version

    def shows_flakiness(self, version, bug):
        """Whether one build both passed and failed, or a pass that counts was followed by a failure and a pass."""
        sightings = [it for it in self.sightings if it.job.version == version]
        passes = [it for it in sightings if it.passed and not it.step.corrupts]
        for failure in (it for it in sightings if it.step.outcome == "failed" and it.step.bug.number == bug.number):
            if any(it.job.commit is failure.job.commit for it in passes):
                return True
            passed_before = any(it.was_listed and it.precedes(failure) for it in passes)
            if passed_before and any(failure.precedes(it) for it in passes):
                return True
        return False

    @cached_property
    def may_look_flaky(self):
        """Whether a flaky bug was there, or a solid one came and went and came so that it looks like one."""
        if any(it.step.bug and it.step.bug.kind is Kind.FLAKY for it in self.sightings):
            return True
        passes = [it for it in self.sightings if it.passed]
        failures = [it for it in self.sightings if not it.passed]
        # Where the versions tell the passes from the failures, nothing is left to chance.
        if {it.job.version for it in passes}.isdisjoint(it.job.version for it in failures):
            return False
        return any(it.was_listed and it.precedes(failure) for it in passes for failure in failures)
