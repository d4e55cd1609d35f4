"""Every use of pytest's private names. The test matrix checks them from pytest 7.3.2 to the newest."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import pytest
from _pytest.skipping import xfailed_key


def disarm_xfail_marks(item: pytest.Item) -> None:
    """Keep an xfail mark in the source from rewriting the report that is being made."""
    item.stash[xfailed_key] = None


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


def is_unittest(item: pytest.Item) -> bool:
    return hasattr(item, "addExpectedFailure")


def disarm_expected_failure(item: Any) -> None:
    """Make `@unittest.expectedFailure` report what really happened. The item is unittest's result object."""
    if is_unittest(item):
        item.addExpectedFailure = lambda case, exc_info, reason="": item.addFailure(case, exc_info)
        item.addUnexpectedSuccess = lambda case, reason=None: None


def collection_error(report: pytest.CollectReport) -> BaseException | None:
    """The exception behind a failed collection, from under the error that pytest wraps it in."""
    excinfo = getattr(getattr(report, "call", None), "excinfo", None)
    if excinfo is None:
        return None
    error: BaseException = excinfo.value
    return (error.__cause__ or error) if isinstance(error, pytest.Collector.CollectError) else error
