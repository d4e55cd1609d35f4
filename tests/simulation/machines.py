"""A night's jobs, what goes wrong with them, and what each test then does."""

import enum
import random
from dataclasses import dataclass, field
from typing import NamedTuple

from simulation.world import TARGETS, Bug, Commit, Kind

_CONTROLS = 3
_DEAD = ("RuntimeError", "Exception", "BaseException"), "No devices are available."
_BUSY = ("OSError", "Exception", "BaseException"), "The device is busy."
_LAPTOP_ONLY = ("OSError", "Exception", "BaseException"), "This laptop has no compiler."


class Source(enum.Enum):
    CI = "CI"
    LAPTOP = "a laptop that names no target"
    WORK_IN_PROGRESS = "a checkout with uncommitted fixes"
    NEXT_DOOR = "the project next door"


class Mishap(enum.Enum):
    NONE = "healthy"
    DEAD_IN_SETUP = "dead: every set-up fails"
    DEAD_IN_CALL = "dead: every test fails"
    ABORTING = "dead: every test crashes"
    BUSY = "the crash skips' fixture fails"
    STRAY_DEATH = "one test dies once, for no fault of its own"

    @property
    def is_deadly(self):
        return self in (Mishap.DEAD_IN_SETUP, Mishap.DEAD_IN_CALL, Mishap.ABORTING)


class Error(NamedTuple):
    phase: str
    types: tuple[str, ...]
    message: str


class Step(NamedTuple):
    """What one test does in one job."""

    test: str
    outcome: str
    error: Error | None = None
    #: The truth, even where luck or a mishap hides it.
    bug: Bug | None = None
    control: bool = False
    #: Whether the outcome is the machine's doing.
    is_noise: bool = False

    @property
    def corrupts(self):
        return self.bug is not None and self.bug.kind is Kind.CORRUPTS

    @property
    def ends_its_process(self):
        return self.outcome in ("crashed", "hung", "unconfirmed") and not self.corrupts


@dataclass(eq=False)
class Job:
    night: int
    commit: Commit
    target: str
    version: int
    source: Source = Source.CI
    is_recheck: bool = False
    mishap: Mishap = Mishap.NONE
    is_cut_off: bool = False
    #: Whether it finds the tests that killed a process at its exit. A death that doesn't repeat can't be traced.
    finds_culprits: bool = True
    #: The night on which its results reach the job that updates, and whether they do so twice.
    arrives: int = 0
    is_sent_twice: bool = False
    #: Its turn among all of the year's jobs, by the clock.
    turn: int = 0
    selected: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)

    @property
    def is_honest(self):
        """Whether its results tell the truth about its target at its commit."""
        return self.source is Source.CI and not self.mishap.is_deadly

    def __str__(self):
        notes = [f"night {self.night}", f"{self.commit}", f"{self.target} v{self.version}"]
        notes += ["recheck"] if self.is_recheck else []
        notes += [] if self.source is Source.CI else [self.source.value]
        notes += [] if self.mishap is Mishap.NONE else [self.mishap.value]
        notes += ["cut off"] if self.is_cut_off else []
        notes += [f"arrived on night {self.arrives}"] if self.arrives > self.night else []
        return ", ".join(notes)


def schedule(team, rng: random.Random) -> list[Job]:
    """Tonight's jobs, in the order in which they start."""
    shifts = []
    for target, versions in team.versions.items():
        for version in versions:
            shifts.append(_shift(team, rng, team.head, target, version, Source.CI))
        if team.branch and rng.random() < 0.5:
            shifts.append(_shift(team, rng, team.branch.tip, target, versions[-1], Source.CI))
    for source in (Source.LAPTOP, Source.WORK_IN_PROGRESS, Source.NEXT_DOOR):
        if rng.random() < 0.05 * team.habits.pace:
            target = rng.choice(list(TARGETS))
            shifts.append(_shift(team, rng, team.head, target, team.versions[target][-1], source))
    rng.shuffle(shifts)
    return [job for shift in shifts for job in shift]


def _shift(team, rng, commit, target, version, source):
    """What one machine does in a night: the suite, and then the rechecks."""

    def happens(chance):
        return rng.random() < chance * team.habits.pace

    if happens(0.03):
        return []
    deadly = [Mishap.DEAD_IN_SETUP, Mishap.DEAD_IN_CALL, *([Mishap.ABORTING] if team.habits.slow_faults else [])]
    mishap = rng.choice(deadly) if happens(0.03) else Mishap.NONE
    arrives = team.night + (rng.randint(1, 4) if happens(0.05) else 0)
    shared = {"source": source, "arrives": arrives, "is_sent_twice": happens(0.05)}
    shared["finds_culprits"] = rng.random() < 0.7

    own = Mishap.STRAY_DEATH if mishap is Mishap.NONE and happens(0.02) else mishap
    jobs = [Job(team.night, commit, target, version, mishap=own, is_cut_off=happens(0.04), **shared)]
    if mishap is Mishap.NONE and happens(0.06):
        mishap = rng.choice([Mishap.BUSY, rng.choice(deadly)])
    for _ in range(team.habits.repeat):
        jobs.append(Job(team.night, commit, target, version, is_recheck=True, mishap=mishap, **shared))
        jobs[-1].is_cut_off = happens(0.03)
    return jobs


