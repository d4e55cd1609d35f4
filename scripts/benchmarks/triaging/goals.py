"""The rows of the table of goals."""

import json
import os
import random
import statistics
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks import inputs
from benchmarks.measuring import Bench, Measured, measure, pytest, write

_PLANTED = 30


def accuracy(bench: Bench) -> Iterator[Measured]:
    """Each planted cause can claim one group, and each group one cause. A failure is right if it is in its cause's."""
    project = bench.scratch
    write(project / "test_ops.py", Path(__file__).with_name("planted_suite.py").read_text("utf-8"))
    write(project / "skiplists/skipper.yaml", "version: 1\n")
    pytest(project, "skipper", "--tb=no", "--skipper-results=results", expect="failed")
    truth = dict(map(json.loads, (project / "truth.jsonl").read_text("utf-8").splitlines()))
    ranking = measure(project, "skipper", "triage", "results", "--all", "--format=json", expect="causes")
    groups = [cause["examples"] for cause in json.loads(ranking.output)["causes"]]

    sizes = Counter(truth.values())
    assert len(sizes) == _PLANTED, f"only {len(sizes)} of the planted causes made a test fail"
    right = _in_the_right_group(groups, truth)
    share = right.total() / len(truth)
    average = statistics.mean(right[cause] / size for cause, size in sizes.items())
    yield Measured(
        f"`triage` of {len(truth):,} failing OpInfo tests with {_PLANTED} planted causes",
        f"{len(groups)} groups; {average:.1%} right for the average cause",
        "The planted causes",
        "95% in the right group",
        f"{share:.1%}",
        share >= 0.95,
    )


def _in_the_right_group(groups: list[list[str]], truth: dict[str, str]) -> Counter[str]:
    overlaps: Counter[tuple[int, str]] = Counter()
    for number, tests in enumerate(groups):
        overlaps.update((number, truth[test]) for test in tests if test in truth)
    right: Counter[str] = Counter()
    claimed = set()
    for (number, cause), tests_in_both in overlaps.most_common():
        if number not in claimed and cause not in right:
            claimed.add(number)
            right[cause] = tests_in_both
    return right


def real_list(bench: Bench) -> Iterator[Measured]:
    """Needs ASCEND_REASONS: the path of .github/config/disabled_testcases.json from Ascend/pytorch's ci-test branch."""
    if path := os.environ.get("ASCEND_REASONS"):
        measure(bench.scratch, "skipper", "import", "nodeid-map", Path(path).resolve())
        cost = measure(bench.scratch, "skipper", "triage", "--format=json", expect="causes")
        ranking = json.loads(cost.output)
        share = sum(cause["tests"] for cause in ranking["causes"][:2]) / ranking["blocked"]
        work = f"`triage` of Ascend's {ranking['blocked']:,} tests with reasons"
        ours = f"{len(ranking['causes'])} causes in {cost.cpu:.1f} s"
        yield Measured(work, ours, "", "Two causes hold 70%", f"{share:.1%}", share >= 0.7)


def speed(bench: Bench) -> Iterator[Measured]:
    """Ten targets run 100,000 tests each. A tenth fail, half of them listed, with 200 causes and varying messages."""
    project = bench.scratch
    tests = [inputs.test_id(name) for name in inputs.names(100_000)]
    inputs.registry(project, tests[::20], 80, 1, "raises: RuntimeError")
    write(project / "test_a.py", "def test_x(): pass")
    pytest(project, "skipper", "--skipper-results=first", expect="1 passed")
    header = json.loads(next((project / "first").iterdir()).read_text("utf-8").partition("\n")[0])["run"]
    for target in range(10):
        own = {"id": f"{target}", "facts": {"target": f"t{target}"}}
        inputs.results(project / f"results/{target}.jsonl", header | own, tests, _lines(tests, random.Random(target)))

    for options, expect in (([], "200 causes behind 10,000 tests"), (["--matrix", "op,dtype"], "works")):
        cost = measure(project, "skipper", "triage", "results", *options, expect=expect)
        work = f"`{' '.join(['triage', *options])}` over a million results"
        yield Measured(
            work, f"{cost.cpu:.1f} s, {cost.megabytes:.0f} MB", "", "15 s", f"{cost.cpu:.1f} s", cost.cpu < 15
        )


def _lines(tests: list[str], rng: random.Random) -> Iterator[dict[str, object]]:
    ops = [f"{first}_{second}" for first in inputs.WORDS for second in inputs.WORDS][:200]
    for number, test in enumerate(tests):
        op = ops[number // 10 % len(ops)]
        facts = {"device": "npu", "dtype": test.rpartition("_")[2], "op": op}
        line: dict[str, object] = {"test": test, "outcome": "passed", "verdict": "passed", "facts": facts}
        if number % 10 == 0:
            message = f"aten::{op} read past the block at {rng.getrandbits(46) | 1 << 46:#x}"
            line |= {"outcome": "failed", "verdict": "failed", "failures": [["call", ["RuntimeError"], message]]}
        if number % 20 == 0:
            line |= {"verdict": "xfailed", "entries": ["part0.yaml:4"]}
        yield line
