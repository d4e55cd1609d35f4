"""Each job, done by Skipper and by the best peer in turn."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import inputs
from benchmarks.measuring import Cost, cpu_time, interleaved, measure, pytest, write

ON_NPU = ("skipper", "--skipper-set=accelerator=npu,chip=Ascend910B")
#: Leaves the import of torch, which is the same on both sides and varies by more than is measured, off the clock.
CLOCK = """
import time
import torch.testing._internal.common_utils
start = time.process_time()
def pytest_unconfigure():
    print(f"clock {time.process_time() - start}")
"""
#: For a cost per test: the clock runs while tests are collected, decided and run.
LOOP_CLOCK = """
import time, pytest, torch
start = []
def pytest_collection():
    start.append(time.process_time())
@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtestloop():
    done = yield
    print(f"clock {time.process_time() - start[0]}")
    return done
"""

#: The work, Skipper's figure, the peer's, how they compare, and the goal.
Row = tuple[str, str, str, str, str]


def clocked(cost: Cost) -> float:
    return float(re.findall(r"clock (\S+)", cost.output)[-1])


def ms(seconds: float) -> str:
    return f"{seconds * 1000:,.{1 if seconds < 0.1 else 0}f} ms"


FAILING_CALLS = """
import pytest, torch
from torch import nn
CALLS = [
    lambda: nn.Linear(3, 3)(torch.ones(2, 5)),
    lambda: nn.Conv2d(3, 3, 1)(torch.ones(1, 5, 2, 2)),
    lambda: nn.LayerNorm(3)(torch.ones(2, 5)),
    lambda: nn.MSELoss()(torch.ones(2, 3, dtype=torch.int8), torch.ones(2, 3, dtype=torch.int8)),
    lambda: nn.MaxPool2d(3)(torch.ones(1, 1, 2, 2)),
]
"""


def expected_failures(project: Path, ascend: Path) -> Iterator[Row]:
    test = "@pytest.mark.parametrize('n', range(500))\ndef test_x(n): CALLS[n % {}]()\n"
    write(project / "conftest.py", LOOP_CLOCK)
    inputs.registry(project, ["test_listed.py::test_x"], 1, 1, "raises: RuntimeError\n    match: '[a-z]+ [a-z]+'")
    for layers, work in ((5, "five kinds of layer"), (1, "`Linear` alone")):
        write(project / "test_listed.py", FAILING_CALLS + test.format(layers))
        write(
            project / "test_marked.py",
            FAILING_CALLS + "@pytest.mark.xfail(raises=RuntimeError)\n" + test.format(layers),
        )
        ours, theirs = interleaved(
            3,
            lambda: clocked(pytest(project, "test_listed.py", "skipper", expect="500 xfailed")) / 500,
            lambda: clocked(pytest(project, "test_marked.py", expect="500 xfailed")) / 500,
        )
        work = f"An expected failure inside `torch.nn`, {work}"
        yield work, ms(ours), f"{ms(theirs)}, pytest's mark", f"{theirs / ours:.0f} times faster", "40 times"


def passing_tests(project: Path, ascend: Path) -> Iterator[Row]:
    methods = "".join(f"    def test_add_{n}(self): self.assertEqual(torch.ones(2) + 1, [2, 2])\n" for n in range(2000))
    header = "import torch\nfrom torch.testing._internal.common_utils import TestCase\n"
    write(project / "conftest.py", CLOCK)
    write(project / "test_a.py", f"{header}class TestCommonNPU(TestCase):\n{methods}")
    measure(project, "skipper", "import", "ascend-json", ascend, expect="imported")
    pytest(project, *ON_NPU, expect="2000 passed")
    plain, ours = interleaved(
        21,
        lambda: clocked(pytest(project, expect="2000 passed")),
        lambda: clocked(pytest(project, *ON_NPU, expect="2000 passed")),
    )
    theirs = clocked(pytest(project, expect="2000 passed", env={"DISABLED_TESTS_FILE": str(ascend)})) - plain
    ratio = f"{theirs / (ours - plain):.0f} times less" if ours > plain else "too small to measure"
    work = "Added to 2,000 passing torch tests by Ascend's list"
    yield work, ms(ours - plain), f"{theirs:.1f} s, `DISABLED_TESTS_FILE`", ratio, "100 times"


def whole_run(project: Path, ascend: Path) -> Iterator[Row]:
    for file in range(100):
        write(project / f"test_{file}.py", "".join(f"def test_{n}(): pass\n" for n in range(500)))
    listed = [f"test_{file}.py::test_{n}" for file in range(100) for n in range(320)]
    write(project / "skips.txt", "\n".join(listed))
    measure(project, "skipper", "import", "text", "skips.txt", expect="32,000 imported")
    tally = "18000 passed, 32000 skipped"
    pytest(project, "skipper", "--collect-only", expect="50000 tests")
    ours, theirs = interleaved(
        5,
        lambda: pytest(project, "skipper", expect=tally).cpu,
        lambda: pytest(project, "pytest-skip", "--skip-from-file=skips.txt", expect=tally).cpu,
    )
    work = "50,000 trivial tests, 32,000 skipped, results recorded"
    yield work, f"{ours:.1f} s", f"{theirs:.1f} s, pytest-skip", f"{ours / theirs - 1:+.0%}", "within 10%"


def one_test(project: Path, ascend: Path) -> Iterator[Row]:
    bare, listed = project / "bare", project / "listed"
    for folder in (bare, listed):
        write(folder / "test_a.py", "class TestA:\n    def test_x(self): pass")
        write(folder / "pytest.ini", "")
    measure(listed, "skipper", "import", "ascend-json", ascend, expect="imported")

    def cold() -> float:
        shutil.rmtree(listed / ".pytest_cache/d/skipper", ignore_errors=True)
        return pytest(listed, *ON_NPU, expect="1 passed").cpu

    loading = f"import json, time; t = time.process_time(); x = json.load(open({str(ascend)!r})); "
    without, idle, first, warm, parse = interleaved(
        101,
        lambda: pytest(bare, expect="1 passed").cpu,
        lambda: pytest(bare, "skipper", expect="1 passed").cpu,
        cold,
        lambda: pytest(listed, *ON_NPU, expect="1 passed").cpu,
        lambda: float(measure(bare, sys.executable, "-c", loading + "print(time.process_time() - t)").output),
    )
    for start, added, goal in (("warm", warm - idle, "under 1"), ("cold", first - idle, "at most 25")):
        work = f"Added to a one-test run by Ascend's list, {start}"
        yield work, ms(added), f"{ms(parse)}, `json.load`", f"{added / parse:.2f} times as long", goal
    yield "Installed, with no registry", ms(idle), f"{ms(without)}, no plugin", f"{idle / without - 1:+.1%}", "under 2%"


def recheck(project: Path, ascend: Path) -> Iterator[Row]:
    body = "    def test_{}(self): {}\n"
    methods = (body.format(n, "os.abort()" if n % 100 == 50 else "torch.ones(2).sum()") for n in range(500))
    header = "import os, torch\nfrom torch.testing._internal.common_utils import TestCase\n"
    write(project / "test_a.py", f"{header}class TestA(TestCase):\n{''.join(methods)}")
    inputs.registry(project, ["test_a.py::TestA"], 1, 1, "action: skip\n    cause: untriaged")
    command = ("skipper", "run", "--skipped")
    ours = measure(project, *command, expect="5 failed").wall
    sample = [pytest(project, f"test_a.py::TestA::test_{n}", expect="1 passed").wall for n in range(0, 500, 20)]
    theirs = sum(sample) * 20
    work = "Rechecking 500 skipped torch tests, 5 of which crash"
    yield work, f"{ours:.1f} s", f"{theirs:,.0f} s, a process per test", f"{theirs / ours:.0f} times faster", "20 times"


def report(project: Path, ascend: Path) -> Iterator[Row]:
    """Ten targets run 100,000 tests each. A third are listed, and of those one in a hundred has been fixed."""
    names = inputs.names(100_000)
    tests = [inputs.test_id(name) for name in names]
    inputs.registry(project, tests[::3], 80, 1, "raises: NotImplementedError")
    write(project / "test_a.py", "def test_x(): pass")
    pytest(project, "skipper", "--skipper-results=first", expect="1 passed")
    header = json.loads(next((project / "first").iterdir()).read_text().partition("\n")[0])["run"]
    failure = ["call", ["NotImplementedError", "RuntimeError", "Exception", "BaseException"], "there is no kernel", []]

    def lines() -> Iterator[dict[str, object]]:
        for number, test in enumerate(tests):
            line: dict[str, object] = {"test": test, "outcome": "passed", "verdict": "passed"}
            line["facts"] = {"device": "npu", "dtype": test.rpartition("_")[2]}
            if number % 3 == 0:
                listed = number // 3
                line |= {"verdict": "newly_passing", "entries": [f"part0.yaml:{4 + listed + listed // 80 * 3}"]}
                if listed % 100:
                    line |= {"outcome": "failed", "verdict": "xfailed", "failures": [failure]}
            yield line

    for target in range(10):
        facts = {"id": f"{target}", "facts": {"target": f"t{target}"}}
        inputs.results(project / f"results/{target}.jsonl", header | facts, tests, lines())

    def parse() -> None:
        for path in (project / "results").iterdir():
            with path.open("rb") as file:
                for line in file:
                    json.loads(line)

    costs: list[Cost] = []

    def run() -> float:
        costs.append(measure(project, "skipper", "report", "results", expect="Newly passing (334)"))
        return costs[-1].cpu

    ours, theirs = interleaved(3, run, lambda: cpu_time(parse))
    figure, ratio = f"{ours:.1f} s, {costs[-1].megabytes:.0f} MB", f"{ours / theirs:.2f} times as long"
    yield "`report` over a million results", figure, f"{theirs:.1f} s, `json.loads`", ratio, "at most 2, under 500 MB"


ROWS: dict[str, Callable[[Path, Path], Iterator[Row]]] = {
    row.__name__: row for row in (expected_failures, passing_tests, whole_run, one_test, recheck, report)
}


def table(scratch: Path, ascend: Path, rows: list[str]) -> None:
    print("| Work | Skipper | Peer | Ratio | Goal |\n|---|---|---|---|---|")
    for name in rows:
        (scratch / name).mkdir()
        for row in ROWS[name](scratch / name, ascend):
            print(f"| {' | '.join(row)} |", flush=True)
