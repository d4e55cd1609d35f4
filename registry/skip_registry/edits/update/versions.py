"""Finds the one package that separates builds which disagree, and the condition that it becomes."""

from collections.abc import Hashable, Mapping
from itertools import groupby

from packaging.version import InvalidVersion, Version

from skip_registry.model.version import meets
from skip_registry.results.evidence import History


def separating_package(outcomes: Mapping[History, Hashable]) -> str | None:
    """The package whose version alone tells what each build's outcome is. If several would do, none is guessed."""
    packages = [name for name in next(iter(outcomes)).build if _separates(name, outcomes)]
    return packages[0] if len(packages) == 1 else None


def _separates(package: str, outcomes: Mapping[History, Hashable]) -> bool:
    by_version: dict[str | None, Hashable] = {}
    return all(by_version.setdefault(history.build[package], it) == it for history, it in outcomes.items())


def specifiers(outcomes: Mapping[str, Hashable]) -> dict[str, str]:
    """For each version, a specifier that it meets, and that no version with another outcome does.

    Neighbours with one outcome share a range, and the outer ranges are open: what an upgrade fixed or broke stays so.
    """
    try:
        ordered = sorted(outcomes, key=Version)
    except InvalidVersion:
        return {}
    blocks = [list(block) for _, block in groupby(ordered, outcomes.__getitem__)]
    starts = [Version(block[0]).public for block in blocks]
    found = {}
    for number, block in enumerate(blocks):
        bounds = [f">={starts[number]}"] if number > 0 else []
        bounds += [f"<{start}" for start in starts[number + 1 : number + 2]]
        span = ",".join(bounds) or ">=0"
        is_exact = all(meets(span, version) == (version in block) for version in ordered)
        # A range can't tell 2.9.0+cpu from 2.9.0+cu130, nor a release from its own nightly builds.
        found.update({version: span if is_exact else f"==={version}" for version in block})
    return found


def release_of(version: str) -> str | None:
    """The specifier for just this release, its nightly builds included."""
    try:
        return Version(version).base_version
    except InvalidVersion:
        return None
