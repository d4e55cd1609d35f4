"""Plans a whole update, and words it for the terminal and for a commit."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from skip_registry.analysis.source import Sources
from skip_registry.edits.draft import Draft
from skip_registry.edits.update.evidence import Evidence
from skip_registry.edits.update.planning import Planner
from skip_registry.errors import SkipperError
from skip_registry.escaping import one_line
from skip_registry.findings.successors import Successors
from skip_registry.results.coverage import Coverage
from skip_registry.results.run import Run
from skip_registry.store.loader import load
from skip_registry.store.registry import Registry
from skip_registry.wording import count

_MOST_ROUNDS = 4
_SHOWN = 20
_IN_A_COMMIT = 100


class Update(NamedTuple):
    result: Registry
    #: Under each heading: what was done and on what evidence, and what was left undone.
    done: dict[str, list[str]]
    left: dict[str, list[str]]


def plan_update(registry: Registry, runs: list[Run], *, add: bool, accept_changed: bool, prune: bool) -> Update:
    done: defaultdict[str, list[str]] = defaultdict(list)
    left: dict[str, list[str]] = {}
    registry = _settle_unmatched(registry, runs, done if prune else left, apply=prune)
    # One edit can make room for another, as when a skip goes and uncovers an xfail. The next update must find none.
    for _ in range(_MOST_ROUNDS):
        plan = Planner(Evidence(registry, runs), add=add, accept_changed=accept_changed).run()
        if not plan.done:
            break
        for heading, lines in plan.done.items():
            done[heading] += lines
        registry = load(registry.folder, plan.draft.snapshot())
    return Update(registry, done, {f"Left alone, as they {why}": tests for why, tests in plan.left.items()} | left)


def _settle_unmatched(registry: Registry, runs: list[Run], notes: dict[str, list[str]], *, apply: bool) -> Registry:
    coverage = Coverage(registry, runs, Sources(registry.root))
    if not (unmatched := coverage.unmatched()):
        return registry
    successors, draft = Successors(coverage, _renames(registry)), Draft(registry)
    for listing in unmatched:
        draft.drop(listing)
        if successor := successors.of(listing):
            draft.list_in(listing.entry, successor, excluded=listing.excluded)
            heading = "renamed" if apply else "Probably renamed (--prune replaces them)"
        else:
            heading = "gone" if apply else "Gone from the suite (--prune removes them)"
        arrow = f" -> {successor}" if successor else ""
        notes.setdefault(heading, []).append(f"{registry.location(listing)}: {listing.selector}{arrow}")
    return load(registry.folder, draft.snapshot()) if apply else registry


def _renames(registry: Registry) -> dict[str, str]:
    from skip_registry.store.repository import Repository

    try:
        return Repository(registry.root).renames(registry.root)
    except SkipperError:  # Without git, the collected names are all there is to go by.
        return {}


def _sections(sections: dict[str, list[str]], most: int) -> Iterator[str]:
    for heading, lines in sections.items():
        lines = list(dict.fromkeys(lines))
        yield f"{heading[0].upper()}{heading[1:]} ({len(lines):,}):"
        yield from (f"  {one_line(line)[:400]}" for line in lines[:most])
        if len(lines) > most:
            yield f"  … and {len(lines) - most:,} more"


def summary(update: Update) -> list[str]:
    return list(_sections(update.done | update.left, _SHOWN))


def commit_message(update: Update, runs: list[Run]) -> str:
    totals = ", ".join(f"{len(set(lines)):,} {heading}" for heading, lines in update.done.items())
    sources = {f"{run.target} at {(run.header.commit or 'an unknown commit')[:17]}": None for run in runs}
    evidence = f"Evidence: {count(len(runs), 'run')}, of {one_line('; '.join(list(sources)[:20]))}."
    body = "\n".join(_sections(update.done, _IN_A_COMMIT))[:60_000]
    return f"Update the test registry: {totals}\n\n{evidence}\n\n{body}"
