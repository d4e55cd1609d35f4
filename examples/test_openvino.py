"""torch's OpInfo database through OpenVINO's torch.compile backend. `scripts/outside openvino` runs it."""

import pytest
import torch
from comparing import check_op
from torch.testing._internal.common_device_type import instantiate_device_type_tests, ops
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import TestCase, parametrize

pytest.importorskip("openvino.torch")

# Without `testing`, OpenVINO leaves a graph of one op to PyTorch. Without the hint, some CPUs compute in bfloat16.
OPTIONS = {"testing": True, "config": {"INFERENCE_PRECISION_HINT": "f32"}}


def is_repeatable(op):
    """Two calls of a random or uninitialised op can't be compared."""
    return (
        "wrapper_set_seed" not in getattr(getattr(op.op, "__code__", None), "co_names", ()) and "empty" not in op.name
    )


class TestOpenVINO(TestCase):
    @ops([op for op in op_db if op.op and is_repeatable(op)], allowed_dtypes=(torch.float32,))
    @parametrize("backend", ["openvino"])
    def test_op(self, device, dtype, op, backend):
        check_op(self, op, device, dtype, backend, options=OPTIONS)


instantiate_device_type_tests(TestOpenVINO, globals(), only_for="cpu")
