"""Asks torch about the machine's devices, and leaves each as it found it: started or not.

A process that has started CUDA can't fork a child that uses it, and some tests assert that it hasn't been started.
"""

import itertools
import os
import sys
from functools import cache
from typing import Any

from pytest_skipper.compat import device_survey, moved
from pytest_skipper.compat.device_survey import DeviceSurvey

_IN_TREE_DEVICES = ("cuda", "xpu", "hpu", "mtia", "mps")
#: The variables of torch's own test modes and their backends, in torch's order of precedence.
_TEST_MODES = {
    "PYTORCH_TEST_WITH_AOT_EAGER": "aot_eager",
    "PYTORCH_TEST_WITH_INDUCTOR": "inductor",
    "PYTORCH_TEST_WITH_DYNAMO": "dynamo",
}
#: Each check computes with another number, so that memory which an earlier check left behind can't pass for a result.
_operands = itertools.cycle(range(1, 100))


def test_mode() -> str | None:
    """The backend that PyTorch's own test modes select."""
    for variable, backend in _TEST_MODES.items():
        if os.environ.get(variable) == "1":
            return backend
    return None


def accelerator() -> str | None:
    """The first device other than the CPU that torch can use here."""
    if (torch := _import_torch()) is None:
        return None
    for device, module in _device_modules(torch).items():
        if device == "cuda":
            # This asks NVML. `is_available` would start the driver.
            if module.device_count():
                return device
        elif hasattr(module, "is_available") and module.is_available():
            return device
    return None


def chip(device: str) -> str | None:
    """The model of the device that tests use by default, which is the first."""
    return _survey(device).chip if _import_torch() else None


def has(capability: str, device: str) -> bool | None:
    """Whether the device has a capability that torch knows about; None for any other."""
    if capability not in ("rocm", "multi_device", *device_survey.DTYPES):
        return None
    if (torch := _import_torch()) is None:
        return False
    if capability == "rocm":
        return torch.version.hip is not None
    if capability == "multi_device":
        return _survey(device).devices > 1
    return capability in _survey(device).dtypes


def check_devices() -> None:
    """Raise if a device that has been started can no longer be used. This imports and starts nothing."""
    torch = sys.modules.get("torch")
    if torch is None or not hasattr(torch, "Tensor"):
        return
    for device, module in _device_modules(torch).items():
        if not _is_started(module):
            continue
        if hasattr(module, "synchronize"):
            module.synchronize()  # A sticky error is raised again here.
        _check_sum(torch, device)


def _check_sum(torch: Any, device: str) -> None:
    """Have the device add two numbers. A poisoned NPU can synchronise without an error while its ops do nothing."""
    operand = next(_operands)
    try:
        # A test that failed may have left a mode on, under which tensors are fake or live somewhere else.
        with moved.find("torch._C.DisableTorchFunction")(), moved.find("torch._C._DisableTorchDispatch")():
            operands = torch.tensor([operand], dtype=torch.float32, device="cpu").to(device)
            total = (operands + operands).cpu().item()
    except moved.Moved as error:
        moved.report(str(error), "the device check only synchronises")
        return
    except (NotImplementedError, torch.OutOfMemoryError):
        return  # A young device can't add yet, and a failed test's traceback may hold all the memory.
    if total != 2 * operand:
        raise RuntimeError(f"{device} computed {operand} + {operand} as {total:g}")


def _import_torch() -> Any:
    try:
        import torch
    except ImportError:
        return None
    return torch


def _device_modules(torch: Any) -> dict[str, Any]:
    """Modules such as `torch.cuda` by their device's name, with an out-of-tree device first."""
    try:
        devices = [moved.find("torch._C._get_privateuse1_backend_name")(), *_IN_TREE_DEVICES]
    except moved.Moved as error:
        moved.report(str(error), "an out-of-tree device is neither detected nor checked")
        devices = list(_IN_TREE_DEVICES)
    return {device: vars(torch)[device] for device in devices if device in vars(torch)}


def _is_started(module: Any) -> bool:
    return hasattr(module, "is_initialized") and bool(module.is_initialized())


@cache
def _survey(device: str) -> DeviceSurvey:
    torch = _import_torch()
    module = vars(torch).get(device)
    if device == "cpu" or module is None or _is_started(module):
        return device_survey.survey(device)
    if device in ("cuda", "xpu") and not module.device_count():
        return DeviceSurvey()
    module_name = getattr(module, "__name__", "torch")  # torch takes any object for a device's module.
    # Another process doesn't know a device that only a conftest.py has registered.
    return device_survey.survey_in_child(device, module_name) or device_survey.survey(device)
