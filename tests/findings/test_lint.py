"""Each of lint's rules, with a case that fires and a near miss that doesn't."""

import json
import os
import random
import re
from datetime import date
from itertools import product
from pathlib import Path

import jsonschema
import pytest

from skip_registry.analysis.source import Sources
from skip_registry.edits.draft import Draft
from skip_registry.findings.lint.context import Context
from skip_registry.findings.lint.runner import RULES, lint
from skip_registry.store.loader import load
from support.random_registries import OWN_FACTS, TARGETS, effect, random_entry

SUITE = "class TestA:\n" + "".join(f"    def test_conv{n}(self): pass\n" for n in range(20))
SUITE += "    def test_x(self): pass\n    def test_x_half(self): pass\n    def test_y_half(self): pass\n"
SKIP = "action: skip, cause: crash"
SEVERITIES = {rule.name: rule.severity for rule in RULES}

#: By rule: the entries, the manifest, and the change to either that makes a near miss. The last entry is at fault.
CASES = {
    "invalid": (["test_x, when: {device: cdua}"], "", "cdua", "cuda"),
    "duplicate": (["test_x, when: {dtype: int8}", "test_x, when: {dtype: INT8}"], "", "INT8", "int16"),
    "redundant": (["TestA", "TestA::test_x, strict: true"], "", "true", "false"),
    "masked-xfail": ([f"test_*, {SKIP}, except: test_conv1", "test_x_half"], "", "test_conv1", "test_x_half"),
    "masked-pass": (["TestA, during: call", "TestA::test_x, action: pass"], "", "call", "import"),
    "all-excepted": (["[test_x, test_y_half], except: '*_half'"], "", "'*_half'", "'test_x[1]'"),
    "void-signature": (["test_a.py, during: call", "test_a.py::TestA, raises: KeyError"], "", "call", "setup"),
    "idle-except": (["TestA::test_x*, except: TestA::test_y_half"], "", "y_half", "x_half"),
    "unreachable": (["test_x, when: {device: npu}"], "targets: {a: {device: cpu}, b: {device: cuda}}", "npu", "cuda"),
    "missing-test": (["test_a.py::TestA::test_z"], "", "test_z", "test_x"),
    "expired": (["test_x, expires: 2020-01-01"], "", "2020", "2920"),
    "placeholder-reason": (["test_x, reason: Skip now!"], "", "now!", "until the driver is fixed"),
    "required-field": (["test_x, owner: me"], "policy: {require: issue}", "owner: me", "cause: untriaged"),
    "skip-budget": ([f"[test_x, test_x_half], {SKIP}"], "policy: {max_skips: 1}", ": 1", ": 2"),
    "overlap": ([f"test_x*, {SKIP}", "'*_half'"], "", "'*_half'", "test_y*"),
    "mergeable": (["test_x, reason: Bad sums", "test_conv1, reason: Bad sums, strict: true"], "", "true", "false"),
    "broad-selector": (["test_conv*, reason: Wrong sums"], "", "Wrong sums", "All have wrong sums"),
    "secret": (["test_x, reason: 'Needs https://ci:hunter22@hub'"], "", "ci:hunter22", "REDACTED"),
    "weak-signature": (["test_x, raises: AssertionError"], "", "Error", "Error, at: assert ok"),
    "unsigned-xfail": (["test_x, owner: me"], "", "owner: me", "raises: KeyError"),
}


def write(project, entries, manifest=""):
    project.write("test_a.py", SUITE)
    reasoned = (it if "reason" in it else f"{it}, reason: All of part {n} is wrong" for n, it in enumerate(entries))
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
    assert (finding["rule"], finding["severity"], finding["line"]) == (rule, SEVERITIES[rule], line)
    assert len(entries) == 1 or "skiplists/known.yaml:3" in finding["message"]
    project.skipper("lint", expect=int(SEVERITIES[rule] == "error"))
    write(project, [entry.replace(old, new) for entry in entries], manifest.replace(old, new))
    assert findings(project, rule) == []


