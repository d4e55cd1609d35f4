"""`skipper update`: the smallest edit that the evidence supports."""

import json

import jsonschema
import pytest
import yaml

from support.isolated import load_few_plugins

#: Each test fails if its name is in the variable FAIL.
SUITE = """
import os, pytest

@pytest.fixture(autouse=True)
def name(request):
    global failing
    failing = request.node.name in os.environ.get("FAIL", "").split()

def check():
    if failing:
        raise ValueError(f"no kernel at {id(object()):#x} after {os.getpid()} tries")

def test_a(): check()
def test_b(): check()
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "int8"])
def test_c(dtype): check()
"""
TARGETS = "targets: {cpu: {device: cpu}, gpu: {device: cuda}}"


@pytest.fixture
def suite(project):
    load_few_plugins(project)
    project.write("test_a.py", SUITE)
    return project


def record(project, *arguments, fail=""):
    return project.pytest("--skipper-results=results", *arguments, env={"FAIL": fail})


def update(project, *arguments):
    """Update, check that a second time changes nothing, and return the entries' text."""
    project.skipper("update", "results", *arguments)
    assert "Nothing to change" in project.skipper("update", "results", *arguments).stdout
    return project.read("skiplists/known.yaml").removeprefix("version: 1\nentries:")


def test_what_is_fixed_everywhere_goes(suite):
    suite.registry("- tests:\n  - test_a  # why\n  - test_b\n  reason: R.\n\n- {tests: test_c, reason: R.}", TARGETS)
    record(suite, "--skipper-target=cpu", fail="test_a")
    record(suite, "--skipper-target=gpu", fail="test_a")
    assert update(suite) == "\n- tests:\n  - test_a  # why\n  reason: R.\n"
    suite.report("results", expect=0)


@pytest.mark.parametrize(
    ("when", "manifest", "after"),
    [
        ("", TARGETS, "  unless: {device: cpu}\n"),
        ("  when: {device: [cpu, cuda]}\n", "", "  when: {device: cuda}\n"),
        ("  when: [{os: linux}, {os: macos}]\n", "", "  when: {os: macos}\n"),
        ("", "targets: {cpu: {device: cpu}, ov: {backend: openvino}}", "  unless: {target: cpu}\n"),
    ],
)
def test_a_target_that_gave_no_evidence_keeps_its_entry(suite, when, manifest, after):
    entry = "\n- tests: test_a.py::test_a\n  reason: R.\n"
    suite.registry(entry + when, manifest)
    record(suite, "--skipper-target=cpu" if manifest else "--skipper-set=device=cpu,os=linux")
    assert update(suite) == entry + after


@pytest.mark.parametrize(
    ("when", "arguments", "fail", "after"),
    [
        ("  when: {dtype: [float16, bfloat16]}\n", [], "test_c[bfloat16]", "  when: {dtype: bfloat16}\n"),
        ("", [], "test_c[bfloat16] test_c[float16]", "  unless: {dtype: int8}\n"),
        ("", ["-k", "int8"], "", "  except:\n    - test_a.py::test_c[int8]\n"),
        ("", ["test_a.py::test_c[int8]"], "", "  except:\n    - test_a.py::test_c[int8]\n"),
    ],
)
def test_a_partial_fix_narrows(suite, when, arguments, fail, after):
    entry = "\n- tests: test_c\n  reason: R.\n"
    suite.registry(entry + when)
    record(suite, *arguments, fail=fail)
    assert update(suite) == entry + after


def test_a_fixed_op_leaves_the_entrys_list_of_ops(project):
    project.write("test_a.py", "import pytest\n@pytest.mark.parametrize('op', 'abc')\ndef test_x(op): assert op != 'a'")
    project.registry("- tests: test_x\n  when: {op: [a, b]}\n  reason: R.")
    record(project)
    assert update(project) == "\n- tests: test_x\n  when: {op: a}\n  reason: R.\n"


def test_a_bare_name_stays_for_a_file_that_wasnt_run(suite):
    suite.write("test_other.py", SUITE)
    suite.registry("- tests: test_a\n  reason: R.")
    suite.commit()
    record(suite, "test_a.py")
    assert update(suite).endswith("except:\n    - test_a.py::test_a\n")
    record(suite, "test_other.py")
    assert update(suite) == " []\n"


def test_mixed_results_make_one_test_flaky_and_an_older_failure_blocks_no_fix(suite):
    suite.registry("- tests: [test_a, test_b]\n  reason: R.")
    suite.commit()
    record(suite, fail="test_a test_b")
    suite.commit()
    record(suite, fail="test_a")
    record(suite)
    update(suite)
    assert {row["test"]: row["strict"] for row in suite.listed()} == {"test_a": False}


@pytest.mark.parametrize(
    "entries",
    [
        "- {tests: test_a, reason: R.}",
        "- tests: test_a\n  strict: true  # So far.\n  reason: R.",
        "  [{tests: [test_a, test_b], reason: R.}]",
    ],
)
def test_what_is_written_meets_the_published_schema(suite, checkout, entries):
    suite.registry()
    suite.replace("skiplists/known.yaml", " []", f"\n{entries}")
    record(suite, fail="test_a test_b")
    record(suite, fail="test_b")
    assert "strict: false" in update(suite)
    schema = json.loads((checkout / "registry/schema/entries-v1.json").read_bytes())
    jsonschema.validate(yaml.safe_load(suite.read("skiplists/known.yaml")), schema)


