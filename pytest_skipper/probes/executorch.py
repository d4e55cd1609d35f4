"""Reads how much of each model ExecuTorch's backend suite delegated, from the summaries that its runner keeps."""

from typing import Any

from pytest_skipper.probes.usage import BackendUsage


def read_summaries(runner: Any, usage: BackendUsage) -> None:
    """Report what the suite's `test_runner` fixture has run."""
    flow = getattr(runner, "_flow", None)
    if not getattr(flow, "is_delegated", False):
        return  # The portable flow has no backend to fall back from.
    for summary in getattr(runner, "_results", ()):
        counts = summary.undelegated_op_counts or {}
        undelegated = [op for op, count in counts.items() if count]
        if summary.is_delegated():
            usage.ran()
        elif not undelegated:
            undelegated = [""]  # Nothing was delegated, and the summary doesn't say what there was.
        for op in undelegated:
            usage.fell_back(op, f"not delegated to {summary.backend}")
