"""Where each history was made, and where a test may run without having given a result.

An edit has to leave the second kind of place as it is.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property

from skip_registry.analysis.implication import compatible, situations
from skip_registry.decision import conditions_hold
from skip_registry.edits.update.place import Place, is_span
from skip_registry.edits.update.targets import Targets, is_at
from skip_registry.edits.update.versions import release_of, specifiers
from skip_registry.model.condition import accepts, fixed
from skip_registry.model.entry import Entry, Listing, ListingKey
from skip_registry.model.fact import FactValue, FactValues
from skip_registry.model.selector import Selector
from skip_registry.model.target import declared_targets
from skip_registry.model.test_id import TestId
from skip_registry.results.evidence import Evidence, History
from skip_registry.results.evidence.site import Site
from skip_registry.results.replay import only
from skip_registry.results.schema import package_name
from skip_registry.store.registry import Registry

#: A run has these, and a test can bring its own.
_OF_EITHER = ("device", "backend")


class Places:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._registry = evidence.registry
        self._manifest = evidence.registry.manifest
        self._targets = Targets(evidence)
        self._ways: dict[int, list[dict[str, str]] | None] = {}
        #: For builds that disagree: the package that separates them, and this build's specifier for it.
        self._separated: dict[History, tuple[str, str | None]] = {}

    def separate(self, outcomes: Mapping[History, Hashable], package: str) -> None:
        """Let conditions tell these builds of one target apart by a package's version."""
        by_version = {version: it for history, it in outcomes.items() if (version := history.build[package])}
        spelled = specifiers(by_version)
        for history in outcomes:
            self._separated[history] = package, spelled.get(history.build[package] or "")

    def of(self, history: History, entry: Entry | None) -> Place:
        """Where the history was made, as far as a change to the entry can depend on it."""
        asked = _facts_asked_by(entry)
        facts = {fact: value for fact, value in history.facts.items() if _bears_on_a_change(fact, asked)}
        versions = {}
        for fact in sorted(asked):
            if fact.startswith("packages.") and isinstance(version := history.lookup(fact), str):
                facts[fact] = version
                if release := release_of(version):
                    versions[fact] = release
        if history in self._separated:
            package, specifier = self._separated[history]
            facts[f"packages.{package}"] = history.build[package]
            if specifier:
                versions[f"packages.{package}"] = specifier
        return Place(facts, versions)

    def unheard_for_test(self, histories: Sequence[History], entry: Entry | None) -> list[Place]:
        """The places where a test may run, under the entry, and that gave no result for it."""
        own = self._own_facts(histories[0])
        heard = [history.facts for history in histories]
        sites = {history.site for history in histories}
        unheard: list[FactValues] = [
            site.facts | own for site in self._evidence.sites if site not in sites and _may_have(site, histories[0])
        ]
        for target in self._targets.silent(entry):
            # A target that conditions name for what the test fixes itself, such as its device, isn't this test's.
            is_for_other_tests = any(target.get(fact, value) != value for fact, value in own.items())
            if is_for_other_tests and not self._manifest.targets:
                continue
            place = {**target, **own}
            if not any(_has_all(facts, place) for facts in heard):
                unheard.append(place)
        unheard += self._unmet_alternatives(entry, histories, own)
        unheard += _earlier_builds(entry, histories, self._evidence)
        return self._under(entry, unheard) + self._untried_values(entry, histories)

    def unheard_for_selector(self, listing: Listing, histories: Sequence[History]) -> list[Place]:
        """The places where one of the selector's tests may run without having given a result."""
        entry = listing.entry
        unheard: list[FactValues] = [
            self._for_any_test(site.facts)
            for site in self._evidence.sites
            if self._left_some_out(site, listing) or _lacks_new_tests(site, histories)
        ]
        unheard += [self._for_any_test(it) if "target" in it else it for it in self._targets.silent(entry)]
        unheard += self._unmet_alternatives(entry, histories, {})
        unheard += _earlier_builds(entry, self._ruled_out[listing.key], self._evidence)
        return self._under(entry, unheard) + self._untried_values(entry, histories)

    def may_have_unknown_tests(self, listing: Listing) -> bool:
        """Whether the selector may match, somewhere under its entry, a test that no run collected."""
        sites = self._evidence.sites
        unsearched = [site.facts for site in sites if not site.coverage.sees_all(listing.selector, listing.naming)]
        places = map(self._for_any_test, [*unsearched, *self._targets.silent(listing.entry)])
        return bool(self._under(listing.entry, places))

    @cached_property
    def _ruled_out(self) -> defaultdict[ListingKey, list[History]]:
        """For each listing, the histories of its tests in which its conditions don't hold."""
        histories = defaultdict(list)
        for history in self._evidence.each_history():
            for listing, _ in history.decision.unmet:
                histories[listing.key].append(history)
        return histories

    def _own_facts(self, history: History) -> dict[str, FactValue | None]:
        """The facts that the test brings to any target."""
        recorded = only(history.results[-1].facts or {}, (*_OF_EITHER, *self._targets.of_tests))
        return {"dtype": None, "op": None} | {fact: value for fact, value in recorded.items() if value is not None}

    def _under(self, entry: Entry | None, places: Iterable[FactValues]) -> list[Place]:
        asked = _facts_asked_by(entry)
        return [
            Place({fact: value for fact, value in facts.items() if fact != "op" or fact in asked})
            for facts in places
            if entry is None or conditions_hold(entry, fixed(facts)).value is not False
        ]

    def _for_any_test(self, facts: FactValues) -> FactValues:
        return {fact: value for fact, value in facts.items() if fact not in self._brought_by_tests}

    @cached_property
    def _brought_by_tests(self) -> set[str]:
        """The facts that some tests have of their own, so that a run's value needn't be theirs."""
        brought = set(self._targets.of_tests)
        for run in self._evidence.runs:
            for facts in run.fact_sets:
                brought.update(only(facts, _OF_EITHER))
            if run.collection.origins:
                brought.add("device")
        return brought

    def _left_some_out(self, site: Site, listing: Listing) -> bool:
        """Whether the site may have a test of the selector's that it gave no result for."""
        coverage = site.coverage
        if not coverage.sees_all(listing.selector, listing.naming):
            return True
        for name in coverage.tests_of(listing):
            if any(history.site is site for history in self._evidence.histories.get(name, ())):
                continue
            facts = site.facts_of(name)
            if facts and conditions_hold(listing.entry, fixed(facts)).value is False:
                continue
            test = coverage.identify(name)
            if not is_excepted(self._registry, listing.entry, test) and not site.has_lost(test):
                return True
        return False

    def _unmet_alternatives(
        self, entry: Entry | None, histories: Sequence[History], own: FactValues
    ) -> list[FactValues]:
        """The other ways in which the entry's own `when` can hold, such as a second chip or Python version."""
        if entry is None:
            return []
        if entry.number not in self._ways:
            self._ways[entry.number] = _broadest_ways(entry)
        ways = self._ways[entry.number]
        if ways is None:  # There are too many to try.
            return [own]
        if len(ways) < 2:
            return []
        targets = list(declared_targets(self._manifest).values()) or [{}]
        heard = [place.facts for place in {self.of(history, entry) for history in histories}]
        unmet: list[FactValues] = []
        for way in ways:
            of_the_run = {fact: value for fact, value in way.items() if fact not in only(way, self._targets.of_tests)}
            if any(is_at(of_the_run, facts) for facts in heard) or self._targets.is_for_other_tests(of_the_run):
                continue
            if compatible(way, own):
                unmet += [{**way, **target, **own} for target in targets if compatible(of_the_run, target)]
        return unmet

    def _untried_values(self, entry: Entry | None, histories: Sequence[History]) -> list[Place]:
        """Without targets, a run speaks only for the values that it had: one chip of a pattern, one version of many."""
        if entry is None or self._manifest.targets or not (spans := list(_spans(entry))):
            return []
        untried = []
        for place in dict.fromkeys(self.of(history, entry) for history in histories):
            for fact, span in spans:
                if accepts(fact, [span], place.facts.get(fact)):
                    untried.append(Place({**place.facts, fact: span}, untried=fact))
        return [place for place in untried if conditions_hold(entry, fixed(place.facts)).value is not False]


