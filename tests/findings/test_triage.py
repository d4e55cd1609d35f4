"""`skipper triage`: the ranking of causes, and the matrix."""

import csv

import pytest

from skip_registry.model.result import Fallback
from support.written_results import attempt, write_run

SUITE = """
import pytest

@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("op", ["add", "mul", "sort", "gather", "svd"])
def test_op(op, dtype):
    if dtype == "complex64":
        raise RuntimeError(f'"{op}_npu" not implemented for \\'ComplexFloat\\'')
    if op in ("sort", "gather"):
        raise NotImplementedError(f"Could not run 'aten::{op}' with arguments from the 'NPU' backend.")

def test_quantile():
    raise NotImplementedError("Could not run 'aten::sort' with arguments from the 'NPU' backend.")
"""
ENTRIES = """
- tests: test_op[sort-float32]
  match: aten::sort
  reason: No sort kernel.
  owner: "@sorting"
  issue: https://example.org/7
- {tests: "test_op[svd-float32]", action: skip, cause: crash, reason: The solver aborts.}
"""
NOT_CLOSE = (
    "Tensor-likes are not close!\n\nMismatched elements: 1 / 4 (25.0%)\n"
    "Greatest absolute difference: 0.5 at index (0,) (up to 1e-05 allowed)\n"
    "Greatest relative difference: 0.1 at index (0,) (up to 1.3e-06 allowed)"
)


def causes(project, *arguments):
    return project.skipper("triage", "--format", "json", *arguments).json["causes"]


@pytest.fixture
def recorded(project):
    project.write("test_a.py", SUITE)
    project.registry(ENTRIES)
    for target in ("a1", "a2"):
        project.pytest("--skipper-target", target, "--skipper-results", "results", expect=1)
    return project


def test_causes_are_ranked_by_tests_and_the_matrix_shows_them(recorded):
    dtype, sort, gather, crash = causes(recorded, "results")
    assert [cause["tests"] for cause in (dtype, sort, gather, crash)] == [5, 2, 1, 1]
    assert (dtype["dtypes"], len(dtype["ops"]), dtype["targets"]) == (["complex64"], 5, ["a1", "a2"])
    assert "aten::sort" in sort["failure"] and "aten::gather" in gather["failure"]
    assert (sort["owner"], sort["issue"], sort["unlisted"]) == ("@sorting", "https://example.org/7", 1)
    assert sort["entries"] == ["skiplists/known.yaml:3"]
    assert (crash["failure"], crash["examples"]) == ("The solver aborts.", ["test_a.py::test_op[svd-float32]"])
    assert "The first 2 fixes would free 77% of them." in recorded.skipper("triage").stdout

    table = recorded.skipper("triage", "results", "--matrix", "op,dtype", "--format", "csv")
    assert table.stdout.splitlines() == [
        "op,complex64,float32",
        "add,fails,works",
        "gather,fails,fails",
        "mul,fails,works",
        "sort,fails,fails",
        "svd,fails,skipped",
    ]
    assert "Left out: 1 test with no op or no dtype." in table.stderr
    by_target = recorded.skipper("triage", "results", "--matrix", "DTYPE, target", "--format", "markdown").stdout
    assert "| `float32` | partly (2 of 5) | partly (2 of 5) |" in by_target


def test_with_no_results_the_entries_are_ranked(project):
    project.registry(
        """
        - {tests: [TestACUDA::test_a_cuda_float64, test_b], reason: No doubles., when: {device: cuda}}
        - {tests: test_c, reason: No doubles., when: {device: cuda}, owner: "@core"}
        - {tests: [test_d, test_e, test_f, test_g], reason: No reason given in old.txt.}
        - {tests: [test_c, test_h], action: skip, cause: slow, reason: Takes an hour., when: {chip: H100}}
        - {tests: test_i, action: pass, reason: Works here.}
        """,
        "targets: {gpu: {device: cuda, chip: H100}, cpu: {device: cpu}}",
    )
    unexplained, doubles, slow = causes(project)
    assert (unexplained["tests"], doubles["tests"], slow["tests"]) == (4, 3, 2)
    assert (doubles["targets"], doubles["dtypes"], doubles["owner"]) == (["gpu"], ["float64"], "@core")
    assert slow["targets"] == ["gpu"]
    assert "The first 2 fixes would free 50% of them." in project.skipper("triage").stdout


