"""What unlisted tests pay for the observation of CPU fallback, on the toy device.

A fallback costs this device a few microseconds, far less than hardware that has to copy and wait. So the probe's share
is larger here than it can be there.
"""

import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measuring import Bench, Measured, pytest, write

TOY_DEVICE = Path(__file__).parents[2] / "examples/toy_device"
ROUNDS = 3
GOAL = 0.05

CONFTEST = f"""
import gc, json, sys, time
import pytest
sys.path.append({str(TOY_DEVICE)!r})
import kernels, toy
toy.register()
seconds = {{}}

def pytest_collection_finish():
    gc.freeze()  # Else a full collection, which takes longer than most tests, lands on one of them by chance.

@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_protocol(item):
    start = time.process_time()
    try:
        return (yield)
    finally:
        seconds[item.name] = time.process_time() - start

def pytest_sessionfinish():
    with open("seconds.json", "w") as file:
        json.dump(seconds, file)
"""

SUITE = """
from itertools import islice
import torch
from torch.testing._internal.common_device_type import instantiate_device_type_tests, ops
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import TestCase
from test_bring_up import call

LEFT_OUT = ("empty", "jiterator", "conv", "sparse", "strided", "attention", "norm", "split", "to")
OPS = [op for op in op_db if not any(word in op.name for word in LEFT_OUT)][::4]

class TestOps(TestCase):
    @ops(OPS, allowed_dtypes=[torch.float32])
    def test_op_alone(self, device, dtype, op):
        for sample in islice(op.sample_inputs("cpu", dtype), 10):
            self.assertEqual(call(op, sample, device), call(op, sample, "cpu"), exact_device=False)

    @ops(OPS, allowed_dtypes=[torch.float32])
    def test_everything(self, device, dtype, op):
        for sample in islice(op.sample_inputs(device, dtype), 10):
            self.assertEqual(call(op, sample, device), call(op, sample, device))

instantiate_device_type_tests(TestOps, globals(), only_for=["toy"])
"""

WORK = {
    "test_op_alone": "the op under test falls back",
    "test_everything": "making and comparing samples falls back too",
}
#: A plugin that leaves Skipper as it is, less this one probe.
WITHOUT_PROBE = "from pytest_skipper.probes import cpu_fallback\ncpu_fallback.install = lambda: False\n"


def measure(bench: Bench) -> Iterator[Measured]:
    write(bench.scratch / "conftest.py", CONFTEST)
    write(bench.scratch / "test_ops.py", SUITE)
    write(bench.scratch / "without_probe.py", WITHOUT_PROBE)
    write(bench.scratch / "skiplists/skipper.yaml", "version: 1\naxes: {device: {values: [toy]}}\n")

    watched_rounds, unwatched_rounds = [], []
    for _ in range(ROUNDS):
        watched_rounds.append(_seconds_by_test(bench.scratch, expect=" in part"))
        unwatched_rounds.append(_seconds_by_test(bench.scratch, "-pwithout_probe", expect=" passed"))

    for name, description in WORK.items():
        tests = [test for test in watched_rounds[0] if test.startswith(name)]
        watched, unwatched = _best_total(watched_rounds, tests), _best_total(unwatched_rounds, tests)
        extra = watched / unwatched - 1
        yield Measured(
            work=f"{len(tests)} unlisted OpInfo tests on the toy device, where {description}",
            ours=f"{watched:.2f} s",
            against=f"{unwatched:.2f} s without the fallback probe",
            goal=f"under {GOAL:.0%} more",
            result=f"{extra:.1%} more",
            is_met=extra < GOAL,
        )


def _seconds_by_test(project: Path, *arguments: str, expect: str) -> dict[str, float]:
    pytest(project, "skipper", "--tb=no", *arguments, "test_ops.py", expect=expect)
    return dict(json.loads((project / "seconds.json").read_bytes()))


def _best_total(rounds: list[dict[str, float]], tests: list[str]) -> float:
    """Each test's shortest time counts, since the machine's noise only ever adds."""
    total = 0.0
    for test in tests:
        total += min(seconds[test] for seconds in rounds)
    return total
