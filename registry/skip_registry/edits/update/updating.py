"""Plans a whole update. Nothing here writes a file or reads the clock."""

from collections.abc import Sequence
from typing import NamedTuple

from skip_registry.analysis.source import Sources
from skip_registry.edits.merging import merged_registry
from skip_registry.edits.update.log import Did, Log
from skip_registry.edits.update.options import Options
from skip_registry.edits.update.planning import make_plans, plan_round
from skip_registry.edits.update.pruning import (
    drop_emptied_selectors,
    drop_gone_selectors,
    follow_renames,
    with_successors,
)
from skip_registry.edits.update.workspace import Workspace
from skip_registry.findings.successors import SourceHistory
from skip_registry.results.evidence import Evidence, Git, weigh
from skip_registry.results.run import Run
from skip_registry.store.registry import Registry

_MOST_ROUNDS = 4


class Update(NamedTuple):
    #: The registry with the edits made.
    registry: Registry
    #: By the registry as it was.
    evidence: Evidence
    log: Log

    def summary(self) -> list[str]:
        """What was done, what was left undone and why, and what didn't count."""
        return self.log.summary(self.evidence.notes())

    def commit_message(self) -> str:
        return self.log.commit_message(self.evidence.runs)


def plan_update(
    registry: Registry,
    runs: Sequence[Run],
    git: Git,
    options: Options,
    *,
    sources: Sources | None = None,
    source_history: SourceHistory | None = None,
) -> Update:
    """The tests' `sources` are by default those on disk. Their history helps to find a renamed test."""
    weighed = weigh(registry, runs, git, trust=options.trust, sources=sources)
    log = Log()
    renamed = follow_renames(weighed, source_history, log, prune=options.prune)
    evidence = with_successors(weighed, renamed)

    # One edit can make room for another, as when a skip goes and uncovers an xfail. The next update must find none.
    for _ in range(_MOST_ROUNDS):
        work = plan_round(evidence, options, log, renamed)
        if work.has_edits:
            evidence = evidence.under(merged_registry(work.draft))
        if not _call_for_more(evidence, work.unsettled, options):
            break
    if Did.GONE in log.done:
        evidence = evidence.under(drop_gone_selectors(evidence, weighed.unmatched))
    return Update(drop_emptied_selectors(evidence, log), weighed, log)


def _call_for_more(evidence: Evidence, edited: set[str], options: Options) -> bool:
    """Whether the tests that were just edited call for another edit. Looking at only those is much faster."""
    if not edited:
        return False
    work = Workspace(evidence.about(edited), Log())
    make_plans(work, options)
    return bool(work.plans)
