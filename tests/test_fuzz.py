"""Mutated input gives a result or a clear error, and nothing else. FUZZ_ROUNDS sets how long each test goes on."""

import contextlib
import datetime
import json
import os
import random
import re
from pathlib import Path

import pytest

from skip_registry.analysis.overlap import as_test, may_overlap
from skip_registry.analysis.source import Sources
from skip_registry.edits.draft import Draft
from skip_registry.edits.update import Options, plan_update
from skip_registry.errors import SkipperError
from skip_registry.findings import report_json, report_text
from skip_registry.findings.lint.context import Context
from skip_registry.findings.lint.runner import lint
from skip_registry.findings.report import report_on
from skip_registry.legacy.importing import import_lines
from skip_registry.legacy.migrating import migrate
from skip_registry.legacy.request import Request
from skip_registry.legacy.sources import SOURCES
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.results.evidence import NoGit, as_seen
from skip_registry.results.reader import read_runs
from skip_registry.review.diff.changes import diff
from skip_registry.store.loader import load
from skip_registry.store.snapshot import read_snapshot
from support.decorated_suite import SUITE as DECORATED

ROUNDS = range(int(os.environ.get("FUZZ_ROUNDS", "300")))
STORED = Path(__file__).parent / "stored/v1"
PIECES = [
    *(character.encode() for character in "\n\r\t :,-#*&!|>?'\"\\/.[]{}()@%=0é驱\u2028\ufeff\0"),
    *b":: ** null true -1 1e999 [] {} '' \xff \\ud800 .py <<: &a *a ../ None".split(),
]
LISTS = {
    "pytorch-json": b'{"test_a (__main__.TestA)": ["https://example.org/1", ["rocm"]],\n"b (C)": ["1", "", []]}',
    "ascend-json": b'{"test_a (__main__.TestAPRIVATEUSE1)": ["", ["A2"]],\n"test b (__main__.C.d)": ["", ["910A"]]}',
    "text": b'# Why. https://example.org/1\na.py::test_a[x y]\n\ntest_b[r"^a|b"]@regexp\nfolder/\n',
    "waives": b"full:B200/a.py::test_a[x y] SKIP (https://example.org/1)\n# Why.\na.py::test_b XFAIL\n",
    "python": b'A = "a"\nskip_dict = {f"{A}/test_a.py": (\n# Why.\n"test_a",\n"b"), "c.py": None}\n'
    b'skip_tests = {"gfx": {"nn": ["test_c"]}}\nFlow("name", skip_patterns=["d"])\n'
    b'Flow(f"{A}_b", param_skip_reasons={"size": {1: "Why."}})\n',
    "nodeid-map": b'{"a.py::test_a[x y]": {"reason": "Why.", "issue": 1, "b": null},\n"c/": "Why, see #2."}',
    "junit": b'<testsuite><testcase classname="a.TestA" name="test_a[x y]"><failure message="b.Error: no 1">'
    b"&gt;   c()\nE   b.Error: no 1\n\na.py:1: Error</failure></testcase>\n"
    b'<testcase classname="" name="setUpClass (__main__.TestB)"><error type="Error"/></testcase></testsuite>',
}


def mutated(rng, content):
    for _ in range(rng.choice([1, 1, 2, 4])):
        spans = [token.span() for token in re.finditer(rb'"[^"]*"|\w+|\W', content)] or [(0, 0)]
        (start, end), (other, other_end) = rng.choice(spans), rng.choice(spans)
        new = rng.choice([b"", rng.choice(PIECES), rng.choice(PIECES), content[other:other_end]])
        content = content[:start] + new + content[rng.choice([start, end, end]) : None if rng.random() < 0.97 else 0]
    return content


@contextlib.contextmanager
def result_or_error(content, outcomes, error=SkipperError):
    try:
        yield
        outcomes.add("result")
    except error as clear:
        assert str(clear)
        outcomes.add("error")
    except BaseException:
        print(content)
        raise


