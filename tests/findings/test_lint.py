"""Each of lint's rules, with a case that fires and a near miss that doesn't."""

import json
import random
import re
from datetime import date
from itertools import product

import pytest

from skip_registry.analysis.source import Sources
from skip_registry.edits.draft import Draft
from skip_registry.findings.lint.core import RULES, Context
from skip_registry.findings.lint.runner import lint
from skip_registry.store.loader import load
from support.random_registries import OWN_FACTS, TARGETS, effect, random_entry

SUITE = "class TestA:\n" + "".join(f"    def test_conv{n}(self): pass\n" for n in range(20))
SUITE += "    def test_x(self): pass\n    def test_x_half(self): pass\n    def test_y_half(self): pass\n"
SKIP = "action: skip, cause: crash"

#: By rule: the entries, the manifest, and the change to either that makes a near miss. The last entry is at fault.
CASES = {
    "invalid": (["test_x, when: {device: cdua}"], "", "cdua", "cuda"),
    "duplicate": (["test_x, when: {dtype: int8}", "test_x, when: {dtype: INT8}"], "", "INT8", "int16"),
    "redundant": (["TestA", "TestA::test_x, strict: true"], "", "true", "false"),
    "masked-xfail": ([f"test_*, {SKIP}, except: test_conv1", "test_x_half"], "", "test_conv1", "test_x_half"),
    "void-signature": (["test_a.py, during: call", "test_a.py::TestA, raises: KeyError"], "", "call", "setup"),
    "idle-except": (["TestA::test_x*, except: TestA::test_y_half"], "", "y_half", "x_half"),
    "unreachable": (["test_x, when: {device: npu}"], "targets: {a: {device: cpu}, b: {device: cuda}}", "npu", "cuda"),
    "missing-test": (["test_a.py::TestA::test_z"], "", "test_z", "test_x"),
    "expired": (["test_x, expires: 2020-01-01"], "", "2020", "2920"),
    "placeholder-reason": (["test_x, reason: Skip now!"], "", "now!", "until the driver is fixed"),
    "required-field": (["test_x, owner: me"], "policy: {require: issue}", "owner: me", "cause: untriaged"),
    "skip-budget": ([f"[test_x, test_x_half], {SKIP}"], "policy: {max_skips: 1}", ": 1", ": 2"),
    "overlap": ([f"test_x*, {SKIP}", "'*_half'"], "", "'*_half'", "test_y*"),
    "broad-selector": (["test_conv*, reason: Wrong sums"], "", "Wrong sums", "All have wrong sums"),
    "unsigned-xfail": (["test_x, owner: me"], "", "owner: me", "raises: KeyError"),
}


def write(project, entries, manifest=""):
    project.write("test_a.py", SUITE)
    reasoned = (entry if "reason" in entry else f"{entry}, reason: The whole driver is wrong" for entry in entries)
    project.registry("".join(f"- {{tests: {entry}}}\n" for entry in reasoned), manifest)


def findings(project, rule):
    found = project.skipper("lint", "--format", "json", expect=None).json["findings"]
    return [it for it in found if it["rule"] != "unsigned-xfail" or rule == "unsigned-xfail"]


@pytest.mark.parametrize("rule", CASES)
def test_a_rule_fires_and_its_near_miss_doesnt(project, rule):
    entries, manifest, old, new = CASES[rule]
    write(project, entries, manifest)
    (finding,) = findings(project, rule)
    line = 2 if rule == "skip-budget" else len(entries) + 2
    assert (finding["rule"], finding["severity"], finding["line"]) == (rule, RULES[rule], line)
    assert len(entries) == 1 or "skiplists/known.yaml:3" in finding["message"]
    project.skipper("lint", expect=int(RULES[rule] == "error"))
    write(project, [entry.replace(old, new) for entry in entries], manifest.replace(old, new))
    assert findings(project, rule) == []


def test_every_rule_has_a_case_and_a_section_in_the_docs(checkout):
    assert {*CASES, "unmatched", "ad-hoc-skip"} == set(RULES)
    sections = re.findall(r"(?m)^### `([\w-]+)` \((\w+)\)", (checkout / "docs/lint.md").read_text())
    assert dict(sections) == RULES


