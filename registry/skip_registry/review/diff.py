"""Compares what two registries mean. Reordering, regrouping and rewording show nothing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.overlap import ANY, as_test, covers
from skip_registry.decision import Decision, decide_among
from skip_registry.model.condition import fixed
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.fact import is_version, show_value
from skip_registry.model.target import declared_targets
from skip_registry.model.test_id import TestId
from skip_registry.model.version import specifiers
from skip_registry.results.coverage import Coverage
from skip_registry.store.registry import Registry

KINDS = (
    "newly disabled",
    "xfail to skip",
    "strict to non-strict",
    "signature changed",
    "non-strict to strict",
    "skip to xfail",
    "enabled again",
)
_MOST_COMBINATIONS = 4096

Values = tuple[str | None, ...]


class Change(NamedTuple):
    #: A declared target, the facts under which the change happens, or both.
    target: str
    kind: str
    test: str
    #: How many of the tests in the results it reaches, if results were given.
    tests: int | None


def diff(old: Registry, new: Registry, coverage: Coverage | None) -> list[Change]:
    comparison = _Comparison(old, new)
    changes = []
    for listing in _changed_listings(old, new):
        literal = as_test(listing.selector)
        test, own = guess(literal) if listing.naming == "pytest" else (literal, {})
        sides = [[it for it in side.index.candidates(test) if covers(it, listing, test)] for side in (old, new)]
        # A file's selector stands for the tests in it, and for the module's import.
        witnesses = [test] if test.names else [test._replace(names=(ANY,)), test]
        effects = dict.fromkeys(effect for it in witnesses for effect in comparison.effects(it, own, *sides))
        counts = comparison.real_tests(listing, coverage) if coverage and effects else None
        changes += [
            Change(*effect, str(listing.selector), None if counts is None else counts[effect]) for effect in effects
        ]
    return sorted(set(changes), key=lambda change: (change.target, KINDS.index(change.kind), change.test))


def _changed_listings(old: Registry, new: Registry) -> list[Listing]:
    def meanings(registry: Registry) -> dict[object, Listing]:
        entries = [_meaning(entry) for entry in registry.entries]
        return {(it.selector.key, it.excluded, entries[it.entry.number]): it for it in registry.listings}

    before, after = meanings(old), meanings(new)
    changed = [listing for key, listing in (before | after).items() if (key in before) != (key in after)]
    return list({(listing.selector.key, listing.naming): listing for listing in changed}.values())


def _meaning(entry: Entry) -> str:
    return repr(entry._replace(number=0, file="", line=0, reason="", cause=None, issue=None, owner=None, expires=None))


class _Comparison:
    def __init__(self, old: Registry, new: Registry) -> None:
        self.old, self.new = old, new
        self.targets = declared_targets(new.manifest) or declared_targets(old.manifest) or {"": {}}
        self._effects: dict[object, list[tuple[str, str]]] = {}

    def real_tests(self, listing: Listing, coverage: Coverage) -> defaultdict[tuple[str, str], int]:
        counts: defaultdict[tuple[str, str], int] = defaultdict(int)
        selector = listing.selector
        for file in coverage.by_file if selector.path not in coverage.by_file else [selector.path]:
            for text in coverage.by_file[file] if selector.may_be_in(file) else ():
                if _hint(listing) in text.lower() and selector.matches(test := coverage.identify(text), listing.naming):
                    for effect in self.effects(test, {}, self.old.index.matching(test), self.new.index.matching(test)):
                        counts[effect] += 1
        return counts

    def effects(
        self, test: TestId, own: Mapping[str, str], before: Sequence[Listing], after: Sequence[Listing]
    ) -> list[tuple[str, str]]:
        """Where the decision differs, and how."""
        entries = (tuple((it.entry.number, it.excluded) for it in side) for side in (before, after))
        if (key := (bool(test.names), *own.items(), *entries)) not in self._effects:
            self._effects[key] = [
                (" where ".join(filter(None, (name, where))) or "everywhere", kind)
                for name, target in self.targets.items()
                for where, kind in _differences(
                    test, {**{fact: show_value(value) for fact, value in target.items()}, **own}, before, after
                )
            ]
        return self._effects[key]


def _hint(listing: Listing) -> str:
    """A word that is in the id of each of the listing's tests."""
    words = re.findall(r"[a-z0-9_]+", "".join(listing.selector.names[-1:]).lower().removesuffix("privateuse1"))
    return max(words, key=len, default="") if listing.selector.names[-1:] > ("t",) else ""