def is_excepted(registry: Registry, entry: Entry, test: TestId) -> bool:
    return any(listing.excluded and listing.entry.number == entry.number for listing in registry.index.matching(test))


def _facts_asked_by(entry: Entry | None) -> set[str]:
    return {fact for clause in entry.conditions for fact in clause} if entry else set()


def _earlier_builds(entry: Entry | None, histories: Iterable[History], evidence: Evidence) -> Iterator[FactValues]:
    """A target that has moved on to packages for which the entry doesn't hold has shown no fix for the old ones."""
    if entry is None:
        return
    packages = [fact for fact in _facts_asked_by(entry) if fact.startswith("packages.")]
    for history in histories if packages else ():
        if _still_runs_under(entry, history, evidence):
            continue
        for run in {run.packages: run for run in history.runs}.values():
            versions = {fact: run.header.packages.get(package_name(fact.partition(".")[2])) for fact in packages}
            yield {**history.facts, **versions}


def _still_runs_under(entry: Entry, history: History, evidence: Evidence) -> bool:
    """Whether the entry holds for this build, or for one beside it. That one then speaks for the retired builds."""
    lasting = {fact: value for fact, value in history.facts.items() if not fact.startswith("packages.")}
    beside = [it for it in evidence.histories[history.name] if it.site is history.site and _has_all(it.facts, lasting)]
    return any(conditions_hold(entry, build.lookup).value is not False for build in beside)


def _broadest_ways(entry: Entry) -> list[dict[str, str]] | None:
    """Each way in which the entry's `when` can hold, less those that another way covers."""
    ways = situations(entry)
    return ways and [way for way in ways if not any(other.items() < way.items() for other in ways)]


def _spans(entry: Entry) -> Iterator[tuple[str, str]]:
    """Each pattern and range of versions in the entry's `when`, with its fact."""
    for clause in (*entry.file_when, *entry.when):
        for fact, values in clause.items():
            yield from ((fact, value) for value in values if is_span(fact, value))


def _bears_on_a_change(fact: str, asked: set[str]) -> bool:
    """An op names tests rather than explains them, and packages change too often, unless the entry goes by them."""
    return fact in asked or not (fact == "op" or fact.startswith("packages."))


def _may_have(site: Site, history: History) -> bool:
    test = history.test
    if str(test) in site.coverage.origins:
        return not site.has_lost(test) or _is_behind(site, history)
    return _is_behind(site, history) or not site.coverage.sees_all(Selector.of(test))


def _is_behind(site: Site, history: History) -> bool:
    """Whether the site has yet to run a commit at which the test is known to exist."""
    latest = site.runs[-1].header.commit
    return not any(history.lineage.includes(latest, run.header.commit) for run in history.runs)


def _lacks_new_tests(site: Site, histories: Sequence[History]) -> bool:
    return any(history.name not in site.coverage.origins and _is_behind(site, history) for history in histories)


def _has_all(facts: FactValues, wanted: FactValues) -> bool:
    return all(facts.get(fact) == value for fact, value in wanted.items())