def test_results_show_a_selector_that_matches_nothing(project):
    project.write("test_a.py", "import pytest\n@pytest.mark.parametrize('n', ['float32'])\ndef test_x(n): assert 0")
    project.write("test_b.py", "def test_unseen(): pass")
    project.registry("- {tests: ['test_a.py::test_x[flaot32]', test_b.py::test_unseen], reason: Wrong sums.}")
    project.pytest("test_a.py", "--skipper-results=results")
    assert project.lint() == []
    assert project.lint("--results", "results") == [("unmatched", 3)]
    assert (
        "nearest name is test_a.py::test_x[float32]" in project.skipper("lint", "--results", "results", expect=1).text
    )


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ("from base import Base\nclass TestA(Base): pass", "TestA::test_x"),
        ("class Base:\n def test_x(self): ...\nclass TestA(Base): pass", "TestA::test_x"),
        ("class TestA:\n def test_x(s): ...\ninstantiate_device_type_tests(TestA, globals())", "TestACPU::test_x_cpu"),
        ("class TestA: pass\nfor n in 'x': setattr(TestA, 'test_' + n, print)", "TestA::test_x"),
        ("class TestA:\n @parameterized.expand([1])\n def test_x(self): ...", "TestA::test_x_0"),
        ("from other import *", "test_x"),
        ("if NEW:\n def test_x(): ...", "test_x"),
    ],
)
def test_generated_and_inherited_tests_raise_no_alarm_and_no_code_is_run(project, source, names):
    project.write("test_a.py", f"open('ran', 'w')\n{source}")
    project.write("conftest.py", "open('ran', 'w')")
    project.write("pytest.ini", "[pytest]\nskipper_registry = skiplists\naddopts = -p conftest")
    project.registry(f"- {{tests: test_a.py::{names}, reason: Wrong sums.}}")
    assert project.lint() == []
    assert not (project.path / "ran").exists()


def test_the_ratchet_holds_what_is_new_and_leaves_old_debt(project):
    write(project, ["test_x", f"[test_x_half, test_conv1], {SKIP}"], "policy: {require: issue, max_skips: 1}")
    project.commit()
    assert len(project.lint()) == 3
    write(project, ["test_x_half", "test_x, when: {device: cuda}"], "policy: {require: issue, max_skips: 1}")
    assert project.lint("--base", "HEAD") == []
    write(project, ["test_x", "test_y_half, cause: untriaged"], "policy: {require: issue}")
    assert project.lint("--base", "HEAD") == [("required-field", 4)]
    assert "no revision 'nowhere'" in project.skipper("lint", "--base", "nowhere", expect=2).stderr


def test_fix_removes_what_makes_no_difference(project):
    write(project, ["[test_x, test_x, TestA::test_x]", "test_conv1, expires: 2020-01-01"])
    project.skipper("lint", "--fix", expect=1)
    assert [row["test"] for row in project.listed()] == ["test_x", "test_conv1"]


@pytest.mark.parametrize("seed", range(100))
def test_fix_alters_no_decision(tmp_path, seed):
    rng = random.Random(seed)
    entries = "".join(f"- {json.dumps(random_entry(rng))}\n" for _ in range(6))
    files = {"a.yaml": f"version: 1\nentries:\n{entries}".encode(), "skipper.yaml": b"version: 1"}
    before = load(tmp_path, files)
    draft = Draft(before)
    for finding in lint(Context(before, Sources(tmp_path), date.today())):
        if finding.fix:
            draft.drop(finding.fix)
    after = load(tmp_path, draft.snapshot())

    def accepted(decided):
        """An unsigned xfail accepts every failure, whatever signatures stand beside it."""
        return decided[0] if isinstance(decided, tuple) and ((), None) in decided[1] else decided

    for test, target in product(OWN_FACTS, TARGETS):
        assert accepted(effect(after, test, target)) == accepted(effect(before, test, target))


def test_users_text_stays_text_in_annotations_and_sarif(project):
    project.registry()
    entry = '{tests: "a.py::x[%0A\\n::error::[link](1)]", raises: E, reason: Wrong sums.}'
    project.write("skiplists/a,b.yaml", f"version: 1\nentries:\n- {entry}\n- {entry}")
    annotations = project.skipper("lint", "--format", "github", expect=1).stdout.splitlines()
    assert len(annotations) == 3
    assert annotations[1].startswith("::error file=skiplists/a%2Cb.yaml,line=4,title=duplicate::a.py::x[%250A%0A::")
    result = project.skipper("lint", "--format", "sarif", expect=1).json["runs"][0]["results"][1]
    assert (result["ruleId"], result["locations"][0]["physicalLocation"]["region"]) == ("duplicate", {"startLine": 4})
    assert r"\[link\](1)" in result["message"]["text"]
    assert "\n::error" not in project.skipper("lint", expect=1).stdout
