"""What the plugin keeps on pytest's items."""

import pytest

from pytest_skipper.runtime.case import Case
from pytest_skipper.session.messages import Finished
from pytest_skipper.session.reports import AttemptReports
from skip_registry.model.result import Result

#: Set once the item is decided. None if it has no registry. A withheld test keeps its case only where a process may
#: die at it, because tens of thousands of cases slow down every pass of the garbage collector.
CASE = pytest.StashKey[Case | None]()
#: The result of a test that is kept from running, which is known as soon as the test is decided.
WITHHELD = pytest.StashKey[Finished]()
#: The attempt that is under way.
ATTEMPT = pytest.StashKey[AttemptReports]()


def case_of(item: pytest.Item) -> Case | None:
    return item.stash.get(CASE, None)


def is_withheld(item: pytest.Item) -> bool:
    return WITHHELD in item.stash


def result_so_far(item: pytest.Item) -> tuple[str, Result] | None:
    """The result of the attempt that is under way, with the key of its results file."""
    reports = item.stash.get(ATTEMPT, None)
    return (reports.attempt.case.registry.key, reports.result()) if reports else None
