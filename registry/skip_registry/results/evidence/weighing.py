"""Decides which results count, and folds them into histories."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

from skip_registry.analysis.source import Sources
from skip_registry.model.entry import Listing
from skip_registry.model.test_id import TestId
from skip_registry.results.coverage import Coverage
from skip_registry.results.evidence.admission import Ownership, check_edits, check_latest, check_when, check_where
from skip_registry.results.evidence.delisting import Past
from skip_registry.results.evidence.folding import fold
from skip_registry.results.evidence.git import Git, NoGit
from skip_registry.results.evidence.health import check_health
from skip_registry.results.evidence.history import History
from skip_registry.results.evidence.lineage import Lineage
from skip_registry.results.evidence.set_aside import SetAside
from skip_registry.results.evidence.site import Site, group_into_sites
from skip_registry.results.run import Run
from skip_registry.store.loader import load
from skip_registry.store.registry import Registry


@dataclass(eq=False)
class Evidence:
    """What some runs prove about a registry. `weigh` makes it."""

    registry: Registry
    #: The runs that count, oldest first, without their void results.
    runs: list[Run]
    git: Git
    lineage: Lineage
    past: Past
    sources: Sources
    #: What the rules about runs and machines took out.
    rejected: list[SetAside] = field(default_factory=list)
    trust: bool = False
    #: There is no registry to judge the results by, so they keep the verdicts that their runs gave.
    keeps_verdicts: bool = False
    #: Only these tests get histories. None is for all that were ever listed, or ever did anything but pass.
    tests: Collection[str] | None = None

    @cached_property
    def sites(self) -> list[Site]:
        sites = group_into_sites(self.runs, self.registry, self.sources)
        for site in sites:
            site.keeps_verdicts = self.keeps_verdicts
        return sites

    @cached_property
    def histories(self) -> dict[str, list[History]]:
        """By test id, a history for each target. A test that has only ever passed, unlisted, has none."""
        tests = self.tests
        if tests is None:
            tests = set().union(*(run.notable_tests for run in self.runs))
        histories = fold(self.sites, self.lineage, tests)
        return histories if self.trust else self._without_outdated(histories)

    def each_history(self) -> Iterator[History]:
        for histories in self.histories.values():
            yield from histories

    def _without_outdated(self, histories: dict[str, list[History]]) -> dict[str, list[History]]:
        """Results that ended an earlier entry don't end the next one, as after a revert of `update`'s commit."""
        oldest = {}
        for of_one_test in histories.values():
            oldest.update({history: run for history in of_one_test if (run := _oldest_run_to_lift(history))})
        delistings = self.past.delistings_after(oldest) if oldest else {}
        for history, delisting in delistings.items():
            outdated = {run for run in history.runs if not self.past.follows(run, delisting, history)}
            of_one_test = histories[history.name]
            of_one_test[of_one_test.index(history)] = history.without(outdated)
        return histories

    @cached_property
    def set_aside(self) -> list[SetAside]:
        """Each run that doesn't count, and the single results that could have changed something if they did."""
        tests: defaultdict[SetAside, list[str]] = defaultdict(list)
        for history in chain(self.each_history(), self.about(self._listed_since()).each_history()):
            if doubt := check_latest(history):
                tests[doubt].append(str(history.test))
        return self.rejected + [doubt._replace(tests=tuple(names)) for doubt, names in tests.items()]

    def _listed_since(self) -> set[str]:
        """The tests that have no history, as they only ever passed unlisted, and that a selector names now."""
        unlisted: dict[str, tuple[str, ...]] = {}
        for run in self.coverage.runs:
            if run.header.digest != self.registry.digest:
                unlisted.update((it.test, it.origin) for it in run.results if it.test not in self.histories)
        index = self.registry.index
        return {test for test, origin in unlisted.items() if index.matching(TestId.parse(test, origin))}

    def notes(self) -> list[str]:
        """One line for each thing that doesn't count, with the cause and the remedy."""
        return list(map(str, self.set_aside))

    @cached_property
    def coverage(self) -> Coverage:
        """What each target collected at its latest commit. An earlier run still knows a renamed test's old name."""
        latest = {run for site in self.sites for run in site.latest_runs}
        return Coverage(self.registry, [run for run in self.runs if run in latest], self.sources)

    @cached_property
    def unmatched(self) -> list[Listing]:
        """The listings whose tests are gone: they match nothing, and aren't newer than the runs that looked."""
        unmatched = self.coverage.unmatched()
        if not unmatched or self.trust:
            return unmatched
        with_other_registries = [run for run in self.coverage.runs if run.header.digest != self.registry.digest]
        too_new = self.past.selectors_added_after(with_other_registries)
        return [listing for listing in unmatched if listing.selector.key not in too_new]

    def identify(self, test: str) -> TestId | None:
        """The test with this id, if any run knew of it."""
        return next((site.coverage.identify(test) for site in self.sites if test in site.coverage.origins), None)

    def under(self, registry: Registry) -> Evidence:
        """The same results, judged by an edited registry."""
        return self if registry is self.registry else replace(self, registry=registry)

    def about(self, tests: Collection[str]) -> Evidence:
        """The same evidence, with histories for only these tests."""
        return replace(self, tests=tests)


