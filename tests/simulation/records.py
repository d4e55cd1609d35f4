"""What `skipper run` would record of a job, and the source of the tests that it would run."""

from datetime import datetime, timedelta, timezone
from functools import cache

from simulation.machines import Job, Source, processes
from simulation.rulings import Rulings, dtype_of, facts_of
from simulation.world import VENDOR
from skip_registry.model.failure import Failure
from skip_registry.model.result import Result
from skip_registry.results.run import Run
from skip_registry.results.schema import RESULTS_VERSION, Collection, End, Exit, Header, encode
from skip_registry.verdict import judge

_FIRST_NIGHT = datetime(2025, 1, 1, tzinfo=timezone.utc)
_LAPTOP = {"os": "macos", "machine": "aarch64", "python": "3.12.4"}
#: The project next door is another part of this repository on some nights, and a nested checkout on the others.
FOREIGN_COMMIT = "f" * 40
_DEATHS = {"crashed": "The process aborted.", "hung": "The test timed out.", "unconfirmed": "The process aborted."}


def time_of(night, hour):
    return _FIRST_NIGHT + timedelta(days=night, hours=hour)


def run_id(job: Job):
    """Jobs start at 22:00, after the day's commits, and the update is committed at 23:00."""
    return f"{time_of(job.night, 22):%Y%m%dT%H%M%S}{job.turn:06}00000000"


def facts_of_job(job: Job, habits):
    if job.source is not Source.LAPTOP:
        return facts_of(job.target, habits.declares_targets)
    has_the_chip = job.night % 2
    return (facts_of(job.target, declares_targets=False) if has_the_chip else {}) | _LAPTOP


def rulings_for(job: Job, habits):
    """What the job's registry says about each test."""
    rulings = Rulings.of(job.commit.files)
    if job.source is Source.LAPTOP:
        return rulings.under({"device": "cpu", **facts_of_job(job, habits)}, job.version)
    return rulings.on(job.target, job.version)


def record(job: Job, habits) -> Run:
    registry = Rulings.of(job.commit.files).registry
    header = Header(
        RESULTS_VERSION,
        run_id(job),
        registry="skiplists",
        digest=registry.digest,
        commit=job.commit.sha,
        edits="e" * 64 if job.source is Source.WORK_IN_PROGRESS else None,
        facts=facts_of_job(job, habits),
        packages={"pytest": "9.0.0", VENDOR: f"{job.version}.0"},
    )
    if job.source is Source.NEXT_DOOR and job.night % 2:
        header.commit = FOREIGN_COMMIT
    elif job.source is Source.NEXT_DOOR:
        header.registry = "next-door/skiplists"
    code = job.commit.code
    deselected = [test for test in code.tests if test not in job.selected] if job.is_recheck else []
    collection = Collection(job.selected, deselected, files=code.files)

    rulings = rulings_for(job, habits)
    process_of_step, clean = processes(job)
    results = []
    for step, process in zip(job.steps, process_of_step, strict=True):
        results.append(_result(step, rulings[step.test], f"p{process}", registry.manifest.policy))
    exits = [Exit(f"p{process}", is_clean) for process, is_clean in enumerate(clean)]
    if job.is_cut_off:
        exits.pop()
    return Run(f"results/{header.id}.jsonl", header, collection, results, exits, finished=not job.is_cut_off)


def _result(step, ruling, process, policy):
    result = Result(step.test, step.outcome, "passed", _own_facts(step.test), process=process, control=step.control)
    if step.error:
        result.failures = (Failure(*step.error),)
    elif step.outcome in _DEATHS:
        result.failures = (Failure("call", (), _DEATHS[step.outcome]),)
    if ruling.entries or step.outcome != "passed":
        result.entries = ruling.locations
        result.verdict = judge(ruling.decision, result, policy)
    return result


@cache
def _own_facts(test):
    dtype = dtype_of(test)
    return {"dtype": dtype} if dtype else None


def as_lines(run: Run) -> list[bytes]:
    ending = [End(finished=True)] if run.finished else []
    return list(map(encode, [run.header, run.collection, *run.results, *run.exits, *ending]))


def write_tests(folder, code):
    """Replace the test modules. Each test does what the `act` fixture tells it to."""
    for module in folder.rglob("test_*.py"):
        module.unlink()
    for file in code.files:
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_text(source_of(file, code))


def source_of(file, code):
    return "import pytest\n" + "".join(_definition(function) for function in code.functions if function.file == file)


def _definition(function):
    if function.dtypes == (None,):
        return f"\n\ndef {function.name}(act):\n    act()\n"
    return f"\n\n@pytest.mark.parametrize('dtype', {function.dtypes})\ndef {function.name}(act, dtype):\n    act()\n"
