"""Merging keeps every decision, and keeps a registry small."""

import json
import os
import random

import pytest

from skip_registry.analysis.merges import find_merges
from skip_registry.edits.draft import Draft
from skip_registry.edits.merging import merge_all, merged_registry
from skip_registry.edits.transaction import changes_between, write
from skip_registry.store.loader import load
from skip_registry.store.snapshot import read_snapshot
from support.random_registries import CONDITIONS, OWN_FACTS, TARGETS, effect, random_entry

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", "150")))
CHIPS = b"version: 1\ntargets: {a1: {chip: A1}, a2: {chip: A2}}\n"


def registry_of(folder, **files):
    snapshot = {f"{name}.yaml": f"version: 1\nentries:\n{entries}".encode() for name, entries in files.items()}
    return load(folder, {**snapshot, "skipper.yaml": CHIPS})


def merged(registry):
    return load(registry.folder, merge_all(Draft(registry)))


def layout(registry):
    return sorted(
        (entry.file, [str(listing.selector) for listing in registry.tests(entry)], entry.when)
        for entry in registry.entries
    )


def random_registry(folder, rng):
    snapshot = {"skipper.yaml": json.dumps({"version": 1, "targets": TARGETS}).encode()}
    for name in rng.sample(["cpu.yaml", "gpu.yaml", "known.yaml", "cuda/ops.yaml", "common.yaml"], 3):
        head = rng.choice(["", "", f"when: {json.dumps(rng.choice(CONDITIONS))}\n"])
        entries = [json.dumps(random_entry(rng)) for _ in range(rng.randint(1, 6))]
        snapshot[name] = f"version: 1\n{head}entries:\n{''.join(f'- {it}{chr(10)}' for it in entries)}".encode()
    return load(folder, dict(sorted(snapshot.items())))


@pytest.mark.parametrize("seed", SEEDS)
def test_merging_changes_no_decision_and_leaves_nothing_to_merge(tmp_path, seed):
    before = random_registry(tmp_path, random.Random(seed))
    after = merged(before)
    for test in OWN_FACTS:
        for target in TARGETS:
            assert effect(after, test, target) == effect(before, test, target)
    assert sum(not it.excluded for it in after.listings) <= sum(not it.excluded for it in before.listings)
    assert find_merges(after) == []


def test_a_second_chip_joins_the_first_under_neither_ones_name(tmp_path):
    before = registry_of(tmp_path, a1="- {tests: [test_a, test_b], reason: R., when: {target: a1}}")
    draft = Draft(before)
    draft.add("a2.yaml", {"tests": ["test_a", "test_b", "test_c"], "reason": "R.", "when": {"target": "a2"}})
    after = merged_registry(draft)
    assert layout(after) == [
        ("a2.yaml", ["test_c"], [{"target": ["a2"]}]),
        ("common.yaml", ["test_a", "test_b"], [{"target": ["a1", "a2"]}]),
    ]
    assert "a1.yaml" not in after.snapshot


def test_the_larger_part_of_an_entry_stays_on_its_lines(tmp_path):
    before = registry_of(
        tmp_path,
        known="- {tests: [test_a, test_b, test_c], reason: R., when: {chip: A1}}",
        later="- {tests: [test_a, test_b], reason: R., when: {chip: A2}}",
    )
    assert layout(merged(before)) == [
        ("known.yaml", ["test_a", "test_b"], [{"chip": ["A1", "A2"]}]),
        ("known.yaml", ["test_c"], [{"chip": ["A1"]}]),
    ]


@pytest.mark.parametrize(
    "second",
    [
        "- {tests: test_a, reason: Other., when: {chip: A2}}",
        "- {tests: test_a, reason: R., owner: kernels, when: {chip: A2}}",
        "- {tests: test_a, reason: R., issue: '#4', when: {chip: A2}}",
        "- {tests: test_a, reason: R., when: {chip: A2}}  # It's only the old boards.",
        "# Only the old boards.\n- {tests: test_a, reason: R., when: {chip: A2}}",
    ],
)
def test_triage_and_comments_keep_entries_apart(tmp_path, second):
    before = registry_of(tmp_path, known=f"- {{tests: test_a, reason: R., when: {{chip: A1}}}}\n{second}")
    assert merged(before).snapshot == before.snapshot


def test_a_hash_in_quotes_is_no_comment(tmp_path):
    entry = "- {{tests: test_a, reason: 'Input #0 is wrong.', when: {{chip: {}}}}}\n"
    assert len(merged(registry_of(tmp_path, known=entry.format("A1") + entry.format("A2"))).entries) == 1


def test_an_edit_merges_only_what_it_lists(tmp_path):
    before = registry_of(tmp_path, known="- {tests: test_a, reason: R.}\n- {tests: test_b, reason: R.}")
    draft = Draft(before)
    draft.add("new.yaml", {"tests": ["test_c"], "reason": "Other."})
    assert merged_registry(draft).snapshot["known.yaml"] == before.snapshot["known.yaml"]


def test_a_file_that_was_emptied_is_deleted(tmp_path):
    before = registry_of(tmp_path, known="- {tests: test_a, reason: R.}", later="- {tests: test_a, reason: R.}")
    write(tmp_path, changes_between(tmp_path, {}, before.snapshot))
    write(tmp_path, changes_between(tmp_path, before.snapshot, merged(before).snapshot))
    assert sorted(path.name for path in tmp_path.iterdir()) == ["known.yaml", "skipper.yaml"]
    assert list(read_snapshot(tmp_path)) == ["known.yaml", "skipper.yaml"]
