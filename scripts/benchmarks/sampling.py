"""The time that a run spends in known failures: in `sample` mode, in `enforce` mode, and under pytest's xfail mark.

The tests are torch's OpInfo tests, each op in each dtype. A function mode stands in for a backend that lacks the
kernel, so each test fails on its first sample, which is as cheap as an OpInfo failure gets. The clock is CPU time, from
when the tests have been collected until the last has run. It holds Skipper's decisions, and not the import of torch.
"""

import json
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Bench, Measured, pytest, write

TESTS = 5000
CAUSES = 40
#: Running all the tests would take minutes, so `enforce` mode and pytest's mark each get one in this many.
ENFORCE_STRIDE = 13
MARK_STRIDE = 99

SUITE = f"""
import copy, os, zlib
from torch.overrides import TorchFunctionMode
from torch.testing._internal.common_device_type import instantiate_device_type_tests, ops
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import TestCase

class Backend(TorchFunctionMode):
    def __init__(self, test):
        self.cause = zlib.crc32(test.encode()) % {CAUSES}

    def __torch_function__(self, function, types, args=(), kwargs=None):
        self.refuse()

    def refuse(self):
        raise NotImplementedError(f"no kernel in library {{self.cause}}.")

def undecorated(op):
    op = copy.copy(op)
    op.decorators = op.skips = ()
    return op

class TestOps(TestCase):
    @ops([undecorated(op) for op in op_db if not op.name.startswith(("jiterator", "torch."))])
    def test_forward(self, device, dtype, op):
        if "FIXED" in os.environ:
            return
        backend = Backend(self._testMethodName)
        for sample in op.sample_inputs(device, dtype):
            with backend:
                op(sample.input, *sample.args, **sample.kwargs)
            break
        backend.refuse()  # A few ops have no sample, or call no function of torch.

instantiate_device_type_tests(TestOps, globals(), only_for="cpu")
"""

CONFTEST = f"""
import os, time, pytest
start = []

@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if isinstance(collector, pytest.Class):
        report.result = report.result[:{TESTS}:int(os.environ.get("STRIDE", 1))]
        if "MARKED" in os.environ:
            for item in report.result:
                item.add_marker(pytest.mark.xfail)
        start.append(time.process_time())
    return report

@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtestloop():
    done = yield
    print(f"clock {{time.process_time() - start[0]}}")
    return done
"""


def measure(bench: Bench) -> Iterator[Measured]:
    project = bench.scratch
    prepare(project)
    sampled = CAUSES * 3
    tally = f"{TESTS - sampled} skipped, {sampled} xfailed"
    noticed = _causes_noticed(project)  # This run also warms the cache.
    sample = _clock(project, tally, "skipper", "--skipper-mode=sample")
    enforce = _scaled_clock(project, ENFORCE_STRIDE, "skipper")
    mark = _scaled_clock(project, MARK_STRIDE, MARKED="1")

    yield Measured(
        work=f"Time in {TESTS:,} OpInfo xfails from {CAUSES} causes, in `sample` mode",
        ours=f"{sample:.1f} s",
        against=f"{mark:,.0f} s, pytest's xfail mark",
        goal="100 times less, and every fix of a whole cause noticed",
        result=f"{mark / sample:,.0f} times less; {noticed} of {CAUSES} fixes noticed",
        is_met=mark / sample >= 100 and noticed == CAUSES,
    )
    yield Measured(
        work="The same",
        ours=f"{sample:.1f} s",
        against=f"{enforce:,.0f} s, `enforce` mode",
        goal="10 times less",
        result=f"{enforce / sample:.1f} times less",
        is_met=enforce / sample >= 10,
    )


def prepare(project: Path) -> None:
    """Write the suite, and a registry with one entry for each cause."""
    write(project / "test_ops.py", SUITE)
    write(project / "conftest.py", CONFTEST)
    collected = pytest(project, "--collect-only", expect=f"{TESTS} tests collected").output
    by_cause: list[list[str]] = [[] for _ in range(CAUSES)]
    for test in re.findall(r"(?m)^test_ops\.py::\S+$", collected):
        by_cause[zlib.crc32(test.rpartition("::")[2].encode()) % CAUSES].append(test)

    lines = ["version: 1", "entries:"]
    for cause, tests in enumerate(by_cause):
        lines += ["  - tests:", *(f"      - {test}" for test in tests)]
        lines += ["    raises: NotImplementedError", f"    match: library {cause}\\.", f"    reason: Library {cause}."]
    write(project / "skiplists/skipper.yaml", "version: 1\n")
    write(project / "skiplists/known.yaml", "\n".join(lines) + "\n")


def _clock(project: Path, tally: str, *arguments: str, **variables: str) -> float:
    output = pytest(project, *arguments, expect=tally, env=variables).output
    return float(re.findall(r"clock (\S+)", output)[-1])


def _scaled_clock(project: Path, stride: int, *arguments: str, **variables: str) -> float:
    """The time for all the tests, from that for an even spread of them."""
    tests = len(range(0, TESTS, stride))
    return _clock(project, f"{tests} xfailed", *arguments, STRIDE=str(stride), **variables) * TESTS / tests


def _causes_noticed(project: Path) -> int:
    """Fix every cause, and count those that the first sample reports."""
    options = ("--skipper-mode=sample", "--skipper-results=results")
    pytest(project, "skipper", *options, expect="newly passing", env={"FIXED": "1"})
    (results,) = (project / "results").iterdir()
    causes = set()
    for record in map(json.loads, results.read_text().splitlines()):
        if record.get("verdict") == "newly_passing":
            causes.add(zlib.crc32(record["test"].rpartition("::")[2].encode()) % CAUSES)
    return len(causes)
