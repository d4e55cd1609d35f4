"""Lint on the registries that `update` writes, and history and the dashboard over many commits."""

import random
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import inputs
from benchmarks.measuring import Bench, Measured, interleaved, measure, write

#: Ten times the input may cost this many times as much, and still count as linear.
_LINEAR = 12
_TESTS = 20_000
_COMMITS = 500


def lint(bench: Bench) -> Iterator[Measured]:
    small, large = _lint_seconds(bench.scratch / "excepts", _with_exceptions, 6_000)
    work = "`lint` on an entry with 6,000 `except`s, 2,000 of them listed again"
    yield _scaling_row(work, small, large, "linear, and under 2 s", is_fast=large < 2)
    small, large = _lint_seconds(bench.scratch / "failures", _with_distinct_failures, _TESTS)
    yield _scaling_row("`lint` after `update --add` of 20,000 distinct failures", small, large, "linear")


def _lint_seconds(scratch: Path, build: Callable[[Path, int], None], size: int) -> list[float]:
    """For a tenth of the size, and for all of it."""
    build(scratch / "small", size // 10)
    build(scratch / "large", size)
    return interleaved(
        3,
        lambda: measure(scratch / "small", "skipper", "lint", expect="0 errors").cpu,
        lambda: measure(scratch / "large", "skipper", "lint", expect="0 errors").cpu,
    )


def _scaling_row(work: str, small: float, large: float, goal: str, *, is_fast: bool = True) -> Measured:
    ratio = large / small
    against = f"{small:.2f} s for a tenth of it"
    return Measured(work, f"{large:.2f} s", against, goal, f"{ratio:.1f} times", ratio < _LINEAR and is_fast)


def _write_suite(project: Path, size: int) -> list[str]:
    write(project / "test_ops.py", "".join(f"def test_{number}(device): pass\n" for number in range(size)))
    return [f"test_ops.py::test_{number}" for number in range(size)]


def _as_list(selectors: list[str]) -> str:
    return "".join(f"      - {selector}\n" for selector in selectors)


def _with_exceptions(project: Path, size: int) -> None:
    """What is left of one wide entry when most of its tests were fixed, and some of them on one device only."""
    fixed = _write_suite(project, size * 4 // 3)[:size]
    entry = "  - reason: All are broken.\n    raises: RuntimeError\n"
    wide = f"{entry}    tests: test_ops.py\n    except:\n{_as_list(fixed)}"
    narrowed = f"{entry}    unless: {{device: cuda}}\n    tests:\n{_as_list(fixed[::3])}"
    write(project / "skiplists/skipper.yaml", "version: 1\n")
    write(project / "skiplists/known.yaml", f"version: 1\nentries:\n{wide}{narrowed}")


def _with_distinct_failures(project: Path, size: int) -> None:
    tests = _write_suite(project, size)
    as_letters = str.maketrans("0123456789", "ghijklmnop")  # A learned signature leaves numbers out.
    results: list[dict[str, object]] = []
    for number, test in enumerate(tests):
        failure = ["call", ["RuntimeError"], f"no kernel for aten::op_{str(number).translate(as_letters)}"]
        results.append({"test": test, "outcome": "failed", "verdict": "failed", "failures": [failure]})
    # Results in which nothing passes would be taken for those of a broken machine.
    results.append({"test": "test_other.py::test_healthy", "outcome": "passed", "verdict": "passed"})
    inputs.results(project / "results/run.jsonl", {"facts": {"device": "xpu"}}, tests, results)
    measure(project, "skipper", "update", "--add", "--trust", "results", expect="Changed")


def history(bench: Bench) -> Iterator[Measured]:
    for layout, per_entry in (("250 entries", 80), ("one entry", _TESTS), ("an entry each", 1)):
        project = bench.scratch / str(per_entry)
        _commit_history(project, per_entry)
        yield from _history_rows(project, f"500 commits of 20,000 tests in one file, {layout}")


def _history_rows(project: Path, size: str) -> Iterator[Measured]:
    def seconds(command: str, expect: str) -> float:
        return measure(project, "skipper", command, expect=expect).wall

    def check_out(branch: str) -> None:
        measure(project, "git", "checkout", "--force", branch)

    cache, saved = project / ".git/skipper", project / "saved"
    check_out("main~1")
    cold = seconds("dashboard", "Wrote")
    yield Measured(f"`dashboard` over {size}, cold", f"{cold:.1f} s", "", "under 15 s", f"{cold:.1f} s", cold < 15)
    shutil.copytree(cache, saved)
    check_out("main")

    def after_one_more(command: str, expect: str) -> float:
        shutil.copytree(saved, cache, dirs_exist_ok=True)
        return seconds(command, expect)

    listing, history, dashboard = interleaved(
        3,
        lambda: seconds("list", "test_"),
        lambda: after_one_more("history", "Night 500"),
        lambda: after_one_more("dashboard", "Wrote"),
    )
    ratio = max(history, dashboard) / listing
    work = "`history` and `dashboard` after one more commit"
    ours = f"{history:.2f} s and {dashboard:.2f} s"
    yield Measured(work, ours, f"{listing:.2f} s for `list`", "within 5 times", f"{ratio:.1f} times", ratio <= 5)


def _commit_history(project: Path, per_entry: int) -> None:
    """Each night's commit fixes ten tests and lists five new ones."""
    rng = random.Random(0)
    tests = [inputs.test_id(name) for name in inputs.names(_TESTS + 5 * _COMMITS)]
    rng.shuffle(tests)
    entries = [tests[start : start + per_entry] for start in range(0, _TESTS, per_entry)]
    texts = [_entry_text(number, entry) for number, entry in enumerate(entries)]
    unlisted = tests[_TESTS:]

    project.mkdir()
    measure(project, "git", "init", "--initial-branch=main")
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=project, stdin=subprocess.PIPE, text=True) as git:
        assert git.stdin
        for night in range(_COMMITS + 1):
            git.stdin.write(_commit(night, "version: 1\nentries:\n" + "".join(texts)))
            touched = rng.choices(range(len(entries)), k=15)
            for number in touched[:10]:
                entries[number] = entries[number][1:]
            for number in touched[10:] if unlisted else ():
                entries[number] = [*entries[number], unlisted.pop()]
            for number in set(touched):
                texts[number] = _entry_text(number, entries[number])


def _entry_text(number: int, tests: list[str]) -> str:
    return f"  - tests:\n{_as_list(tests)}    reason: Kernel {number} is wrong.\n    raises: E\n" if tests else ""


def _commit(night: int, entries: str) -> str:
    """In the language of `git fast-import`."""

    def data(text: str) -> str:
        return f"data {len(text)}\n{text}\n"

    time = 1_700_000_000 + night * 86_400
    return (
        f"commit refs/heads/main\ncommitter Bench <bench@example.org> {time} +0000\n{data(f'Night {night}')}"
        + "M 100644 inline skiplists/skipper.yaml\n"
        + data("version: 1\n")
        + "M 100644 inline skiplists/known.yaml\n"
        + data(entries)
    )
