"""What Skipper has to know about the insides of other pytest plugins. `scripts/matrix` runs each of them."""

from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import pytest

from skip_registry.model.test_id import TestId

#: pytest-flakefinder copies every item whose `function` lacks this flag, in a way that only a real function survives.
NOT_REPEATED = SimpleNamespace(_pytest_duplicated=True)


def without_repetition(test: TestId, params: Mapping[str, Any]) -> TestId:
    """pytest-flakefinder repeats a test by giving it another parameter, so that `test_p[1]` becomes `test_p[0-1]`."""
    repetition = params.get(f"__flakefinder_{test.names[-1]}")
    if repetition is None or test.params is None:
        return test
    pieces = test.params.split("-")
    if str(repetition) in pieces:
        pieces.remove(str(repetition))
    return test._replace(params="-".join(pieces) if pieces else None)


def tell_flaky_of_failure(call: pytest.CallInfo[None], report: pytest.TestReport) -> None:
    """flaky drops a failed report because it means to run the test again, but does so only after an exception."""
    try:
        pytest.fail(report.longreprtext, pytrace=False)
    except pytest.fail.Exception:
        call.excinfo = pytest.ExceptionInfo.from_current()


def is_crash_of_fork(report: Any) -> bool:
    """Whether pytest-forked made this report, in place of those of a child that died."""
    return bool(report.when == "???")
