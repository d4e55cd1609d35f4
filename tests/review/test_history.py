"""`skipper history`, and the ages of listings, over real commits."""

import json
import random
from collections import Counter

import pytest

from skip_registry.review.history.timeline import timeline
from skip_registry.review.history.trimming import PLACEHOLDER, Versions, trimmed
from skip_registry.store.loader import load
from skip_registry.store.repository import Repository
from support.random_registries import SELECTORS, random_entry

SKIP = "action: skip, cause: crash"


@pytest.fixture
def past(project):
    project.registry("- {tests: [test_a, test_b], reason: R.}")
    project.commit("List a and b", "2025-01-01T12:00:00")
    project.write("skiplists/known.yaml", "entries: [")
    project.commit("Break it", "2025-02-01T12:00:00")
    project.registry("- {tests: test_b, reason: R.}")
    project.write("skiplists/moved.yaml", "version: 1\nentries:\n- {tests: test_a, reason: R.}")
    project.commit("Move a", "2025-03-01T12:00:00")
    project.write("skiplists/moved.yaml", f"version: 1\nentries:\n- {{tests: test_a, {SKIP}, reason: R.}}")
    project.skipper("remove", "test_b")
    project.commit("Skip a, fix b", "2025-04-01T12:00:00")
    return project


def test_history_follows_a_test_through_moves(past):
    def history(*test):
        return past.skipper("history", "--format", "json", *test).json["history"]

    assert [(it["what"], it["subject"]) for it in history("test_a.py::test_a")] == [
        ("disabled", "List a and b"),
        ("changed", "Skip a, fix b"),
    ]
    assert [it["what"] for it in history("test_b")] == ["disabled", "enabled again"]
    assert [(it["xfails"], it["skips"]) for it in history()] == [(2, 0), (2, 0), (2, 0), (0, 1)]
    assert past.skipper("history", "test_a").stdout.startswith("2025-01-01")
    assert past.skipper("history", "test_never").stdout == "No commit lists that test.\n"


def test_history_of_a_registry_that_isnt_committed(project):
    project.commit()
    project.registry("- {tests: test_a, reason: R.}")
    assert project.skipper("history").stdout == "The registry hasn't been committed yet.\n"


def months_listed(project, folder="skiplists"):
    registry = load(project.path / folder)
    dates = timeline(Repository(registry.folder)).dates_listed(registry.listings)
    pairs = zip(registry.listings, dates, strict=True)
    return {f"{it.entry.action} {it.selector}": date and date.month for it, date in pairs}


def test_a_listing_keeps_its_age_through_moves_and_a_new_one_has_its_own(project):
    for file in ("test_old.py", "test_whole.py", "test_stays.py"):
        project.write(file, f"def test_x(): {file!r}")
    project.registry(f"""
        - {{tests: [test_old.py::test_x, test_whole.py, test_stays.py::test_y, test_both, test_worse], reason: R.}}
        - {{tests: [test_narrowed, test_better], {SKIP}, reason: R.}}
        - {{tests: test_elsewhere, when: {{device: cuda}}, reason: R.}}
    """)
    project.commit("Start", "2025-01-15T12:00:00")
    project.git("mv", "test_old.py", "test_new.py")
    project.git("mv", "test_whole.py", "test_renamed.py")
    project.commit("Move tests", "2025-02-15T12:00:00")
    project.registry(f"""
        - {{tests: [test_new.py::test_x, test_renamed.py, test_new.py::test_y, test_both, test_better], reason: R.}}
        - {{tests: [test_narrowed, test_both, test_worse], when: {{device: xpu}}, {SKIP}, reason: R.}}
        - {{tests: test_elsewhere, when: {{device: xpu}}, reason: R.}}
    """)
    project.commit("Follow them", "2025-03-15T12:00:00")
    project.git("mv", "skiplists", "lists")
    project.write("lists/skipper.yaml", "version: 1\nroot: ..\npolicy: {max_skips: 100}")
    project.commit("Move the registry", "2025-04-15T12:00:00")
    project.write("lists/new.yaml", "version: 1\nentries: [{tests: test_uncommitted, reason: R.}]")

    old = ["test_new.py::test_x", "test_renamed.py", "test_both", "test_better"]
    assert months_listed(project, "lists") == {
        **{f"xfail {test}": 1 for test in old},
        "skip test_narrowed": 1,
        **dict.fromkeys(["xfail test_new.py::test_y", "xfail test_elsewhere", "skip test_both", "skip test_worse"], 3),
        "xfail test_uncommitted": None,
    }
    sizes = [(it.size.xfails, it.size.skips) for it in timeline(Repository(project.path / "lists")).points]
    assert sizes == [(6, 2), (6, 3), (6, 3)]


