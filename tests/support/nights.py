"""A registry, its git history and its runs, all in memory, for testing the rules on evidence many times a second."""

import textwrap
from datetime import datetime, timedelta, timezone

from skip_registry.decision import decide
from skip_registry.edits.update import Options, plan_update
from skip_registry.model.fact import DEFAULTS
from skip_registry.model.failure import Failure
from skip_registry.model.result import Result
from skip_registry.model.target import target_facts
from skip_registry.model.test_id import TestId
from skip_registry.results.evidence import NoGit, RegistryChange, weigh
from skip_registry.results.run import Run
from skip_registry.results.schema import Collection, Exit, Header, package_name
from skip_registry.store.loader import load
from skip_registry.verdict import judge

FILE = "test_a.py"
TWO_TARGETS = "targets: {a1: {device: xpu, chip: A1}, a2: {device: xpu, chip: A2}}"


def failing(message="no kernel for aten::sort", raises="NotImplementedError", phase="call", **fields):
    failure = Failure(phase, (raises, "Exception"), message, statements=("check()",))
    return {"outcome": "failed", "failures": (failure,), **fields}


PASS = {"outcome": "passed"}
FAIL = failing()
OTHER = failing("no kernel for aten::gather")
CRASH = {"outcome": "crashed", "failures": (Failure("call", (), "Its process died."),)}
XPASS = {"outcome": "failed", "failures": (Failure("call", (), "Unexpected success"),), "unexpected_success": True}
#: One letter for each night, as `Nights.play` takes them.
LETTERS = {"P": PASS, "F": FAIL, "O": OTHER, "C": CRASH, "-": {"outcome": "not_run"}, "S": {"outcome": "skipped"}}


class Nights(NoGit):
    """It is also the `Git` that the evidence asks."""

    def __init__(self, path):
        self.path = path
        (path / FILE).write_text("test_x test_y test_z")
        self.now = datetime(2027, 1, 1, tzinfo=timezone.utc)
        self.graph, self.changes, self.runs = {}, [], []
        self.registry = None
        self.manifest = ""

    def parents(self, commits):
        reached, waiting = {}, [self.head]
        while waiting:
            commit = waiting.pop()
            reached[commit] = self.graph[commit]
            waiting += reached[commit]
        return reached

    def knows(self, commit):
        return commit in self.graph

    def registry_changes(self, since):
        return [change for change in reversed(self.changes) if change.time >= since]

    def commit(self, *merged, days=1):
        self.now += timedelta(days=days, minutes=1)
        commit = f"{len(self.graph):x}".ljust(39, "-") + "c"
        self.graph[commit] = [self.head, *merged] if self.head else []
        self.head = commit
        return commit

    def list(self, entries="", manifest=None, **files):
        """Commit a registry with these entries."""
        self.manifest = self.manifest if manifest is None else manifest
        body = textwrap.dedent(entries).strip("\n") or "  []"
        texts = {"known": f"entries:\n{body}\n", **files, "skipper": self.manifest}
        snapshot = {f"{name}.yaml": f"version: 1\n{text}".encode() for name, text in sorted(texts.items())}
        self.adopt(load(self.path / "skiplists", snapshot), "By hand")

    def adopt(self, after, message):
        before, self.registry = self.registry, after
        commit = self.commit(days=0)
        if before:
            self.changes.append(RegistryChange(commit, self.now, message, lambda: before, lambda: after))

    def run(self, target=None, *, set=(), packages=None, edits=None, clean=True, **tests):
        """One run at HEAD. Each other keyword is a test's name, with the fields of its result or a list of several."""
        self.now += timedelta(minutes=1)
        facts = target_facts(self.registry.manifest, target, set)
        header = Header(1, f"{self.now:%Y%m%dT%H%M%S}", "skiplists", self.registry.digest, self.head, edits, facts)
        header.packages = packages or {}
        collection = Collection([f"{FILE}::{name}" for name in tests], files=[FILE])
        run = Run(f"run{len(self.runs)}.jsonl", header, collection, exits=[Exit("main", clean)], finished=True)
        for name, attempts in tests.items():
            for fields in attempts if isinstance(attempts, list) else [attempts]:
                result = Result(f"{FILE}::{name}", verdict="passed", **{"process": "main", **fields})
                decision = self.decision(name, target, set=set, packages=packages, facts=result.facts)
                result.entries = tuple(listing.location for listing in decision.deciding)
                result.verdict = judge(decision, result, self.registry.manifest.policy)
                run.results.append(result)
        self.runs.append(run)
        return run

    def play(self, letters, target=None, **options):
        """For each word a new commit, and for each of its letters a run of test_x."""
        for word in letters.split():
            self.commit()
            for letter in word:
                self.run(target, test_x=LETTERS[letter], **options)

    def decision(self, name="test_x", target=None, *, set=(), packages=None, facts=None):
        known = {**DEFAULTS, **target_facts(self.registry.manifest, target, set), **(facts or {})}

        def lookup(fact):
            family, _, package = fact.partition(".")
            return (packages or {}).get(package_name(package)) if family == "packages" else known.get(fact)

        return decide(self.registry.index, TestId.parse(f"{FILE}::{name}"), lookup)

    def entry(self, *arguments, **options):
        """The one entry that applies to a test, or None."""
        entries = [listing.entry for listing in self.decision(*arguments, **options).applied]
        assert len(entries) <= 1, entries
        return entries[0] if entries else None

    def evidence(self, **options):
        return weigh(self.registry, self.runs, self, **options)

    def standings(self, name="test_x"):
        return {history.target: history.standing for history in self.evidence().histories[f"{FILE}::{name}"]}

    def update(self, **options):
        """Update and commit, check that a second update would change nothing, and return what the first said."""
        update = plan_update(self.registry, self.runs, self, Options(**options))
        if update.registry.snapshot != self.registry.snapshot:
            self.adopt(update.registry, update.commit_message())
        again = plan_update(self.registry, self.runs[::-1], self, Options(**options))
        assert again.registry.snapshot == self.registry.snapshot, again.summary()
        return "\n".join(update.summary())

    @property
    def text(self):
        return "".join(content.decode() for name, content in self.registry.snapshot.items() if name != "skipper.yaml")
