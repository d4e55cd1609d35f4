"""OpenVINO's conversion, validation and inference."""

import random

import numpy as np
import openvino as ov
import torch
from labels import bugs
from openvino import opset13 as ops


class Model(torch.nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def matrix():
    return torch.rand(*[random.randint(5, 30)] * 2)


def parameter(*shape, dtype="f4"):
    return ops.parameter(list(shape), np.dtype(dtype))


def compiled(x):
    return ov.compile_model(ov.Model(ops.relu(x), [x]), "CPU")


@bugs("digamma", "lgamma", "matrix-exp")
def test_conversion(bug):
    ov.convert_model(Model(getattr(torch, bug.replace("-", "_"))), example_input=matrix())


@bugs("trace", "two-ops")
def test_conversion_stage(bug):
    function = (lambda x: x.view(43, -1)) if bug == "trace" else (lambda x: x.digamma().i0())
    ov.convert_model(Model(function), example_input=matrix())


@bugs("inner", "types", "scalar")
def test_matmul(bug):
    n = random.randint(5, 30)
    other = {"inner": parameter(3, n), "types": parameter(n, 2, dtype="i4"), "scalar": parameter()}[bug]
    ops.matmul(parameter(2, n), other, False, False)


@bugs("broadcast", "concat", "axis")
def test_validation(bug):
    x, y = parameter(random.randint(5, 30), 2), parameter(3, 4)
    ops.add(x, y) if bug == "broadcast" else ops.concat([x, y], 0 if bug == "concat" else random.randint(3, 9))


@bugs("shape", "name", "index")
def test_inference(bug):
    key = {"shape": 0, "name": "pixel_values", "index": random.randint(2, 5)}[bug]
    compiled(parameter(2, 3))({key: np.ones((random.randint(4, 9), 3), "f4")})


@bugs("device", "property", "value")
def test_compile(bug):
    x = parameter(random.randint(1, 9))
    options = {"property": {"TURBO": "YES"}, "value": {"PERFORMANCE_HINT": "FAST"}}.get(bug, {})
    ov.compile_model(ov.Model(ops.relu(x), [x]), "TPU" if bug == "device" else "CPU", options)


@bugs("absent", "damaged")
def test_read(bug, tmp_path):
    if bug == "damaged":
        (tmp_path / "model.xml").write_text("<net" * random.randint(1, 9))
    ov.Core().read_model(tmp_path / "model.xml")


@bugs("half-weights", "wrong-op")
def test_accuracy(bug):
    x = matrix()
    weight = torch.randn_like(x)
    stored = weight.half().float() if bug == "half-weights" else weight.t()
    model = ov.convert_model(Model(lambda x: x @ stored), example_input=x)
    actual = ov.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})(x)[0]
    np.testing.assert_allclose(actual, x @ weight, atol=1e-6)
