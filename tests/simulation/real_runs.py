"""Runs the model's jobs with the real `skipper run`, and checks that it records what the model says it would."""

import json
import shutil

from simulation import records
from simulation.in_memory import InMemory
from simulation.machines import Job, Mishap, Source
from simulation.on_disk import OnDisk
from simulation.rulings import facts_of
from simulation.world import VENDOR
from skip_registry.results.reader import read_runs


class RealRuns(OnDisk):
    """Real runs are slow, so only the first job of each kind gets one. Every update is made both ways."""

    def __init__(self, folder, team, kinds_done=None):
        super().__init__(folder, team)
        self.kinds_done = set() if kinds_done is None else kinds_done
        self._twin = InMemory(folder.with_name("twin"), team)
        self._scratch = folder.with_name("job")

    def run(self, job):
        super().run(job)
        self._twin.run(job)
        kinds = _kinds_in(job, records.rulings_for(job, self.team.habits))
        if _can_be_staged(job) and not kinds <= self.kinds_done:
            self.kinds_done |= kinds
            self._run_for_real(job)

    def update(self, jobs):
        files, message = super().update(jobs)
        assert files == self._twin.update(jobs)[0], "real git and real results gave another edit than the model's"
        return files, message

    def _run_for_real(self, job):
        self.check_out(job.commit)
        shutil.rmtree(self._scratch, ignore_errors=True)
        (self._scratch / f"{VENDOR}-{job.version}.0.dist-info").mkdir(parents=True)
        script = self._scratch / "script.json"
        script.write_text(json.dumps(_script(job)))
        env = {"JOB_SCRIPT": str(script), "PYTHONPATH": str(self._scratch)}
        self.project.skipper("run", *self._options(job), "--", "-q", env=env, expect=None)

        (real,) = read_runs([self._scratch / "results"])
        modelled = self._twin.runs[job]
        assert _told_by(real) == _told_by(modelled), job
        self.results[job] = _with_id(next((self._scratch / "results").iterdir()), modelled.header.id)

    def _options(self, job):
        facts = facts_of(job.target, self.team.habits.declares_targets)
        options = [f"--set={fact}={value}" for fact, value in facts.items()]
        return [*options, "--results", self._scratch / "results", *(["--skipped"] if job.is_recheck else [])]


def _can_be_staged(job: Job):
    """A real run can't be told where to be cut off, or to miss a culprit."""
    misses_a_culprit = any(step.corrupts for step in job.steps) and not any(
        step.corrupts and step.outcome == "crashed" for step in job.steps
    )
    return job.source is Source.CI and not job.is_cut_off and not misses_a_culprit


def _kinds_in(job: Job, rulings):
    if job.mishap is not Mishap.NONE:
        return {(job.is_recheck, job.mishap)}
    kinds = set()
    for step in job.steps:
        kinds.add((job.is_recheck, step.outcome, step.corrupts, bool(rulings[step.test].entries)))
    return kinds


def _script(job: Job):
    """What each test is to do. The real run chooses its own controls, which do what the model's did."""
    control = next((step for step in job.steps if step.control), None)
    steps = dict.fromkeys(job.commit.code.tests, control) | {step.test: step for step in job.steps}
    dies_once = {step.test for step in job.steps if step.outcome == "unconfirmed"}
    script = {}
    for test, step in steps.items():
        if step is not None:
            outcome = "passed" if step.corrupts else step.outcome
            script[test] = {"outcome": outcome, "error": step.error, "corrupts": step.corrupts}
            script[test]["dies_once"] = test in dies_once
    return script


def _told_by(run):
    """All that `update` goes by."""
    header = run.header
    told = {
        "header": (header.registry, header.digest, header.commit, header.edits, header.facts, header.packages[VENDOR]),
        "known": sorted({*run.collection.tests, *run.collection.deselected}),
        "files": sorted(run.collection.files),
        "finished": run.finished,
        "controls": {result.outcome for result in run.results if result.control},
    }
    for result in run.last_words:
        errors = [(failure.phase, failure.types[0], failure.message) for failure in result.failures if failure.types]
        told[result.test] = (result.outcome, result.verdict, result.entries, errors)
    return told


def _with_id(file, run_id):
    """The real results, as if they had been made on the model's night."""
    first, _, rest = file.read_bytes().partition(b"\n")
    header = json.loads(first)
    header["run"] |= {"id": run_id, "packages": {"pytest": "9.0.0", VENDOR: header["run"]["packages"][VENDOR]}}
    return json.dumps(header).encode() + b"\n" + rest
