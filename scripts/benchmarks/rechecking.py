"""`skipper run --skipped --repeat 3` against the same command of an earlier Skipper."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import inputs
from benchmarks.measuring import Bench, Measured, measure, write

_SKIPS = 2000
_REPEAT = 3
_GOAL = 2.5


def _body(number: int) -> str:
    if number % 100 == 55:
        return "os.abort()"
    return "torch.ones(2).sum()" if number % 10 == 0 else f"raise NotImplementedError('no kernel {number % 7}')"


def _write_project(project: Path) -> None:
    """A tenth of the skips pass, 20 crash and the rest fail. All are untriaged, so nothing says which will crash."""
    methods = "".join(f"    def test_{number}(self): {_body(number)}\n" for number in range(_SKIPS))
    unlisted = "".join(f"def test_healthy_{number}(): torch.ones(2).sum()\n" for number in range(10))
    write(project / "test_a.py", f"import os, torch\n{unlisted}class TestSkipped:\n{methods}")
    inputs.registry(project, ["test_a.py::TestSkipped"], 1, 1, "action: skip\n    cause: untriaged")


def _recheck(project: Path, python: object, repeat: int) -> float:
    """Wall time, since that is how long the machine is held."""
    command = [python, "-m", "pytest_skipper", "run", "--skipped", f"--repeat={repeat}", "--", "-q"]
    command += ["-pxdist.plugin", "-ppytest_skipper.plugin"]
    environment = {
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",  # The two environments may have other plugins installed.
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(project / "bytecode"),
    }
    measure(project, *command, "-k", "test_1990", expect="xpassed", env=environment)  # This compiles the bytecode.
    return measure(project, *command, expect="20 failed", env=environment).wall


def measure_recheck(bench: Bench) -> Iterator[Measured]:
    if bench.earlier is None:
        print("The recheck row needs --earlier PYTHON.", file=sys.stderr)
        return
    for name in ("earlier", "ours"):
        _write_project(bench.scratch / name)
    # The earlier command runs the same pytest once for each round, so one round is timed for all.
    theirs = _REPEAT * _recheck(bench.scratch / "earlier", bench.earlier, repeat=1)
    ours = _recheck(bench.scratch / "ours", sys.executable, repeat=_REPEAT)
    yield Measured(
        work="Rechecking 2,000 skipped torch tests three times, of which a tenth pass and 20 crash",
        ours=f"{ours:.0f} s",
        against=f"{theirs:.0f} s, three times one round of the earlier `skipper run`",
        goal=f"{_GOAL} times faster",
        result=f"{theirs / ours:.1f} times faster",
        is_met=theirs / ours >= _GOAL,
    )
