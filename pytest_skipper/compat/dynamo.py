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
_EVAL_FRAME = "torch._dynamo.eval_frame"
_OUTPUT_GRAPH = "torch._dynamo.output_graph.OutputGraph"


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


class Listener(NamedTuple):
    #: A compiled function has been called.
    on_call: Callable[[], None]
    #: A graph is about to run.
    on_graph: Callable[[Graph], None]
    #: A compiled function's call is ending in an exception.
    on_error: Callable[[], None]


#: The ids of the code of the wrappers that turn Dynamo on. Its name differs between versions, and it is slow to hash.
_call_wrappers: set[int] = set()
#: By the name of the global that holds each.
_graphs: dict[str, Graph] = {}
_stores_graphs_elsewhere = False


def listen(listener: Listener) -> None:
    """Start reporting to the listener. Dynamo must have been imported. Raises `Moved`."""
    _check_assumptions()
    _listen_for_calls_and_graphs(listener)
    _listen_for_errors(listener)
    _describe_new_graphs()


def _listen_for_calls_and_graphs(listener: Listener) -> None:
    eval_frame, compiler = sys.modules[_EVAL_FRAME], sys.modules["torch.compiler"]
    choose_callback = eval_frame._callback_from_stance

    def choosing_callback(callback: Any) -> Any:
        wrapper = sys._getframe(2)  # The frame in between is that of `untraced`.
        if callback:
            # `__enter__` and `__exit__` ask too, on behalf of no function.
            if not wrapper.f_code.co_name.startswith("__") and not compiler.is_compiling():
                _call_wrappers.add(id(wrapper.f_code))
                listener.on_call()
        elif (graph := _graph_called_by(wrapper.f_back)) and not compiler.is_compiling():
            listener.on_graph(graph)
        return choose_callback(callback)

    vars(eval_frame)["_callback_from_stance"] = untraced(choosing_callback)


def _listen_for_errors(listener: Listener) -> None:
    """A call's wrapper puts Dynamo back as it was in a `finally`, where an error that is on its way out can be seen."""
    eval_frame = sys.modules[_EVAL_FRAME]
    set_callback = eval_frame._maybe_set_eval_frame
    report = untraced(lambda _: listener.on_error())

    def setting_callback(callback: Any) -> Any:
        wrapper = sys._getframe(1)
        if id(wrapper.f_code) in _call_wrappers:
            traceback = sys.exc_info()[2]
            if traceback and traceback.tb_frame is wrapper:
                report(None)
        return set_callback(callback)

    eval_frame.skip_code(setting_callback.__code__)  # `untraced` would undo the setting.
    vars(eval_frame)["_maybe_set_eval_frame"] = setting_callback


def _describe_new_graphs() -> None:
    output_graph = moved.find(_OUTPUT_GRAPH)
    install_global = output_graph.install_global_unsafe

    def installing_global(self: Any, name: str, *args: Any, **kwargs: Any) -> Any:
        if name.startswith(_GRAPH_PREFIX):
            _graphs[name] = _describe(self)
        return install_global(self, name, *args, **kwargs)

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
    """Everything is checked before anything is patched, since half a probe would give wrong answers."""
    for name in ("_callback_from_stance", "_maybe_set_eval_frame", "skip_code"):
        moved.find(f"{_EVAL_FRAME}.{name}")
    moved.find(f"{_OUTPUT_GRAPH}.install_global_unsafe")
    moved.find("torch._dynamo.utils.counters")
    # If only one of the two wrappers still asked for the stance, every compiled call would seem to run no graph.
    for context in ("_TorchDynamoContext", "DisableContext"):
        name = f"{_EVAL_FRAME}.{context}.__call__"
        if not any("_callback_from_stance" in wrapper.co_names for wrapper in _inner_functions(moved.find(name))):
            raise moved.Moved(name)


def _inner_functions(function: Any) -> list[CodeType]:
    constants = function.__code__.co_consts if hasattr(function, "__code__") else ()
    return [constant for constant in constants if isinstance(constant, CodeType)]
