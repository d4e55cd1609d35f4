"""`skipper update` over a month of nights, against `json.loads` of the same lines."""

import json
import random
import subprocess
import sys
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from benchmarks.measuring import Bench, Measured, cpu_time, measure, write
from skip_registry.model.failure import Failure
from skip_registry.model.result import Result
from skip_registry.results.schema import RESULTS_VERSION, Collection, End, Exit, Header, encode
from skip_registry.store.loader import load

NIGHTS = 30
TARGETS = ("a1", "a2", "a3", "a4")
TESTS = 20_000
#: Every tenth test is an xfail, for one of these causes. The first cause is fixed for the last night.
CAUSES = 40
MOST_MEGABYTES = 300

_DTYPES = ("float16", "float32", "int8", "bool")
_TYPES = ("NotImplementedError", "RuntimeError", "Exception", "BaseException")
_NAMES = [f"test_{n % 20}.py::TestOps::test_op_{n // 80}[{_DTYPES[n // 20 % 4]}]" for n in range(TESTS)]
_CAUSE_OF = {name: number % CAUSES for number, name in enumerate(_NAMES[::10])}


def measure_update(bench: Bench) -> Iterator[Measured]:
    project = bench.scratch
    _write_project(project)
    for night in range(NIGHTS):
        commit = _commit(project)
        for target in TARGETS:
            _write_run(project, night, target, commit)

    expected = f"Removed ({len(_CAUSE_OF) // CAUSES})"
    ours = measure(project, sys.executable, "-m", "pytest_skipper", "update", "results", "--dry-run", expect=expected)
    theirs = cpu_time(lambda: _load_each_line(project / "results"))
    ratio = ours.cpu / theirs
    yield Measured(
        work=f"`update` over {NIGHTS} nights of {len(TARGETS)} targets, {NIGHTS * len(TARGETS) * TESTS:,} results",
        ours=f"{ours.cpu:.1f} s, {ours.megabytes:.0f} MB",
        against=f"`json.loads` of the same lines: {theirs:.1f} s",
        goal=f"at most twice, under {MOST_MEGABYTES} MB",
        result=f"{ratio:.2f} times",
        is_met=ratio <= 2 and ours.megabytes < MOST_MEGABYTES,
    )


def _load_each_line(folder: Path) -> None:
    for file in folder.iterdir():
        with file.open(encoding="utf-8") as lines:
            for line in lines:
                json.loads(line)


def _write_project(project: Path) -> None:
    targets = {name: {"device": "npu", "chip": name.upper()} for name in TARGETS}
    write(project / "skiplists/skipper.yaml", json.dumps({"version": 1, "targets": targets}))
    lines = ["version: 1", "entries:"]
    for cause in range(CAUSES):
        lines += ["  - tests:", *(f"      - {name}" for name in _CAUSE_OF if _CAUSE_OF[name] == cause)]
        lines += [f"    reason: No kernel {cause}.", f"    raises: {_TYPES[0]}", rf"    match: aten::op{cause}\b"]
    write(project / "skiplists/known.yaml", "\n".join(lines) + "\n")
    for file in {name.partition("::")[0] for name in _NAMES}:
        write(project / file, "class TestOps: ...\n")
    (project / "results").mkdir()
    subprocess.run(["git", "init", "-q"], cwd=project, check=True)
    subprocess.run(["git", "add", "."], cwd=project, check=True)


def _commit(project: Path) -> str:
    author = ("-c", "user.name=Bench", "-c", "user.email=bench@example.org")
    subprocess.run(["git", *author, "commit", "-q", "--allow-empty", "-m", "A day's work"], cwd=project, check=True)
    return subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=project, text=True).strip()


def _write_run(project: Path, night: int, target: str, commit: str) -> None:
    """Each night has a new torch, and no two durations or failures' addresses are the same."""
    rng = random.Random(f"{night} {target}")
    day = date.today() - timedelta(days=NIGHTS - night)
    header = Header(
        RESULTS_VERSION,
        id=f"{day:%Y%m%d}T020000{target}",
        registry="skiplists",
        digest=load(project / "skiplists").digest,
        commit=commit,
        facts={"target": target, "device": "npu", "chip": target.upper(), "os": "linux", "python": "3.11.7"},
        packages={f"package-{number}": "1.0" for number in range(150)} | {"torch": f"2.14.0.dev{day:%Y%m%d}"},
    )
    files = sorted({name.partition("::")[0] for name in _NAMES})
    lines = [encode(header), encode(Collection(_NAMES, files=files))]
    for name in _NAMES:
        lines.append(encode(_result(name, night == NIGHTS - 1, rng)))
    lines += [encode(Exit(f"gw{number}", clean=True)) for number in range(8)]
    (project / "results" / f"{header.id}.jsonl").write_bytes(b"".join([*lines, encode(End(finished=True))]))


def _result(name: str, is_last_night: bool, rng: random.Random) -> Result:
    result = Result(name, "passed", "passed", {"dtype": name[:-1].partition("[")[2]})
    result.duration, result.process = round(rng.random(), 4), f"gw{rng.randrange(8)}"
    if (cause := _CAUSE_OF.get(name)) is None:
        return result
    result.entries = (f"known.yaml:{cause}",)
    if cause == 0 and is_last_night:
        result.verdict = "newly_passing"
    else:
        message = f"Could not run 'aten::op{cause}' on the tensor at {rng.getrandbits(47):#x} from the 'NPU' backend."
        result.outcome, result.verdict = "failed", "xfailed"
        result.failures = (Failure("call", _TYPES, message, statements=("actual = op(sample)",)),)
    return result
