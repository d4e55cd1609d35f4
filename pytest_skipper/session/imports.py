"""Applies the entries that are about a module's import, and gives a module that wasn't imported a visible outcome."""

from collections.abc import Generator, Mapping

import pytest

from pytest_skipper.compat import pytest_internals
from pytest_skipper.runtime.attempt import Attempt
from pytest_skipper.runtime.case import Case, case_of_module
from pytest_skipper.session.context import RunContext
from pytest_skipper.session.inventory import Inventory
from pytest_skipper.session.stand_ins import FatalImport, ImportItem, stand_ins


class Imports:
    """`fatal_imports` holds the modules whose import has killed or hung a worker, each with that outcome."""

    def __init__(self, context: RunContext, inventory: Inventory, fatal_imports: Mapping[str, str]) -> None:
        self._context = context
        self._inventory = inventory
        self._fatal_imports = fatal_imports
        #: The case of each module that is being imported.
        self._importing: dict[pytest.Collector, Case] = {}

    def _case(self, collector: pytest.Collector) -> Case | None:
        registry = self._context.registry_of(collector.path) if isinstance(collector, pytest.File) else None
        return case_of_module(registry, collector.path) if registry else None

    @pytest.hookimpl(tryfirst=True, specname="pytest_make_collect_report")
    def pytest_make_collect_report_without_import(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        """Keep a module from being imported."""
        case = self._case(collector)
        if case is None:
            return None
        error = None
        if not (case.decision.action == "skip" and case.is_withheld):
            if collector.nodeid not in self._fatal_imports:
                self._importing[collector] = case
                return None
            error = FatalImport(self._fatal_imports[collector.nodeid])
        return pytest.CollectReport(collector.nodeid, "passed", None, stand_ins(collector, case, error))

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if case := self._importing.pop(collector, None):
            if report.passed:
                self._imported(collector, case, report)
            elif report.failed and (error := pytest_internals.collection_error(report)):
                self._failed(collector, case, report, error)
        self._inventory.add_report(collector, report)
        return report

    def _imported(self, module: pytest.Collector, case: Case, report: pytest.CollectReport) -> None:
        self._inventory.add_searched(case)
        listings = case.decision.deciding if case.decision.disables else ()
        # An entry that is also about the module's tests is judged by them.
        if any(listing.entry.during == ("import",) for listing in listings):
            report.result.append(ImportItem.from_parent(module, name="import", case=case))

    def _failed(self, module: pytest.Collector, case: Case, report: pytest.CollectReport, error: BaseException) -> None:
        from pytest_skipper.runtime.display import display

        attempt = Attempt(case)
        examined = attempt.examine(error, "import")
        if attempt.expects(examined) and not self._context.config.getoption("runxfail", False):
            report.outcome = "passed"
            report.longrepr = None
            report.result = stand_ins(module, case, error)
            return
        attempt.add_failures(examined)
        result = attempt.result()
        if notes := display(case, result, attempt.device_problem).text:
            report.longrepr = f"{report.longrepr}\n\n{notes}"
        self._inventory.add_broken(case)
        self._context.open_results(case.registry)
        self._context.outbox.import_failed(case.registry.key, result)
