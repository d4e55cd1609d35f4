"""Runs commands and measures them."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

#: Starts a command and reports its peak memory. A child of the benchmark itself would inherit the benchmark's peak.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
wall = time.perf_counter() - start
print(f"\\n{os.waitstatus_to_exitcode(status)} {wall} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1024}")
"""
_PLUGINS = [point.name for point in metadata.entry_points(group="pytest11")]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    output: str


def measure(cwd: Path, *command: object, expect: str = "", env: Mapping[str, str] | None = None) -> Cost:
    """`expect` is text that the output must hold, so that a command that did the wrong thing isn't timed."""
    arguments = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    environment = {**os.environ, **(env or {})}
    ran = subprocess.run(arguments, cwd=cwd, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    output, _, last = ran.stdout.decode(errors="replace").rstrip().rpartition("\n")
    status, wall, cpu, megabytes = map(float, last.split())
    if expect not in output or (expect and status > 1):
        sys.exit(f"{output[-3000:]}\n{command} exited with {status:g}, and should have said {expect!r}.")
    return Cost(float(wall), float(cpu), megabytes, output)


def pytest(cwd: Path, *arguments: object, expect: str, env: Mapping[str, str] | None = None) -> Cost:
    """Plugins are found by their entry points, as users' are, and each is turned off unless an argument names it."""
    off = [f"-pno:{name}" for name in _PLUGINS if name not in arguments]
    rest = [argument for argument in arguments if argument not in _PLUGINS]
    return measure(cwd, sys.executable, "-m", "pytest", "-q", *off, *rest, expect=expect, env=env)


def interleaved(rounds: int, *contenders: Callable[[], float]) -> list[float]:
    """Each contender's median, over rounds in which they take turns."""
    samples = [[contender() for contender in contenders] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*samples, strict=True)]


def cpu_time(action: Callable[[], object]) -> float:
    start = time.process_time()
    action()
    return time.process_time() - start


def write(path: Path, text: str) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")
    return path


class Bench(NamedTuple):
    """What a goal's measurement is given."""

    #: An empty folder of its own.
    scratch: Path
    #: A list in the format of Ascend's, and of its size.
    ascend: Path
    #: The Python of an environment with an earlier Skipper, if one was named.
    earlier: Path | None


class Measured(NamedTuple):
    """One row of the table of goals."""

    work: str
    ours: str
    against: str
    goal: str
    #: The figure to set beside the goal, such as "120 times less".
    result: str
    is_met: bool
