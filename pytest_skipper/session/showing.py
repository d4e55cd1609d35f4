"""Rewrites one of pytest's reports so that it shows a verdict."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal

import pytest

if TYPE_CHECKING:
    from pytest_skipper.runtime.display import Display


def show(shown: Display, report: pytest.TestReport) -> None:
    match shown.status:
        case None:
            if report.failed and shown.text:
                _add_section(report, shown.text)
        case "failed":
            set_outcome(report, "failed")
            _add_section(report, shown.text)
        case "xfailed":
            set_outcome(report, "skipped", wasxfail=shown.text)
        case "skipped":
            set_outcome(report, "skipped")
            report.longrepr = (report.location[0], 0, f"Skipped: {shown.text}")
        case "xpassed" | "passed":
            set_outcome(report, "passed", wasxfail=shown.text or None)


def set_outcome(
    report: pytest.TestReport, outcome: Literal["passed", "failed", "skipped"], wasxfail: str | None = None
) -> None:
    report.outcome = outcome
    if outcome == "passed":
        report.longrepr = None
    if wasxfail is not None:
        report.wasxfail = wasxfail
    elif hasattr(report, "wasxfail"):  # pytest doesn't count a failed report that has it.
        del report.wasxfail


def _add_section(report: pytest.TestReport, text: str) -> None:
    longrepr = report.longrepr
    if text.startswith("[XPASS(strict)]") or longrepr is None or isinstance(longrepr, tuple):
        report.longrepr = text
    elif hasattr(longrepr, "addsection"):
        longrepr.addsection("skipper", text)
    else:
        report.longrepr = f"{longrepr}\n\n{text}"
