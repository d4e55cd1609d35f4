"""Sorts results by test and by target, and knows which targets said nothing about a test."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from skip_registry.analysis.implication import choices, compatible, situations
from skip_registry.analysis.source import Sources
from skip_registry.decision import Decision, conditions_hold, decide
from skip_registry.model.condition import evaluate, fixed
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.fact import DEFAULTS, FactValue, show_value
from skip_registry.model.result import Result
from skip_registry.model.selector import Selector
from skip_registry.model.target import declared_targets
from skip_registry.model.test_id import TestId
from skip_registry.results.coverage import Coverage
from skip_registry.results.replay import declared_target, only, recorded_facts
from skip_registry.results.run import Run
from skip_registry.store.registry import Registry

#: The facts of one place where a test may run. None is for a fact that isn't set, and one that is missing is unknown.
Place = Mapping[str, FactValue | None]

_MACHINE_FACTS = ("target", "device", "accelerator", "backend", "os", "machine", "chip")


@dataclass(eq=False)
class Site:
    """The runs that had the same facts: the shards and repeats of one target."""

    facts: dict[str, FactValue | None]
    declared: str | None
    runs: list[Run] = field(default_factory=list)
    coverage: Coverage = field(init=False)

    @cached_property
    def places(self) -> list[Place]:
        """One process can hold several devices and backends."""
        own = {frozenset(only(facts, _MACHINE_FACTS).items()) for run in self.runs for facts in run.fact_sets}
        return [self.facts, *({**self.facts, **dict(facts)} for facts in own)]


@dataclass(eq=False)
class Cell:
    """Every attempt at one test in one place."""

    test: TestId
    site: Site
    place: Place
    decision: Decision
    attempts: list[tuple[Run, Result]] = field(default_factory=list)


class Evidence:
    def __init__(self, registry: Registry, runs: list[Run]) -> None:
        self.registry, self.manifest = registry, registry.manifest
        self.sources = Sources(registry.root)
        self.test_facts = ("dtype", "op", "params", *self.manifest.axis_params)
        sites: dict[object, Site] = {}
        for run in runs:
            facts: dict[str, FactValue | None] = {**DEFAULTS, **run.header.facts}
            if python := facts.get("python"):
                facts["python"] = ".".join(show_value(python).split(".")[:2])
            site = sites.setdefault(frozenset(facts.items()), Site(facts, declared_target(self.manifest, run)))
            site.runs.append(run)
        self.sites = list(sites.values())
        self.cells: defaultdict[str, list[Cell]] = defaultdict(list)
        for site in self.sites:
            site.coverage = Coverage(registry, site.runs, self.sources)
            self._gather(site)
        self._silent: dict[object, list[Place]] = {}

    def _gather(self, site: Site) -> None:
        for fact in ("accelerator", "chip"):  # Detected for one test, these hold for the whole machine.
            detected = {facts[fact] for run in site.runs for facts in run.fact_sets if fact in facts}
            if len(detected) == 1:
                site.facts.setdefault(fact, detected.pop())
        places: dict[int, Place] = {}
        for run in site.runs:
            for result in run.results:
                if (place := places.get(id(result.facts))) is None:
                    place = places[id(result.facts)] = {**site.facts, **(result.facts or {})}
                cells = self.cells[result.test]
                cell = next((cell for cell in cells if cell.site is site and cell.place == place), None)
                if cell is None:
                    test = run.identify(result)
                    facts = recorded_facts(run, only(site.facts, ("accelerator", "chip")) | (result.facts or {}))
                    cells.append(cell := Cell(test, site, place, decide(self.registry.index, test, facts)))
                cell.attempts.append((run, result))

    def unheard_for_test(self, test: str, entry: Entry | None) -> list[Place]:
        """The places where the test may run, under the entry, and that gave no result for it."""
        cells = self.cells[test]
        identity, recorded = cells[0].test, cells[0].attempts[0][1].facts or {}
        own = {"dtype": None, "op": None} | only(recorded, ("device", "backend", *self.test_facts))
        own = {fact: value for fact, value in own.items() if value is not None or fact in ("dtype", "op")}
        heard = [cell.place for cell in cells]
        places: list[Place] = [
            site.facts | own
            for site in self.sites
            if all(cell.site is not site for cell in cells)
            and (test in site.coverage.origins or not site.coverage.sees_all(Selector.of(identity)))
        ]
        for place in self._silent_targets(entry):
            merged = {**place, **own}
            if not any(all(it.get(fact) == value for fact, value in merged.items()) for it in heard):
                # A target that conditions name for what the test fixes itself, such as its device, isn't this test's.
                if self.manifest.targets or all(place.get(fact, value) == value for fact, value in own.items()):
                    places.append(merged)
        return _under(entry, places + self._unmet_alternatives(entry, heard, own))

    def unheard_for_selector(self, listing: Listing, heard: list[Place]) -> list[Place]:
        """The places where one of the selector's tests may run without having given a result."""
        entry, varying = listing.entry, {*self.test_facts, *self._tests_own_facts}
        places: list[Place] = [
            {fact: value for fact, value in site.facts.items() if fact not in varying}
            for site in self.sites
            if not site.coverage.sees_all(listing.selector, listing.naming) or any(self._lacks_result(site, listing))
        ]
        for place in self._silent_targets(entry):
            places.append({fact: v for fact, v in place.items() if fact not in varying or "target" not in place})
        return _under(entry, places + self._unmet_alternatives(entry, heard, {}))

    @cached_property
    def _tests_own_facts(self) -> set[str]:
        """Whichever of device and backend some tests bring themselves, so that a run's value needn't be theirs."""
        runs = [run for site in self.sites for run in site.runs]
        own = {fact for run in runs for facts in run.fact_sets for fact in only(facts, ("device", "backend"))}
        return own | {"device"} if any(run.collection.origins for run in runs) else own

    def _lacks_result(self, site: Site, listing: Listing) -> Iterator[bool]:
        exceptions = (
            self.registry.exceptions(listing.entry) if "except" in self.registry.typed[listing.entry.number] else ()
        )
        for test in site.coverage.tests_of(listing):
            if all(cell.site is not site for cell in self.cells.get(test, ())):
                identity = site.coverage.identify(test)
                yield not any(exception.selector.matches(identity) for exception in exceptions)

    def _silent_targets(self, entry: Entry | None) -> list[Place]:
        """The targets with no run: those declared or, with none declared, those that conditions name."""
        key = entry is None
        if key not in self._silent:
            if self.manifest.targets:
                heard = {site.declared for site in self.sites}
                silent: list[Place] = [f for name, f in declared_targets(self.manifest).items() if name not in heard]
            else:
                silent = [place for place in self._named_targets() if not self._is_visited(place)]
                # A new entry must also leave alone the run that sets no fact at all.
                plain = dict.fromkeys(("accelerator", *self.manifest.axes)) | only(DEFAULTS, _MACHINE_FACTS)
                if entry is None and not any(_is_plain(site) for site in self.sites):
                    silent.append(plain)
            self._silent[key] = silent
        return self._silent[key]

    def _named_targets(self) -> list[dict[str, str]]:
        facts = [fact for fact in (*_MACHINE_FACTS, *self.manifest.axes) if fact not in (*self.test_facts, "has")]
        clauses = {repr(clause): clause for entry in self.registry.entries for clause in entry.conditions}
        named = (choice for clause in clauses.values() for choice in choices(only(clause, facts)))
        return list({frozenset(choice.items()): choice for choice in named if choice}.values())

    def _is_visited(self, named: Mapping[str, str]) -> bool:
        return any(_is_at(named, place) for site in self.sites for place in site.places)

    def _unmet_alternatives(self, entry: Entry | None, heard: list[Place], own: Place) -> list[Place]:
        """The other ways in which the entry's own `when` can hold, such as a second chip or Python version."""
        if entry is None or len(ways := situations(entry) or [{}, {}]) < 2:
            return []
        targets = list(declared_targets(self.manifest).values()) or [{}]
        places: list[Place] = []
        for way in ways:
            rest = {fact: value for fact, value in way.items() if fact.partition(".")[0] not in self.test_facts}
            is_heard = bool(way) and (any(_is_at(rest, place) for place in heard) or self._is_own(rest))
            if not is_heard and compatible(way, own) and any(compatible(rest, target) for target in targets):
                places.append({**way, **own})
        return places

    def _is_own(self, way: Mapping[str, str]) -> bool:
        """Whether the runs had other tests with this device or backend of their own."""
        return any(_is_at(way, place) and not _is_at(way, site.facts) for site in self.sites for place in site.places)


def _is_at(wanted: Mapping[str, str], place: Place) -> bool:
    return bool(evaluate([{fact: [value] for fact, value in wanted.items()}], fixed(place)).value)


def _is_plain(site: Site) -> bool:
    chosen = site.runs[0].header.facts.items()
    return all(fact in ("os", "machine", "python") or (fact, value) == ("device", "cpu") for fact, value in chosen)


def _under(entry: Entry | None, places: list[Place]) -> list[Place]:
    return [place for place in places if entry is None or conditions_hold(entry, fixed(place)).value is not False]
