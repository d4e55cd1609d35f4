"""Groups the runs that were made in the same place."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby

from skip_registry.analysis.source import Sources
from skip_registry.model.fact import DEFAULTS, FactValue, FactValues, each_value, show_value
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.results.coverage import Coverage
from skip_registry.results.run import Run
from skip_registry.store.registry import Registry

#: These are detected only when some test's conditions ask, and then hold for the whole machine.
_DETECTED_ON_DEMAND = ("accelerator", "chip")


@dataclass(eq=False)
class Site:
    """The runs that had the same facts, oldest first: the nights, shards and repeats of one target."""

    registry: Registry
    sources: Sources
    facts: dict[str, FactValue | None]
    runs: list[Run] = field(default_factory=list)
    #: There is no registry to judge the results by, so they keep the verdicts that their runs gave.
    keeps_verdicts: bool = False

    @property
    def targets(self) -> tuple[str, ...]:
        """The targets that the runs named."""
        return each_value(self.facts["target"])

    @cached_property
    def has_current_verdicts(self) -> bool:
        """Whether there is no need, or no way, to judge the results again."""
        return self.keeps_verdicts or all(run.header.digest == self.registry.digest for run in self.runs)

    @cached_property
    def has_one_build_at_a_time(self) -> bool:
        """Whether packages only ever changed along with the commit, and never back."""
        builds = [build for build, _ in groupby(run.build for run in self.runs)]
        packages = [packages for packages, _ in groupby(build.packages for build in builds)]
        revisions = {build.revision for build in builds}
        return len(set(builds)) == len(revisions) and len(set(packages)) == len(packages)

    @cached_property
    def latest_runs(self) -> list[Run]:
        return [run for run in self.runs if run.revision == self.runs[-1].revision]

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(self.registry, self.runs, self.sources)

    def facts_of(self, test: str) -> FactValues | None:
        """The facts of the test's latest result here, or None if it has none."""
        if test not in self._own_facts:
            return None
        return self.facts | (self._own_facts[test] or {})

    @cached_property
    def _own_facts(self) -> dict[str, dict[str, FactValue | None] | None]:
        return {result.test: result.facts for run in self.runs for result in run.results}

    def has_lost(self, test: TestId) -> bool:
        """Whether a test that an earlier run had is gone: the latest runs looked where it was, and didn't find it."""
        latest = self._latest_coverage
        if test.path not in latest.files:
            return self._has_the_sources and not self.sources.exists(test.path)
        return str(test) not in latest.origins and (not test.names or latest.sees_all(Selector.of(test)))

    @cached_property
    def _latest_coverage(self) -> Coverage:
        return Coverage(self.registry, self.latest_runs, self.sources)

    @cached_property
    def _has_the_sources(self) -> bool:
        """Whether the tests are on this machine at all. If they aren't, a missing file means nothing."""
        return any(map(self.sources.exists, self._latest_coverage.files))


def group_into_sites(runs: Iterable[Run], registry: Registry, sources: Sources) -> list[Site]:
    sites: dict[frozenset[tuple[str, FactValue | None]], Site] = {}
    for run in runs:
        facts: dict[str, FactValue | None] = {**DEFAULTS, **run.header.facts}
        if python := facts.get("python"):  # A patch release is not another place.
            facts["python"] = ".".join(show_value(python).split(".")[:2])
        site = sites.setdefault(frozenset(facts.items()), Site(registry, sources, facts))
        site.runs.append(run)
    for site in sites.values():
        _add_detected_facts(site)
    return list(sites.values())


def _add_detected_facts(site: Site) -> None:
    recorded = [facts for run in site.latest_runs for facts in run.fact_sets]
    recorded += [facts for run in site.runs for facts in run.notable_fact_sets]
    for fact in _DETECTED_ON_DEMAND:
        values = {facts[fact] for facts in recorded if fact in facts}
        if len(values) == 1:
            site.facts.setdefault(fact, values.pop())
