"""Which targets there are, and which of them the runs were on."""

from collections.abc import Mapping
from functools import cached_property

from skip_registry.analysis.implication import choices
from skip_registry.model.condition import evaluate_clause, fixed
from skip_registry.model.entry import Entry
from skip_registry.model.fact import ALWAYS_RECORDED, DEFAULTS, FactValues
from skip_registry.model.target import declared_targets
from skip_registry.results.evidence import Evidence
from skip_registry.results.evidence.site import Site
from skip_registry.results.replay import only

#: The facts that tell one target from another, beside the project's own axes.
_OF_TARGETS = ("target", "device", "accelerator", "backend", "os", "machine", "chip")


class Targets:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._registry = evidence.registry
        self._manifest = evidence.registry.manifest
        #: The facts, and families of facts, that only a test has.
        self.of_tests = ("dtype", "op", "params", *self._manifest.axis_params)

    def silent(self, entry: Entry | None) -> list[FactValues]:
        """The targets with no run. Where none is declared, a new entry must also spare the run that sets no fact."""
        if entry or self._manifest.targets or any(map(_sets_no_fact, self._evidence.sites)):
            return self._targets_without_runs
        plain = dict.fromkeys(("accelerator", *self._manifest.axes)) | only(DEFAULTS, _OF_TARGETS)
        return [*self._targets_without_runs, plain]

    @cached_property
    def _targets_without_runs(self) -> list[FactValues]:
        """Of the declared targets or, with none declared, of those that the registry's conditions name."""
        if self._manifest.targets:
            heard = {name for site in self._evidence.sites for name in site.targets}
            return [facts for name, facts in declared_targets(self._manifest).items() if name not in heard]
        visited = [facts for site in self._evidence.sites for facts in self._places_in[site]]
        return [named for named in self._named_targets() if not any(is_at(named, facts) for facts in visited)]

    def _named_targets(self) -> list[dict[str, str]]:
        facts = [fact for fact in (*_OF_TARGETS, *self._manifest.axes) if fact not in (*self.of_tests, "has")]
        named: dict[frozenset[tuple[str, str]], dict[str, str]] = {}
        for entry in self._registry.entries:
            for clause in entry.conditions:
                named.update((frozenset(choice.items()), choice) for choice in choices(only(clause, facts)) if choice)
        return list(named.values())

    @cached_property
    def _places_in(self) -> dict[Site, list[FactValues]]:
        """One process can hold several devices and backends."""
        places: dict[Site, list[FactValues]] = {}
        for site in self._evidence.sites:
            own = {frozenset(only(facts, _OF_TARGETS).items()) for run in site.runs for facts in run.fact_sets}
            places[site] = [site.facts, *(site.facts | dict(facts) for facts in own)]
        return places

    def is_for_other_tests(self, way: Mapping[str, str]) -> bool:
        """Whether the runs had other tests with this device or backend of their own."""
        return any(
            not is_at(way, site.facts) and any(is_at(way, facts) for facts in places)
            for site, places in self._places_in.items()
        )


def is_at(wanted: Mapping[str, str], facts: FactValues) -> bool:
    return bool(evaluate_clause({fact: [value] for fact, value in wanted.items()}, fixed(facts)).value)


def _sets_no_fact(site: Site) -> bool:
    chosen = site.runs[0].header.facts.items()
    return all(fact in ALWAYS_RECORDED or value == DEFAULTS.get(fact) for fact, value in chosen)
