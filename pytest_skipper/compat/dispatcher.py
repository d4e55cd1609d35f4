"""Sees each op that torch's dispatcher runs on the CPU for want of a kernel on the device.

Ascend's, Intel's and Apple's fallbacks all end in `at::native::cpu_fallback`. That function fetches an op's inputs
with the op `aten::_to_cpu`, which `Tensor.cpu()` doesn't use. So a kernel for `_to_cpu` is called on every fallback,
and at no other time.
"""

import sys
from collections.abc import Callable
from typing import Any

from pytest_skipper.compat import moved
from pytest_skipper.compat.untraced import untraced

_TO_CPU = "aten::_to_cpu"
#: torch's own kernel is a CompositeImplicitAutograd one. These keys cover all that it does, and outrank it.
_KEYS = ("CompositeExplicitAutograd", "Autograd", "CompositeImplicitAutogradNestedTensor")

#: A library withdraws its kernels when it is collected.
_libraries: list[Any] = []


def listen(on_fallback: Callable[[], None]) -> None:
    """Have `on_fallback` called whenever an op falls back, on any device and in any thread. Raises `Moved`."""
    torch = sys.modules["torch"]
    without_overrides = moved.find("torch._C.DisableTorchFunction")
    cpu = moved.find("torch._C.TensorBase.cpu")  # A vendor or a test may patch `Tensor.cpu`.
    _check_assumptions(torch)

    def to_cpu(inputs: list[Any]) -> list[Any]:
        on_fallback()
        # torch's own kernel is C++, so no `__torch_function__` of a subclass or a mode hears of its copies.
        with without_overrides():
            return [cpu(it) if isinstance(it, torch.Tensor) else _wrap_number(torch, it) for it in inputs]

    kernel = untraced(to_cpu)
    library = torch.library.Library("aten", "IMPL")
    for key in _KEYS:
        library.impl(_TO_CPU, kernel, key)
    _libraries.append(library)


def can_fall_back(device: str) -> bool:
    """Whether the device has a fallback for the ops that it lacks, of the kind that `listen` hears. Raises `Moved`."""
    try:
        key = moved.find("torch._C._dispatch_key_for_device")(device)
    except RuntimeError:  # It isn't a device of torch's.
        return False
    # A device may have its own `_to_cpu`, which outranks ours.
    if moved.find("torch._C._dispatch_has_kernel_for_dispatch_key")(_TO_CPU, key):
        return False
    has_fallback = moved.find("torch._C._dispatch_has_backend_fallback")
    member = getattr(moved.find("torch._C.DispatchKey"), key, None)  # Python's enum leaves some out, such as Vulkan.
    return member is not None and bool(has_fallback(member))


def _wrap_number(torch: Any, number: complex) -> Any:
    """The tensor that the 2 of `x + 2` was, before torch turned it back into a number for a Python kernel.

    Such a tensor is marked so that it takes no part in type promotion, and `torch.tensor(2)` would change the op's
    result. Only torch's argument parser sets the mark, so we pass it the number as an `out`, which it hands back.
    """
    return torch.mul(number, number, out=number).fill_(number)


def _check_assumptions(torch: Any) -> None:
    """Make sure that the kernel will work before any test depends on it."""
    moved.find("torch.ops.aten._to_cpu")
    has_kernel = moved.find("torch._C._dispatch_has_kernel_for_dispatch_key")
    if any(has_kernel(_TO_CPU, key) for key in _KEYS):
        raise moved.Moved(_TO_CPU)
    try:
        wrapped = _wrap_number(torch, 2.5)
        keeps_its_mark = torch.result_type(wrapped, torch.tensor(1, device="cpu")) == torch.result_type(2.5, 1)
    except (TypeError, RuntimeError):
        keeps_its_mark = False
    if not keeps_its_mark:
        raise moved.Moved("torch.mul(out=number)")