def test_the_cache_never_changes_the_answer(past):
    def sizes():
        return [point.size for point in timeline(Repository(past.path / "skiplists")).points]

    whole = sizes()
    past.git("reset", "--hard", "HEAD~1")
    assert sizes() == whole[:-1]
    past.registry("- {tests: [test_b, test_c, test_d], reason: R.}")
    past.commit(date="2025-05-01T12:00:00")
    resumed = sizes(), months_listed(past)
    (cache,) = (past.path / ".git/skipper").iterdir()
    cache.write_bytes(cache.read_bytes()[:-9])
    assert (sizes(), months_listed(past)) == resumed
    assert resumed[0][-1].xfails == 4 and resumed[1]["xfail test_c"] == 5


def as_yaml(entries, indent, newline, version_comes_last):
    lines = ["entries:  # All of them.", "# A comment."]
    for entry in entries:
        keys = []
        for key, value in entry.items():
            if key in ("tests", "except") and isinstance(value, list):
                keys += [f"{key}:", *(f"{indent}- {json.dumps(item)}" for item in value)]
            else:
                keys.append(f"{key}: {json.dumps(value)}")
        keys += ["issue: |", "  tests:", "  - not a selector"]
        lines += [f"{indent}- {keys[0]}", *(f"{indent}  {line}" for line in keys[1:]), ""]
    return newline.join([*lines, "version: 1"] if version_comes_last else ["version: 1", *lines]).encode()


@pytest.mark.parametrize("seed", range(60))
def test_trimmed_versions_differ_as_the_whole_ones_do(tmp_path, seed):
    rng = random.Random(seed)
    old = [random_entry(rng) | {"except": rng.sample(SELECTORS, 2)} for _ in range(5)]
    new = [dict(entry) for entry in rng.choices(old, k=5)] + [random_entry(rng)]
    for entry in rng.sample(new, 3):
        entry[rng.choice(["tests", "except"])] = rng.choices(SELECTORS, k=3)
    layout = rng.choice(["", "  "]), rng.choice(["\n", "\r\n"]), rng.random() < 0.5
    whole = Versions(as_yaml(old, *layout), as_yaml(new, *layout))

    def difference(versions):
        counts = Counter()
        for sign, content in zip((-1, 1), versions, strict=True):
            for it in load(tmp_path, {"a.yaml": content}).listings:
                entry = it.entry._replace(number=0, line=0)
                counts[str(entry), it.selector.text, it.excluded] += sign * (it.selector.text != PLACEHOLDER)
        return {key: number for key, number in counts.items() if number}

    small = trimmed(whole)
    assert difference(small) == difference(whole) != {}
    assert len(small.new) < len(whole.new)


def test_an_entry_changes_with_the_anchor_that_it_uses(project):
    entries = "- &gpu\n  tests: test_a\n  reason: R.\n  KEYS\n- <<: *gpu\n  tests: test_b\n"
    for keys in ("strict: true", "action: skip\n  cause: crash"):
        project.registry(entries.replace("KEYS", keys))
        project.commit()
    assert [tuple(it.size) for it in timeline(Repository(project.path / "skiplists")).points] == [(2, 0, 0), (0, 2, 0)]
