"""Every command and mode, against the size and the shape of the registry."""

import json
import random
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from benchmarks import inputs
from benchmarks.measuring import Cost, measure, pytest, write
from skip_registry.model.pattern import literal
from skip_registry.store.snapshot import digest, read_snapshot


class Shape(NamedTuple):
    size: int
    per_entry: int = 80
    files: int = 1
    wildcards: int = 0


SHAPES = {
    "small": Shape(320),
    "32k": Shape(inputs.ASCEND_SIZE),
    "320k": Shape(10 * inputs.ASCEND_SIZE),
    "32k-entries": Shape(inputs.ASCEND_SIZE, per_entry=1),
    "5k-wildcards": Shape(inputs.ASCEND_SIZE, wildcards=5000),
    "2k-files": Shape(inputs.ASCEND_SIZE, per_entry=16, files=2000),
}


def build(project: Path, shape: Shape) -> list[str]:
    """A committed suite and registry, and results in which one listed test in a hundred passes."""
    names = inputs.names(shape.size)
    for cls, members in groupby(names, key=lambda name: name[0]):
        methods = "".join(f"    def {method}(self): raise E\n" for _, method in members)
        write(project / f"test/test_{cls.lower()}.py", f"class E(Exception): pass\nclass {cls}:\n{methods}")
    tests = [inputs.test_id(name) for name in names]
    selectors = list(tests)
    for position in random.Random(0).sample(range(1, shape.size), shape.wildcards):
        selectors[position] = f"{names[position][0]}::{names[position][1].replace('_npu_', '_*_')}"
    inputs.registry(project, selectors, shape.per_entry, shape.files)
    inputs.ascend_json(project / "legacy/list.json", names)
    passed: dict[str, object] = {"outcome": "passed", "verdict": "newly_passing"}
    failed: dict[str, object] = {"outcome": "failed", "verdict": "xfailed", "failures": [["call", ["E"], ""]]}
    lines = ({"test": test, **(failed if number % 100 != 99 else passed)} for number, test in enumerate(tests))
    header: dict[str, object] = {"digest": digest(read_snapshot(project / "skiplists"))}
    inputs.results(project / "results/run.jsonl", header, tests, lines)
    identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.org")
    for command in (["init"], ["add", "skiplists"], [*identity, "commit", "-m", "Start"]):
        measure(project, "git", *command)
    return tests


def costs(project: Path, tests: list[str]) -> Iterator[tuple[str, Cost]]:
    def skipper(*arguments: object, expect: str) -> Cost:
        return measure(project, "skipper", *arguments, expect=expect)

    test = tests[0]
    yield "pytest, one test, cold", pytest(project, "skipper", test, expect="1 xfailed")
    for mode, outcome in (("enforce", "xfailed"), ("observe", "xfailed"), ("fast", "skipped"), ("off", "failed")):
        yield f"pytest, one test, {mode}", pytest(project, "skipper", f"--skipper-mode={mode}", test, expect=outcome)
    yield "lint", skipper("lint", expect="0 errors")
    yield "lint --results", skipper("lint", "--results", "results", expect="0 errors")
    yield "list", skipper("list", expect=test)
    yield "explain", skipper("explain", test, expect="applies")
    yield "export", skipper("export", "text", "--results", "results", expect=test)
    yield "report", skipper("report", "results", expect="Newly passing")
    yield "history", skipper("history", expect="Start")
    yield "dashboard", skipper("dashboard", expect="Wrote")
    yield "update", skipper("update", "results", expect="Removed")
    yield "remove", skipper("remove", test, expect="removed")
    yield "add", skipper("add", test, "--reason", "Wrong.", "--file", "part0.yaml", expect="Listed")
    yield "diff", skipper("diff", expect="enabled again")
    yield "import", skipper("import", "ascend-json", "legacy", "--registry", "legacy/skiplists", expect="imported")


def table(scratch: Path, shapes: list[str]) -> None:
    columns = [dict(costs(scratch / name, build(scratch / name, SHAPES[name]))) for name in shapes]
    print(f"| Seconds (MB) | {' | '.join(shapes)} |\n|---|{'---|' * len(shapes)}")
    for job in columns[0]:
        print(f"| {job} | {' | '.join(f'{it[job].wall:.2f} ({it[job].megabytes:.0f})' for it in columns)} |")


def scipy(project: Path) -> None:
    """Collect SciPy's suite, with a third of its tests listed and 5,000 wildcards."""
    write(project / "skiplists/skipper.yaml", "version: 1\npackage: scipy\n")
    collect = ("--pyargs", "scipy", "--collect-only", "--continue-on-collection-errors")
    pytest(project, *collect, "skipper", "--skipper-results=results", expect="tests collected")
    records = map(json.loads, next((project / "results").iterdir()).read_bytes().splitlines())
    tests = [test for record in records for test in record.get("collection", {}).get("deselected", ())]
    functions = sorted({test.partition("[")[0] for test in tests})
    wildcards = [f"{function[:-2]}*" for function in random.Random(0).sample(functions, 5000)]
    inputs.registry(project, [*map(literal, tests[::3]), *wildcards], 80, 1)
    write(project / "skiplists/skipper.yaml", "version: 1\npackage: scipy\n")
    print(f"| Collecting {len(tests):,} tests | Seconds | MB |\n|---|---|---|")
    for name, plugin in (("no plugin", ()), ("cold", ("skipper",)), ("warm", ("skipper",))):
        cost = pytest(project, *collect, *plugin, expect="tests collected")
        print(f"| {name} | {cost.cpu:.1f} | {cost.megabytes:.0f} |")
