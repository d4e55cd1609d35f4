"""The functions of the public API. Programs import them from `skip_registry` itself."""

import os
from collections.abc import Mapping
from pathlib import Path

from skip_registry import decision
from skip_registry.analysis.generated_names import guess
from skip_registry.decision import Decision
from skip_registry.model.condition import fixed
from skip_registry.model.fact import FactValue, show_value
from skip_registry.model.target import target_facts
from skip_registry.model.test_id import TestId
from skip_registry.results.reader import read_runs
from skip_registry.results.run import Run
from skip_registry.store.discovery import FOLDER, nearest
from skip_registry.store.loader import load
from skip_registry.store.registry import Registry
from skip_registry.store.snapshot import require_manifest


def open_registry(folder: str | os.PathLike[str] | None = None) -> Registry:
    """The registry in the folder, by default the nearest `skiplists/` in or above the working directory.

    Raises InvalidInput with every problem in its files, or SkipperError if there is none.
    """
    found = Path(os.path.abspath(folder or nearest(Path.cwd()) or FOLDER))
    return load(require_manifest(found))


def decide(
    registry: Registry,
    test: str | TestId,
    *,
    target: str | None = None,
    facts: Mapping[str, FactValue | None] | None = None,
) -> Decision:
    """What the registry says of a test on a target, or under facts. A fact that neither gives is unknown.

    The test's path starts from the registry's root. The name of a test that torch generated gives its device and dtype.
    A fact whose value is None is known not to be set.
    """
    given = facts or {}
    settings = [f"{name}={show_value(value)}" for name, value in given.items() if value is not None]
    unset = {name: None for name, value in given.items() if value is None}
    known = {**target_facts(registry.manifest, target, settings), **unset}

    test_id = TestId.parse(test) if isinstance(test, str) else test
    guessed, own_facts = guess(test_id)
    return decision.decide(registry.index, test_id if test_id.origin else guessed, fixed({**known, **own_facts}))


def read_results(*paths: str | os.PathLike[str]) -> list[Run]:
    """The runs in these result files and folders, oldest first. Raises InvalidInput for a damaged file."""
    return read_runs(map(Path, paths))
