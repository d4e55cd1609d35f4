"""Finds and reads the results that a command is to use."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_skipper.cli.progress import progress
from pytest_skipper.cli.pytest_settings import CONFIG_FILES, pytest_settings
from skip_registry.errors import SkipperError
from skip_registry.memory import without_gc
from skip_registry.store.discovery import has_manifest
from skip_registry.wording import shown

if TYPE_CHECKING:
    from skip_registry.results.coverage import Coverage
    from skip_registry.results.evidence import Evidence
    from skip_registry.results.run import Run
    from skip_registry.store.registry import Registry


def last_run(folder: Path) -> list[Path]:
    """The files of the last run, from pytest's cache."""
    from skip_registry.results.schema import SUFFIX
    from skip_registry.results.writer import LAST_RUN, batch_of

    files: set[Path] = set()
    for cache in _caches(folder):
        files.update((cache / "d" / "skipper" / LAST_RUN).glob(f"*{SUFFIX}"))
    latest = max(map(batch_of, files), default=None)
    return sorted(file for file in files if batch_of(file) == latest)


def _caches(folder: Path) -> list[Path]:
    """Where pytest may have put its cache. That depends on its rootdir, and so on how it was started."""
    cwd = Path.cwd()
    upwards = (cwd, *cwd.parents)
    project = next((top for top in upwards if folder.is_relative_to(top)), cwd)
    candidates = [top / ".pytest_cache" for top in (*upwards, folder.parent)]
    candidates += folder.parent.glob("*/.pytest_cache")  # A folder with settings of its own can be the rootdir.
    caches = [cache for cache in candidates if cache.is_relative_to(project) or _is_rootdir(cache.parent)]
    configured = pytest_settings().cache
    return [configured, *caches] if configured else caches


def _is_rootdir(folder: Path) -> bool:
    return any((folder / name).exists() for name in CONFIG_FILES)


def read_all(paths: Sequence[Path] | None, folder: Path, *, required: bool = True) -> list[Run]:
    """Every run in the named files and folders, or else the last run, be it this registry's or not."""
    from skip_registry.results.reader import read_runs

    with without_gc(), progress("Reading results") as on_progress:
        runs = read_runs(paths or last_run(folder), brief=True, on_progress=on_progress)
    if required and not runs:
        raise _no_results(paths, folder)
    return runs


def read_results(paths: Sequence[Path] | None, folder: Path, *, required: bool = True) -> list[Run]:
    """The runs of this registry, whether they count as evidence or not."""
    from skip_registry.results.evidence import LocalGit
    from skip_registry.results.evidence.admission import Ownership

    runs = read_all(paths, folder, required=required)
    ownership = Ownership(folder, LocalGit(folder))
    foreign = {run: objection for run in runs if (objection := ownership.check(run))}
    if required and len(foreign) == len(runs):
        raise SkipperError("\n  ".join(["there are no results for this registry.", *map(str, foreign.values())]))
    return [run for run in runs if run not in foreign]


def _no_results(paths: Sequence[Path] | None, folder: Path) -> SkipperError:
    where = f"in {', '.join(map(shown, paths))}" if paths else "from a last run"
    first = "Run pytest first" if has_manifest(folder) else "With no registry, get them with `skipper run`"
    return SkipperError(f"there are no results {where}. {first}, or name what --skipper-results wrote.")


def evidence_of(registry: Registry, paths: Sequence[Path] | None, *, required: bool = True) -> Evidence:
    """What the named results, or else the last run's, prove about the registry."""
    from skip_registry.results.evidence import LocalGit, weigh

    return weigh(registry, read_all(paths, registry.folder, required=required), LocalGit(registry.folder))


def coverage_of(registry: Registry, paths: Sequence[Path] | None) -> Coverage | None:
    """The tests that the named results collected, for a command that needs their names and draws no conclusion."""
    from skip_registry.analysis.source import Sources
    from skip_registry.results.coverage import Coverage

    return Coverage(registry, read_results(paths, registry.folder), Sources(registry.root)) if paths else None
