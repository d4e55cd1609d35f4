"""Reads how much of each model ExecuTorch's backend suite delegated, from the summaries that its runner keeps."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pytest_skipper.probes import BackendUsage


@contextmanager
def watch(runner: Any, usage: BackendUsage) -> Iterator[None]:
    yield
    if not getattr(getattr(runner, "_flow", None), "is_delegated", False):
        return  # The portable flow has no backend to fall back from.
    for summary in getattr(runner, "_results", ()):
        if summary.is_delegated():
            usage.ran()
        undelegated = [op for op, occurrences in (summary.undelegated_op_counts or {}).items() if occurrences]
        for op in undelegated or ([] if summary.is_delegated() else [""]):
            usage.fell_back(op, f"not delegated to {summary.backend}")
