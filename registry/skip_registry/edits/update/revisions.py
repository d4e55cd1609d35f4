"""Changes an entry as the fates of its histories say, without reaching a test or a target that gave no evidence."""

from collections import defaultdict
from collections.abc import Sequence

from skip_registry.edits.render import Data, key_data, signature_data, without_none
from skip_registry.edits.update.conditions import Scope
from skip_registry.edits.update.fates import KEEP, REMOVE, Fate
from skip_registry.edits.update.log import Did, Left
from skip_registry.edits.update.place import Place
from skip_registry.edits.update.problems import Problem, reason_with_victim
from skip_registry.edits.update.workspace import Workspace
from skip_registry.model.entry import NO_REASON, Entry, Listing
from skip_registry.model.fact import show_value
from skip_registry.model.selector import Selector
from skip_registry.results.evidence import History
from skip_registry.store.values import selector_data

#: Up to so many `except` lines are a smaller edit than an entry of its own for the selector.
_MOST_EXCEPTIONS = 6

#: The entries that take one entry's place, each as the keys in which it differs. None stands for a key that goes.
Variants = list[Data]


def revise_entries(work: Workspace) -> None:
    changing = {number for plan in work.plans.values() for number in plan.fates}
    histories: defaultdict[int, defaultdict[int, list[History]]] = defaultdict(lambda: defaultdict(list))
    for history in work.evidence.each_history() if changing else ():
        for listing in history.decision.applied:
            if listing.entry.number in changing:
                histories[listing.entry.number][listing.position].append(history)
    for number in sorted(histories):
        _Revision(work.registry.entries[number], work).plan(histories[number])


