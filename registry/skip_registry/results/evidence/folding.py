"""Folds the results of the runs that count into one history for each test and target."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from skip_registry.decision import decide
from skip_registry.model.fact import FactValue, FactValues, fact_named
from skip_registry.model.result import Result
from skip_registry.results.evidence.builds import split_by_build
from skip_registry.results.evidence.history import History, facts_of
from skip_registry.results.evidence.lineage import Lineage
from skip_registry.results.evidence.site import Site
from skip_registry.results.run import Run


@dataclass
class _Attempts:
    """Attempts at one test, oldest first, in two parallel lists."""

    runs: list[Run] = field(default_factory=list)
    results: list[Result] = field(default_factory=list)

    def at(self, positions: Sequence[int]) -> "_Attempts":
        return _Attempts([self.runs[at] for at in positions], [self.results[at] for at in positions])


def fold(sites: Iterable[Site], lineage: Lineage, tests: Collection[str]) -> dict[str, list[History]]:
    """The histories of these tests, in the order of their ids."""
    histories = defaultdict(list)
    for site in sites if tests else ():
        for test, attempts in _gather(site, tests).items():
            for history in _histories(site, attempts, lineage):
                if history.runs[-1].revision == site.runs[-1].revision or not site.has_lost(history.test):
                    histories[test].append(history)
    return dict(sorted(histories.items()))


def _gather(site: Site, tests: Collection[str]) -> dict[str, _Attempts]:
    gathered: defaultdict[str, _Attempts] = defaultdict(_Attempts)
    for run in site.runs:
        wanted = [result for result in run.last_words if result.test in tests]
        for result in wanted:
            attempts = gathered[result.test]
            attempts.runs.append(run)
            attempts.results.append(result)
    return gathered


def _histories(site: Site, attempts: _Attempts, lineage: Lineage) -> Iterator[History]:
    for own_facts, alike in _split_by_facts(attempts):
        lines = [alike]
        if not site.has_one_build_at_a_time:
            lines = [alike.at(positions) for positions in split_by_build(alike.runs, alike.results)]
        differing = _differing_packages([line.runs[-1] for line in lines])
        for line in lines:
            run, result = line.runs[-1], line.results[-1]
            test = run.identify(result)
            facts = _with_own(site, own_facts, result)
            decision = decide(site.registry.index, test, facts_of(run, facts))
            build = {name: run.header.packages.get(name) for name in differing}
            yield History(test, site, facts, decision, lineage, line.runs, line.results, build)


def _with_own(site: Site, own_facts: FactValues, latest: Result) -> FactValues:
    if not own_facts and not latest.facts:
        return site.facts
    return {**site.facts, **own_facts, **(latest.facts or {})}


def _split_by_facts(attempts: _Attempts) -> list[tuple[FactValues, _Attempts]]:
    """Set apart the attempts whose recorded facts contradict each other, as on two chips of one pool.

    A result holds only the facts that the registry asked for at the time, so one that is missing contradicts nothing.
    """
    recorded = {id(result.facts): result.facts or {} for result in reversed(attempts.results)}
    if len(recorded) == 1:
        return [({}, attempts)]
    groups: list[dict[str, FactValue | None]] = []
    group_of: dict[int, dict[str, FactValue | None]] = {}
    for identity, facts in recorded.items():
        lasting = {fact: value for fact, value in facts.items() if fact_named(fact).name != "packages"}
        group = next((group for group in groups if _agree(group, lasting)), None)
        if group is None:
            groups.append(group := {})
        group.update(lasting)
        group_of[identity] = group
    split: list[tuple[FactValues, _Attempts]] = []
    for group in groups:
        positions = [at for at, result in enumerate(attempts.results) if group_of[id(result.facts)] is group]
        split.append((group, attempts.at(positions)))
    return split


def _agree(first: FactValues, second: FactValues) -> bool:
    return all(first.get(fact, value) == value for fact, value in second.items())


def _differing_packages(runs: list[Run]) -> list[str]:
    if len(runs) == 1:
        return []
    builds = [run.packages for run in runs]
    unshared = frozenset.union(*builds) - frozenset.intersection(*builds)
    return sorted({name for name, _ in unshared})
