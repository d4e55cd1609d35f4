"""Decides each collected test, marks it, and withholds those that the registry or the mode keeps from running."""

from collections import defaultdict
from collections.abc import Generator

import pytest

from pytest_skipper.runtime.case import Case
from pytest_skipper.runtime.registry import AppliedRegistry
from pytest_skipper.session.context import RunContext
from pytest_skipper.session.messages import Finished
from pytest_skipper.session.naming import case_of_item
from pytest_skipper.session.stand_ins import ImportItem
from pytest_skipper.session.stash import CASE, WITHHELD, case_of
from skip_registry.errors import SkipperError
from skip_registry.memory import without_gc
from skip_registry.wording import count


class Decisions:
    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._config = context.config
        self._keeps_every_case = context.outbox.is_worker or context.is_supervised
        self._only_named = bool(self._config.getoption("skipper_only"))
        self._left_out_of_sample: set[pytest.Item] = set()

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None, None, None]:
        """The marks and the sample come before `-m`, `-k` and plugins that shard select among the tests."""
        with without_gc():
            self._decide(items)
            if self._context.settings.mode == "sample" and not self._only_named:
                self._sample(items)
        yield
        self._decide(items)  # Another plugin may have added some.

    def _decide(self, items: list[pytest.Item]) -> None:
        ask_hooks = bool(self._config.hook.pytest_skipper_test_facts.get_hookimpls())
        for item in items:
            if CASE in item.stash:
                continue
            case = item.stash[CASE] = self._case(item, ask_hooks)
            if case and case.decision.applied:
                self._mark(item, case)

    def _case(self, item: pytest.Item, ask_hooks: bool) -> Case | None:
        if isinstance(item, ImportItem):
            return item.case
        registry = self._context.registry_of(item.path)
        try:
            return case_of_item(item, registry, ask_hooks=ask_hooks) if registry else None
        except SkipperError as error:
            raise pytest.UsageError(f"Skipper can't decide {item.nodeid}: {error}") from None

    def _mark(self, item: pytest.Item, case: Case) -> None:
        if case.decision.action == "xfail":
            # The false condition leaves the verdict to this plugin, while `-m xfail` still finds the test.
            item.add_marker(pytest.mark.xfail(False, reason=case.reason()))
        if case.is_withheld:
            self._withhold(item, case, case.reason())

    def _withhold(self, item: pytest.Item, case: Case, why: str) -> None:
        item.add_marker(pytest.mark.skip(reason=why), append=False)
        item.stash[WITHHELD] = Finished.of(case.registry.key, case.result("not_run"))
        if not (self._keeps_every_case or self._only_named):
            item.stash[CASE] = None

    def _sample(self, items: list[pytest.Item]) -> None:
        from pytest_skipper.runtime.sampling import choose_sample
        from pytest_skipper.session.shards import Shard

        xfails: defaultdict[AppliedRegistry, dict[pytest.Item, Case]] = defaultdict(dict)
        for item in items:
            case = case_of(item)
            # A module's import has been paid for already.
            if case and case.decision.action == "xfail" and not isinstance(item, ImportItem):
                xfails[case.registry][item] = case
        for registry, cases in xfails.items():
            shard = Shard(self._config, registry)
            sample = choose_sample(registry, cases.values(), shard.may_lack)
            for item, case in cases.items():
                if case.id not in sample:
                    self._withhold(item, case, f"not in this run's sample. {case.reason()}")
                    self._left_out_of_sample.add(item)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if left_out := len(self._left_out_of_sample.intersection(session.items)):
            self._context.outbox.note(f"the sample left out {count(left_out, 'xfail')}, which this run says nothing of")
