"""Watches `torch.compile` for proof that a compiled graph ran.

Dynamo runs code eagerly after a graph break, a suppressed error or too many recompilations, and its counters miss the
last of these and anything that an earlier test compiled. So each call of a compiled function must run a graph.
"""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from pytest_skipper.probes import BackendUsage
from pytest_skipper.probes.patching import when_imported


class Watch:
    """What is known of the test that is running."""

    def __init__(self, usage: BackendUsage) -> None:
        self.usage = usage
        self.awaiting_graph = False
        self.idle_calls = False


current: Watch | None = None
#: Backends with a probe of their own, which knows better than "a graph ran" whether the backend did the work.
self_reporting: set[str] = set()


@contextmanager
def watch(usage: BackendUsage) -> Iterator[None]:
    global current
    _install()
    outer, current = current, Watch(usage)
    mine, (breaks_before, errors_before) = current, _counters()
    try:
        yield
    finally:
        current = outer
        idle = mine.idle_calls or mine.awaiting_graph
        if idle or usage:
            breaks, errors = _counters()
            causes = [f"graph break: {reason}" for reason, n in breaks.items() if n > breaks_before.get(reason, 0)]
            if errors > errors_before and not causes:
                causes = ["Dynamo gave up on a frame and ran it eagerly"]
            if idle and not causes:
                causes = ["no graph ran: the recompile limit was hit, an error was suppressed, or nothing was traced"]
            for cause in causes:
                usage.fell_back("", cause)


def _counters() -> tuple[dict[str, int], int]:
    counters = getattr(sys.modules.get("torch._dynamo.utils"), "counters", {})
    frames = counters.get("frames", {})
    return dict(counters.get("graph_break", {})), frames.get("total", 0) - frames.get("ok", 0)


@functools.cache
def _install() -> None:
    when_imported("torch._dynamo", _patch)
    when_imported("openvino.frontend.pytorch.torchdynamo.backend", _patch_openvino)


def _patch_openvino(backend: Any) -> None:
    from pytest_skipper.probes import openvino

    openvino.patch(backend)


def _patch(dynamo: Any) -> None:
    eval_frame = dynamo.eval_frame
    output_graph = sys.modules["torch._dynamo.output_graph"].OutputGraph
    if not (hasattr(eval_frame, "_callback_from_stance") and hasattr(output_graph, "call_user_compiler")):
        return  # With another torch, passes are recorded as unobserved.
    choose_callback, compile_graph = eval_frame._callback_from_stance, output_graph.call_user_compiler

    def entering(callback: Any) -> Any:
        if callback and current and _is_users_call(sys._getframe(1)):
            current.idle_calls |= current.awaiting_graph
            current.awaiting_graph = True
        return choose_callback(callback)

    @functools.wraps(compile_graph)
    def compiling(self: Any, *args: Any, **kwargs: Any) -> Any:
        compiled = compile_graph(self, *args, **kwargs)
        if self.export:
            if current:
                current.awaiting_graph = False
            return compiled
        reason = self.compile_subgraph_reason
        backend = getattr(self.compiler_fn, "_compiler_name", None) or getattr(self.compiler_fn, "__name__", "")
        return _observed(compiled, backend, reason.reason if reason and reason.graph_break else None)

    eval_frame.skip_code(entering.__code__)  # Dynamo must never trace the probe itself.
    eval_frame._callback_from_stance, output_graph.call_user_compiler = entering, compiling


def _is_users_call(frame: FrameType) -> bool:
    """Whether the frame is that of a compiled function's call. `torch.export` uses Dynamo too, to trace and no more."""
    return frame.f_code.co_name == "compile_wrapper" and not sys.modules["torch"].compiler.is_compiling()


def _observed(compiled: Callable[..., Any], backend: str, graph_break: str | None) -> Callable[..., Any]:
    @functools.wraps(compiled, updated=())
    def run(*args: Any, **kwargs: Any) -> Any:
        output = compiled(*args, **kwargs)
        if current:
            current.awaiting_graph = False
            if backend not in self_reporting:
                current.usage.ran()
            if graph_break:
                current.usage.fell_back("", f"graph break: {graph_break}")
        return output

    return run
