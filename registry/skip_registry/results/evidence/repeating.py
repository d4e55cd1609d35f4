"""Says which tests are worth running again tonight, so that a repeat spends no hardware time on the others."""

from collections.abc import Sequence
from dataclasses import replace

from skip_registry.results.evidence.history import History
from skip_registry.results.evidence.local_git import LocalGit
from skip_registry.results.evidence.weighing import as_seen, weigh
from skip_registry.results.run import Run
from skip_registry.results.schema import Exit
from skip_registry.store.registry import Registry


def could_change_an_edit(registry: Registry, runs: Sequence[Run]) -> set[str]:
    """The tests of the last run whose next result could change what `update` does. That run may still be going on."""
    *earlier, current = runs
    current = _as_if_it_ends_well(current)
    evidence = weigh(registry, [*earlier, current], LocalGit(registry.folder))
    if all(run.header.id != current.header.id for run in evidence.runs):
        evidence = as_seen(registry, [current])  # It doesn't count here, but `update` may run somewhere else.
    evidence = evidence.about(current.notable_tests)
    return {
        history.name
        for history in evidence.each_history()
        if any(run.header.id == current.header.id for run in history.runs) and attempts_wanted(history)
    }


def attempts_wanted(history: History) -> int:
    """How many more attempts on this build could still change an edit."""
    if history.latest is None:
        return 0
    if history.decision.disables:
        has_failed = any(history.is_failure(result) for _, result in history.recent)
        could_be_fixed = history.verdict(history.latest.result) == "newly_passing" and not has_failed
        if could_be_fixed:
            return max(0, history.passes_needed - history.passes)
    run, result = history.latest
    if history.guards_a_death and result.outcome == "failed" and history.body_ran(result):
        return int(run.died_after(result))  # It would lift the skip, if only its process had exited cleanly.
    # A failure that has no entry yet is listed as flaky if it ever passes, and signed better if it fails again.
    is_to_be_listed = history.standing in ("new_failure", "changed_failure")
    return int(is_to_be_listed and result.outcome == "failed")


def _as_if_it_ends_well(run: Run) -> Run:
    """A process that is still at work has no exit yet."""
    running = {result.process for result in run.results} - {ending.process for ending in run.exits}
    return replace(run, exits=[*run.exits, *(Exit(process, clean=True) for process in running if process)])
