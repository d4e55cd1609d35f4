"""A test is gone only where a run really looked, and a successor is a test that is new."""

import pytest

from skip_registry.analysis.collection_rules import CollectionRules
from skip_registry.analysis.source import Sources
from skip_registry.findings.successors import find_successors, superseded
from skip_registry.results.coverage import Coverage
from skip_registry.results.reader import read_runs
from skip_registry.store.loader import load
from skip_registry.store.source_history import GitSourceHistory

SKIP = "action: skip, cause: unsupported, reason: R."
TEST = "def test_x(): pass"


def runs(project, *arguments, folder="results"):
    project.pytest(f"--skipper-results={project.path / folder}", *arguments)
    return read_runs([project.path / folder])


def coverage(project, recorded):
    registry = load(project.path / "skiplists")
    return Coverage(registry, recorded, Sources(registry.root))


def gone(project, recorded):
    return [str(listing.selector) for listing in coverage(project, recorded).unmatched()]


def successors(project, recorded, earlier=()):
    covered = coverage(project, recorded)
    unmatched = covered.unmatched()
    found = find_successors(covered, unmatched, earlier, GitSourceHistory(project.path))
    return {str(it.selector): str(found[it.key]) if it.key in found else None for it in unmatched}


def test_the_modules_are_those_that_pytest_collects(project):
    rules = CollectionRules(("check_*.py", "unit/*.py"), ("old*", "vendor/big"))
    project.write("pytest.ini", "[pytest]\npython_files = check_*.py unit/*.py\nnorecursedirs = old* vendor/big")
    files = "check_a test_b unit/c build/check_d older/check_e vendor/big/check_f big/check_g .h/check_h env/check_i"
    for file in files.split():
        project.write(f"{file}.py", TEST)
    project.write("env/pyvenv.cfg", "")
    collected = project.pytest("--collect-only", "-q").stdout.splitlines()
    expected = {line.partition("::")[0] for line in collected if "::" in line}
    assert set(Sources(project.path, [rules]).modules) == expected and len(expected) == 5


@pytest.mark.parametrize(
    "files",
    [
        {"pytest.ini": "[pytest]\npython_files = test_a.py check_*.py", "check_b.py": TEST},
        {"pytest.ini": "[pytest]\nnorecursedirs = old", "build/test_b.py": TEST},
        {"other/pytest.ini": "[pytest]\npython_files = check_*.py", "other/check_b.py": TEST},
        {"base.py": "class Base:\n def test_x(s): pass", "test_b.py": "import base\nclass TestB(base.Base): pass"},
    ],
    ids=["python_files", "norecursedirs", "another-project", "inherited"],
)
def test_a_run_of_one_file_doesnt_speak_for_another(project, files):
    for name, content in {"test_a.py": TEST, **files}.items():
        project.write(name, content)
    project.registry("- {tests: test_x, reason: R.}")
    covered = coverage(project, runs(project, "test_a.py"))
    assert not covered.sees_all(covered.registry.listings[0].selector)


def test_only_what_was_looked_for_is_gone(project):
    project.write("tests/test_a.py", "class TestA:\n def test_x(self): pass")
    (project.path / "submodule").mkdir()
    looked_for = ["tests/test_deleted.py::test_x", "tests/deleted/test_b.py", "TestA::test_y", "test_deleted"]
    elsewhere = ["submodule/test/test_c.py::test_x", "../upstream/test_d.py::test_x"]
    imported = ["**/test/test_fsdp.py::test_x", "TestUpstream::test_x", "TestA::test_z"]
    project.registry(
        f"- {{tests: {looked_for + elsewhere}, reason: R.}}\n- {{tests: {imported}, cause: untriaged, reason: R.}}"
    )
    assert gone(project, runs(project)) == [*looked_for, "TestA::test_z"]


