"""What a registry says about each test on each build, in the model's terms."""

import random
from functools import cache, cached_property, lru_cache
from pathlib import Path

from simulation.world import TARGETS, VENDOR, Bug, Kind
from skip_registry.decision import Decision, decide
from skip_registry.model.failure import Failure
from skip_registry.model.test_id import TestId
from skip_registry.signatures.fitting import fits
from skip_registry.store.loader import load

CI_MACHINE = {"os": "linux", "machine": "x86_64", "python": "3.11.9"}


@cache
def failure_of(bug: Bug) -> Failure:
    """A failure of the bug that no run has had, so that a signature which holds an address or a size won't fit."""
    return Failure("call", bug.types, bug.message(random.Random(bug.number)))


def facts_of(target, declares_targets):
    """The facts in the header of a CI run."""
    named = {"target": target} if declares_targets else {}
    return {**TARGETS[target], **named, "accelerator": TARGETS[target]["device"], **CI_MACHINE}


def dtype_of(test):
    return TestId.parse(test).params


class Ruling:
    """The decision for one test on one build."""

    def __init__(self, decision: Decision):
        self.decision = decision
        self.entries = [listing.entry for listing in decision.applied]
        self.locations = tuple(listing.location for listing in decision.deciding)
        self.is_skip = decision.action == "skip"
        self.is_strict = decision.strict
        self.guards_against_death = any(entry.cause in ("crash", "hang") for entry in self.entries)

    @cached_property
    def meaning(self):
        """Equal for rulings whose entries say the same, wherever they stand and whatever else they list."""
        return frozenset(
            (entry.action, entry.cause, entry.strict, entry.signature, entry.reason, entry.owner, entry.issue)
            for entry in self.entries
        )

    def is_about(self, entry, bug):
        """Whether the entry describes what the bug does."""
        if entry.is_skip:
            return bug.kind.is_fatal or entry.cause == "untriaged"
        return not bug.kind.is_fatal and fits(entry.signature, failure_of(bug))

    def tolerates(self, bug):
        """Whether the test can run into the bug and leave the run green."""
        return self.is_skip or any(self.is_about(entry, bug) for entry in self.entries)

    def is_green(self, bug):
        """Whether the test leaves every run green, where it has this bug or none."""
        if self.is_skip:
            return True
        can_pass = bug is None or bug.kind is Kind.FLAKY
        if can_pass and self.entries and self.is_strict:
            return False
        return bug is None or self.tolerates(bug)

    def __str__(self):
        return " + ".join(map(_describe, self.entries)) or "unlisted"


def _describe(entry):
    if entry.is_skip:
        return f"skip for {entry.cause} ({entry.reason})"
    return f"{'strict' if entry.strict else 'non-strict'} xfail for {entry.signature.match!r} ({entry.reason})"


class Rulings:
    """Every ruling of one registry."""

    def __init__(self, registry):
        self.registry = registry
        self.entries = registry.entries
        self._on_build = {}

    @staticmethod
    def of(files) -> "Rulings":
        return _load(tuple(files.items()))

    def at(self, test, target, version) -> Ruling:
        return self.on(target, version)[test]

    def on(self, target, version):
        """The rulings on one build of a target, by test."""
        if (target, version) not in self._on_build:
            facts = facts_of(target, bool(self.registry.manifest.targets))
            self._on_build[target, version] = self.under(facts, version)
        return self._on_build[target, version]

    def under(self, facts, version):
        return _ByTest(self.registry, {**facts, f"packages.{VENDOR}": f"{version}.0"})

    def position(self, entry):
        """The entry's position in its file."""
        return sum(other.file == entry.file for other in self.entries[: entry.number])


@lru_cache(maxsize=64)
def _load(files):
    return Rulings(load(Path("skiplists"), dict(files)))


class _ByTest(dict):
    def __init__(self, registry, facts):
        self._index, self._facts = registry.index, facts

    def __missing__(self, test):
        dtype = dtype_of(test)
        facts = {"dtype": dtype, "params.dtype": dtype, **self._facts}
        self[test] = Ruling(decide(self._index, TestId.parse(test), facts.get))
        return self[test]
