"""Tells builds that run side by side, such as a stable and a nightly torch, from builds that follow each other."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from skip_registry.model.result import Result
from skip_registry.results.run import Packages, Revision, Run


def split_by_build(runs: Sequence[Run], results: Sequence[Result]) -> list[list[int]]:
    """The positions of one test's attempts, in one list for each build that is still in use.

    An earlier build's attempts go to the builds that are most like it, so that passes add up across upgrades.
    """
    by_revision: dict[Revision, dict[Packages, list[int]]] = {}
    for position, run in enumerate(runs):
        builds = by_revision.pop(run.revision, {})  # A revision stands where its last run does.
        builds.setdefault(run.packages, []).append(position)
        by_revision[run.revision] = builds

    revisions = list(by_revision.values())
    lines = [_Line(build) for build in _builds_in_use(revisions, results)]
    while revisions:
        builds = revisions.pop()
        heirs = tuple(line.oldest for line in lines)
        for line in lines:
            # A build that ran both before and after another was not replaced by it.
            if line.oldest in builds or not any(line.oldest in earlier for earlier in revisions):
                line.extend_back(builds, heirs)
    return [sorted(line.positions) for line in lines]


@dataclass
class _Line:
    """A build and its forebears, found from the newest back."""

    oldest: Packages
    positions: list[int] = field(default_factory=list)
    #: The builds that have run beside it.
    rivals: set[Packages] = field(default_factory=set)

    def extend_back(self, builds: dict[Packages, list[int]], heirs: tuple[Packages, ...]) -> None:
        """Take in one earlier revision's attempts, on the builds that are more like this line than like the others."""
        candidates = tuple(it for it in builds if it not in self.rivals and self.oldest in _most_alike(it, heirs))
        forebears = _most_alike(self.oldest, candidates)
        self.rivals.update(build for build in builds if build not in forebears)
        for forebear in forebears:
            self.positions += builds[forebear]
            self.oldest = forebear


def _builds_in_use(revisions: list[dict[Packages, list[int]]], results: Sequence[Result]) -> tuple[Packages, ...]:
    """The builds of the latest revision, and any that disagreed with them before and may only be late."""
    *earlier, latest = revisions
    if not earlier:
        return tuple(latest)
    *oldest, previous = earlier
    absent = [build for build in previous if build not in latest]

    def outcomes(positions: list[int]) -> set[str]:
        return {results[position].outcome for position in positions}

    def ever_disagreed(build: Packages) -> bool:
        """A flaky test's one lucky night doesn't make two builds alike."""
        for builds in earlier:
            beside = [builds[other] for other in latest if other in builds]
            if build in builds and any(outcomes(builds[build]) != outcomes(positions) for positions in beside):
                return True
        return False

    ran_side_by_side = len(previous) > len(latest)
    if ran_side_by_side:
        disagreed = len({frozenset(outcomes(positions)) for positions in previous.values()}) > 1
        return (*latest, *absent) if disagreed else (*latest, *filter(ever_disagreed, absent))
    take_turns = len(absent) == len(previous) and any(build in builds for builds in oldest for build in latest)
    if take_turns:
        latest_outcomes = [outcomes(positions) for positions in latest.values()]
        differing = [build for build in absent if outcomes(previous[build]) not in latest_outcomes]
        return (*latest, *(build for build in absent if build in differing or ever_disagreed(build)))
    return tuple(latest)


@lru_cache(maxsize=1 << 12)
def _most_alike(build: Packages, others: tuple[Packages, ...]) -> list[Packages]:
    distances = {other: len(build ^ other) for other in others}
    return [other for other, distance in distances.items() if distance == min(distances.values())]
