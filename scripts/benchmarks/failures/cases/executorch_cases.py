"""ExecuTorch's export, its runtime and its test harness."""

import random

import torch
from executorch.backends.test.harness.tester import Tester
from executorch.exir import EdgeCompileConfig, to_edge
from executorch.runtime import Runtime
from labels import bugs


class Model(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def matrix():
    return torch.rand(*[random.randint(5, 30)] * 2)


def edge(function, x, check=True):
    program = torch.export.export(Model(function), (x,))
    return to_edge(program, compile_config=EdgeCompileConfig(_check_ir_validity=check))


def load(function, x):
    return Runtime.get().load_program(edge(function, x, check=False).to_executorch().buffer)


@bugs("digamma", "lgamma", "cummax")
def test_core_ops(bug):
    edge((lambda x: x.cummax(0)) if bug == "cummax" else getattr(torch, bug), matrix())


@bugs("sin", "cos", "other-dtype")
def test_edge_dtypes(bug):
    edge(torch.cos if bug == "cos" else torch.sin, matrix().to(torch.uint32 if bug == "other-dtype" else torch.uint16))


@bugs("kernel", "method")
def test_load_method(bug):
    program = load(torch.digamma if bug == "kernel" else torch.sin, matrix())
    program.load_method("forward").execute([matrix()]) if bug == "kernel" else program.metadata("encode")


@bugs("shape", "dtype", "count")
def test_execute(bug):
    x = matrix()
    program = load(torch.sin, x)
    program.load_method("forward").execute({"shape": [x[1:]], "dtype": [x.double()], "count": [x, x]}[bug])


@bugs("empty", "header")
def test_load_program(bug):
    data = edge(torch.sin, matrix()).to_executorch().buffer
    Runtime.get().load_program(data[: random.randint(70, 99)] if bug == "empty" else bytes(8) + data)


@bugs("rounding", "wrong", "nan", "shape")
def test_harness(bug):
    x = matrix() * 20
    actual = {"rounding": x.bfloat16().float(), "wrong": x.t(), "nan": (x - 9).sqrt(), "shape": x[1:]}[bug]
    Tester._assert_outputs_equal([actual], [x], atol=1e-4, rtol=1e-4)
