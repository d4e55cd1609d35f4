"""What changed, over any number of runs, shards and targets."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from skip_registry.analysis.source import Sources
from skip_registry.model.result import FAILING, Result
from skip_registry.results.coverage import Coverage
from skip_registry.results.replay import declared_target, redecide
from skip_registry.results.run import Run
from skip_registry.signatures.fitting import describe
from skip_registry.store.registry import Registry
from skip_registry.verdict import judge

Item = dict[str, Any]
Attempt = tuple[Run, Result, str]

LISTS = (
    "newly_passing",
    "changed_failures",
    "new_failures",
    "fell_back",
    "not_exercised",
    "flaky",
    "unmatched",
    "unfinished",
    "missing_targets",
)
#: The lists that need someone to act.
ALARMING = ("newly_passing", "changed_failures", "new_failures", "unfinished", "missing_targets")
_QUIET = frozenset({"passed", "skipped", "xfailed", "still_failing"})


@dataclass
class Report:
    lists: dict[str, list[Item]] = field(default_factory=lambda: {name: [] for name in LISTS})
    verdicts: Counter[str] = field(default_factory=Counter)
    #: Passes by how much of their work the backend ran: all, part, none or unobserved.
    passes: Counter[str] = field(default_factory=Counter)
    targets: list[str] = field(default_factory=list)
    runs: int = 0

    @property
    def is_clean(self) -> bool:
        return not any(self.lists[name] for name in ALARMING)


def build_report(runs: list[Run], registry: Registry | None, *, expect_all_targets: bool) -> Report:
    """With a registry, results are judged by it as it is now. Without one, they keep their recorded verdicts."""
    report = Report(targets=sorted({run.target for run in runs}), runs=len(runs))
    verdicts = {run: _verdicts(run, registry) for run in runs}
    notable: set[str] = set()
    for run, judged in verdicts.items():
        report.verdicts.update(judged)
        report.passes.update([result.usage or "unobserved" for result in run.results if result.outcome == "passed"])
        notable.update([r.test for r, v in zip(run.results, judged, strict=True) if v not in _QUIET or r.fallbacks])
    attempts: defaultdict[str, list[Attempt]] = defaultdict(list)
    for run, judged in verdicts.items():
        for result, verdict in zip(run.results, judged, strict=True):
            if result.test in notable:
                attempts[result.test].append((run, result, verdict))
    for test in sorted(attempts):
        for name, item in _findings(attempts[test], registry):
            report.lists[name].append({"test": test, **item})
    report.lists["unfinished"] = [item for run in runs if not run.finished for item in _unfinished(run)]
    if registry:
        report.lists["unmatched"] = [
            {"selector": str(listing.selector), "file": registry.shown(listing.entry.file), "line": listing.line}
            for listing in Coverage(registry, runs, Sources(registry.root)).unmatched()
        ]
        if expect_all_targets:
            heard = {declared_target(registry.manifest, run) for run in runs}
            report.lists["missing_targets"] = [{"target": t} for t in registry.manifest.targets if t not in heard]
    return report


def _verdicts(run: Run, registry: Registry | None) -> list[str]:
    if registry is None or run.header.digest == registry.digest:
        return [result.verdict for result in run.results]
    verdicts: list[str] = []
    for result in run.results:
        decision = redecide(registry, run, result)
        # A condition that the run had no reason to look at can't be replayed.
        is_open = decision.undecided and not decision.applied
        verdicts.append(result.verdict if is_open else judge(decision, result, registry.manifest.policy))
    return verdicts


def _findings(attempts: list[Attempt], registry: Registry | None) -> Iterator[tuple[str, Item]]:
    def having(*verdicts: str) -> list[Attempt]:
        return [attempt for attempt in attempts if attempt[2] in verdicts]

    def setting(attempt: Attempt) -> object:
        run, result, _ = attempt
        return run.build, *run.header.facts.items(), *(result.facts or {}).items()

    def targets(some: list[Attempt]) -> list[str]:
        return sorted({run.target for run, _, _ in some})

    def item(some: list[Attempt], **details: Any) -> Item:
        result = some[-1][1]
        details |= {"failure": str(result.failures[0]), "outcome": result.outcome} if result.failures else {}
        return {**_entries(some, registry), "targets": targets(some), **details}

    failing = [attempt for attempt in attempts if attempt[1].outcome in FAILING]
    mixed = set(map(setting, failing)) & set(map(setting, having("passed", "newly_passing")))
    if flaky := [a for a in failing if setting(a) in mixed] + [a for a in attempts if a[1].outcome == "unconfirmed"]:
        yield "flaky", item(flaky)
    if passing := [attempt for attempt in having("newly_passing") if setting(attempt) not in mixed]:
        usage = passing[-1][1].usage or "unobserved"
        yield "newly_passing", item(passing, passes_on=targets(passing), fails_on=targets(failing), usage=usage)
    if changed := having("changed_failure"):
        yield "changed_failures", item(changed)
    if new := [attempt for attempt in having("failed") if setting(attempt) not in mixed]:
        yield "new_failures", item(new)
    if fallen := [a for a in attempts if a[1].outcome == "passed" and a[1].fallbacks and a[2] != "newly_passing"]:
        fallbacks = dict.fromkeys(fallback for _, result, _ in fallen for fallback in result.fallbacks)
        details = [fallback._asdict() for fallback in fallbacks]
        yield "fell_back", item(fallen, listed=bool(having("fell_back")), usage=fallen[-1][1].usage, fallbacks=details)
    if idle := [attempt for attempt in having("not_exercised") if attempt[1].outcome != "unconfirmed"]:
        yield "not_exercised", item(idle)


def _entries(attempts: list[Attempt], registry: Registry | None) -> Item:
    """The first entry's place and reason, and under `entries` those of all."""
    found: dict[object, Item] = {}
    for run, result, _ in attempts:
        if registry:
            for listing in redecide(registry, run, result).deciding:
                entry = listing.entry
                place = {"file": registry.shown(entry.file), "line": listing.line, "reason": entry.reason}
                found[entry.number, listing.line] = place | (
                    {} if entry.is_skip else {"expected": describe(entry.signature)}
                )
        else:
            for file, _, line in (recorded.rpartition(":") for recorded in result.entries):
                found[file, line] = {
                    "file": f"{run.header.registry}/{file}",
                    "line": int(line) if line.isdecimal() else 0,
                }
    entries = list(found.values())
    return {**entries[0], "entries": entries} if entries else {}


def _unfinished(run: Run) -> Iterator[Item]:
    where = {"results": run.file, "targets": [run.target]}
    yield {**where, "lost": len(run.lost), "partial": run.cut_off}
    for test in run.lost:
        yield {"test": test, **where}
