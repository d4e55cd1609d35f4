"""Decides each test as it is collected, and tells the recorder what was found."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Generator
from itertools import islice
from typing import TYPE_CHECKING, Any

import pytest

from pytest_skipper.compat import pytest_internals
from pytest_skipper.runtime import wording
from pytest_skipper.runtime.attempt import Attempt
from pytest_skipper.runtime.failures import examine
from pytest_skipper.session.imports import FatalImport, ImportItem
from pytest_skipper.session.judging import CASE, WITHHELD, Judging, is_withheld, message
from pytest_skipper.session.suite import Case, Suite
from skip_registry.errors import SkipperError
from skip_registry.memory import without_gc
from skip_registry.results.schema import Collection, encode

if TYPE_CHECKING:
    from pytest_skipper.session.activation import Activation

_TESTS_PER_LINE = 10_000
_DECIDED = pytest.StashKey[bool]()
_SKIP = pytest.mark.skip


class Collecting:
    def __init__(self, activation: Activation) -> None:
        self.activation, self.config = activation, activation.config
        self.judging = Judging(activation)
        supervision = activation.settings.supervision
        self.causes = supervision.causes if supervision else ()
        self.fatal_imports = supervision.fatal_imports if supervision else {}
        self.found: list[pytest.Item] = []
        self.searched: list[pytest.File] = []
        self.unopened: dict[pytest.Collector, None] = {}
        self.broken: list[Case] = []
        self.runs_listed_tests = False

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self) -> Generator[None, object, object]:
        if not self.config.pluginmanager.has_plugin("dsession"):  # Under xdist the workers speak for the run.
            for suite in self.activation.suites.values():
                self.activation.open(suite)
        return (yield)

    @pytest.hookimpl(tryfirst=True, specname="pytest_make_collect_report")
    def pytest_make_collect_report_unimported(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        """Keep a module from being imported."""
        if not isinstance(collector, pytest.Module) or not (suite := self.activation.suite_of(collector.path)):
            return None
        case = self._module_case(suite, collector)
        if case.decision.action == "skip" and is_withheld(case):
            error = None
        elif outcome := self.fatal_imports.get(collector.nodeid):
            error = FatalImport(outcome)
        else:
            return None
        return pytest.CollectReport(collector.nodeid, "passed", None, [self._stand_in(collector, case, error)])

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        if isinstance(collector, pytest.File) and (suite := self.activation.suite_of(collector.path)):
            if not (report.result and isinstance(report.result[0], ImportItem)):
                self._judge_import(suite, collector, report)
        elif report.passed:
            self.unopened.pop(collector, None)
        for node in report.result:
            if isinstance(node, pytest.Item):
                self.found.append(node)
            elif any(isinstance(parent, pytest.File) for parent in node.listchain()[:-1]):
                self.unopened[node] = None
        return report

    def _module_case(self, suite: Suite, module: pytest.File) -> Case:
        if CASE not in module.stash:
            module.stash[CASE] = suite.module_case(module.path)
        return module.stash[CASE]

    def _stand_in(self, module: pytest.File, case: Case, error: BaseException | None) -> pytest.Item:
        item = ImportItem.from_parent(module, name="import", error=error)
        item.stash[CASE] = case
        return item

    def _judge_import(self, suite: Suite, module: pytest.File, report: pytest.CollectReport) -> None:
        case = self._module_case(suite, module)
        if report.passed:
            self.searched.append(module)
            if any(list(listing.entry.during) == ["import"] for listing in case.decision.applied):
                report.result.append(self._stand_in(module, case, None))
        elif report.failed and (error := pytest_internals.collection_error(report)):
            attempt = Attempt(case)
            examined = examine(error, "import")
            if case.decision.applied and attempt.expects(examined) and not self.config.getoption("runxfail", False):
                report.outcome, report.longrepr = "passed", None
                report.result = [self._stand_in(module, case, error)]
                return
            attempt.failures = examined.failures
            if notes := wording.changed_failure(attempt) if case.decision.applied else wording.near_misses(case):
                report.longrepr = "\n".join([str(report.longrepr), "", *notes])
            self.broken.append(case)
            self.activation.open(suite)
            self.activation.send("once", *message(attempt))  # Every xdist worker has this result.

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
        """Mark the tests before `-m` selects among them."""
        self._decide(items)
        yield
        self._decide(items)  # Another plugin may have added some.
        if self.causes:
            rechecked = set(filter(self._is_rechecked, items))
            self.config.hook.pytest_deselected(items=[item for item in items if item not in rechecked])
            items[:] = [item for item in items if item in rechecked]

    def _is_rechecked(self, item: pytest.Item) -> bool:
        return WITHHELD not in item.stash and CASE in item.stash and item.stash[CASE].decision.action == "skip"

    @without_gc()
    def _decide(self, items: list[pytest.Item]) -> None:
        supplied = bool(self.config.hook.pytest_skipper_test_facts.get_hookimpls())
        path = suite = None
        for item in items:
            if _DECIDED in item.stash:
                continue
            item.stash[_DECIDED] = True
            if item.path is not path:
                path, suite = item.path, self.activation.suite_of(item.path)
            if suite is None:
                continue
            try:
                case = item.stash.get(CASE, None) or suite.case(item, supplied)
            except SkipperError as error:
                raise pytest.UsageError(f"Skipper can't decide {item.nodeid}: {error}") from None
            if case.decision.applied:
                self._mark(item, case)
            if WITHHELD not in item.stash or self.activation.is_worker:
                item.stash[CASE] = case

    def _mark(self, item: pytest.Item, case: Case) -> None:
        reason = wording.reason(case)
        if case.decision.action == "xfail":
            # The false condition leaves the verdict to this plugin, while `-m xfail` still finds the test.
            item.add_marker(pytest.mark.xfail(False, reason=reason))
        if is_withheld(case):
            item.add_marker(_SKIP.with_args(reason=reason), append=False)
            item.stash[WITHHELD] = message(Attempt(case), "not_run")
        else:
            self.runs_listed_tests = True

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        # Registered after every conftest.py, these wrap the hooks from the very outside and the very inside.
        manager = self.config.pluginmanager
        if not manager.is_registered(self.judging):
            manager.register(self.judging, "skipper-judging")
        if self.runs_listed_tests and not manager.has_plugin("skipper-settling"):
            from pytest_skipper.session.settling import Settling

            manager.register(Settling(self.judging), "skipper-settling")
        self._report_collection(session)

    def _report_collection(self, session: pytest.Session) -> None:
        option = self.config.option
        selected = {} if option.collectonly or getattr(option, "setuponly", False) else dict.fromkeys(session.items)
        found: defaultdict[Suite, defaultdict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
        for item in {**dict.fromkeys(self.found), **selected}:
            if case := item.stash.get(CASE, None):
                suite, text, origin = case.suite, case.id, case.test.origin
            elif owner := self.activation.suite_of(item.path):
                test = owner.identify(item)[0]
                suite, text, origin = owner, str(test), test.origin
            else:
                continue
            found[suite]["tests" if item in selected else "deselected"].append((text, origin))
        for case in self.broken:
            found[case.suite]["tests"].append((case.id, ()))
        # With --last-failed, pytest answers for a module without importing it.
        for node in (*([] if getattr(option, "lf", False) else self.searched), *self.unopened):
            if owner := self.activation.suite_of(node.path):
                if isinstance(node, pytest.File):
                    found[owner]["files"].append(owner.relative(node.path))
                else:
                    found[owner]["closed"].append(str(owner.identify(node)[0]))
        for suite, parts in found.items():
            self.activation.open(suite)
            self.activation.send("collection", suite.key, b"".join(_lines(parts)))
        self.found.clear()


def _lines(parts: dict[str, list[Any]]) -> Generator[bytes, None, None]:
    for kind in ("tests", "deselected"):
        tests = iter(parts[kind])
        while chunk := list(islice(tests, _TESTS_PER_LINE)):
            origins = {test: origin for test, origin in chunk if origin}
            yield encode(Collection(**{kind: [test for test, _ in chunk]}, origins=origins))
    yield encode(Collection(files=parts["files"], closed=parts["closed"]))