def test_every_rule_has_a_case_and_a_section_in_the_docs(checkout):
    assert {*CASES, "unmatched", "ad-hoc-skip", "closed-issue"} == set(SEVERITIES)
    sections = re.findall(r"(?m)^### `([\w-]+)` \((\w+)\)\n\n((?:.+\n)+)", (checkout / "docs/lint.md").read_text())
    documented = [(name, severity, text.split()) for name, severity, text in sections]
    assert documented == [(rule.name, rule.severity, " ".join(rule.paragraphs).split()) for rule in RULES]


@pytest.mark.parametrize(
    ("wide", "narrow", "expected"),
    [
        ("raises: E", "raises: E, at: f(x)", "redundant"),
        ("raises: E, at: f(x)", "raises: E", None),
        ("at: f(x)", "at: 'assert f( x )'", "redundant"),
        ("at: f(x)", "at: g(x)", None),
        ("within: {abs: 0.1}", "within: {abs: 0.01, rel: 1}", "redundant"),
        ("within: {abs: 0.1}", "within: {abs: 0.5}", None),
        ("within: {abs: 0.1}", "within: {rel: 0.01}", None),
        ("strict: true", "within: {abs: 0.1}", "void-signature"),
        ("action: allow, raises: E", "raises: E", None),
        ("action: allow, raises: [E, F]", "action: allow, raises: E", "redundant"),
        ("raises: F", "action: allow, raises: E", None),
        (SKIP, "action: allow, raises: E", None),
        (SKIP, "action: pass", "masked-pass"),
        ("action: pass", "action: pass", "redundant"),
        ("action: pass", "raises: E", None),
        ("action: pass", "action: allow, raises: E", None),
    ],
)
def test_conflicts_follow_every_action_and_every_key_of_a_signature(project, wide, narrow, expected):
    write(project, [f"TestA, {wide}", f"TestA::test_x, {narrow}"])
    found = lint(Context(load(project.path / "skiplists"), Sources(project.path), date.today())).errors
    assert [(finding.rule, finding.line) for finding in found] == ([(expected, 4)] if expected else [])


def test_test_modules_are_found_by_pytests_settings(project):
    project.write("pytest.ini", "[pytest]\npython_files = check_*.py")
    project.write("check_a.py", "def test_x(): pass")
    project.write("test_not_collected.py", "def test_y(): pass")
    project.registry("- {tests: test_x, reason: Wrong sums.}\n- {tests: test_y, reason: No kernel.}")
    assert project.lint() == [("missing-test", 4)]


def test_fix_loses_no_issue_or_owner(project):
    write(project, ["[test_x, TestA::test_conv*]", "test_x, issue: '#1'", "TestA::test_conv1, owner: me"])
    project.skipper("lint", "--fix", expect=1)
    rows = [(row["test"], row["issue"], row["owner"]) for row in project.listed()]
    assert rows == [("TestA::test_conv*", None, None), ("test_x", "#1", None), ("TestA::test_conv1", None, "me")]


def test_fix_merges_the_lists_of_two_chips(project):
    tests = "[test_x, test_conv1], raises: E, reason: Wrong sums"
    write(project, [f"{tests}, when: {{chip: A}}", f"{tests}, when: {{chip: B}}"])
    project.commit()
    assert project.skipper("lint", "--fix").stdout == "0 errors, 0 advice.\n"
    assert project.read("skiplists/known.yaml").count("test_x") == 1
    assert project.skipper("diff").stdout == "No decision changes.\n"


def test_results_of_another_branch_dont_count(project):
    project.write("test_a.py", "import pytest\n@pytest.mark.parametrize('n', [1, 2])\ndef test_x(n): assert 0")
    project.registry("- {tests: 'test_a.py::test_x[2]', reason: Wrong sums.}")
    project.commit()
    project.git("checkout", "-b", "side")
    project.replace("test_a.py", "[1, 2]", "[1]")
    project.commit()
    project.pytest("--skipper-results=results")
    assert project.lint("--results", "results") == [("unmatched", 3)]
    project.git("checkout", "main")
    assert "results/" in project.skipper("lint", "--results", "results").stderr


