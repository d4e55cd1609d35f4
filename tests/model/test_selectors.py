"""What selectors match, and that the index and the static comparisons agree with that."""

import json
import random

import pytest

from skip_registry.analysis.overlap import as_test, covers, may_overlap
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.store.cache import open_compiled
from skip_registry.store.loader import load

PLAIN = TestId.parse("test/nn/test_nn.py::TestNN::test_add[float32-a b]")
GENERATED = TestId.parse("test/test_nn.py::TestNNCUDA::test_add_cuda_float32", ("test_add", "TestNN"))


@pytest.mark.parametrize(
    ("selector", "test", "matches"),
    [
        ("test/", PLAIN, True),
        ("test/nn", PLAIN, True),
        ("test/n", PLAIN, False),
        ("test/nn/test_nn.py::TestNN", PLAIN, True),
        ("test/nn/test_nn.py::test_add", PLAIN, False),
        ("test/*.py", PLAIN, False),
        ("test/**/*.py::TestNN", PLAIN, True),
        ("**/test_nn.py", PLAIN, True),
        ("test/::TestNN", PLAIN, True),
        ("TestNN", PLAIN, True),
        ("test_add", PLAIN, True),
        ("test_ad", PLAIN, False),
        ("test_add[float32-a b]", PLAIN, True),
        ("test_add[float32-a?b]", PLAIN, False),
        ("test_add[*-a b]", PLAIN, True),
        (r"test_add[\*-a b]", PLAIN, False),
        ("TestNN[*]", PLAIN, False),
        ("Test*add", PLAIN, False),
        ("TestNN::test_add", GENERATED, True),
        ("TestNNCUDA::test_add", GENERATED, True),
        ("TestNNCPU::test_add", GENERATED, False),
        ("TestNN::test_add_cuda", GENERATED, False),
        ("*_float32", GENERATED, True),
    ],
)
def test_what_a_selector_matches(selector, test, matches):
    assert Selector.parse(selector).matches(test) is matches


def random_test(rng):
    path = rng.choice(["a/test_x.py", "a/b/test_x.py", "test_y.py"])
    cls, function = rng.choice(["", "TestA", "TestAB"]), rng.choice(["test_f", "test_f_g", "test_long_name"])
    if cls and rng.random() < 0.4:
        method = function + rng.choice(["_cpu", "_cpu_int8", "_aten::g_cpu"])
        return TestId(path, (cls + "CPU", method), None, (function, cls))
    return TestId(path, (cls, function) if cls else (function,), rng.choice([None, "1", "a::b", "x*", "1-Long_Value"]))


def random_selector(rng):
    test = random_test(rng)
    names = list(rng.choice(test.spellings()))

    def blur(text):
        start = rng.randrange(len(text) + 1)
        blurred = text[:start] + "*" + text[start + rng.randrange(5) :]
        return blurred if rng.random() < 0.25 and "::" not in text and "*" not in text else text.replace("*", "\\*")

    kept = names[: rng.randint(0, len(names))]
    start = rng.choice([test.path, test.path, "**/test_x.py", "a/*.py", "a/", ""])
    if not start:
        kept = kept[rng.randrange(len(kept)) :] if kept else names[-1:]
    text = "::".join(filter(None, [start, *map(blur, kept)]))
    if kept and test.params and rng.random() < 0.6:
        return rng.choice([f"{text}[{blur(test.params)}]", {"test": text, "params_regex": "^1"}])
    return text


def random_registry(rng, folder):
    entries = [
        {"tests": random_selector(rng), "reason": "R.", "naming": rng.choice(["pytest"] * 4 + ["pytorch", "keyword"])}
        for _ in range(60)
    ]
    (folder / "skipper.yaml").write_text("version: 1")
    (folder / "a.yaml").write_text(json.dumps({"version": 1, "entries": entries}))
    return load(folder)


@pytest.mark.parametrize("seed", range(20))
def test_the_index_finds_what_trying_every_selector_finds(tmp_path, seed):
    rng = random.Random(seed)
    registry = random_registry(rng, tmp_path)
    open_compiled(tmp_path, tmp_path)
    cached = open_compiled(tmp_path, tmp_path).index
    for test in (random_test(rng) for _ in range(100)):
        naive = [it.entry.number for it in registry.listings if it.selector.matches(test, it.naming)]
        assert [it.entry.number for it in registry.index.matching(test)] == naive
        assert [it.entry.number for it in cached.matching(test)] == naive
        assert Selector.of(test).matches(TestId.parse(str(test), test.origin))


@pytest.mark.parametrize("seed", range(10))
def test_claims_of_covering_and_of_disjointness_are_true(tmp_path, seed):
    rng = random.Random(seed)
    listings = random_registry(rng, tmp_path).listings
    tests = {random_test(rng) for _ in range(1500)}
    matched = [{test for test in tests if it.selector.matches(test, it.naming)} for it in listings]
    for narrow, narrow_tests in zip(listings, matched, strict=True):
        for wide, wide_tests in zip(listings, matched, strict=True):
            if covers(wide, narrow, as_test(narrow.selector)):
                assert narrow_tests <= wide_tests, (str(narrow.selector), narrow.naming, str(wide.selector))
            if narrow.naming == wide.naming == "pytest" and not may_overlap(narrow.selector, wide.selector):
                assert not narrow_tests & wide_tests, (str(narrow.selector), str(wide.selector))
