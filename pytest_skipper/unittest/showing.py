"""Says in unittest's terms what a verdict is to look like."""

from collections.abc import Sequence

from pytest_skipper.runtime.display import Display
from pytest_skipper.unittest.tap import Report
from skip_registry.model.result import Result


class KnownFailure(Exception):
    """Shown for an expected failure. unittest would format the real one's whole traceback, and then not print it."""


def reports_for(test: object, result: Result, shown: Display, own: Sequence[Report] = ()) -> list[Report]:
    """What the runner is to be told in place of the test's `own` reports."""
    match shown.status:
        case None:
            return list(own)
        case "skipped":
            return [Report("addSkip", test, (shown.text,))]
        case "xfailed":
            return [_with_error("addExpectedFailure", test, KnownFailure(shown.text))]
        case "passed" | "xpassed":  # unittest has no unexpected success that leaves the run green.
            return [Report("addSuccess", test)]
        case "failed" if result.verdict == "newly_passing":
            return [Report("addUnexpectedSuccess", test)]
        case "failed" if any(report.error for report in own):
            return list(own)
        case "failed":
            return [_with_error("addFailure", test, AssertionError(shown.text))]


def _with_error(method: str, test: object, error: Exception) -> Report:
    return Report(method, test, ((type(error), error, None),))
