"""OpInfo tests, as torch generates them, of a backend with one defect at a time."""

import os

import torch
from labels import torch_bugs
from torch.testing._internal.common_device_type import instantiate_device_type_tests, ops
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import TestCase

ACCURACY = "addmm bmm cumsum erf logsumexp mul nn.functional.gelu nn.functional.silu sigmoid sin std tanh".split()
SUPPORT = "cummax flip kthvalue linalg.det linalg.qr median nn.functional.avg_pool2d remainder topk".split()


def named(names):
    chosen = [op for op in op_db if op.full_name in names]
    return ops(chosen, allowed_dtypes=[torch.float32])


def largest_sample(op, device, dtype):
    torch.manual_seed(int(os.environ["SEED"]))
    return max(op.sample_inputs(device, dtype, set_seed=False), key=lambda sample: sample.input.numel())


def call(op, sample, convert):
    def converted(value):
        return convert(value) if isinstance(value, torch.Tensor) and value.is_floating_point() else value

    sample = sample.transform(converted)
    return op(sample.input, *sample.args, **sample.kwargs)


class TestOps(TestCase):
    @named(ACCURACY)
    @torch_bugs("half-inside", "nan", "wrong-operand", "dtype")
    def test_accuracy(self, device, dtype, op, bug):
        sample = largest_sample(op, device, dtype)
        defects = {
            "half-inside": lambda x: x.half().float(),
            "nan": lambda x: x.log(),
            "wrong-operand": lambda x: x.abs() * 2,
            "dtype": lambda x: x.double(),
        }
        self.assertEqual(call(op, sample, defects[bug]), call(op, sample, torch.clone))

    @named(SUPPORT)
    @torch_bugs("float8", "sparse", "complex32")
    def test_support(self, device, dtype, op, bug):
        inputs = {
            "float8": lambda x: x.to(torch.float8_e5m2),
            "sparse": lambda x: x.to_sparse(),
            "complex32": lambda x: x.to(torch.complex32),
        }
        call(op, largest_sample(op, device, dtype), inputs[bug])


instantiate_device_type_tests(TestOps, globals(), only_for="cpu")
