"""What `update` promises, on random registries and random evidence."""

import json
import os
import random
from itertools import product

import pytest

from skip_registry.edits.update import Options, plan_update
from skip_registry.findings.report import report_on
from skip_registry.model.failure import Failure
from skip_registry.model.result import Result
from skip_registry.results.evidence import NoGit, as_seen
from skip_registry.results.run import Run
from skip_registry.results.schema import Collection, Exit, Header
from skip_registry.store.loader import load
from skip_registry.verdict import judge
from support.random_registries import FILES, OWN_FACTS, TARGETS, decision, effect, random_entry, run_facts

SEEDS = range(int(os.environ.get("PROPERTY_SEEDS", "150")))


def random_run(rng, registry, target, number, truth):
    files = rng.choice([FILES, FILES, FILES[:1]])
    known = [test for test in OWN_FACTS if test.path in files]
    chosen = known if rng.random() < 0.6 else rng.sample(known, 2)
    origins = {str(test): test.origin for test in known if test.origin}
    collection = Collection([*map(str, chosen)], [str(it) for it in known if it not in chosen], origins, list(files))
    run = Run("results", Header(1, f"{number:03}", commit="0" * 40, facts=run_facts(target)), collection, finished=True)
    run.exits.append(Exit("main", clean=True))
    for test in chosen:
        outcome = rng.choice(truth[test, target])
        failures = () if outcome in ("passed", "skipped") else (Failure("call", ("ValueError",), "no kernel"),)
        result = Result(str(test), outcome, "passed", OWN_FACTS[test] or None, test.origin, failures=failures)
        result.process = "main"
        result.verdict = judge(decision(registry, test, target), result, registry.manifest.policy)
        run.results.append(result)
    return run


@pytest.mark.parametrize("seed", SEEDS)
def test_update_keeps_its_promises(tmp_path, seed):
    rng = random.Random(seed)
    for file in FILES:
        (tmp_path / file).write_text("test_x test_y" + " TestG test_z" * (file == "test_a.py"))
    manifest = {"version": 1, "targets": TARGETS, "policy": {"skip_passes": 1, "flaky_passes": 1}}
    entries = "".join(f"- {json.dumps(random_entry(rng))}\n" for _ in range(rng.randint(1, 4)))
    files = {"a.yaml": f"version: 1\nentries:\n{entries}".encode(), "skipper.yaml": json.dumps(manifest).encode()}
    before = load(tmp_path / "skiplists", files)
    fates = [["passed"]] * 6 + [["failed"]] * 2 + [["passed", "failed"], ["crashed"], ["skipped"]]
    truth = {cell: rng.choice(fates) for cell in product(OWN_FACTS, TARGETS)}
    targets = rng.choices(list(TARGETS), k=rng.randint(1, 8))
    runs = [random_run(rng, before, target, number, truth) for number, target in enumerate(targets)]
    options = {"add": rng.random() < 0.5, "accept_changed": False, "prune": False}

    after = plan_update(before, runs, NoGit(), Options(**options, trust=True)).registry

    for test, target in truth:
        outcomes = {r.outcome for run in runs if run.target == target for r in run.results if r.test == str(test)}
        if outcomes <= {"skipped"}:
            assert effect(after, test, target) == effect(before, test, target), (test, target)
        elif outcomes == {"passed"}:
            assert effect(after, test, target) is None, (test, target)
        elif options["add"] or effect(before, test, target):
            assert effect(after, test, target) is not None, (test, target)
    report = report_on(as_seen(after, runs))
    assert report.newly_passing == []
    assert not (options["add"] and report.new_failures)
    assert plan_update(after, runs, NoGit(), Options(**options, trust=True)).registry.snapshot == after.snapshot