@pytest.mark.parametrize(("edited", "is_flaky"), [("test_a.py", False), ("skiplists/known.yaml", True)])
def test_an_uncommitted_fix_isnt_flakiness(suite, edited, is_flaky):
    suite.registry("- {tests: test_a, reason: R.}")
    suite.commit()
    suite.write("test_a.py", suite.read("test_a.py") + "# Under way.\n")
    record(suite, fail="test_a")
    suite.write(edited, suite.read(edited) + "# Edited.\n")
    record(suite)
    report = suite.report("results")
    assert (len(report["flaky"]), len(report["newly_passing"])) == (is_flaky, not is_flaky)
    assert ("strict: false" in update(suite)) is is_flaky


def test_a_flaky_entry_needs_many_passes_and_a_file_counts_once(suite):
    suite.registry("- {tests: test_a, strict: false, reason: R.}", "policy: {flaky_passes: 2}")
    record(suite)
    suite.write("results/copy.jsonl", next((suite.path / "results").iterdir()).read_bytes())
    assert "test_a" in update(suite)
    record(suite)
    assert update(suite) == " []\n"


def test_a_changed_failure_is_accepted_only_when_asked(suite):
    suite.registry("- {tests: test_a, raises: KeyError, reason: R.}")
    record(suite, fail="test_a test_b")
    assert "KeyError" in update(suite)
    assert len(suite.listed()) == 1
    assert "KeyError" not in update(suite, "--add", "--accept-changed")
    assert record(suite, fail="test_a test_b").returncode == 0


def test_add_groups_by_cause_and_leaves_other_targets_alone(suite):
    record(suite, "--skipper-set=backend=openvino", fail="test_a test_c[int8]")
    suite.skipper("update", "results", "--add")
    assert suite.read("skiplists/openvino.yaml").splitlines()[2:5] == [
        "  - tests:",
        "      - test_a.py::test_a",
        "      - test_a.py::test_c[int8]",
    ]
    assert record(suite, "--skipper-set=backend=openvino", fail="test_a test_c[int8]").tally == "3 passed, 2 xfailed"
    assert record(suite).tally == "5 passed"
    assert suite.lint() == []


def test_an_imported_list_is_triaged(project):
    project.write(
        "test_a.py",
        """
        import os, time, pytest
        def test_fixed(): pass
        def test_fails(): raise ValueError("no kernel")
        def test_crashes(): os.abort()
        def test_hangs(): time.sleep(600)
        def test_declines(): pytest.skip()
        """,
    )
    project.write(
        "skips.txt", "".join(f"test_a.py::test_{it}\n" for it in "fixed fails crashes hangs declines".split())
    )
    project.skipper("import", "text", "skips.txt")
    project.skipper("run", "--skipped", "--repeat", "3", "--timeout", "1", expect=1)
    project.skipper("update")
    assert {row["test"].partition("::")[2]: (row["action"], row["cause"]) for row in project.listed()} == {
        "test_fails": ("xfail", "untriaged"),
        "test_crashes": ("skip", "crash"),
        "test_hangs": ("skip", "hang"),
        "test_declines": ("skip", "untriaged"),
    }
    assert project.pytest(expect=0).tally == "1 passed, 3 skipped, 1 xfailed"
    assert project.lint() == []


def test_successors_are_proposed_and_hidden_tests_are_not_gone(project):
    cases = "import pytest\n@pytest.mark.parametrize('shape, n', [((1,), 5), ((2,), 7)])\n"
    cases += "def test_p(shape, n): assert n == 5\n"
    project.write("test_old.py", "def test_moved(): assert False\n" + "# padding\n" * 20)
    project.write("test_a.py", cases + "def test_convolution_backward(): assert False\ndef test_deselected(): pass")
    project.write("test_broken.py", "import nowhere\ndef test_x(): pass")
    project.write("test_sharded.py", "def test_x(): pass")
    kept = ["test_a.py::test_deselected", "test_broken.py::test_x", "test_sharded.py::test_x"]
    stale = ["test_a.py::test_p[shape0-7]", "test_a.py::test_convolution_backwards", "test_old.py::test_moved"]
    project.registry(
        "- reason: R.\n  tests:\n" + "".join(f"  - {it}\n" for it in [*kept, *stale, "test_a.py::test_zzz"])
    )
    project.commit()
    project.git("mv", "test_old.py", "test_new.py")
    project.commit()
    record(project, "--continue-on-collection-errors", "-k", "not deselected", "--ignore=test_sharded.py")
    before = project.files()
    assert "test_old.py::test_moved -> test_new.py::test_moved" in project.skipper("update").stdout
    assert project.files() == before
    update(project, "--prune")
    new = ["test_a.py::test_p[shape1-7]", "test_a.py::test_convolution_backward", "test_new.py::test_moved"]
    assert {row["test"] for row in project.listed()} == {*kept, *new}


def test_commit_holds_just_the_edited_files_and_the_evidence(suite):
    suite.registry("- {tests: test_a, reason: R.}")
    head = suite.commit()
    suite.write("staged.txt", "mine")
    suite.git("add", "staged.txt")
    record(suite)
    suite.skipper("update", "--commit", "--dry-run")
    assert suite.git("rev-parse", "HEAD").strip() == head
    suite.skipper("update", "--commit")
    shown = suite.git("show", "--name-only")
    assert shown.split()[-1:] == ["skiplists/known.yaml"] and "staged.txt" not in shown
    assert head[:12] in shown and "test_a.py::test_a on default: 1 passed" in shown
    assert suite.git("status", "--porcelain") == "A  staged.txt\n"
