"""Puts commits, and the runs that were made at them, in order."""

from collections.abc import Iterable, Sequence

from skip_registry.results.evidence.git import Git
from skip_registry.results.run import Run


class Lineage:
    """Which of some commits are ancestors of which. It knows only those that HEAD descends from."""

    def __init__(self, git: Git, commits: Iterable[str | None]) -> None:
        """It is fastest if older commits come first."""
        wanted = dict.fromkeys(filter(None, commits))
        self._parents = git.parents(wanted) if wanted else {}
        self._commits = {commit for commit in wanted if commit in self._parents}
        self._ancestors: dict[str, set[str]] = {}
        for commit in wanted:
            if commit in self._commits:
                self._ancestors[commit] = self._find_ancestors(commit)

    def _find_ancestors(self, commit: str) -> set[str]:
        found: set[str] = set()
        seen = {commit}
        waiting = [commit]
        while waiting:
            for parent in self._parents.get(waiting.pop(), ()):
                if parent in seen:
                    continue
                seen.add(parent)
                if parent in self._ancestors:
                    found |= self._ancestors[parent]
                else:
                    waiting.append(parent)
        return found | (seen & self._commits)

    def leads_to_head(self, commit: str) -> bool:
        return commit in self._commits

    def includes(self, later: str | None, earlier: str | None) -> bool:
        """Whether one commit is the other or descends from it. Where that isn't known, time has the last word."""
        if later not in self._ancestors or earlier not in self._ancestors:
            return True
        return earlier in self._ancestors[later]

    def in_order(self, runs: Sequence[Run]) -> list[Run]:
        """The runs by time, except that none comes after a run at a later commit, as a rerun of an old job would."""
        first_run: dict[str | None, str] = {}
        for run in sorted(runs, key=lambda run: run.header.id):
            first_run.setdefault(run.header.commit, run.header.id)

        superseded_at: dict[str | None, str] = {}
        for commit, time in first_run.items():
            for ancestor in self._ancestors.get(commit or "", ()):
                if ancestor != commit:
                    superseded_at.setdefault(ancestor, time)

        def position(run: Run) -> tuple[str, int, str]:
            commit, time = run.header.commit, run.header.id
            depth = len(self._ancestors.get(commit or "", ()))
            return min(time, superseded_at.get(commit, time)), depth, time

        return sorted(runs, key=position)
