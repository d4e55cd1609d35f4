"""Probes, which watch whether a test's work ran on its backend. A probe only observes.

A runner calls `install` before it imports any test, and holds `watch` around each test's body.
"""

from __future__ import annotations

import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from typing import Any

from pytest_skipper.compat.importing import when_imported
from pytest_skipper.probes import cpu_fallback, dynamo, executorch
from pytest_skipper.probes.usage import BackendUsage
from skip_registry.model.fact import FactValue, each_value

__all__ = ["BackendUsage", "install", "watch"]


@cache
def install() -> None:
    """Have each probe attach itself to its library when that is imported. This imports none of them."""
    when_imported("torch", cpu_fallback.install)
    when_imported("torch._dynamo", dynamo.install)
    when_imported("openvino.frontend.pytorch.torchdynamo.backend", _install_openvino)


def watch(
    usage: BackendUsage,
    *,
    listed: bool,
    device: FactValue | None = None,
    fixtures: Mapping[str, Any] | None = None,
) -> AbstractContextManager[object]:
    """Start watching a test. `usage` is complete when the returned context is left.

    `listed` says that a fallback can decide the verdict, by an entry or by the policy, so every op has to be named.
    `device` is the one that the test itself names: a run's device doesn't show that this test uses it.
    """
    install()
    probes = ExitStack()
    devices = each_value(device)
    probes.enter_context(cpu_fallback.CpuFallbackProbe(usage, devices[0] if devices else None, name_every_op=listed))
    probes.enter_context(dynamo.CompileProbe(usage))
    if fixtures and "test_runner" in fixtures and "executorch" in sys.modules:
        probes.callback(executorch.read_summaries, fixtures["test_runner"], usage)
    return probes


def _install_openvino(backend: Any) -> None:
    from pytest_skipper.probes import openvino

    openvino.install(backend)
