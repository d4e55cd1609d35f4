"""Checks each op of torch's OpInfo database on the toy device against the CPU."""

from itertools import islice

import torch
from torch.testing._internal.common_device_type import instantiate_device_type_tests, ops
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import TestCase

# The ops that are left out return uninitialised memory, or need CUDA.
OPS = [op for op in op_db if "empty" not in op.name and "jiterator" not in op.name]


def call(op, sample, device):
    moved = sample.transform(lambda it: it.to(device, copy=True) if isinstance(it, torch.Tensor) else it)
    if "device" in moved.kwargs:
        moved.kwargs["device"] = device
    torch.manual_seed(0)
    return op(moved.input, *moved.args, **moved.kwargs)


class TestOps(TestCase):
    @ops(OPS, allowed_dtypes=[torch.float32])
    def test_op(self, device, dtype, op):
        # Samples are made and compared on the CPU, so only the op itself can fall back.
        for sample in islice(op.sample_inputs("cpu", dtype), 10):
            self.assertEqual(call(op, sample, device), call(op, sample, "cpu"), exact_device=False)


instantiate_device_type_tests(TestOps, globals(), only_for=["toy"])