def weigh(
    registry: Registry, runs: Sequence[Run], git: Git, *, trust: bool = False, sources: Sources | None = None
) -> Evidence:
    """The evidence in some runs. `trust` waives the rules on commits and on health."""
    runs = sorted(runs, key=lambda run: run.header.id)
    lineage = Lineage(git, [run.header.commit for run in runs])
    patched = _always_patched(runs)
    ownership = Ownership(registry.folder, git)
    counted: list[Run] = []
    rejected: list[SetAside] = []
    for run in runs:
        objection = ownership.check(run) or check_where(run, registry.manifest)
        if not (objection or trust):
            objection = check_when(run, registry, git, lineage) or check_edits(run, git, run.target not in patched)
        if objection:
            rejected.append(objection)
            continue
        healthy, void = (run, []) if trust else check_health(run, registry)
        counted.append(healthy)
        rejected += void
    ordered = _checked_out_last(lineage.in_order(counted), git)
    return Evidence(
        registry, ordered, git, lineage, Past(git, ordered), sources or Sources(registry.root), rejected, trust
    )


def as_seen(registry: Registry | None, runs: Sequence[Run]) -> Evidence:
    """What some runs saw, by time, whether they count or not. Without a registry they keep their own verdicts."""
    judged_by = registry or load(Path("skiplists").absolute(), {})
    ordered = sorted(runs, key=lambda run: run.header.id)
    lineage = Lineage(NoGit(), ())
    past = Past(NoGit(), ordered)
    sources = Sources(judged_by.root)
    return Evidence(judged_by, ordered, NoGit(), lineage, past, sources, trust=True, keeps_verdicts=registry is None)


def _always_patched(runs: Sequence[Run]) -> set[str]:
    """The targets whose CI seems to edit its checkout. Beside targets that don't, one commit's edits don't show it."""
    unedited = {run.target for run in runs if run.header.commit and not run.header.edits}
    commits = defaultdict(set)
    for run in runs:
        if run.header.commit and run.target not in unedited:
            commits[run.target].add(run.header.commit)
    return {target for target, tested in commits.items() if len(tested) > 1 or not unedited}


def _checked_out_last(runs: list[Run], git: Git) -> list[Run]:
    """Where runs at HEAD had different uncommitted edits, those of the code that is here now have the last word."""
    at_head = [run for run in runs if run.header.commit == git.head]
    if git.head is None or len({run.header.edits for run in at_head}) < 2:
        return runs
    edits = git.edits_since(git.head)
    checked_out = {run for run in at_head if run.header.edits == edits}
    return sorted(runs, key=checked_out.__contains__)


def _oldest_run_to_lift(history: History) -> Run | None:
    """The oldest run that it would take to end the test's skip or xfail, if the history would end it."""
    if history.latest is None or not history.decision.disables:
        return None
    if history.decision.action == "skip" and history.latest.result.outcome == "failed":
        return history.latest.run
    if history.standing != "fixed":
        return None
    passing = [run for run, result in history.newest_first() if history.is_pass(result)]
    return passing[: history.passes_needed][-1]