def test_results_show_a_selector_whose_tests_are_all_excepted(project):
    project.write("test_a.py", "def test_conv1(): pass\ndef test_conv2(): pass")
    project.registry("- {tests: test_conv*, except: [test_conv1, test_conv2], reason: Wrong sums.}")
    project.pytest("--skipper-results=results")
    assert project.lint() == []
    assert project.lint("--results", "results", "--fix") == [("all-excepted", 3)]


def test_a_commit_cant_close_an_issue_that_is_still_cited(project):
    ours, theirs = "https://github.com/Org/backend/issues", "https://github.com/pytorch/pytorch/issues"
    closed = [f"{ours}/1", "'#2'", "3", f"{theirs}/4", f"{theirs}/5", f"{ours}/6"]
    still_open = [f"{theirs}/1", "'#4'", "'#7'", "'#8'", "'#9'", "'#10'", "'#41'", "JIRA-1"]
    write(project, [f"test_conv{n}, issue: {issue}" for n, issue in enumerate(closed + still_open)])
    base = project.commit("Fixes #10")
    project.git("remote", "add", "origin", "git@github.com:org/backend.git")
    project.commit("Add a kernel\n\nFixes #1, CLOSES: #2 and #7. Prefixes #8. See #9. Fixes #412.")
    project.commit(f"resolved GH-3; fix pytorch/pytorch#4; closed {theirs}/5.\n\n(fixed org/Backend#6)")
    assert project.lint("--base", base) == [("closed-issue", line) for line in range(3, 3 + len(closed))]
    in_ci = project.skipper("lint", "--base", base, env={"GITHUB_REPOSITORY": "pytorch/pytorch"}, expect=1).stdout
    assert "known.yaml:9: error: commit" in in_ci and "known.yaml:3: error" not in in_ci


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
    write(project, ["TestA, except: test_x", "test_x, action: allow, raises: E"], "policy: {require: issue}")
    project.commit()
    write(project, ["TestA, except: test_x", "TestA::test_x"], "policy: {require: issue}")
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
    for finding in lint(Context(before, Sources(tmp_path), date.today())).fixable:
        if finding.fix == "drop":
            draft.drop(finding.listing)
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
    assert (result["ruleId"], result["locations"][0]["physicalLocation"]["region"]["startLine"]) == ("duplicate", 4)
    assert r"\[link\](1)" in result["message"]["text"]
    assert "\n::error" not in project.skipper("lint", expect=1).stdout


def test_annotations_and_sarif_meet_githubs_rules(project):
    entry = "- tests:\n  - a.py::x[{0}]\n  reason: Wrong sums.\n  raises: E\n"
    project.write("back end/skiplists/skipper.yaml", "version: 1")
    project.write("back end/skiplists/known.yaml", f"version: 1\nentries:\n{entry}")
    project.write("back end/a/b/c/d/e/keep", "")
    project.commit()

    def output(form):
        return project.skipper("lint", "--format", form, cwd="back end/a/b/c/d/e", expect=1)

    assert output("github").stdout.startswith("::error file=back end/skiplists/known.yaml,line=4,")
    sarif = output("sarif").json
    (run,) = sarif["runs"]
    for rule in run["tool"]["driver"]["rules"]:
        assert all(0 < len(rule[key]["text"]) <= 1024 for key in ("shortDescription", "fullDescription", "help"))
    (result,) = run["results"]
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "back%20end/skiplists/known.yaml"},
        "region": {"startLine": 4, "startColumn": 3, "endLine": 4, "endColumn": 17},
    }
    project.write("back end/skiplists/known.yaml", f"# A new line.\nversion: 1\nentries:\n{entry}")
    assert output("sarif").json["runs"][0]["results"][0]["partialFingerprints"] == result["partialFingerprints"]
    # The schema is OASIS's. A copy is src/sarif-schema-2.1.0.json in github/codeql-action.
    if schema := os.environ.get("SARIF_SCHEMA"):
        jsonschema.Draft7Validator(json.loads(Path(schema).read_bytes())).validate(sarif)
