"""Runs torch's OpInfo samples on a CPU that has 30 planted faults, and notes which fault each test runs into.

The benchmark copies this file into a project as its test module.
"""

import itertools
import json
import os
import random
from collections.abc import Callable
from typing import Any, NamedTuple

import pytest
import torch
from torch.testing._internal.common_device_type import instantiate_device_type_tests, ops
from torch.testing._internal.common_methods_invocations import op_db
from torch.testing._internal.common_utils import TestCase
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

RANDOM = random.Random(0)


class Call(NamedTuple):
    """One call of a kernel."""

    op: str
    tensors: list[Any]

    @property
    def vendor_name(self) -> str:
        return "aclnn" + self.op.title().replace("_", "")


class Fault(NamedTuple):
    name: str
    hits: Callable[[Call], bool]
    #: A fault either raises an error or spoils the kernel's output.
    error: Callable[[Call], Exception] | None = None
    spoil: Callable[[Any], Any] | None = None


def missing_op(op: str) -> Fault:
    message = (
        f"Could not run 'aten::{op}' with arguments from the 'PrivateUse1' backend. This could be because the "
        "operator doesn't exist for this backend."
    )
    return Fault(f"no {op}", lambda call: call.op == op, lambda call: NotImplementedError(message))


def failed_launch(op: str, status: int) -> Fault:
    def error(call: Call) -> Exception:
        return RuntimeError(
            f"call {call.vendor_name} failed, error code is {status}\n[ERROR] 2026-03-0{RANDOM.randint(1, 9)}-"
            f"02:{RANDOM.randint(10, 59)}:11 (PID:{RANDOM.randint(1000, 99999)}, Device:{RANDOM.randint(0, 7)})"
        )

    return Fault(f"{op} fails to launch", lambda call: call.op == op, error)


def limit(name: str, exceeds: Callable[[Any], bool], message: Callable[[Call], str]) -> Fault:
    """A fault that any kernel can run into."""
    return Fault(name, lambda call: any(map(exceeds, call.tensors)), lambda call: RuntimeError(message(call)))


def wrong(op: str, spoil: Callable[[Any], Any]) -> Fault:
    return Fault(f"{op} is wrong", lambda call: call.op == op, spoil=spoil)


def _out_of_memory(call: Call) -> str:
    free = RANDOM.uniform(1, 900)
    return f"NPU out of memory. Tried to allocate {RANDOM.uniform(1, 9):.2f} GiB (NPU 0; {free:.2f} MiB free)"


FAULTS = [
    limit(
        "no complex",
        lambda tensor: tensor.is_complex(),
        lambda call: f"\"{call.op}_npu\" not implemented for 'ComplexFloat'",
    ),
    limit(
        "no double",
        lambda tensor: tensor.dtype == torch.float64,
        lambda call: f"call {call.vendor_name} failed, detail: Tensor self not implemented for DT_DOUBLE",
    ),
    *map(missing_op, "sort gather cumsum topk flip index_select _fft_r2c _linalg_svd scatter_reduce".split()),
    *map(missing_op, "linalg_cholesky_ex constant_pad_nd tril".split()),
    failed_launch("convolution", 161002),
    failed_launch("bmm", 561103),
    failed_launch("amax", 161002),
    failed_launch("cat", 507015),
    failed_launch("_softmax", 361001),
    limit(
        "too many dimensions",
        lambda tensor: tensor.dim() > 4,
        lambda call: f"The tensor cannot be larger than 4 dimensions, got shape {list(call.tensors[0].shape)}",
    ),
    limit(
        "no strides",
        lambda tensor: not tensor.is_contiguous(),
        lambda call: "Only contiguous_format or preserve_format is supported.",
    ),
    limit(
        "empty tensors",
        lambda tensor: tensor.numel() == 0,
        lambda call: f"launch of a kernel with an empty grid on the stream at {RANDOM.getrandbits(47):#x}",
    ),
    limit("out of memory", lambda tensor: tensor.numel() > 300, _out_of_memory),
    wrong("exp", lambda output: output * 1.05),
    wrong("tanh", lambda output: output + 0.1),
    wrong("log", lambda output: output * float("nan")),
    wrong("mean", lambda output: output + 1),
    wrong("floor_divide", lambda output: output + 1),
    wrong("prod", lambda output: output.to(torch.float64)),
    wrong("roll", lambda output: output.unsqueeze(0)),
]
assert len(FAULTS) == 30


class FaultyBackend(TorchDispatchMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.met: list[Fault] = []

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        call = Call(func.overloadpacket.__name__, tensors)
        fault = next((fault for fault in FAULTS if fault.hits(call)), None)
        if fault and fault.error:
            self.met = [fault]
            raise fault.error(call)
        output = func(*args, **(kwargs or {}))
        if fault and fault.spoil:
            self.met.append(fault)
            return tree_map(fault.spoil, output)
        return output


class TestOps(TestCase):  # type: ignore[misc]
    @ops(op_db, allowed_dtypes=(torch.float32, torch.float64, torch.int64, torch.complex64))  # type: ignore[untyped-decorator]
    def test_op(self, device: str, dtype: Any, op: Any) -> None:
        for sample in itertools.islice(op.sample_inputs(device, dtype), 2):
            try:
                expected = op(sample.input, *sample.args, **sample.kwargs)
            except Exception:
                pytest.skip("The CPU can't run it either.")
            backend = FaultyBackend()
            try:
                with backend:
                    actual = op(sample.input, *sample.args, **sample.kwargs)
                if backend.met:  # Some ops are random, so only a spoiled output is compared.
                    self.assertEqual(actual, expected)
            except Exception:
                if not backend.met:
                    pytest.skip("It can't run under a dispatch mode.")
                with open("truth.jsonl", "a") as truth:
                    test = os.environ["PYTEST_CURRENT_TEST"].removesuffix(" (call)")
                    print(json.dumps([test, backend.met[0].name]), file=truth)
                raise


instantiate_device_type_tests(TestOps, globals(), only_for="cpu")