def _differences(
    test: TestId, known: Mapping[str, str], before: Sequence[Listing], after: Sequence[Listing]
) -> Iterator[tuple[str, str]]:
    """Try every value that the conditions tell apart, for each fact that isn't known."""
    trials: defaultdict[str, dict[str | None, None]] = defaultdict(dict)
    for clause in (clause for listing in (*before, *after) for clause in listing.entry.conditions):
        for fact, values in clause.items():
            for value in values:
                if fact == "has":
                    trials[f"has.{value}"]["true"] = None
                else:
                    trials[fact].update(dict.fromkeys(_versions_around(value) if is_version(fact) else [value]))
    facts = sorted(fact for fact in trials if fact not in known)
    choices = [[*trials[fact], *([] if fact == "python" else [None])] for fact in facts]
    kinds: dict[Values, str | None] = {}
    for row in islice(product(*choices), _MOST_COMBINATIONS):
        chosen = {fact: value and value.replace("*", "") for fact, value in zip(facts, row, strict=True)}
        given = fixed({**known, **chosen})
        kinds[row] = _kind(decide_among(before, test, given), decide_among(after, test, given))
    for kind in dict.fromkeys(filter(None, kinds.values())):
        for where in _describe(facts, choices, {values for values in kinds if kinds[values] == kind}):
            yield where, kind


def _versions_around(specifier: str) -> Iterator[str]:
    for _, version in specifiers(specifier):
        *start, last = (int(part) for part in re.findall(r"\d+", re.split(r"[^\d.]", version)[0]) or "0")
        yield from (".".join(map(str, [*start, near])) for near in (last - 1, last, last + 1) if near >= 0)


def _describe(facts: list[str], choices: list[list[str | None]], rows: set[Values]) -> list[str]:
    """The combinations in words, leaving out each fact whose value makes no difference."""
    widened = {tuple(frozenset([value]) for value in row) for row in rows}
    for position in range(len(facts)):
        merged: defaultdict[tuple[frozenset[str | None], ...], frozenset[str | None]] = defaultdict(frozenset)
        for row in widened:
            merged[(*row[:position], *row[position + 1 :])] |= row[position]
        widened = {(*rest[:position], values, *rest[position:]) for rest, values in merged.items()}

    def words(fact: str, values: frozenset[str | None], every: list[str | None]) -> str:
        if fact.startswith("has."):
            return f"{'lacks' if None in values else 'has'} {fact[4:]}"
        if None in values:
            return f"{fact} is not {' or '.join(value for value in every if value and value not in values)}"
        return f"{fact} is {' or '.join(value for value in every if value and value in values)}"

    return sorted(
        " and ".join(
            words(*column) for column in zip(facts, row, choices, strict=True) if len(column[1]) < len(column[2])
        )
        for row in widened
    )


def _kind(old: Decision, new: Decision) -> str | None:
    if old.action != new.action:
        if old.action and new.action:
            return f"{old.action} to {new.action}"
        return "newly disabled" if new.action else "enabled again"
    if old.action != "xfail":
        return None
    if old.strict != new.strict:
        return "strict to non-strict" if old.strict else "non-strict to strict"
    return "signature changed" if _accepted(old) != _accepted(new) else None


def _accepted(decision: Decision) -> set[tuple[str, str, str]]:
    entries = [listing.entry for listing in decision.applied]
    signed = {
        (phase, name, it.signature.match or "")
        for it in entries
        for phase in it.during
        for name in it.signature.raises or [""]
    }
    return {it for it in signed if it[1:] == ("", "") or (it[0], "", "") not in signed}
