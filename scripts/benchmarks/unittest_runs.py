"""What `skipper exec` adds to a process that runs unittest tests, with a list of Ascend's size."""

import sys
from collections.abc import Iterator

from benchmarks.measuring import Bench, Measured, interleaved, measure, write

_GOAL_SECONDS = 0.05
_TESTS = 100
_PROCESSES = 20
_SUITE = "import unittest\nclass TestOps(unittest.TestCase):\n{methods}\nunittest.main()\n"
_LAUNCHER = """
import statistics, subprocess, sys, time
times = []
for _ in range({processes}):
    start = time.perf_counter()
    subprocess.run([sys.executable, "test_ops.py"], check=True, capture_output=True)
    times.append(time.perf_counter() - start)
print("median", statistics.median(times))
"""


def measure_overhead(bench: Bench) -> Iterator[Measured]:
    """A launcher times each process that it starts, so the command's own start is a row apart."""
    project = bench.scratch
    methods = "".join(f"    def test_{number}(self): pass\n" for number in range(_TESTS))
    write(project / "test_ops.py", _SUITE.format(methods=methods))
    write(project / "launcher.py", _LAUNCHER.format(processes=_PROCESSES))
    measure(project, "skipper", "import", "ascend-json", bench.ascend, expect="imported")

    def per_process(*prefix: str) -> float:
        output = measure(project, *prefix, sys.executable, "launcher.py", expect="median").output
        return float(output.partition("median")[2].split()[0])

    def whole(*prefix: str) -> float:
        return measure(project, *prefix, sys.executable, "test_ops.py", expect="OK").wall

    plain, applied = interleaved(3, per_process, lambda: per_process("skipper", "exec"))
    yield Measured(
        f"`skipper exec`: one more process of {_TESTS} tests, with Ascend's list",
        f"{applied * 1000:.0f} ms",
        f"plain unittest, {plain * 1000:.0f} ms",
        f"under {_GOAL_SECONDS * 1000:.0f} ms more",
        f"{(applied - plain) * 1000:.0f} ms more",
        applied - plain < _GOAL_SECONDS,
    )
    plain, applied = interleaved(9, whole, lambda: whole("skipper", "exec"))
    yield Measured(
        "The same, with the start of `skipper exec` itself, which is paid once",
        f"{applied * 1000:.0f} ms",
        f"plain unittest, {plain * 1000:.0f} ms",
        "none",
        f"{(applied - plain) * 1000:.0f} ms more",
        True,
    )
