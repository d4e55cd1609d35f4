"""What people type into the registry. They know the truth, so each reason, owner and issue names its bug."""

import re
from collections import defaultdict

import yaml

from simulation.world import TARGETS, VENDOR, Kind

MANIFEST = "skipper.yaml"
KNOWN = "known.yaml"
_SKIP_CAUSES = {Kind.CRASHES: "crash", Kind.CORRUPTS: "crash", Kind.HANGS: "hang"}


def first_files(habits):
    policy = {key: getattr(habits, key) for key in ("strict_passes", "skip_passes", "flaky_passes")}
    manifest = {"version": 1, "policy": policy}
    if habits.declares_targets:
        manifest["targets"] = TARGETS
    return {MANIFEST: _dump(manifest)}


def triage_of(bug):
    return {
        "reason": f"Tracked as bug {bug.number}.",
        "owner": f"@bug-{bug.number}",
        "issue": f"https://example.org/bug/{bug.number}",
    }


def has_triage_of(entry, bug):
    return triage_of(bug) == {"reason": entry.reason, "owner": entry.owner, "issue": entry.issue}


def cited_bugs(entry):
    """The numbers of the bugs whose reason, owner or issue the entry has."""
    text = f"{entry.reason} {entry.owner} {entry.issue}"
    return {int(number) for number in re.findall(r"\bbug[ /-](\d+)", text)}


def with_bug_listed(files, bug, code, broken, habits, rng):
    """Add entries for a bug. `broken` has the targets on which each test is to be listed."""
    tests_by_targets = defaultdict(list)
    for test, targets in broken.items():
        tests_by_targets[tuple(targets)].append(test)
    document = _load(files.get(KNOWN, b"version: 1\nentries: []\n"))
    for targets, tests in tests_by_targets.items():
        entry = {"tests": _selectors(tests, code, rng), **_expectation(bug, rng), **triage_of(bug)}
        when = _condition(targets, habits, rng)
        if bug.since and rng.random() < 0.5:
            when["packages"] = {VENDOR: f">={bug.since}"}
        if when:
            entry["when"] = when
        document["entries"].append(entry)
    return _with_file(files, KNOWN, document)


def _selectors(tests, code, rng):
    """People often name a function once, when all of its tests are broken."""
    selectors = list(tests)
    for function in code.functions:
        own = [function.test_id(dtype) for dtype in function.dtypes]
        if len(own) > 1 and set(own) <= set(tests) and rng.random() < 0.7:
            selectors = [function.selector, *(test for test in selectors if test not in own)]
    return selectors


def _expectation(bug, rng):
    if bug.kind.is_fatal:
        return {"action": "skip", "cause": _SKIP_CAUSES[bug.kind]}
    if bug.kind is Kind.FAILS and rng.random() < 0.15:
        return {"action": "skip", "cause": "untriaged"}
    expectation = {"raises": bug.types[0], "match": f"aten::{bug.op}"}
    # The other half of the time, they haven't noticed that it is flaky.
    if bug.kind is Kind.FLAKY and rng.random() < 0.5:
        expectation["strict"] = "false"
    return expectation


def _condition(targets, habits, rng):
    """One of the ways to name exactly these targets."""
    spellings = [{"chip": [TARGETS[target]["chip"] for target in targets]}]
    if targets == ("a1", "a2"):
        spellings += [{"device": "npu"}, {"chip": "Ascend910*"}]
    if targets == ("x1",):
        spellings.append({"device": "xpu"})
    if habits.declares_targets:
        spellings.append({"target": list(targets)})
        if len(targets) == len(TARGETS):
            return {}
    return rng.choice(spellings)


def with_entry_triaged(files, file, position, bug):
    document = _load(files[file])
    entry = document["entries"][position]
    entry.update(triage_of(bug))
    if entry.get("action") != "skip":
        entry.pop("cause", None)
    return _with_file(files, file, document)


def without_entry(files, file, position):
    document = _load(files[file])
    del document["entries"][position]
    return _with_file(files, file, document)


def with_selector_renamed(files, old, new):
    whole_name = re.compile(re.escape(old.encode()) + rb"(?!\w)")
    return {name: whole_name.sub(new.encode(), content) for name, content in files.items()}


def _with_file(files, name, document):
    return dict(sorted({**files, name: _dump(document)}.items()))


def _load(content):
    # Every value stays the text that was typed, as it does for Skipper.
    return yaml.load(content, yaml.CBaseLoader)


def _dump(document):
    return yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False, width=200).encode()
