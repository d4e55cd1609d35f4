"""Turns the fates of an entry's cells into edits, never reaching a test or a target that gave no evidence."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from skip_registry.edits.document import Data
from skip_registry.edits.draft import Draft
from skip_registry.edits.filing import Filing
from skip_registry.edits.render import condition_data, entry_data
from skip_registry.edits.update.evidence import Cell, Evidence, Place
from skip_registry.edits.update.fates import FALLBACK, KEEP, REMOVE, Fate, Tally
from skip_registry.edits.update.separating import Scope, narrow
from skip_registry.model.entry import NO_REASON, Entry, Listing
from skip_registry.model.fact import show_value
from skip_registry.model.selector import Selector
from skip_registry.signatures.learning import Signature, reason_for, sign
from skip_registry.store.values import selector_data

#: Up to so many `except` lines are a smaller edit than an entry of its own for the selector.
_MOST_EXCEPTIONS = 6

_DID = {"remove": "removed", "flaky": "made non-strict", "xfail": "now a signed xfail", "skip": "now a skip"}
_DEATHS = {"crash": "Crashes the process.", "hang": "Hangs."}


@dataclass
class Plan:
    draft: Draft
    #: What was done to each test and on what evidence, and what was left undone and why.
    done: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    left: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


class Planner:
    def __init__(self, evidence: Evidence, *, add: bool, accept_changed: bool) -> None:
        self.evidence, self.registry = evidence, evidence.registry
        self.add, self.accept_changed = add, accept_changed
        self.plan = Plan(Draft(self.registry))
        self.filing = Filing(self.plan.draft)
        self._narrowed: dict[str, list[Scope] | None] = {}

    def run(self) -> Plan:
        fates: defaultdict[int, dict[Cell, Fate]] = defaultdict(dict)
        for test, cells in self.evidence.cells.items():
            new: dict[Cell, Fate] = {}
            for cell in cells:
                if not cell.decision.applied and all(r.verdict == "passed" and not r.usage for _, r in cell.attempts):
                    continue
                tally = Tally(cell, self.registry.manifest.policy)
                for entry in {it.entry.number: it.entry for it in cell.decision.applied}.values():
                    fates[entry.number][cell] = tally.fate_of(entry, accept_changed=self.accept_changed)
                if cell.decision.applied:
                    self._note_if_kept(tally)
                elif not cell.decision.undecided and (fate := tally.observed()):
                    new[cell] = fate
            if new:
                self._list_new(test, new)
        for number, by_cell in fates.items():
            if any(fate != KEEP for fate in by_cell.values()):
                self._revise(self.registry.entries[number], by_cell)
        self.filing.flush()
        return self.plan

    @cached_property
    def _reasons(self) -> dict[Signature, str]:
        """A first reason for each signature, from the earliest failure that has it."""
        results = (result for site in self.evidence.sites for run in site.runs for result in run.results)
        failures = {(it.phase, *it.types, it.message): it for result in results for it in result.failures}
        reasons = {sign(failure): reason_for(failure) for failure in reversed(failures.values())}
        return reasons | {sign(FALLBACK): "Passes only by falling back from its backend."}

    def _note_if_kept(self, tally: Tally) -> None:
        test = str(tally.cell.test)
        if tally.has_changed and not self.accept_changed:
            self.plan.left["fail in another way (--accept-changed signs them anew)"].append(test)
        elif tally.passes and tally.failures and not tally.is_mixed:
            self.plan.left["pass on one commit or set of packages and fail on another"].append(test)
        elif tally.passes and not tally.failures and tally.counted < tally.needed:
            self.plan.left["pass, but need more passes or more Hypothesis examples"].append(test)

    def _list_new(self, test: str, fates: dict[Cell, Fate]) -> None:
        if not self.add:
            self.plan.left["fail and aren't listed (--add lists them)"].append(test)
            return
        cells = self.evidence.cells[test]
        places = {cell: fates.get(cell, REMOVE) for cell in cells}
        variants = self._variants(None, places, self.evidence.unheard_for_test(test, None))
        if variants is None:
            self.plan.left["fail, but no fact tells their target from the others (name targets)"].append(test)
            return
        cell = next(iter(fates))
        stem = cell.site.declared or cell.place["target"] or cell.place["backend"] or cell.place["device"]
        for keys in variants:
            keys = {key: value for key, value in keys.items() if value is not None}
            self.filing.file_under(re.sub(r"[^\w-]", "_", show_value(stem or "")), keys, [Selector.of(cells[0].test)])
        self._note_done("added", fates)

    def _revise(self, entry: Entry, fates: dict[Cell, Fate]) -> None:
        by_listing: defaultdict[int, dict[Cell, Fate]] = defaultdict(dict)
        for cell, fate in fates.items():
            for listing in cell.decision.applied:
                if listing.entry.number == entry.number:
                    by_listing[listing.position][cell] = fate
        listings = self.registry.tests(entry)
        changing = {p: cells for p, cells in by_listing.items() if any(fate != KEEP for fate in cells.values())}
        wholes = {position: self._for_selector(listings[position], cells) for position, cells in changing.items()}
        first = next(iter(wholes.values()))
        if len(wholes) == len(listings) and first and all(variants == first for variants in wholes.values()):
            for key, value in first[0].items():
                self.plan.draft.set(entry, key, value)
            self._copy(entry, first[1:], [listing.selector for listing in listings], whole=True)
            self._note_done(None, fates)
            return
        excepted: dict[str, tuple[dict[Cell, Fate], list[Data] | None]] = {}
        for position, cells in changing.items():
            singles = dict(self._for_tests(entry, cells))
            whole = wholes[position]
            is_small = len(singles) <= _MOST_EXCEPTIONS and all(variants == [] for _, variants in singles.values())
            if whole is None or (whole and is_small):
                excepted |= singles
            else:
                self.plan.draft.drop(listings[position])
                self._copy(entry, whole, [listings[position].selector], whole=True)
                self._note_done(None, cells)
        for test, (cells, variants) in excepted.items():
            if variants is None:
                self.plan.left["changed, but no fact tells their target from the others (name targets)"].append(test)
                continue
            selector = Selector.of(next(iter(cells)).test)
            self.plan.draft.list_in(entry, selector, excluded=True)
            self._copy(entry, variants, [selector], whole=False)
            self._note_done(None, cells)
        self._drop_idle_exceptions(entry)

    def _for_selector(self, listing: Listing, fates: dict[Cell, Fate]) -> list[Data] | None:
        test = next(iter(fates)).test
        if (
            listing.naming == "pytest"
            and listing.selector.key == Selector.of(test).key
            and all(c.test == test for c in fates)
        ):
            unheard = self.evidence.unheard_for_test(str(test), listing.entry)
        else:
            unheard = self.evidence.unheard_for_selector(listing, [cell.place for cell in fates])
        return self._variants(listing.entry, fates, unheard)

    def _for_tests(
        self, entry: Entry, fates: dict[Cell, Fate]
    ) -> Iterator[tuple[str, tuple[dict[Cell, Fate], list[Data] | None]]]:
        by_test: defaultdict[str, dict[Cell, Fate]] = defaultdict(dict)
        for cell, fate in fates.items():
            by_test[str(cell.test)][cell] = fate
        for test, cells in by_test.items():
            if any(fate != KEEP for fate in cells.values()):
                yield test, (cells, self._variants(entry, cells, self.evidence.unheard_for_test(test, entry)))

    def _variants(self, entry: Entry | None, fates: dict[Cell, Fate], unheard: list[Place]) -> list[Data] | None:
        """The entries that should stand for these cells, each as the keys in which it differs from `entry`."""
        places: defaultdict[Fate, list[Place]] = defaultdict(list, {KEEP if entry else REMOVE: list(unheard)})
        for cell, fate in fates.items():
            places[fate].append(cell.place)
        scope = Scope(entry.when, entry.unless) if entry else Scope([], [])
        variants = []
        for fate, inside in places.items():
            if fate == REMOVE or not inside:
                continue
            outside = [place for other in places if other != fate for place in places[other]]
            if (key := repr((scope, inside, outside, fate == KEEP))) not in self._narrowed:
                self._narrowed[key] = narrow(scope, inside, outside, remainder=fate == KEEP)
            if (scopes := self._narrowed[key]) is None:
                return None
            for narrower in scopes:
                conditions = {
                    name: condition_data(new) for name, new, old in zip(Scope._fields, narrower, scope, strict=True)
                    if new != old
                }  # fmt: skip
                variants += [keys | conditions for keys in self._keys(entry, fate)]
        return variants

    def _keys(self, entry: Entry | None, fate: Fate) -> list[Data]:
        has_reason = entry is not None and not entry.reason.startswith(NO_REASON)
        if fate.kind == "skip":
            keys = entry_data(action="skip", cause=fate.cause, reason=None if has_reason else _DEATHS[fate.cause or ""])
            if entry and entry.is_skip:
                return [keys]
            return [dict.fromkeys(("raises", "match", "strict", "during")) | keys | entry_data(during=[fate.during])]
        if fate.kind == "xfail":
            cause = "untriaged" if entry is None or entry.cause == "untriaged" else None
            cleared = dict.fromkeys(("action", "cause", "during", "raises", "match", "strict"))
            return [
                cleared
                | entry_data(
                    reason=None if has_reason else self._reasons[signature],
                    cause=cause,
                    strict=fate.strict,
                    raises=[signature.raises],
                    match=signature.match,
                    during=[signature.during],
                )
                for signature in sorted(fate.signatures, key=str)
            ]
        return [{"strict": "false"} if fate.kind == "flaky" else {}]

    def _copy(self, entry: Entry, variants: Iterable[Data], selectors: list[Selector], *, whole: bool) -> None:
        """List selectors under variants of an entry: its own `whole` selectors, or single tests taken out of them."""
        for changes in variants:
            keys = {**self.registry.typed[entry.number], **changes, "tests": None, "except": None}
            if not whole:
                keys["naming"] = None
            elif exceptions := [it for it in self.registry.exceptions(entry) if self._excepts(it, selectors)]:
                keys["except"] = [selector_data(listing.selector) for listing in exceptions]
            self.filing.file(entry.file, {key: value for key, value in keys.items() if value is not None}, selectors)

    def _excepts(self, exception: Listing, selectors: list[Selector]) -> bool:
        """Whether an exception may bear on the selectors. Only for one that names a known test can it be ruled out."""
        cells = self.evidence.cells.get(exception.selector.text)
        return not cells or any(selector.matches(cells[0].test, exception.entry.naming) for selector in selectors)

    def _drop_idle_exceptions(self, entry: Entry) -> None:
        draft = self.plan.draft
        if exceptions := self.registry.exceptions(entry):
            tests = self.registry.tests(entry)
            kept = [listing.selector for listing in tests if not draft.drops(listing)]
            for exception in exceptions if len(kept) < len(tests) else ():
                if not self._excepts(exception, kept):
                    draft.drop(exception)

    def _note_done(self, heading: str | None, fates: dict[Cell, Fate]) -> None:
        for cell, fate in fates.items():
            if fate != KEEP:
                outcomes = Counter(result.outcome for _, result in cell.attempts)
                attempts = ", ".join(f"{number} {outcome}" for outcome, number in outcomes.items())
                self.plan.done[heading or _DID[fate.kind]].append(
                    f"{cell.test} on {cell.site.runs[0].target}: {attempts}"
                )
