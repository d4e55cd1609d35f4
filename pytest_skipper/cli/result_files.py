"""Finds and reads the results that a command is to use."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_skipper.cli.pytest_settings import CONFIG_FILES, pytest_settings
from skip_registry.errors import SkipperError
from skip_registry.memory import without_gc
from skip_registry.store.discovery import has_manifest
from skip_registry.wording import shown

if TYPE_CHECKING:
    from skip_registry.results.coverage import Coverage
    from skip_registry.results.run import Run
    from skip_registry.store.registry import Registry


def last_run(folder: Path) -> list[Path]:
    """The files of the last run, from pytest's cache."""
    from skip_registry.results.schema import SUFFIX
    from skip_registry.results.writer import LAST_RUN, batch_of

    cwd = Path.cwd()
    caches = [pytest_settings().cache, *(top / ".pytest_cache" for top in (cwd, *cwd.parents, folder.parent))]
    # A folder with settings of its own can be pytest's rootdir, and so hold the cache.
    caches += folder.parent.glob("*/.pytest_cache")
    project = next((top for top in (cwd, *cwd.parents) if folder.is_relative_to(top)), cwd)
    files = [
        file
        for cache in caches
        if cache and (cache == caches[0] or cache.is_relative_to(project) or _is_rootdir(cache.parent))
        for file in (cache / "d" / "skipper" / LAST_RUN).glob(f"*{SUFFIX}")
    ]
    return sorted({file for file in files if batch_of(file) == max(map(batch_of, files))})


def _is_rootdir(folder: Path) -> bool:
    return any((folder / name).exists() for name in CONFIG_FILES)


def read_results(paths: Sequence[Path] | None, folder: Path, *, required: bool = True) -> list[Run]:
    from skip_registry.results.reader import read_runs

    with without_gc():
        runs = read_runs(paths or last_run(folder))

    @cache
    def is_foreign(name: str) -> bool:
        """A run over several registries writes a file for each, named by its path from the checkout's top."""
        top = next((top for top in reversed(folder.parents) if name and has_manifest(top / name)), None)
        return top is not None and (top / name).resolve() != folder.resolve()

    runs = [run for run in runs if not is_foreign(run.header.registry)]
    if required and not runs:
        where = f"in {', '.join(map(shown, paths))}" if paths else "from a last run"
        first = "Run pytest first" if has_manifest(folder) else "With no registry, get them with `skipper run`"
        raise SkipperError(f"there are no results {where}. {first}, or name what --skipper-results wrote.")
    return runs


def coverage_of(registry: Registry, paths: Sequence[Path] | None) -> Coverage | None:
    from skip_registry.analysis.source import Sources
    from skip_registry.results.coverage import Coverage

    return Coverage(registry, read_results(paths, registry.folder), Sources(registry.root)) if paths else None