def perform(job: Job, drivers, rulings, rng: random.Random):
    """Fill in what the job's tests do. `rulings` has what the registry says about each of them."""
    tests = job.commit.code.tests
    # The other sources test code that isn't the commit's, or not on the target, and none of its bugs shows there.
    blockers = drivers.blockers(job.commit.code, job.target, job.version) if job.source is Source.CI else {}
    controls = []
    if job.is_recheck:
        skipped = [test for test in tests if rulings[test].is_skip]
        # A recheck keeps the tests that kill their process apart from the others, by running them first.
        skipped.sort(key=lambda test: not _kills_at_once(blockers.get(tests[test])))
        healthy = [test for test, case in tests.items() if not rulings[test].entries and case not in blockers]
        controls = healthy[:_CONTROLS] if skipped else []
        job.selected = skipped + controls
    else:
        job.selected = list(tests)

    for test in job.selected:
        bug = blockers.get(tests[test])
        if rulings[test].is_skip and not job.is_recheck:
            job.steps.append(Step(test, "not_run"))
        else:
            step = _suffer(job, test, rulings[test], rng) or _run(test, bug, rng)
            job.steps.append(step._replace(control=True) if test in controls else step)
    if job.mishap is Mishap.STRAY_DEATH:
        _kill_one_once(job, rng)
    if job.is_cut_off:
        _cut_off(job, rng)
    elif job.finds_culprits:
        _blame_for_the_exit(job)


def _kills_at_once(bug):
    return bug is not None and bug.kind in (Kind.CRASHES, Kind.HANGS)


def _suffer(job, test, ruling, rng):
    """What the machine does to a test, if anything."""
    if job.mishap is Mishap.NONE and job.source is Source.CI:
        return None
    if job.mishap is Mishap.ABORTING:
        return Step(test, "crashed", is_noise=True)
    if job.mishap.is_deadly:
        phase = "setup" if job.mishap is Mishap.DEAD_IN_SETUP else "call"
        return Step(test, "failed", Error(phase, *_DEAD), is_noise=True)
    if job.mishap is Mishap.BUSY and ruling.guards_against_death:
        return Step(test, "failed", Error("setup", *_BUSY), is_noise=True)
    if job.source is not Source.CI and rng.random() < 0.03:
        return Step(test, "failed", Error("call", *_LAPTOP_ONLY), is_noise=True)
    return None


def _run(test, bug, rng):
    if bug is None or bug.kind is Kind.CORRUPTS or (bug.kind is Kind.FLAKY and rng.random() < 0.5):
        return Step(test, "passed", None, bug)
    if bug.kind.is_fatal:
        return Step(test, "hung" if bug.kind is Kind.HANGS else "crashed", None, bug)
    return Step(test, "failed", Error("call", bug.types, bug.message(rng)), bug)


def _kill_one_once(job, rng):
    """The test's process dies, and in a fresh one the test does what it always does."""
    position = rng.choice([position for position, step in enumerate(job.steps) if step.outcome == "passed"])
    job.steps.insert(position, Step(job.steps[position].test, "unconfirmed", is_noise=True))


def _blame_for_the_exit(job):
    """A test that passed and then killed the last process gets a second result."""
    process_of_step, _ = processes(job)
    for step, process in zip(list(job.steps), process_of_step, strict=True):
        if process == process_of_step[-1] and step.corrupts and not job.steps[-1].ends_its_process:
            job.steps.append(step._replace(outcome="crashed"))


def _cut_off(job, rng):
    del job.steps[rng.randrange(len(job.steps) + 1) :]
    # A few failures with no pass beside them could as well be a dead machine's. The model has no such doubtful runs.
    if job.is_honest and not any(step.outcome == "passed" for step in job.steps):
        job.steps.clear()


def processes(job: Job) -> tuple[list[int], list[bool]]:
    """Which process ran each step, and whether each process then exited cleanly. A death starts a new one."""
    process_of_step, clean = [], [True]
    for step in job.steps:
        process_of_step.append(len(clean) - 1)
        if step.ends_its_process:
            clean[-1] = False
            clean.append(True)
        elif step.corrupts:
            clean[-1] = False
    if job.is_cut_off:
        clean[-1] = False
    return process_of_step, clean
