"""`skipper run --skipped --repeat 3` against the same command of an earlier Skipper."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks import inputs
from benchmarks.measuring import Bench, Measured, measure, write

_SKIPS = 2000
_GOAL = 2.5


def _body(number: int) -> str:
    if number % 100 == 55:
        return "os.abort()"
    return "pass" if number % 10 == 0 else f"raise NotImplementedError('no kernel {number % 7}')"


def _write_project(project: Path) -> None:
    """A tenth of the skips pass, 20 crash and the rest fail. All are untriaged, so no entry says which crash."""
    methods = "".join(f"    def test_{number}(self): {_body(number)}\n" for number in range(_SKIPS))
    unlisted = "".join(f"def test_healthy_{number}(): pass\n" for number in range(10))
    write(project / "test_a.py", f"import os\n{unlisted}class TestSkipped:\n{methods}")
    inputs.registry(project, ["test_a.py::TestSkipped"], 1, 1, "action: skip\n    cause: untriaged")


def _recheck(project: Path, python: object, results: str) -> float:
    """Wall time, since that is how long the machine is held."""
    command = ["-m", "pytest_skipper", "run", "--skipped", "--repeat", "3", "--results", results]
    plugins = ["-pxdist.plugin", "-ppytest_skipper.plugin"]
    only_those = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}  # The two environments may have other plugins installed.
    return measure(project, python, *command, "--", "-q", *plugins, expect="20 failed", env=only_those).wall


def measure_recheck(bench: Bench) -> Iterator[Measured]:
    if bench.earlier is None:
        print("The recheck row needs --earlier PYTHON.", file=sys.stderr)
        return
    _write_project(bench.scratch)
    theirs = _recheck(bench.scratch, bench.earlier, "earlier-results")
    first_night = _recheck(bench.scratch, sys.executable, "results")
    later_night = _recheck(bench.scratch, sys.executable, "results")
    works = {
        "Rechecking 2,000 skips three times, of which a tenth pass and 20 crash": first_night,
        "The same on the next night, when `--results` has the crashes and the three passes": later_night,
    }
    for work, ours in works.items():
        ratio = theirs / ours
        against = f"{theirs:.1f} s, the earlier `skipper run`"
        yield Measured(
            work, f"{ours:.1f} s", against, f"{_GOAL} times faster", f"{ratio:.1f} times faster", ratio >= _GOAL
        )
