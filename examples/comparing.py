"""What both example suites check: an op agrees with eager PyTorch on the CPU."""

import torch
from torch.utils._pytree import tree_leaves


def check_op(case, op, device, dtype, backend, **options):
    """Run the op's first sample with a matrix in it. On the meta device only shapes and dtypes can be compared."""
    samples = list(op.sample_inputs("cpu", dtype))
    sample = next((it for it in samples if getattr(it.input, "ndim", 0) > 1 and it.input.numel()), samples[0])

    def function(input, args, kwargs):
        return op.op(input, *args, **kwargs)

    def call(function, device):
        moved = sample.transform(lambda it: it.to(device, copy=True) if isinstance(it, torch.Tensor) else it)
        return tree_leaves(function(moved.input, moved.args, moved.kwargs))

    torch._dynamo.reset()
    expected = call(function, "cpu")
    actual = call(function if backend == "eager" else torch.compile(function, backend=backend, **options), device)
    if device == "meta":
        actual, expected = ([(it.shape, it.dtype) for it in outputs] for outputs in (actual, expected))
    case.assertEqual(actual, expected, atol=1e-3, rtol=1e-3)
