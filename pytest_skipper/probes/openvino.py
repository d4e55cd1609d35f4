"""Watches OpenVINO's `torch.compile` backend, which hands work back to PyTorch without a word.

Only a completed call of `openvino_execute` or `execute_cached` counts as work that OpenVINO did.
"""

import functools
import sys
from collections.abc import Iterator
from typing import Any

from pytest_skipper.probes import dynamo


def patch(backend: Any) -> None:
    execution: Any = sys.modules["openvino.frontend.pytorch.torchdynamo.execute"]
    dynamo.self_reporting.add("openvino")
    run_partition, run_graph = execution.openvino_execute, backend.execute
    run_cached, compile_with_inductor = backend.execute_cached, backend.compile_fx

    @functools.wraps(run_partition)
    def running_partition(graph: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            output = run_partition(graph, *args, **kwargs)
        except Exception as error:
            graph.skipper_cause = f"OpenVINO raised {type(error).__name__}: {error}"
            raise
        _ran()
        return output

    @functools.wraps(run_graph)
    def running_graph(graph: Any, *args: Any, **kwargs: Any) -> Any:
        output = run_graph(graph, *args, **kwargs)
        for op in _ops(graph):
            _fell_back(op, "not given to OpenVINO: unsupported, or alone in its partition")
        for partition in graph.children():
            if getattr(partition, "perm_fallback", False):
                for op in _ops(partition.gm):
                    _fell_back(op, getattr(partition.gm, "skipper_cause", "OpenVINO failed"))
        return output

    @functools.wraps(run_cached)
    def running_cached(*args: Any) -> Any:
        output = run_cached(*args)
        _ran()
        return output

    def switching_to_inductor(graph: Any, *args: Any, **kwargs: Any) -> Any:
        cause = f"switched to Inductor after {type(sys.exc_info()[1]).__name__}: {sys.exc_info()[1]}"
        ops, compiled = list(_ops(graph)), compile_with_inductor(graph, *args, **kwargs)

        @functools.wraps(compiled)
        def running_on_inductor(*inputs: Any) -> Any:
            for op in ops:
                _fell_back(op, cause)
            return compiled(*inputs)

        return running_on_inductor

    execution.openvino_execute, backend.execute = running_partition, running_graph
    backend.execute_cached, backend.compile_fx = running_cached, switching_to_inductor


def _ops(graph: Any) -> Iterator[str]:
    for node in graph.graph.nodes:
        if node.op in ("call_function", "call_method"):
            is_aten = hasattr(node.target, "_schema")
            name = str(node.target) if is_aten else getattr(node.target, "__name__", str(node.target))
            if name != "getitem":  # It only unpacks another node's outputs.
                yield name


def _ran() -> None:
    if dynamo.current:
        dynamo.current.usage.ran()


def _fell_back(op: str, cause: str) -> None:
    if dynamo.current:
        dynamo.current.usage.fell_back(op, cause)
