"""What one process under `skipper exec` keeps for all of its unittest runs."""

import os
import unittest
from pathlib import Path

from pytest_skipper.runtime.case import Case, case_of_module, case_of_test
from pytest_skipper.runtime.registry import AppliedRegistry
from pytest_skipper.runtime.run_writer import OwnExit
from pytest_skipper.unittest import naming
from pytest_skipper.unittest.black_box import process_name
from pytest_skipper.unittest.handover import Handover
from skip_registry.model.test_id import TestId
from skip_registry.store.discovery import nearest


class Process:
    """Finds each file's registry, as the pytest plugin does, and opens it once."""

    def __init__(self, handover: Handover) -> None:
        self.handover = handover
        self.pid = os.getpid()
        self.name = process_name(self.pid)
        self.own_exit = OwnExit(self.name)
        #: Where a script's relative path starts. The tests may change the working directory.
        self._start = Path.cwd()
        self._by_folder: dict[Path, AppliedRegistry] = {}
        self._by_file: dict[Path, AppliedRegistry | None] = {}

    def test_case(self, test: unittest.TestCase) -> Case | None:
        """None if no registry is about the test."""
        found = naming.whereabouts(test)
        registry = self._registry_of(found.file) if found else None
        if found is None or registry is None:
            return None
        test_id = TestId(registry.relative(self._start / found.file), found.names)
        return case_of_test(registry, test_id, type(test))

    def module_case(self, file: Path) -> Case | None:
        registry = self._registry_of(file)
        return case_of_module(registry, self._start / file) if registry else None

    def _registry_of(self, file: Path) -> AppliedRegistry | None:
        if file not in self._by_file:
            folder = self._folder_of(self._start / file)
            self._by_file[file] = self._open(folder) if folder else None
        return self._by_file[file]

    def _folder_of(self, file: Path) -> Path | None:
        if self.handover.registry:
            return Path(self.handover.registry)
        return nearest(file.resolve().parent) or nearest(Path(self.handover.cwd))

    def _open(self, folder: Path) -> AppliedRegistry:
        if folder not in self._by_folder:
            cache = Path(self.handover.cache) if self.handover.cache else None
            self._by_folder[folder] = AppliedRegistry(folder, self.handover.settings, cache)
        return self._by_folder[folder]
