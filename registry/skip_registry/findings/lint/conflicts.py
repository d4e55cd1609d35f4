"""Rules about two selectors that name the same tests."""

from collections.abc import Iterator
from functools import cached_property

from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.implication import implies
from skip_registry.analysis.overlap import as_test, covers, may_overlap
from skip_registry.findings.lint.core import Context, Finding
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.fact import FactValue
from skip_registry.model.target import declared_targets
from skip_registry.model.test_id import TestId


def conflicts(context: Context) -> Iterator[Finding]:
    """Each listing that another makes pointless, wholly or for some known tests."""
    comparison = _Comparison(context)
    for listing in context.registry.listings:
        if finding := comparison.check(listing):
            yield finding


def idle_exceptions(context: Context) -> Iterator[Finding]:
    registry = context.registry
    for listing in registry.listings:
        if listing.excluded and listing.entry.naming == "pytest":
            test = as_test(listing.selector)
            near = (it for it in registry.index.candidates(test) if it.entry is listing.entry and not it.excluded)
            if not any(covers(other, listing, test) for other in near) and not any(
                may_overlap(listing.selector, other.selector) for other in registry.tests(listing.entry)
            ):
                message = f"{listing.selector} is not among this entry's tests, so it excepts nothing. Remove it."
                yield context.finding("idle-except", listing, message, fixable=True)


class _Comparison:
    def __init__(self, context: Context) -> None:
        self.context, self.registry = context, context.registry
        self._relations: dict[tuple[int, int], tuple[str, bool] | None] = {}

    def check(self, listing: Listing) -> Finding | None:
        literal = as_test(listing.selector)
        # What torch generated a test from is only a guess, good enough to report and not to edit by.
        test = guess(literal)[0] if listing.naming == "pytest" else literal
        for other in self.registry.index.candidates(test):
            if other is listing or other.excluded != listing.excluded or not covers(other, listing, test):
                continue
            is_same = other.selector.key == listing.selector.key
            if other.entry is not listing.entry and (listing.excluded or self._may_except(other, listing)):
                continue
            relation = ("redundant", True) if other.entry is listing.entry else self._relation(listing, other)
            if relation is None:
                continue
            rule, is_safe = relation
            if rule == "redundant" and self._comes_later(other, listing) and self._is_mutual(listing, other):
                continue  # Of two equals, the later is the one to go.
            is_safe = is_safe and rule == "redundant" and covers(other, listing, literal)
            if rule == "redundant" and is_same and self._is_mutual(listing, other):
                rule = "duplicate"
            return self.context.finding(rule, listing, self._message(rule, listing, other), fixable=is_safe)
        return self._check_known_tests(listing) if listing.selector.is_wild and not listing.excluded else None

    def _check_known_tests(self, listing: Listing) -> Finding | None:
        """Two wildcards can overlap without either covering the other. The suite's own tests show whether they do."""
        if listing.entry.is_skip:
            return None
        tests = self._known_tests(listing)
        beaten: list[tuple[TestId, str, Listing]] = []
        for test in tests:
            matching = self.registry.index.matching(test)
            excepting = {it.entry.number for it in matching if it.excluded}
            for other in matching:
                if other.selector.is_wild and not excepting & {other.entry.number, listing.entry.number}:
                    relation = other.entry is not listing.entry and self._relation(listing, other)
                    if relation and relation[0] != "redundant":
                        beaten.append((test, relation[0], other))
                        break
        if not beaten:
            return None
        test, rule, other = beaten[0]
        extent = f" This holds for {len(beaten):,} of its {len(tests):,} known tests, such as {test}."
        message = self._message(rule, listing, other) + extent
        return self.context.finding(rule if len(beaten) == len(tests) else "overlap", listing, message)

    def _known_tests(self, listing: Listing) -> list[TestId]:
        if coverage := self.context.coverage:
            return [coverage.identify(test) for test in coverage.tests_of(listing)]
        return self.context.written_tests(listing)

    def _may_except(self, wide: Listing, narrow: Listing) -> bool:
        if "except" not in self.registry.typed[wide.entry.number]:
            return False
        own = {it.selector.key for it in self.registry.exceptions(narrow.entry)}
        exceptions = (it.selector for it in self.registry.exceptions(wide.entry) if it.selector.key not in own)
        return any(narrow.naming != "pytest" or may_overlap(it, narrow.selector) for it in exceptions)

    def _comes_later(self, first: Listing, second: Listing) -> bool:
        return (first.entry.number, first.position) > (second.entry.number, second.position)

    def _is_mutual(self, narrow: Listing, wide: Listing) -> bool:
        if not covers(narrow, wide, as_test(wide.selector)):
            return False
        if narrow.entry is wide.entry:
            return True
        back = None if self._may_except(narrow, wide) else self._relation(wide, narrow)
        return back is not None and back[0] == "redundant"

    def _relation(self, narrow: Listing, wide: Listing) -> tuple[str, bool] | None:
        """The rule that one entry breaks where another covers it, and whether removing it is sure to change nothing."""
        key = narrow.entry.number, wide.entry.number
        if key not in self._relations:
            self._relations[key] = self._relate(narrow.entry, wide.entry)
        return self._relations[key]

    def _relate(self, narrow: Entry, wide: Entry) -> tuple[str, bool] | None:
        if (rule := _weakness(narrow, wide)) is None:
            return None
        if implies(narrow, wide):
            return rule, narrow.cause == wide.cause
        # An entry that no target can meet is covered by anything, even by one that holds nowhere. Another rule has it.
        nowhere = wide._replace(when=[{"target": [""]}])
        if self._holds_on_every_target(narrow, wide) and not self._holds_on_every_target(narrow, nowhere):
            return rule, False
        return None

    def _holds_on_every_target(self, narrow: Entry, wide: Entry) -> bool:
        return all(implies(narrow, wide, target) for target in self._targets)

    @cached_property
    def _targets(self) -> list[dict[str, FactValue]]:
        return list(declared_targets(self.registry.manifest).values())

    def _message(self, rule: str, listing: Listing, other: Listing) -> str:
        it, place = listing.selector, f"{other.selector} at {self.registry.location(other)}"
        return {
            "duplicate": f"{it} is already listed at {self.registry.location(other)}. Remove one of the two.",
            "redundant": f"{it} adds nothing to {place}. Remove it.",
            "masked-xfail": f"the xfail of {it} never runs: {place} skips it. Add it to that entry's `except`.",
            "void-signature": f"the signature for {it} is void: {place} accepts any failure. Sign or narrow that.",
        }[rule]


def _weakness(narrow: Entry, wide: Entry) -> str | None:
    """What is wrong with the narrow entry wherever the wide one applies too."""
    in_all_phases = set(narrow.during) <= set(wide.during)
    if wide.is_skip:
        for_tests = [set(entry.during) != {"import"} for entry in (narrow, wide)]
        if "import" in wide.during and not narrow.is_skip:
            return "masked-xfail"
        if ("import" in narrow.during and "import" not in wide.during) or (for_tests[0] and not for_tests[1]):
            return None
        return "redundant" if narrow.is_skip else "masked-xfail"
    if narrow.is_skip or not in_all_phases:
        return None
    if narrow.is_signed and not wide.is_signed:
        return "void-signature"
    accepts_as_much = (
        not wide.signature.raises
        or (narrow.signature.raises and set(narrow.signature.raises) <= set(wide.signature.raises))
    ) and (wide.signature.match in (None, narrow.signature.match))
    return "redundant" if accepts_as_much and (narrow.strict or not wide.strict) else None
