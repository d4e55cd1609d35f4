"""Probes, which watch whether a test's work ran on its backend. A probe only observes.

A runner calls `install` before it imports any test, and holds `watch` around each test's body. A probe's code is
loaded only when its library is, so a suite without torch pays for none of it.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from typing import Any

from pytest_skipper.compat.importing import when_imported
from pytest_skipper.probes.usage import BackendUsage
from skip_registry.model.fact import FactValue

__all__ = ["BackendUsage", "install", "watch"]


class _Watch(ExitStack):
    """The probes that are held for one test."""

    def __init__(self, usage: BackendUsage, listed: bool, device: FactValue | None) -> None:
        super().__init__()
        self.usage = usage
        self.listed = listed
        self.device = device


_ProbeMaker = Callable[[_Watch], AbstractContextManager[object]]

#: One for each library that has been imported.
_probe_makers: list[_ProbeMaker] = []
#: The outermost first. A test may run other tests.
_watches: list[_Watch] = []


@cache
def install() -> None:
    """Have each probe attach itself to its library when that is imported. This imports none of them."""
    when_imported("torch", _attach_to_torch)
    when_imported("torch._dynamo", _attach_to_dynamo)
    when_imported("openvino.frontend.pytorch.torchdynamo.backend", _attach_to_openvino)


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
    held = _Watch(usage, listed, device)
    _watches.append(held)
    held.callback(_watches.remove, held)
    for make_probe in _probe_makers:
        held.enter_context(make_probe(held))
    if fixtures and "test_runner" in fixtures and "executorch" in sys.modules:
        from pytest_skipper.probes import executorch

        held.callback(executorch.read_summaries, fixtures["test_runner"], usage)
    return held


def _add_probe(make_probe: _ProbeMaker) -> None:
    """Hold a probe for every test from now on. That includes the one that has just imported the library."""
    _probe_makers.append(make_probe)
    for held in _watches:
        held.enter_context(make_probe(held))


@cache
def _attach_to_torch(_torch: Any) -> None:
    from pytest_skipper.probes import cpu_fallback

    if cpu_fallback.install():
        _add_probe(lambda held: cpu_fallback.CpuFallbackProbe(held.usage, held.device, name_every_op=held.listed))


def _attach_to_dynamo(_dynamo: Any) -> None:
    from pytest_skipper.probes import dynamo

    # A vendor's package can import Dynamo while torch is still loading. The fallback probe must speak last even so.
    _attach_to_torch(sys.modules["torch"])
    if dynamo.install():
        _add_probe(lambda held: dynamo.CompileProbe(held.usage))


def _attach_to_openvino(backend: Any) -> None:
    from pytest_skipper.probes import openvino

    openvino.install(backend)
