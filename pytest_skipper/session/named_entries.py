"""`--skipper-only`: runs just the tests of the entries that it names."""

import os
from pathlib import Path

import pytest

from pytest_skipper.runtime.registry import AppliedRegistry
from pytest_skipper.session.context import RunContext
from pytest_skipper.session.stash import case_of
from skip_registry.errors import SkipperError
from skip_registry.model.entry import Entry
from skip_registry.model.selector import Selector
from skip_registry.store.entry_reference import find_entries


class NamedEntries:
    """The entries are looked for in the registries that pytest's arguments have led to."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        #: One of the named entries' selectors for each path, which is enough to tell which files matter.
        self._selectors: dict[AppliedRegistry, dict[str | None, Selector]] = {}
        for reference in context.config.getoption("skipper_only"):
            self._find(reference)

    def _find(self, reference: str) -> None:
        problem: str | None = "there is no registry here."
        for registry in self._context.registries.values():
            try:
                entries = find_entries(reference, registry.compiled.all_entries(), registry.folder)
            except SkipperError as error:
                problem = problem and str(error)
            else:
                problem = None
                self._add(registry, entries)
        if problem:
            raise pytest.UsageError(f"--skipper-only: {problem}")

    def _add(self, registry: AppliedRegistry, entries: list[Entry]) -> None:
        by_path = self._selectors.setdefault(registry, {})
        for entry in entries:
            registry.named_entries.add(entry.number)
            for listing in registry.compiled.listings_of(entry):
                by_path[listing.selector.path] = listing.selector

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """A module that holds none of the tests isn't even imported. That could take long, or fail."""
        if collection_path.suffix != ".py" or collection_path.name == "__init__.py" or os.path.isdir(collection_path):
            return None
        registry = self._context.registry_of(collection_path)
        if registry is None or registry not in self._selectors:
            return True
        path = registry.relative(collection_path)
        may_hold_one = any(selector.may_be_in(path) for selector in self._selectors[registry].values())
        return None if may_hold_one else True

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_modifyitems(self, config: pytest.Config, items: list[pytest.Item]) -> None:
        named, others = [], []
        for item in items:
            case = case_of(item)
            if case and case.is_named:
                named.append(item)
            else:
                others.append(item)
        config.hook.pytest_deselected(items=others)
        items[:] = named
