"""init, add, remove, list and explain, and what every edit promises."""

import random
import sys
from importlib import metadata

import pytest

from skip_registry.edits.draft import Draft
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.store.loader import load

HAND_WRITTEN = """\
# Owned by the kernels team.
version: 1
entries:
    # The half kernels.
    -   tests:
        - test_a   # since June
        # the hard one
        - 'test_b'
        reason:   >
            Two
            lines.

    -   {tests: [test_c, test_d], reason: "Flow."}  # keep me

    -   reason: Last.
        tests: test_e
# The end.
"""


def test_from_nothing_to_a_green_run(project):
    project.write("tests/test_a.py", "def test_x(): raise ValueError('no kernel')")
    assert "skipper init" in project.skipper("add", "test_x", "--reason", "R.", expect=2).stderr
    project.skipper("init")
    arguments = ("--reason", "No kernel: yet #1", "--raises", "ValueError", "--when", "device=cpu,cuda")
    assert "+  - tests:" in project.skipper("add", "test_a.py::test_x", *arguments, "--dry-run", cwd="tests").stdout
    assert list(project.files()) == ["skipper.yaml"]
    project.skipper("add", "test_a.py::test_x", *arguments, cwd="tests")
    project.skipper("add", "*_half", "tests/test_a.py::test_x", *arguments)
    assert project.read("skiplists/known.yaml") == (
        "version: 1\nentries:\n  - tests:\n      - '*_half'\n      - tests/test_a.py::test_x\n"
        "    reason: 'No kernel: yet #1'\n    raises: ValueError\n    when: {device: [cpu, cuda]}\n"
    )
    assert project.pytest(expect=0).tally == "1 xfailed"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--action", "skip"], "a skip needs a cause"),
        (["--when", "device=cdua"], "Did you mean 'cuda'"),
        (["--expires", "1/2/2027"], "ambiguous"),
        (["--file", "../outside.yaml"], "inside the registry"),
    ],
)
def test_add_refuses_what_would_be_invalid(project, arguments, message):
    project.registry()
    before = project.files(".")
    assert message in project.skipper("add", "test_x", "--reason", "R.", *arguments, expect=2).stderr
    assert project.files(".") == before


@pytest.mark.parametrize("saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"])
@pytest.mark.parametrize(
    ("test", "old", "new"),
    [
        ("test_a", "        - test_a   # since June\n", ""),
        ("test_c", '-   {tests: [test_c, test_d], reason: "Flow."}  # keep me', None),
        ("test_e", "\n    -   reason: Last.\n        tests: test_e\n", ""),
        ("test_e[1]", "        tests: test_e\n", "        tests: test_e\n        except:\n          - test_e[1]\n"),
    ],
)
def test_remove_leaves_every_other_line_as_it_was(project, saved, test, old, new):
    project.registry()
    project.write("skiplists/known.yaml", saved(HAND_WRITTEN).encode())
    project.skipper("remove", test)
    after = project.read("skiplists/known.yaml")
    if new is None:
        (line,) = (line for line in after.splitlines() if "test_d" in line)
        assert "test_c" not in line and line.endswith("# keep me") and '"Flow."' in line
        new = line.strip()
    assert after == saved(HAND_WRITTEN.replace(old, new))


def test_removing_an_entry_whose_anchor_others_use(project):
    project.registry("""
        - {tests: test_a, when: &half {dtype: float16}, reason: A.}
        # About B.
        - {tests: test_b, when: *half, reason: B.}
    """)
    project.skipper("remove", "test_a")
    assert [(row["test"], row["conditions"]) for row in project.listed()] == [("test_b", "when dtype is float16")]
    assert "# About B." in project.read("skiplists/known.yaml")


def test_removing_what_isnt_listed_changes_nothing(project):
    project.registry("- {tests: [test_a, test_b], reason: R.}")
    before = project.files()
    assert "no entry applies to test_z" in project.skipper("remove", "test_a", "test_z", expect=2).stderr
    assert project.files() == before


def test_list_and_explain_say_what_depends_on_the_test(project):
    project.registry(
        """
        - {tests: TestA::test_x, when: {device: cuda, dtype: float16}, reason: Half.}
        - {tests: TestA, except: TestA::test_x, action: skip, cause: slow, reason: Slow.}
        """,
        "targets: {cpu: {device: cpu}, gpu: {device: cuda}}",
    )
    assert [row["test"] for row in project.listed("--target", "cpu")] == ["TestA"]
    assert project.listed("--target", "gpu", "--action", "xfail")[0]["depends_on"] == ["dtype"]
    assert "; depends on dtype]" in project.skipper("list", "--target", "gpu").stdout
    assert "depends on" not in project.skipper("list").stdout
    text = project.skipper("explain", "test_a.py::TestA::test_x").stdout
    assert "cpu: runs normally" in text and "doesn't apply: device is cpu" in text
    assert "gpu: depends on dtype" in text and "under `except`" in text
    assert "cpu: xfail" in project.skipper("explain", "test_a.py::TestACUDA::test_x_cuda_float16").stdout


@pytest.mark.parametrize("seed", range(30))
def test_any_text_that_is_written_reads_back_the_same(tmp_path, seed):
    rng = random.Random(seed)
    parts = [*"ab1 #:,'\"\\*&!|>%@`{}[]?-é驱\t\n\u2028\x85\x7f", ": ", " #", "null", "3.10", "no", "::"]

    def text():
        return "".join(rng.choices(parts, k=rng.randint(1, 6)))

    registry = load(tmp_path, {"a.yaml": HAND_WRITTEN.encode(), "skipper.yaml": b"version: 1"})
    draft, reason, value = Draft(registry), f"{text()}.", f"x{text()}x"
    tests = [TestId.parse(f"a.py::test_z[{text()}]") for _ in range(3)]
    for entry, test in zip(registry.entries, tests, strict=True):
        draft.list_in(entry, Selector.of(test))
        draft.set(entry, "reason", reason)
        draft.set(entry, "when", {"params": {"p": value}})
    after = load(tmp_path, draft.snapshot())
    assert [(entry.reason, entry.when) for entry in after.entries] == [(reason.strip(), [{"params.p": [value]}])] * 3
    for number, test in enumerate(tests):
        assert number in [listing.entry.number for listing in after.index.matching(test)]


def test_a_date_is_written_in_one_spelling(project):
    project.registry()
    project.skipper("add", "test_x", "--reason", "R.", "--expires", "June 30, 2027")
    assert "expires: 2027-06-30\n" in project.read("skiplists/known.yaml")


def test_the_version(project):
    assert project.skipper("--version").stdout == f"skipper {metadata.version('pytest-skip-registry')}\n"


def test_edits_at_once_all_land(project):
    project.registry()
    edits = [project.start(sys.executable, "-m", "pytest_skipper", "add", f"t{n}", "--reason", "R.") for n in range(6)]
    assert [(edit.communicate()[1], edit.returncode) for edit in edits] == [(b"", 0)] * 6
    assert [row["test"] for row in project.listed()] == [f"t{n}" for n in range(6)]