def test_reasons_are_one_cause_only_if_they_quote_one_error(project):
    reasons = ["See issue 12.", "See issue 13.", "KeyError: lost at 0x7f0012345678", "KeyError: lost at 0x7f00aaaa5678"]
    project.registry("\n".join(f"- {{tests: test_{n}, reason: '{reason}'}}" for n, reason in enumerate(reasons)))
    assert [cause["tests"] for cause in causes(project)] == [2, 1, 1]


def test_a_test_is_freed_only_when_all_of_its_causes_are_fixed(project):
    for target, message in (("a1", "Could not run 'aten::sort'"), ("a2", "Could not run 'aten::topk'")):
        write_run(project, [attempt("test_a.py::test_x", "failed", message)], target=target)
    assert "The first fix would free 0% of them." in project.skipper("triage", "results").stdout


def test_wrong_numbers_and_crashes_are_told_apart_by_their_ops(project):
    project.registry()
    results = [attempt("test_a.py::test_fine")]
    for op, outcome in (("exp", "failed"), ("log", "failed"), ("svd", "crashed"), ("qr", "crashed")):
        for dtype in ("float16", "float32"):
            results.append(attempt(f"test_a.py::test_x[{op}-{dtype}]", outcome, NOT_CLOSE, facts={"op": op}))
    fallback = (Fallback("aten::erf", "cpu fallback"),)
    results += [attempt(f"test_a.py::test_{name}", usage="part", fallbacks=fallback) for name in "abc"]
    write_run(project, results)
    assert [(cause["failure"], cause["tests"]) for cause in causes(project, "results")] == [
        ("Falls back: aten::erf", 3),
        ("Crashes in qr", 2),
        ("Crashes in svd", 2),
        ("Results are not close in exp", 2),
        ("Results are not close in log", 2),
    ]


def test_only_the_latest_results_that_count_are_ranked(project):
    project.registry()
    tests = [f"test_a.py::test_x[{number}]" for number in range(25)]
    write_run(project, [attempt(test, "failed", "No devices.") for test in tests])
    assert "No result counts as evidence" in project.skipper("triage", "results").stderr
    write_run(project, [attempt(tests[0], "failed", "No kernel."), *map(attempt, tests[1:])])
    ran = project.skipper("triage", "results", "--format", "json")
    assert [cause["failure"] for cause in ran.json["causes"]] == ["RuntimeError: No kernel."]
    assert "none passed" in ran.stderr


def test_a_name_stays_text_in_a_spreadsheet_and_in_markdown(project):
    ops = ["=1+1", "@SUM(A1)", "a|b", "3.10", "add"]
    write_run(project, [attempt(f"test_a.py::test_x[{op}]", facts={"op": op, "dtype": "int8"}) for op in ops])
    table = project.skipper("triage", "results", "--matrix", "op,dtype", "--format", "csv").stdout
    assert {row[0] for row in csv.reader(table.splitlines())} == {"op", "'=1+1", "'@SUM(A1)", "a|b", "'3.10", "add"}
    assert (
        "| `a\\|b` | works |" in project.skipper("triage", "results", "--matrix=op,dtype", "--format=markdown").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--matrix", "op"], "two different facts"),
        (["--matrix", "op,dtpye"], "Did you mean 'dtype'?"),
        (["--matrix", "op,chip"], "no result has both op and chip"),
        (["--format", "csv"], "unknown format"),
    ],
)
def test_a_mistake_is_explained(project, arguments, message):
    write_run(project, [attempt("test_a.py::test_x", facts={"op": "add"})])
    assert message in project.skipper("triage", "results", *arguments, expect=2).stderr