def test_a_healthy_test_with_a_similar_name_is_no_successor(project):
    cases = "import pytest\n@pytest.mark.parametrize('dtype', ['float32', 'int8'])\ndef test_add(dtype): pass\n"
    project.write("test_a.py", cases + "def test_conv3d_backward(): pass\ndef test_sorted(): raise KeyError")
    stale = ["test_a.py::test_conv2d_backward", "test_a.py::test_add[float16]"]
    project.registry(f"- {{tests: {stale}, {SKIP}}}\n- {{tests: test_a.py::test_sort, raises: KeyError, reason: R.}}")
    expected = dict.fromkeys(stale) | {"test_a.py::test_sort": "test_a.py::test_sorted"}
    assert successors(project, runs(project)) == expected


@pytest.mark.parametrize("witness", ["git", "earlier runs"])
def test_a_successor_is_new_since_the_selector_last_matched(project, witness):
    project.write("test_a.py", "def test_conv2d(): pass\ndef test_conv3d(): assert 0\ndef test_pooling(): pass\n")
    project.registry(f"- {{tests: [test_a.py::test_conv2d, test_a.py::test_pooling], {SKIP}}}")
    earlier = runs(project, folder="results-old") if witness == "earlier runs" else []
    if witness == "git":
        project.commit()
    project.write("test_a.py", "def test_conv3d(): assert 0\ndef test_pooling_2d(): pass\n")
    expected = {"test_a.py::test_conv2d": None, "test_a.py::test_pooling": "test_a.py::test_pooling_2d"}
    assert successors(project, runs(project), earlier) == expected


def test_a_strict_xfail_doesnt_follow_a_test_that_now_passes(project):
    project.write("test_old.py", "def test_fixed(): pass\ndef test_broken(): assert 0\n")
    project.registry("- {tests: [test_old.py::test_fixed, test_old.py::test_broken], reason: R.}")
    project.commit()
    project.git("mv", "test_old.py", "test_new.py")
    expected = {"test_old.py::test_fixed": None, "test_old.py::test_broken": "test_new.py::test_broken"}
    assert successors(project, runs(project)) == expected


def test_a_rename_is_followed_to_the_same_case_past_an_old_sibling(project):
    cases = "import pytest\n@pytest.mark.parametrize('dtype', ['float16', 'float32'])\ndef {}(dtype): pass\n"
    project.write("test_a.py", cases.format("test_einsum") + "def test_conv_2d(): pass\ndef test_conv_3d(): pass")
    stale = ["test_a.py::test_einsum[float16]", "test_a.py::test_conv_2d"]
    project.registry(f"- {{tests: {[*stale, 'test_a.py::test_einsum_v2[float16]']}, {SKIP}}}")
    runs(project, folder="results-old")
    project.write("test_a.py", cases.format("test_einsum_v2") + "def test_conv_2d_v2(): pass\ndef test_conv_3d(): pass")
    earlier = runs(project, folder="results-old")  # That it has passed since the rename doesn't make it old.
    assert successors(project, runs(project), earlier) == {stale[0]: None, stale[1]: "test_a.py::test_conv_2d_v2"}


def test_a_new_test_with_another_word_in_its_name_is_no_successor(project):
    def write(*names):
        project.write("test_a.py", "".join(f"def test_{name}_backward_strided(): pass\n" for name in names))

    write("sum", "conv2d", "interp")
    listed = [f"test_{name}_backward_strided" for name in ("sum", "conv2d", "interp")]
    project.registry(f"- {{tests: {listed}, {SKIP}}}")
    project.commit()
    write("sort", "conv3d", "interpolate")
    assert list(successors(project, runs(project)).values()) == [None, None, "test_interpolate_backward_strided"]


def test_triage_follows_a_rename_that_was_already_listed_without_it(project):
    project.registry(f"- {{tests: test_median, issue: '#1', {SKIP}}}\n- {{tests: test_median_v2, {SKIP}}}")
    project.write("test_a.py", "def test_median(): pass")
    project.commit()
    project.write("test_a.py", "def test_median_v2(): pass")
    assert successors(project, runs(project)) == {"test_median": "test_median_v2"}
    registry = load(project.path / "skiplists")
    old, new = registry.listings
    assert superseded(registry, old, new.selector) == [new]
