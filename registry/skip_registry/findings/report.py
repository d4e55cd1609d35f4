"""What changed, over any number of runs, shards and targets."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from skip_registry.findings.report_items import (
    AboutTest,
    Citation,
    Failing,
    FellBack,
    NewlyPassing,
    Trouble,
    Unfinished,
    Unmatched,
)
from skip_registry.findings.report_tests import Story, stray_deaths
from skip_registry.model.fact import each_value
from skip_registry.model.result import Result
from skip_registry.results.evidence import Evidence, SetAside, as_seen
from skip_registry.results.run import Run

Item = TypeVar("Item", bound=AboutTest)


@dataclass
class Report:
    newly_passing: list[NewlyPassing]
    changed_failures: list[Failing]
    new_failures: list[Failing]
    fell_back: list[FellBack]
    not_exercised: list[AboutTest]
    flaky: list[Failing]
    unmatched: list[Unmatched]
    unfinished: list[Unfinished]
    problems: list[Trouble]
    missing_targets: list[str]
    #: The runs and results that don't count as evidence.
    set_aside: list[SetAside]
    totals: "Totals"

    @property
    def is_clean(self) -> bool:
        """Whether nothing needs a person to act."""
        findings = (self.newly_passing, self.changed_failures, self.new_failures)
        return not any((*findings, self.unfinished, self.problems, self.missing_targets))


class Totals:
    """Figures about all of the registry's runs. Each goes over every result, so it is found only if asked for."""

    def __init__(self, runs: list[Run], counted: Evidence, uncounted: Evidence) -> None:
        self._runs, self._parts = runs, (counted, uncounted)
        self.runs = len(runs)
        self.targets = sorted({run.target for run in runs})

    @cached_property
    def tests(self) -> int:
        tests: set[str] = set()
        for run in self._runs:
            tests.update([result.test for result in run.results])
        return len(tests)

    @cached_property
    def passes(self) -> Counter[str]:
        """The attempts that passed, by how much of their work the backend ran."""
        passes: Counter[str] = Counter()
        for run in self._runs:
            passes.update([result.usage or "unobserved" for result in run.results if result.outcome == "passed"])
        return passes

    @cached_property
    def verdicts(self) -> Counter[str]:
        """The attempts, by their verdicts under the registry as it is now."""
        verdicts: Counter[str] = Counter()
        for run in self._runs:
            verdicts.update([result.verdict for result in run.results])
        for part in self._parts:
            for history in part.each_history():
                for run, result in zip(history.runs, history.results, strict=True):
                    if run.header.digest != part.registry.digest and run not in history.outdated:
                        verdicts[result.verdict] -= 1
                        verdicts[history.verdict(result)] += 1
        return +verdicts


def report_on(evidence: Evidence, *, expect_all_targets: bool = False) -> Report:
    """The report on the results that count, and on what the others saw."""
    evidence = _without_routine(evidence)
    uncounted = as_seen(evidence.registry, list(_uncounted_runs(evidence)))
    runs = _own_runs(evidence)
    # Where both kinds of result say the same of a test, the one that counts is kept.
    stories = [*_stories(evidence, counts=True), *_stories(uncounted, counts=False)]

    def collect(tell: Callable[[Story], Item | None]) -> list[Item]:
        items: dict[str, Item] = {}
        for item in filter(None, map(tell, stories)):
            items.setdefault(item.test, item)
        return [items[test] for test in sorted(items)]

    return Report(
        newly_passing=collect(Story.newly_passing),
        changed_failures=collect(Story.changed_failure),
        new_failures=collect(Story.new_failure),
        fell_back=collect(Story.fell_back),
        not_exercised=collect(Story.not_exercised),
        flaky=collect(Story.flaky),
        unmatched=list(_unmatched(evidence)),
        unfinished=[Unfinished(run.file, run.target, run.lost, run.cut_off) for run in runs if not run.finished],
        problems=_troubles([evidence, uncounted]),
        missing_targets=_missing_targets(evidence, runs) if expect_all_targets else [],
        set_aside=evidence.set_aside,
        totals=Totals(runs, evidence, uncounted),
    )


def _without_routine(evidence: Evidence) -> Evidence:
    """Most listed tests only ever did what the registry says, and so need no history.

    The recorded verdicts tell which, as long as every run was made with the registry as it is now.
    """
    if evidence.tests is not None or any(run.header.digest != evidence.registry.digest for run in evidence.runs):
        return evidence
    eventful: set[str] = set()
    for run in evidence.runs:
        eventful.update([result.test for result in run.results if not _is_routine(result)])
    return evidence.about(eventful)


def _is_routine(result: Result) -> bool:
    if result.verdict == "passed":
        return not result.entries and result.usage in (None, "all")
    return result.verdict in ("xfailed", "skipped")


def _own_runs(evidence: Evidence) -> list[Run]:
    """Every run of this registry, whole, whether it counts or not."""
    runs = {run.header.id: run for run in evidence.runs}
    runs.update({it.run.header.id: it.run for it in evidence.rejected if it.rule != "whose"})
    return [runs[name] for name in sorted(runs)]


def _uncounted_runs(evidence: Evidence) -> Iterator[Run]:
    """What was set aside, less another registry's results, of which this registry can make nothing."""
    for set_aside in evidence.rejected:
        run, tests = set_aside.run, set(set_aside.tests)
        if tests:
            tests -= _tested_since(run, evidence)
            yield run.with_results([result for result in run.results if result.test in tests])
        elif set_aside.rule != "whose":
            yield run


def _tested_since(void: Run, evidence: Evidence) -> set[str]:
    """What a broken machine saw is no longer news, once the target has run those tests again."""
    tests: set[str] = set()
    for run in evidence.runs:
        if run.header.id > void.header.id and run.target == void.target:
            tests.update([result.test for result in run.results if result.outcome != "not_run"])
    return tests


def _stories(evidence: Evidence, *, counts: bool) -> Iterator[Story]:
    for test, histories in evidence.histories.items():
        yield Story(test, histories, counts=counts)


def _unmatched(evidence: Evidence) -> Iterator[Unmatched]:
    for listing in evidence.unmatched:
        citation = Citation(evidence.registry.shown(listing.entry.file), listing.line, listing.entry)
        yield Unmatched(str(listing.selector), citation)


def _troubles(parts: list[Evidence]) -> list[Trouble]:
    """The deaths at each target's latest revision that no result accounts for."""
    targets: defaultdict[str, set[str]] = defaultdict(set)
    for evidence in parts:
        for site in evidence.sites:
            for run in site.latest_runs:
                for problem in filter(None, (ending.problem for ending in run.exits)):
                    targets[problem].add(run.target)
        for history in evidence.each_history():
            if len(stray_deaths(history)) > 1:
                problem = f"A process died more than once in {history.test}, which survives when it runs alone."
                targets[problem].add(history.target)
    return [Trouble(problem, tuple(sorted(names))) for problem, names in targets.items()]


def _missing_targets(evidence: Evidence, runs: list[Run]) -> list[str]:
    heard: set[str] = set()
    for run in runs:
        heard.update(each_value(run.header.facts.get("target")))
    return [target for target in evidence.registry.manifest.targets if target not in heard]
