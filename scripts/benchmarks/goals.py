"""The goals for hardware time, for triage and for large inputs. Each is measured by a module of its own."""

from collections.abc import Callable, Iterable
from pathlib import Path

from benchmarks import fallback, rechecking, review, sampling, unittest_runs, updating
from benchmarks.failures import scoring
from benchmarks.measuring import Bench, Measured
from benchmarks.triaging import goals as triaging

GOALS: dict[str, Callable[[Bench], Iterable[Measured]]] = {
    "triage": triaging.accuracy,
    "triage-ascend": triaging.real_list,
    "triage-speed": triaging.speed,
    "sampling": sampling.measure,
    "rechecking": rechecking.measure_recheck,
    "fallback": fallback.measure,
    "lint": review.lint,
    "history": review.history,
    "update": updating.measure_update,
    "exec": unittest_runs.measure_overhead,
    "signatures": scoring.measure,
}


def table(scratch: Path, ascend: Path, earlier: Path | None, names: list[str]) -> None:
    print("| Work | Skipper | Against | Goal | Result |\n|---|---|---|---|---|")
    for name in names:
        (scratch / name).mkdir()
        for row in GOALS[name](Bench(scratch / name, ascend, earlier)):
            result = row.result if row.is_met else f"**missed**: {row.result}"
            print(f"| {row.work} | {row.ours} | {row.against} | {row.goal} | {result} |", flush=True)
