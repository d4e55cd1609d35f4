"""Probes, which watch whether a test's work ran on its backend. A probe only observes."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING

from skip_registry.model.result import Fallback, Usage

if TYPE_CHECKING:
    import pytest

    from pytest_skipper.session.suite import Case

MAX_FALLBACKS = 100
WARNING_DEVICES = ("npu", "xpu", "mps")


class BackendUsage:
    """What one test's work ran on. If nothing is reported, the test counts as unobserved."""

    def __init__(self) -> None:
        self._ran = False
        self._fallbacks: dict[Fallback, None] = {}

    def __bool__(self) -> bool:
        return self._ran or bool(self._fallbacks)

    def ran(self) -> None:
        """Report that the backend did some of the work."""
        self._ran = True

    def fell_back(self, op: str, cause: str) -> None:
        """Report work that ran somewhere else. `op` is empty if it isn't known."""
        self._fallbacks[Fallback(str(op), str(cause).strip().partition("\n")[0][:200])] = None

    def summary(self) -> tuple[Usage, tuple[Fallback, ...]]:
        fallbacks = tuple(self._fallbacks)
        if len(fallbacks) > MAX_FALLBACKS:
            fallbacks = (*fallbacks[:MAX_FALLBACKS], Fallback("", f"{len(fallbacks) - MAX_FALLBACKS} more"))
        return "none" if not self._ran else "part" if fallbacks else "all", fallbacks


def built_in(item: pytest.Item, case: Case, usage: BackendUsage) -> Iterator[AbstractContextManager[object]]:
    """The probes of the backends that this test may use. No other is even imported."""
    from pytest_skipper.probes import dynamo

    yield dynamo.watch(usage)
    if "executorch" in sys.modules and "test_runner" in getattr(item, "funcargs", ()):
        from pytest_skipper.probes import executorch

        yield executorch.watch(item.funcargs["test_runner"], usage)  # type: ignore[attr-defined]
    named = (case.fact("device"), case.suite.facts.get("accelerator"))
    if any(device in named for device in WARNING_DEVICES) or _has_started_a_device():
        from pytest_skipper.probes import cpu_fallback

        yield cpu_fallback.watch(case.fact("op"), usage)


def _has_started_a_device() -> bool:
    xpu = sys.modules.get("torch.xpu")
    return "torch_npu" in sys.modules or (xpu is not None and xpu.is_initialized())