class _Revision:
    def __init__(self, entry: Entry, work: Workspace) -> None:
        self._entry = entry
        self._work = work
        self._listings = work.registry.tests(entry)
        self._exceptions = work.registry.exceptions(entry)

    def plan(self, histories: dict[int, list[History]]) -> None:
        """`histories` has those of each selector, by its position."""
        changing = {at: some for at, some in histories.items() if self._change(some)}
        wholes = {at: self._for_selector(self._listings[at], some) for at, some in changing.items()}
        first = next(iter(wholes.values()))
        if first and len(wholes) == len(self._listings) and all(variants == first for variants in wholes.values()):
            self._change_in_place(first)
            for some in changing.values():
                self._note_done(some)
            return

        one_by_one: dict[str, list[History]] = {}
        for position, some in changing.items():
            variants = wholes[position]
            tests = self._changing_tests(some)
            if variants is None or (variants and self._are_few_and_fixed(tests)):
                one_by_one |= tests
            else:
                self._replace(self._listings[position], variants)
                self._note_done(some)
        for some in one_by_one.values():
            self._take_out(some)
        self._drop_idle_exceptions()

    def _fate(self, history: History) -> Fate:
        return self._work.plan_of(history).fate_of(self._entry)

    def _change(self, histories: Sequence[History]) -> bool:
        return any(self._fate(history) != KEEP for history in histories)

    def _changing_tests(self, histories: Sequence[History]) -> dict[str, list[History]]:
        by_test = defaultdict(list)
        for history in histories:
            by_test[history.name].append(history)
        return {test: some for test, some in by_test.items() if self._change(some)}

    def _are_few_and_fixed(self, tests: dict[str, list[History]]) -> bool:
        return len(tests) <= _MOST_EXCEPTIONS and all(self._for_test(some) == [] for some in tests.values())

    def _for_selector(self, listing: Listing, histories: Sequence[History]) -> Variants | None:
        test = histories[0].test
        is_the_tests_own = listing.naming == "pytest" and listing.selector.key == Selector.of(test).key
        if is_the_tests_own and all(history.test == test for history in histories):
            return self._for_test(histories)
        return self._variants(histories, self._work.places.unheard_for_selector(listing, histories))

    def _for_test(self, histories: Sequence[History]) -> Variants | None:
        everywhere = self._work.histories_of(histories[0])
        return self._variants(histories, self._work.places.unheard_for_test(everywhere, self._entry))

    def _variants(self, histories: Sequence[History], unheard: list[Place]) -> Variants | None:
        """None if no conditions can tell the places with one fate from those with another."""
        places: defaultdict[Fate, list[Place]] = defaultdict(list, {KEEP: list(unheard)})
        for history in histories:
            places[self._fate(history)].append(self._work.places.of(history, self._entry))
        variants = []
        for fate, inside in places.items():
            if fate == REMOVE or not inside:
                continue
            outside = [place for other in places if other != fate for place in places[other]]
            scopes = self._work.separator.narrow(self._entry, inside, outside, remainder=fate == KEEP)
            if scopes is None:
                return None
            for scope in scopes:
                variants += [keys | changed_conditions(scope, self._entry) for keys in self._keys_for(fate)]
        return variants

    def _keys_for(self, fate: Fate) -> Variants:
        if fate.kind == "describe":
            return [self._describing(problem) for problem in fate.problems]
        return [{"strict": "false"} if fate.kind == "loosen" else {}]

    def _describing(self, problem: Problem) -> Data:
        """The keys that say what goes wrong. The entry keeps its reason, if it has one."""
        own = self._entry.reason
        reason = problem.reason if own.startswith(NO_REASON) else reason_with_victim(own, problem)
        keys: Data = {} if reason == own else {"reason": reason}
        if problem.action == "skip":
            return keys | {"cause": problem.death} if self._entry.is_untriaged else keys
        keys |= signature_data(problem.signature)
        keys |= {"action": None, "strict": key_data("strict", problem.strict)}
        return keys if self._entry.is_untriaged else keys | {"cause": None}

    def _change_in_place(self, variants: Variants) -> None:
        first, *others = variants
        for key, value in first.items():
            self._work.draft.set(self._entry, key, value)
        self._copy(others, [listing.selector for listing in self._listings], as_written=True)

    def _replace(self, listing: Listing, variants: Variants) -> None:
        self._work.draft.drop(listing)
        self._copy(variants, [listing.selector], as_written=True)

    def _take_out(self, histories: list[History]) -> None:
        """Except one test from a selector that has to stay for the others."""
        variants = self._for_test(histories)
        if variants is None:
            for history in histories:
                if self._fate(history) != KEEP:
                    self._work.log.leave(Left.NO_CONDITION, history)
            return
        selector = Selector.of(histories[0].test)
        self._work.draft.list_in(self._entry, selector, excluded=True)
        self._copy(variants, [selector], as_written=False)
        self._note_done(histories)

    def _copy(self, variants: Variants, selectors: list[Selector], *, as_written: bool) -> None:
        """List selectors under variants of the entry: its own `as_written`, or single tests taken out of them."""
        for changes in variants:
            keys = {**self._work.registry.typed[self._entry.number], **changes, "tests": None, "except": None}
            if not as_written:
                keys["naming"] = None
            elif exceptions := [it for it in self._exceptions if self._may_bear_on(it, selectors)]:
                keys["except"] = [selector_data(listing.selector) for listing in exceptions]
            self._work.filing.file(self._entry.file, without_none(keys), selectors)

    def _may_bear_on(self, exception: Listing, selectors: list[Selector]) -> bool:
        """Only for an exception that names a known test can it be ruled out."""
        test = self._work.evidence.identify(exception.selector.text)
        return test is None or any(selector.matches(test, self._entry.naming) for selector in selectors)

    def _drop_idle_exceptions(self) -> None:
        draft = self._work.draft
        kept = [listing.selector for listing in self._listings if not draft.drops(listing)]
        if len(kept) < len(self._listings):
            for exception in self._exceptions:
                if not self._may_bear_on(exception, kept):
                    draft.drop(exception)

    def _note_done(self, histories: Sequence[History]) -> None:
        for history in histories:
            if self._fate(history) != KEEP:
                self._work.note_done(history)
            if self._work.plan_of(history).did is Did.REMOVED:
                self._note_silent_targets(history)

    def _note_silent_targets(self, history: History) -> None:
        if not self._work.registry.manifest.targets:
            return
        unheard = self._work.places.unheard_for_test(self._work.histories_of(history), self._entry)
        if targets := sorted({show_value(place.facts["target"]) for place in unheard if place.facts.get("target")}):
            self._work.log.leave(Left.UNHEARD, f"{history.test} on {', '.join(targets)}")


def changed_conditions(scope: Scope, entry: Entry) -> Data:
    """The conditions that differ from the entry's. The others keep the spelling that a person gave them."""
    changed = {}
    if scope.when != entry.when:
        changed["when"] = key_data("when", scope.when)
    if scope.unless != entry.unless:
        changed["unless"] = key_data("unless", scope.unless)
    return changed
