"""torch.compile, Inductor and torch.export."""

import os
import random
import zlib

import pytest
import torch
from labels import bugs
from torch._inductor import config, lowering


@pytest.fixture
def x():
    torch._dynamo.reset()
    return torch.randn(random.randint(5, 40), 4)


def whole(function, backend="eager", **options):
    return torch.compile(function, backend=backend, fullgraph=True, **options)


@bugs("branch", "print", "break")
def test_graph_break(bug, x):
    functions = {
        "branch": lambda x: x + 1 if x.sum() > 0 else x,
        "print": lambda x: print(x),
        "break": lambda x: torch._dynamo.graph_break(),
    }
    whole(functions[bug])(x)


@bugs("crc", "pid")
def test_untraceable_builtin(bug, x):
    whole(lambda x: x + (zlib.crc32(b"a") if bug == "crc" else os.getpid()))(x)


@bugs("equal", "allclose")
def test_data_dependent_op(bug, x):
    whole(lambda x: getattr(torch, bug)(x, x + 1))(x)


@bugs("inner", "view", "broadcast")
def test_fake_tensor(bug, x):
    functions = {"inner": lambda x: x @ x, "view": lambda x: x.view(43, -1), "broadcast": lambda x: x + x.t()}
    whole(functions[bug])(x)


@bugs("dimension", "sizes")
def test_fake_tensor_in_one_op(bug, x):
    whole(lambda x: torch.cat([x, x.t()], 5 if bug == "dimension" else 0))(x)


@bugs("op", "other-op", "key", "assert")
def test_backend(bug, x):
    def backend(graph, inputs):
        assert bug != "assert"
        if bug == "key":
            raise KeyError("val")
        raise NotImplementedError(f"no converter for {torch.ops.aten.sin.default if bug == 'op' else 'aten.cos.out'}")

    whole(lambda x: x.sin().cos(), backend)(x)


@bugs("sin", "cos", "other-error")
def test_lowering(bug, x, monkeypatch):
    def broken(*args, **kwargs):
        raise TypeError("bad layout") if bug == "other-error" else NotImplementedError("no vector form")

    op = torch.ops.aten.cos.default if bug == "cos" else torch.ops.aten.sin.default
    monkeypatch.setitem(lowering.lowerings, op, broken)
    with config.patch(force_disable_caches=True):
        whole(lambda x: x.sin().cos(), "inductor")(x)


@bugs("branch", "constraint", "mutation")
def test_export(bug, x):
    class Model(torch.nn.Module):
        def forward(self, x):
            if bug == "branch":
                return x if x.sum().item() > 0 else -x
            return x.view(4 * 43, -1) if bug == "mutation" else x + torch.ones(int(x.shape[0]), 4)

    dynamic = [{0: torch.export.Dim("batch")}] if bug == "constraint" else None
    torch.export.export(Model(), (x,), dynamic_shapes=dynamic)


@bugs("shape", "dtype")
def test_recompile(bug, x):
    function = whole(lambda x: x + 1, dynamic=False)
    function(x)
    with torch._dynamo.config.patch(error_on_recompile=True):
        function(x[1:] if bug == "shape" else x.double())


@bugs("value", "key")
def test_user_exception(bug, x):
    def function(x):
        raise ValueError("bad mask") if bug == "value" else KeyError("mask")

    whole(function)(x)


@bugs("rounding", "dropped-op")
def test_wrong_result(bug, x):
    def backend(graph, inputs):
        return lambda x: graph(x.half().float()) if bug == "rounding" else [x.tanh()]

    torch.testing.assert_close(whole(lambda x: x.tanh() + x, backend)(x), x.tanh() + x)


@bugs("frames", "ops")
def test_counters(bug, x):
    from torch._dynamo.testing import CompileCounter
    from torch.testing._internal.common_utils import TestCase

    counter = CompileCounter()
    function = whole(lambda x: x.sin().cos(), counter)
    function(x)
    function(x.double() if bug == "frames" else x)
    TestCase().assertEqual(counter.frame_count, 1)
    TestCase().assertEqual(counter.op_count, 1)


@bugs("alias", "schema")
def test_custom_op(bug, x):
    @torch.library.custom_op(f"cases::{bug}", mutates_args=())
    def op(x: torch.Tensor) -> torch.Tensor:
        return x if bug == "alias" else x.clone()

    op(x) if bug == "alias" else whole(op)(x)
