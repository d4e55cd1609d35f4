"""Hears when a compiled function is called and when a compiled graph runs.

Nothing that Dynamo or a backend makes is wrapped or replaced, since tests pickle and inspect those objects.

Dynamo stores each graph in a global named `__compiled_fn_N`, behind a wrapper that turns Dynamo off, and rewrites the
user's function to call that global. `torch.compile` puts the function behind a wrapper that turns Dynamo on. Both
wrappers first ask `_callback_from_stance` what to turn it to, and that is where we listen.
"""

import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, NamedTuple

from pytest_skipper.compat import moved
from pytest_skipper.compat.untraced import untraced

_GRAPH_PREFIX = "__compiled_fn"
_STANCE = "_callback_from_stance"


class Graph(NamedTuple):
    """What is known of a compiled graph."""

    backend: str = ""
    #: Why Dynamo ended the graph before the function's end, if it did.
    break_reason: str | None = None
    #: `torch.export` uses Dynamo only to trace. No backend gets the graph.
    is_export: bool = False


class Counts(NamedTuple):
    """Dynamo's running totals. A test may reset them."""

    breaks_by_reason: dict[str, int]
    abandoned_frames: int
    graphs: int


#: By the name of the global that holds each.
_graphs: dict[str, Graph] = {}
_stores_graphs_elsewhere = False


def listen(on_call: Callable[[], None], on_graph: Callable[[Graph], None]) -> None:
    """Start reporting to the two functions. Dynamo must have been imported. Raises `Moved`."""
    eval_frame = moved.find("torch._dynamo.eval_frame")
    output_graph = moved.find("torch._dynamo.output_graph.OutputGraph")
    choose_callback = moved.find(f"torch._dynamo.eval_frame.{_STANCE}")
    install_global = moved.find("torch._dynamo.output_graph.OutputGraph.install_global_unsafe")
    is_tracing = moved.find("torch.compiler.is_compiling")
    _check_assumptions()

    def choosing_callback(callback: Any) -> Any:
        wrapper = sys._getframe(2)  # The frame in between is that of `untraced`.
        if callback:
            # `__enter__` and `__exit__` ask too, on behalf of no function.
            if not wrapper.f_code.co_name.startswith("__") and not is_tracing():
                on_call()
        elif (graph := _graph_called_by(wrapper.f_back)) and not is_tracing():
            on_graph(graph)
        return choose_callback(callback)

    def installing_global(self: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        if name.startswith(_GRAPH_PREFIX):
            _graphs[name] = _describe(self)
        return install_global(self, name, *args, **kwargs)

    setattr(eval_frame, _STANCE, untraced(choosing_callback))
    output_graph.install_global_unsafe = installing_global


def counts() -> Counts:
    # These are defaultdicts, which indexing would change.
    counters = getattr(sys.modules.get("torch._dynamo.utils"), "counters", {})
    frames = counters.get("frames", {})
    return Counts(
        breaks_by_reason=dict(counters.get("graph_break", {})),
        abandoned_frames=frames.get("total", 0) - frames.get("ok", 0),
        graphs=counters.get("stats", {}).get("unique_graphs", 0),
    )


def check_graphs_are_seen(before: Counts, after: Counts) -> None:
    """Raise `Moved` once Dynamo has counted a graph and stored it where we don't look."""
    global _stores_graphs_elsewhere
    if after.graphs > before.graphs and not _graphs:
        _stores_graphs_elsewhere = True
    if _stores_graphs_elsewhere:
        raise moved.Moved(f"Dynamo's {_GRAPH_PREFIX}")


def is_inside_torch_test_case() -> bool:
    """Whether the caller runs under `run` of torch's own TestCase, which its test modes compile whole."""
    frame: FrameType | None = sys._getframe()
    while frame:
        if frame.f_code.co_name == "run" and frame.f_globals.get("__name__") == "torch.testing._internal.common_utils":
            return True
        frame = frame.f_back
    return False


def _graph_called_by(frame: FrameType | None) -> Graph | None:
    """The graph of a function that Dynamo rewrote. Such a function has one at most, and runs it first."""
    names = frame.f_code.co_names if frame else ()
    for name in names:
        if name.startswith(_GRAPH_PREFIX):
            return _graphs.get(name) or _describe_loaded(names)
    return None


def _describe_loaded(names: tuple[str, ...]) -> Graph:
    """A graph from a saved package wasn't compiled here. After a break, its function calls one that resumes it."""
    resumes = any(name.startswith("__resume_at") for name in names)
    return Graph(break_reason="in code that was compiled earlier" if resumes else None)


def _describe(output_graph: Any) -> Graph:
    try:
        compiler, ending = output_graph.compiler_fn, output_graph.compile_subgraph_reason
        backend = getattr(compiler, "_compiler_name", None) or getattr(compiler, "__name__", "")
        break_reason = ending.reason if ending and ending.graph_break else None
        return Graph(backend, break_reason, output_graph.export)
    except AttributeError as error:
        moved.report(f"Dynamo's {error.name}", "the breaks in a graph that an earlier test compiled are unobserved")
        return Graph()


def _check_assumptions() -> None:
    """If only one of the two wrappers still asked for the stance, every compiled call would seem to run no graph."""
    moved.find("torch._dynamo.eval_frame.skip_code")
    moved.find("torch._dynamo.utils.counters")
    for context in ("_TorchDynamoContext", "DisableContext"):
        name = f"torch._dynamo.eval_frame.{context}.__call__"
        constants = getattr(getattr(moved.find(name), "__code__", None), "co_consts", ())
        wrappers = [constant for constant in constants if isinstance(constant, CodeType)]
        if not any(_STANCE in wrapper.co_names for wrapper in wrappers):
            raise moved.Moved(name)
