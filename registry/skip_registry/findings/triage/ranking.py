"""Ranks causes by the tests that each of them blocks."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from skip_registry.analysis.generated_names import guess
from skip_registry.decision import conditions_hold
from skip_registry.findings.causes import Cause, Kind, cause_of_entry, causes_of_entries, causes_of_result, ops_of
from skip_registry.model.condition import Facts, fixed
from skip_registry.model.entry import NO_REASON, Entry, Listing
from skip_registry.model.fact import DEFAULTS, FactValues, each_value
from skip_registry.model.result import Result
from skip_registry.model.target import declared_targets
from skip_registry.model.test_id import TestId
from skip_registry.results.evidence import Evidence, History
from skip_registry.signatures.fitting import fits
from skip_registry.store.registry import Registry


@dataclass(frozen=True)
class RankedCause:
    """One cause and what it blocks. In `targets`, `ops`, `dtypes` and `entries`, the commonest comes first."""

    failure: str
    kind: Kind
    #: Test ids or, in a ranking of the registry alone, selectors.
    tests: tuple[str, ...]
    targets: tuple[str, ...]
    ops: tuple[str, ...]
    dtypes: tuple[str, ...]
    entries: tuple[Entry, ...]
    #: How many of the tests have no entry for this cause on some target.
    unlisted: int

    @property
    def owner(self) -> str | None:
        return next((entry.owner for entry in self.entries if entry.owner), None)

    @property
    def issue(self) -> str | None:
        return next((entry.issue for entry in self.entries if entry.issue), None)

    @property
    def is_known(self) -> bool:
        """Tests that were listed with no reason are one group, but not one fix."""
        return self.failure != NO_REASON


@dataclass(frozen=True)
class Ranking:
    #: Largest first. A test with several causes is under each.
    causes: list[RankedCause]
    #: How many different tests the causes block.
    blocked: int
    unit: Literal["test", "selector"]

    def freed_by(self, fixes: Sequence[RankedCause]) -> int:
        """How many tests have no known cause but these."""
        chosen = set(map(id, fixes))
        still_blocked: set[str] = set()
        for cause in self.causes:
            if id(cause) not in chosen:
                still_blocked.update(cause.tests)
        return self.blocked - len(still_blocked)


class _Blocked(NamedTuple):
    """One cause stops one test, on these targets."""

    cause: Cause
    test: str
    targets: Sequence[str]
    ops: Sequence[str]
    dtypes: Sequence[str]
    entries: Sequence[Entry]


def rank_causes(registry: Registry | None, evidence: Evidence | None) -> Ranking:
    """The causes in the latest results or, with no evidence, those that the registry's entries state."""
    if evidence is not None:
        return _rank(_blocked_in_results(evidence), "test")
    return _rank(_blocked_by_entries(registry) if registry else (), "selector")


def _blocked_in_results(evidence: Evidence) -> Iterator[_Blocked]:
    for test, histories in evidence.histories.items():
        for history in histories:
            result = _blocking_result(history)
            if result is not None:
                causes = causes_of_result(history, result, result.failures)
                entries = _entries_for(history, result)
            elif history.latest is None and history.decision.disables:
                causes, entries = causes_of_entries(history), [listing.entry for listing in history.decision.deciding]
            else:
                continue
            ops, dtypes = ops_of(history), each_value(history.facts.get("dtype"))
            for cause in causes:
                yield _Blocked(cause, test, (history.target,), ops, dtypes, entries)


def _blocking_result(history: History) -> Result | None:
    """The result that shows what stops the test now, if something does."""
    if history.latest is None:
        return None
    result = history.latest.result
    if history.is_failure(result):
        return result
    if history.standing in ("flaky", "changed_failure") and history.last_failure:
        return history.last_failure.result
    return None if history.is_pass(result) or result.usage not in ("part", "none") else result


def _entries_for(history: History, result: Result) -> list[Entry]:
    """The entries that are about this result. An xfail whose test now fails in another way is about another cause."""
    decision = history.decision
    if result.outcome == "passed" or decision.action == "skip":
        return [listing.entry for listing in decision.deciding if listing.entry.disables]
    expecting = [listing.entry for listing in decision.expecting]
    return [entry for entry in expecting if any(fits(entry.signature, failure) for failure in result.failures)]


def _blocked_by_entries(registry: Registry) -> Iterator[_Blocked]:
    targets = {name: _as_declared(facts) for name, facts in declared_targets(registry.manifest).items()}
    for entry in registry.entries:
        if entry.action == "pass":
            continue
        cause = cause_of_entry(entry)
        applies_on = [name for name, facts in targets.items() if conditions_hold(entry, facts).value is not False]
        ops, dtypes = _named_values(entry, "op"), _named_values(entry, "dtype")
        for listing in registry.tests(entry):
            yield _Blocked(cause, str(listing.selector), applies_on, ops, dtypes or _dtype_in_name(listing), (entry,))


def _as_declared(facts: FactValues) -> Facts:
    """An entry for one chip or device isn't said to be on a target that declares none."""
    device = facts.get("accelerator") or DEFAULTS["device"]
    return fixed({"device": device, "accelerator": None, "chip": None, **facts})


def _named_values(entry: Entry, fact: str) -> list[str]:
    values: list[str] = []
    for clause in (*entry.file_when, *entry.when):
        values += clause.get(fact, ())
    return values


def _dtype_in_name(listing: Listing) -> Sequence[str]:
    _, facts = guess(TestId("", listing.selector.names))
    return each_value(facts.get("dtype"))


@dataclass
class _Tally:
    """What has been found so far about one cause."""

    kinds: Counter[Kind] = field(default_factory=Counter)
    tests: set[str] = field(default_factory=set)
    unlisted: set[str] = field(default_factory=set)
    targets: list[str] = field(default_factory=list)
    ops: list[str] = field(default_factory=list)
    dtypes: list[str] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)

    def add(self, blocked: _Blocked) -> None:
        self.kinds[blocked.cause.kind] += 1
        self.tests.add(blocked.test)
        if not blocked.entries:
            self.unlisted.add(blocked.test)
        self.targets += blocked.targets
        self.ops += blocked.ops
        self.dtypes += blocked.dtypes
        self.entries += blocked.entries

    def ranked(self, label: str) -> RankedCause:
        by_number = {entry.number: entry for entry in self.entries}
        uses = Counter(entry.number for entry in self.entries)
        return RankedCause(
            failure=label,
            kind=self.kinds.most_common(1)[0][0],
            tests=tuple(sorted(self.tests)),
            targets=_commonest_first(self.targets),
            ops=_commonest_first(self.ops),
            dtypes=_commonest_first(self.dtypes),
            entries=tuple(by_number[number] for number, _ in uses.most_common()),
            unlisted=len(self.unlisted),
        )


def _rank(all_blocked: Iterable[_Blocked], unit: Literal["test", "selector"]) -> Ranking:
    # By label alone, so that a skip whose reason quotes an error joins the tests that ran into that error.
    tallies: defaultdict[str, _Tally] = defaultdict(_Tally)
    tests = set()
    for blocked in all_blocked:
        tallies[blocked.cause.label].add(blocked)
        tests.add(blocked.test)
    causes = [tally.ranked(label) for label, tally in tallies.items()]
    causes.sort(key=lambda cause: (-len(cause.tests), cause.failure))
    return Ranking(causes, len(tests), unit)


def _commonest_first(values: list[str]) -> tuple[str, ...]:
    counts = Counter(values)
    return tuple(sorted(counts, key=lambda value: (-counts[value], value)))
