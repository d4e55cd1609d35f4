"""Every use of pytest's private names. The test matrix checks them from pytest 7.3.2 to the newest."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pytest
from _pytest.runner import runtestprotocol
from _pytest.skipping import xfailed_key


def disarm_xfail_marks(item: pytest.Item) -> bool:
    """Keep an xfail mark in the source from rewriting the report that is being made. Returns whether it is strict."""
    mark = item.stash.get(xfailed_key, None)
    item.stash[xfailed_key] = None
    return mark is not None and mark.strict


def is_strict_xpass(report: pytest.TestReport) -> bool:
    """Whether the report failed only because a test with a strict xfail mark passed."""
    return isinstance(report.longrepr, str) and report.longrepr.startswith("[XPASS(strict)]")


def is_unexpected_success(error: BaseException) -> bool:
    """Whether pytest made this error because a test under `@unittest.expectedFailure` passed."""
    return isinstance(error, pytest.fail.Exception) and str(error).startswith("Unexpected success")


@contextmanager
def short_tracebacks(item: pytest.Item, short: Callable[[BaseException], str | None]) -> Iterator[None]:
    """Use `short`'s text, when it gives one, in place of the traceback that pytest would take long to render."""

    def render(excinfo: pytest.ExceptionInfo[BaseException], *args: Any, **kwargs: Any) -> Any:
        return short(excinfo.value) or type(item)._repr_failure_py(item, excinfo, *args, **kwargs)

    item._repr_failure_py = render  # type: ignore[method-assign]
    try:
        yield
    finally:
        del item._repr_failure_py


def has_error(item: pytest.Item, call: pytest.CallInfo[None]) -> bool:
    """Whether the report that is about to be made has an exception. pytest keeps those of unittest on the item."""
    return call.excinfo is not None or bool(getattr(item, "_excinfo", None))


def is_unittest(item: pytest.Item) -> bool:
    return hasattr(item, "addExpectedFailure")


def disarm_expected_failure(item: Any) -> None:
    """Make `@unittest.expectedFailure` report the test's own failure. The item is unittest's result object."""
    if is_unittest(item):
        item.addExpectedFailure = lambda case, exc_info, reason="": item.addFailure(case, exc_info)


def watch_subtests(item: Any, add_subtest: Callable[..., None]) -> None:
    """Report the subtests that pytest-subtests passes over, by calling `add_subtest(skipped=...)`.

    It makes no report for a subtest that passes. Worse, it queues a subtest's skip as the whole test's, where the skip
    then takes the place of the next subtest's failure. pytest 9, which has subtests built in, does neither.
    """
    if pytest.version_tuple >= (9,) or not (is_unittest(item) and hasattr(item, "addSubTest")):
        return
    cls = type(item)

    def add_skip(case: Any, reason: str) -> None:
        if type(case).__name__ == "_SubTest":
            add_subtest(skipped=True)
        else:
            cls.addSkip(item, case, reason)

    def add_outcome(case: Any, subtest: Any, exc_info: Any) -> None:
        add_subtest(skipped=False)
        cls.addSubTest(item, case, subtest, exc_info)

    item.addSkip = add_skip
    item.addSubTest = add_outcome


def run_by_another_plugin(item: pytest.Item, nextitem: pytest.Item | None, *, after: object) -> bool:
    """Offer a test to the plugins that `pytest_runtest_protocol` would ask after this one, but not to pytest itself."""
    own_runner = item.config.pluginmanager.get_plugin("runner")
    arguments = {"item": item, "nextitem": nextitem}
    in_calling_order = item.ihook.pytest_runtest_protocol.get_hookimpls()[::-1]
    position = [hook.plugin for hook in in_calling_order].index(after)
    for hook in in_calling_order[position + 1 :]:
        if hook.plugin is own_runner:
            break
        if hook.function(*(arguments[name] for name in hook.argnames)) is not None:
            return True
    return False


def run_and_then_log(item: pytest.Item, nextitem: pytest.Item | None) -> None:
    """Run a test as pytest does, but log its reports only when all its phases are over."""
    item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
    for report in runtestprotocol(item, log=False, nextitem=nextitem):
        item.ihook.pytest_runtest_logreport(report=report)
    item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)


def collection_error(report: pytest.CollectReport) -> BaseException | None:
    """The exception behind a failed collection, from under the error that pytest wraps it in."""
    excinfo = getattr(getattr(report, "call", None), "excinfo", None)
    if excinfo is None:
        return None
    error: BaseException = excinfo.value
    return (error.__cause__ or error) if isinstance(error, pytest.Collector.CollectError) else error


def hook_for_skipped_test(item: pytest.Item, name: str) -> Callable[..., object]:
    """The item's setup or teardown hook, without those of pytest's own plugins that a marked skip doesn't need."""
    manager = item.config.pluginmanager
    implementations = getattr(item.ihook, name).get_hookimpls()
    needed = {hook.plugin for hook in implementations if not hook.function.__module__.startswith("_pytest.")}
    if needed:  # What they print has to stay out of the terminal.
        needed.add(manager.get_plugin("capturemanager"))
    needed.add(manager.get_plugin("skipping"))
    return manager.subset_hook_caller(name, manager.get_plugins() - needed)
