"""Writes one target's decisions as a legacy list. It holds only what the list's own tool will match."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.overlap import as_test, covers, may_overlap
from skip_registry.analysis.source import Sources
from skip_registry.decision import Decision, decide, decide_among
from skip_registry.legacy.exporting.consumers import NEEDS_RESULTS, Consumer, Inexpressible, PytestSkip, Torch
from skip_registry.legacy.written_tests import WrittenTests
from skip_registry.model.condition import Facts, fixed
from skip_registry.model.entry import Action, Entry, Listing, ListingKey
from skip_registry.model.fact import FactValues
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.results.coverage import Coverage
from skip_registry.results.replay import own_facts
from skip_registry.store.registry import Registry

FORMATS = ("pytorch-json", "text")
_MOST_NAMED = 3
_ALSO_MATCHED = "torch matches a class by prefix and a method without its dtype, so the list also disables"


class LeftOut(NamedTuple):
    """A listing that is missing from the export, wholly or in part."""

    listing: Listing
    why: str


@dataclass
class Export:
    text: str = ""
    left_out: list[LeftOut] = field(default_factory=list)
    #: Ways in which the list's tool may do something else than the registry does.
    warnings: list[str] = field(default_factory=list)


def export(registry: Registry, form: str, target: FactValues, coverage: Coverage | None, only: Action | None) -> Export:
    """Tests that the results know are decided one by one. Any other selector is written out if the format has it."""
    written = WrittenTests(coverage.sources if coverage else Sources(registry.root))
    consumer = Torch(written) if form == "pytorch-json" else PytestSkip()
    return _Exporter(registry, consumer, written, target, coverage, only).run()


class _Exporter:
    def __init__(
        self,
        registry: Registry,
        consumer: Consumer,
        written: WrittenTests,
        target: FactValues,
        coverage: Coverage | None,
        only: Action | None,
    ) -> None:
        self._registry = registry
        self._consumer = consumer
        self._written = written
        self._target = target
        self._coverage = coverage
        self._only = only
        self._own_facts = own_facts(coverage.runs, registry.manifest) if coverage else {}
        #: Each line, with the entry that it comes from.
        self._lines: dict[str, Entry] = {}
        self._left_out: dict[ListingKey, LeftOut] = {}
        #: For each doubt, the classes that it is about.
        self._doubts: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def run(self) -> Export:
        for listing in self._registry.listings:
            if not listing.excluded and self._only in (None, listing.entry.action):
                self._export_listing(listing)
        return Export(self._consumer.text(self._lines), list(self._left_out.values()), list(self._warnings()))

    def _export_listing(self, listing: Listing) -> None:
        coverage = self._coverage
        if coverage and (tests := coverage.tests_of(listing)):
            for test in map(coverage.identify, tests):
                self._export_test(test, listing)
            if coverage.sees_all(listing.selector, listing.naming):
                return
        self._export_selector(listing)

    def _export_test(self, test: TestId, listing: Listing) -> None:
        decision = decide(self._registry.index, test, self._facts_of(test))
        if self._is_to_be_written(listing, decision):
            self._write(test, listing)

    def _facts_of(self, test: TestId) -> Facts:
        return fixed({**self._target, **(self._own_facts.get(str(test)) or guess(test)[1])})

    def _export_selector(self, listing: Listing) -> None:
        """For a listing whose tests aren't all known. A test that stands for all of them is decided."""
        selector = listing.selector
        test, own = guess(as_test(selector))
        covering = [other for other in self._registry.index.candidates(test) if covers(other, listing, test)]
        if not test.names and listing.entry.during != ("import",):
            test = test._replace(names=("",))
        if not self._is_to_be_written(listing, decide_among(covering, test, fixed({**self._target, **own}))):
            return
        try:
            self._check_stands_for_its_tests(listing)
        except Inexpressible as error:
            self._leave_out(listing, str(error))
        else:
            self._write(guess(_as_id(selector))[0], listing, selector.regex)

    def _is_to_be_written(self, listing: Listing, decision: Decision) -> bool:
        """Also takes note of a listing that may apply, or that does and has no equal in a list."""
        if listing in decision.deciding:
            if not decision.disables:
                self._leave_out(listing, f"the format has no `{listing.entry.action}`; run it with Skipper")
            return decision.disables
        for undecided, facts in decision.undecided:
            if undecided == listing and not decision.disables:
                how = "--set" if self._coverage else "--set, or name results"
                self._leave_out(listing, f"it depends on {', '.join(dict.fromkeys(facts))}; give that with {how}")
        return False

    def _check_stands_for_its_tests(self, listing: Listing) -> None:
        selector = listing.selector
        if "except" in self._registry.typed[listing.entry.number]:
            if any(may_overlap(selector, it.selector) for it in self._registry.exceptions(listing.entry)):
                raise Inexpressible(f"the format has no exceptions; {NEEDS_RESULTS}")
        self._consumer.check_selector(selector, listing.naming)
        if listing.naming == "pytest" and self._written.is_template(_as_id(selector)):
            raise Inexpressible(f"its tests are generated under other names; {NEEDS_RESULTS}")

    def _write(self, test: TestId, listing: Listing, regex: str | None = None) -> None:
        try:
            self._lines.setdefault(self._consumer.line_for(test, regex), listing.entry)
        except Inexpressible as error:
            self._leave_out(listing, str(error))
            return
        if doubt := self._consumer.doubt_about(test):
            self._doubts[doubt][test.names[0]] = None

    def _leave_out(self, listing: Listing, why: str) -> None:
        self._left_out.setdefault(listing.key, LeftOut(listing, why))

    def _warnings(self) -> Iterator[str]:
        for doubt, classes in self._doubts.items():
            yield f"{doubt} {_some_of(list(classes))}"
        if self._coverage:
            known = map(self._coverage.identify, self._coverage.origins)
            matched = self._consumer.also_matched(self._lines, known)
            if running := [str(test) for test in matched if not self._is_disabled(test)]:
                yield f"{_ALSO_MATCHED} {_some_of(running)}"

    def _is_disabled(self, test: TestId) -> bool:
        return decide(self._registry.index, test, self._facts_of(test)).disables


def _as_id(selector: Selector) -> TestId:
    """A selector without wildcards as the id that it names. Any file, and any class, become empty."""

    def plain(pattern: str) -> str:
        return "" if pattern == "*" else pattern.replace("\\*", "*")

    params = selector.params and plain(selector.params)
    return TestId(plain(selector.path or ""), tuple(map(plain, selector.names)), params)


def _some_of(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
