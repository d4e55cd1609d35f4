"""Tells the recorder what was collected, by which `skipper update` knows the tests that no longer exist."""

from collections import defaultdict
from collections.abc import Generator

import pytest

from pytest_skipper.compat import torch_tests
from pytest_skipper.runtime.case import Case
from pytest_skipper.runtime.registry import AppliedRegistry
from pytest_skipper.session.context import RunContext
from pytest_skipper.session.naming import class_of, id_of
from pytest_skipper.session.stand_ins import ImportItem
from pytest_skipper.session.stash import WITHHELD, case_of
from skip_registry.model.test_id import split_params
from skip_registry.results.schema import Collection


class Inventory:
    """It fills up during the collection, and is sent and emptied when that finishes."""

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._option = context.config.option
        #: Every item that a collector made, whether it was selected or not.
        self._found: list[pytest.Item] = []
        #: The classes that were found, and whose own tests haven't been collected.
        self._unopened: dict[pytest.Collector, None] = {}
        self._collections: defaultdict[AppliedRegistry, Collection] = defaultdict(Collection)

    def add_report(self, collector: pytest.Collector, report: pytest.CollectReport) -> None:
        if report.passed:
            self._unopened.pop(collector, None)
        is_in_file = any(isinstance(node, pytest.File) for node in collector.listchain())
        for node in report.result:
            if isinstance(node, pytest.Item):
                self._found.append(node)
            elif is_in_file:
                self._unopened[node] = None

    def add_searched(self, module: Case) -> None:
        # With --last-failed, pytest answers for a module without importing it.
        if not getattr(self._option, "lf", False):
            self._collections[module.registry].files.append(module.id)

    def add_broken(self, module: Case) -> None:
        """A module that fails to import has a result, as a test does."""
        self._collections[module.registry].tests.append(module.id)

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        """Start the results now, so that a run which dies while it collects is known to be unfinished."""
        if not self._context.outbox.reports_for_workers:
            for registry in self._context.registries.values():
                self._context.open_results(registry)
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        runs_tests = not (self._option.collectonly or getattr(self._option, "setuponly", False))
        selected = dict.fromkeys(session.items) if runs_tests else {}
        for item in dict.fromkeys(self._found) | selected:
            if registry := self._context.registry_of(item.path):
                self._add_item(item, registry, is_selected=item in selected)
        for collector in self._unopened:
            if registry := self._context.registry_of(collector.path):
                self._collections[registry].closed.append(str(id_of(collector, registry)))

        for registry, collection in self._collections.items():
            # Repetitions of a test, and the stand-ins of a module, share an id.
            collection.tests = list(dict.fromkeys(collection.tests))
            self._context.open_results(registry)
            self._context.outbox.collected(registry.key, collection)
        self._found.clear()
        self._unopened.clear()
        self._collections.clear()

    def _add_item(self, item: pytest.Item, registry: AppliedRegistry, *, is_selected: bool) -> None:
        case = item.case if isinstance(item, ImportItem) else case_of(item)
        if case:
            test, origin = case.id, tuple(case.test.origin)
        else:
            withheld = item.stash.get(WITHHELD, None)
            test = withheld.test if withheld else str(id_of(item, registry))
            origin = _origin(item)
        collection = self._collections[registry]
        (collection.tests if is_selected else collection.deselected).append(test)
        if origin:
            collection.origins[test] = origin


def _origin(item: pytest.Item) -> tuple[str, ...]:
    cls = class_of(item)
    generated = torch_tests.generated(cls, split_params(item.name)[0]) if cls else None
    return generated.origin if generated else ()
