"""Asks torch about the machine. Only `accelerator`, `chip` and `has` import it, and the last two may start a device."""

import os
import sys
from typing import Any


def _torch() -> Any:
    try:
        import torch
    except ImportError:
        return None
    return torch


def test_mode() -> str | None:
    """The backend that PyTorch's own test modes select."""
    for variable, backend in (("INDUCTOR", "inductor"), ("AOT_EAGER", "aot_eager"), ("DYNAMO", "dynamo")):
        if os.environ.get(f"PYTORCH_TEST_WITH_{variable}") == "1":
            return backend
    return None


def accelerator() -> str | None:
    if (torch := _torch()) is None:
        return None
    for name in (torch._C._get_privateuse1_backend_name(), "cuda", "xpu", "hpu", "mtia", "mps"):
        is_available = getattr(getattr(torch, name, None), "is_available", None)
        if is_available and is_available():
            return str(name)
    return None


def chip(device: str) -> str | None:
    module: Any = getattr(_torch(), device, None)
    if hasattr(module, "get_device_name") and module.is_available():
        return str(module.get_device_name(0))
    return None


def has(capability: str, device: str) -> bool | None:
    """Whether the device has a capability that torch knows about; None for any other."""
    if capability not in ("rocm", "multi_device", "bfloat16", "float16", "float64"):
        return None
    if (torch := _torch()) is None:
        return False
    module: Any = getattr(torch, device, None)
    if capability == "rocm":
        return torch.version.hip is not None
    if capability == "multi_device":
        return hasattr(module, "device_count") and bool(module.device_count() > 1)
    try:
        if capability == "bfloat16" and device == "cuda":  # Older cards emulate it, and so would pass the trial below.
            return bool(module.is_available() and module.is_bf16_supported(including_emulation=False))
        if capability == "float64" and device == "xpu":
            return bool(module.is_available() and module.get_device_properties(0).has_fp64)
        dtype = getattr(torch, capability)
        ones = torch.ones(2, dtype=dtype, device=device)
        return bool((ones + ones).dtype == dtype)  # Some devices quietly cast what they lack.
    except Exception:  # Each backend refuses a dtype with an exception of its own.
        return False


def synchronize() -> None:
    """Wait for each device that has been started. One with a sticky error raises it again."""
    if (torch := sys.modules.get("torch")) is None or not hasattr(torch, "_C"):
        return
    for name in ("cuda", "xpu", "hpu", "mtia", torch._C._get_privateuse1_backend_name()):
        module: Any = vars(torch).get(name)
        if hasattr(module, "is_initialized") and hasattr(module, "synchronize") and module.is_initialized():
            module.synchronize()
