"""Watches OpenVINO's `torch.compile` backend, which hands work back to PyTorch without a word.

Only a completed call of `openvino_execute` or `execute_cached` counts as work that OpenVINO did.
"""

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

from pytest_skipper.probes import dynamo

Function = Callable[..., Any]


def install(backend: Any) -> None:
    execution: Any = sys.modules["openvino.frontend.pytorch.torchdynamo.execute"]
    dynamo.self_reporting.add("openvino")
    execution.openvino_execute = _watch_partitions(execution.openvino_execute)
    backend.execute = _watch_graphs(backend.execute)
    backend.execute_cached = _watch_cached_models(backend.execute_cached)
    backend.compile_fx = _watch_switches_to_inductor(backend.compile_fx)


def _watch_partitions(run_partition: Function) -> Function:
    """A partition is a part of a graph that OpenVINO has taken on."""

    @functools.wraps(run_partition)
    def running_partition(graph: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            output = run_partition(graph, *args, **kwargs)
        except Exception as error:
            # The caller swallows the error and runs this partition in PyTorch from now on, in later tests too.
            graph.skipper_cause = f"OpenVINO raised {type(error).__name__}: {error}"
            raise
        _ran()
        return output

    return running_partition


def _watch_graphs(run_graph: Function) -> Function:
    @functools.wraps(run_graph)
    def running_graph(graph: Any, *args: Any, **kwargs: Any) -> Any:
        output = run_graph(graph, *args, **kwargs)
        # The ops that OpenVINO took have moved into the graph's children by now.
        for op in _ops(graph):
            _fell_back(op, "not given to OpenVINO: unsupported, or alone in its partition")
        for partition in graph.children():
            if getattr(partition, "perm_fallback", False):
                cause = getattr(partition.gm, "skipper_cause", "OpenVINO failed")
                for op in _ops(partition.gm):
                    _fell_back(op, cause)
        return output

    return running_graph


def _watch_cached_models(run_cached: Function) -> Function:
    @functools.wraps(run_cached)
    def running_cached(*args: Any) -> Any:
        output = run_cached(*args)
        _ran()
        return output

    return running_cached


def _watch_switches_to_inductor(compile_with_inductor: Function) -> Function:
    """The backend calls Inductor while it handles an error of its own."""

    def switching_to_inductor(graph: Any, *args: Any, **kwargs: Any) -> Any:
        error = sys.exc_info()[1]
        cause = f"switched to Inductor after {type(error).__name__}: {error}"
        ops = list(_ops(graph))
        compiled = compile_with_inductor(graph, *args, **kwargs)

        @functools.wraps(compiled)
        def running_on_inductor(*inputs: Any) -> Any:
            for op in ops:
                _fell_back(op, cause)
            return compiled(*inputs)

        return running_on_inductor

    return switching_to_inductor


def _ops(graph: Any) -> Iterator[str]:
    for node in graph.graph.nodes:
        if node.op not in ("call_function", "call_method"):
            continue
        is_operator = hasattr(node.target, "namespace")  # Its text is its full name, such as `aten.erf.default`.
        name = str(node.target) if is_operator else getattr(node.target, "__name__", str(node.target))
        if name != "getitem":  # It only unpacks another node's outputs.
            yield name


def _ran() -> None:
    if dynamo.current:
        dynamo.current.usage.ran()


def _fell_back(op: str, cause: str) -> None:
    if dynamo.current:
        dynamo.current.usage.fell_back(op, cause)