@pytest.fixture
def outcomes():
    """Mutations that were all harmless, or all fatal, would prove little."""
    yield (seen := set())
    assert seen == {"result", "error"}


def test_selectors(outcomes):
    rng, test = random.Random(0), TestId.parse("a/test_b.py::TestC::test_d[e]")
    for _ in ROUNDS:
        text = mutated(rng, rb"a/**/test_*.py::TestC::test_d[e-\* f]").decode(errors="replace")
        with result_or_error(text, outcomes, ValueError):
            selector = Selector.parse(text)
            assert not selector.matches(test) or may_overlap(selector, Selector.of(test))
            as_test(selector)


def test_registries(tmp_path, outcomes):
    rng, clean = random.Random(0), read_snapshot(STORED / "skiplists")
    before = load(tmp_path / "skiplists", clean)
    for _ in ROUNDS:
        content = mutated(rng, clean[name := rng.choice(list(clean))])
        with result_or_error(content, outcomes):
            registry = load(tmp_path / "skiplists", clean | {name: content})
            if registry.manifest.root == "..":
                lint(Context(registry, Sources(registry.root), datetime.date.today()))
            diff(before, registry, None)
            draft = Draft(registry)
            for listing in registry.listings[:1]:
                draft.drop(listing)
            draft.snapshot()


def test_results(tmp_path, outcomes):
    rng, clean = random.Random(0), (STORED / "results/a2.jsonl").read_bytes()
    registry = load(tmp_path / "skiplists", read_snapshot(STORED / "skiplists"))
    for _ in ROUNDS:
        (tmp_path / "a.jsonl").write_bytes(content := mutated(rng, clean))
        with result_or_error(content, outcomes):
            runs = read_runs([tmp_path / "a.jsonl"])
            report = report_on(as_seen(rng.choice([registry, None]), runs), expect_all_targets=True)
            json.loads(report_json.as_json(report))
            assert report_text.as_text(report) and report_text.as_markdown(report)
            plan_update(registry, runs, NoGit(), Options(add=True, accept_changed=True, prune=True, trust=True))


@pytest.mark.parametrize("form", LISTS)
def test_importers(tmp_path, outcomes, form):
    rng = random.Random(0)
    for _ in ROUNDS:
        (tmp_path / "list").write_bytes(content := mutated(rng, LISTS[form]))
        draft, account = Draft(load(tmp_path, {})), None
        with result_or_error(content, outcomes):
            lines = SOURCES[form].read(Request([str(tmp_path / "list")], tmp_path))
            account = import_lines(draft, lines, "imported", {})
        if account:  # What an importer accepts has to be written, and has to load.
            assert len(load(tmp_path, draft.snapshot()).listings) == account.imported, content


def test_dynamos_folders(tmp_path):
    rng = random.Random(0)
    (folder := tmp_path / "dynamo_skips").mkdir()
    names = {re.sub(rb"[/\0]", b"", mutated(rng, b"TestA.test_b_cpu")).strip(b".") or b"x" for _ in ROUNDS}
    for name in names:
        (folder / os.fsdecode(name)).touch()
    draft = Draft(load(tmp_path, {}))
    account = import_lines(draft, SOURCES["dynamo-dir"].read(Request([str(folder)], tmp_path)), "imported", {})
    assert account.imported + account.merged + len(account.rejected) == len(names)
    assert len(load(tmp_path, draft.snapshot()).listings) == account.imported > 0


def test_migrating(tmp_path, outcomes):
    rng = random.Random(0)
    for _ in ROUNDS:
        (tmp_path / "test_a.py").write_bytes(content := mutated(rng, DECORATED.encode()))
        draft = Draft(load(tmp_path / "skiplists", {}))
        with result_or_error(content, outcomes):
            migrate(draft, [tmp_path / "test_a.py"], strict_marks=False)
            draft.checked_snapshot()
