"""Tells from pytest's arguments whether a run is one part of a suite that is split by files or by ids."""

import os
from pathlib import Path

import pytest

from pytest_skipper.runtime.registry import AppliedRegistry
from skip_registry.model.selector import Selector


class Shard:
    def __init__(self, config: pytest.Config, registry: AppliedRegistry) -> None:
        self._root = registry.root
        paths = [config.invocation_params.dir / argument for argument in config.args]
        #: The files and folders that were collected whole. An argument that names tests is no path.
        self._whole = [path.resolve() for path in paths if os.path.exists(path)]
        self._has_only_folders = all(map(os.path.isdir, paths))

    def may_lack(self, selector: Selector) -> bool:
        """Whether the selector may match a test that exists, but that this run wasn't told to collect."""
        if selector.path is None or "*" in selector.path:
            return not self._has_only_folders
        path = Path(self._root, selector.path).resolve()
        return path.exists() and not any(map(path.is_relative_to, self._whole))
