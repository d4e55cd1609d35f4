"""Finds out what a device is and what it can do. That starts the device, so it can be left to a child process."""

import importlib
import inspect
import json
import sys
from typing import Any, NamedTuple

DTYPES = ("bfloat16", "float16", "float64")

#: Enough to import torch from a slow disk and start a device. One that takes longer has hung.
_CHILD_TIMEOUT_SECONDS = 300
#: The child gets our `sys.path` before it imports anything: an unbuilt torch/ in the working directory mustn't win.
_CHILD_PROGRAM = f"import sys; sys.path[:] = sys.argv[3:]; import {__name__} as it; it.print_survey(*sys.argv[1:3])"
#: Vendors' runtimes print to stdout too.
_ANSWER_MARK = "skipper-device-survey: "


class DeviceSurvey(NamedTuple):
    """The default is the survey of a device that the machine doesn't have."""

    chip: str | None = None
    devices: int = 0
    #: Those of `DTYPES` that it computes in.
    dtypes: tuple[str, ...] = ()


def survey(device: str) -> DeviceSurvey:
    torch = importlib.import_module("torch")
    module: Any = vars(torch).get(device)
    if hasattr(module, "is_available") and not module.is_available():
        return DeviceSurvey()
    return DeviceSurvey(
        chip=str(module.get_device_name(0)) if hasattr(module, "get_device_name") else None,
        devices=module.device_count() if hasattr(module, "device_count") else 1,
        dtypes=tuple(dtype for dtype in DTYPES if _has_dtype(torch, device, dtype)),
    )


def survey_in_child(device: str, module_name: str) -> DeviceSurvey | None:
    """The survey that a fresh process makes after it imports the device's module, or None if it can't."""
    import subprocess

    command = [sys.executable, "-c", _CHILD_PROGRAM, device, module_name, *map(str, sys.path)]
    try:
        child = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_CHILD_TIMEOUT_SECONDS)
    except subprocess.TimeoutExpired:
        return None
    _, mark, rest = child.stdout.decode(errors="replace").rpartition(_ANSWER_MARK)
    if not mark:
        return None
    chip, devices, dtypes = json.loads(rest.splitlines()[0])
    return DeviceSurvey(chip, devices, tuple(dtypes))


def print_survey(device: str, module_name: str) -> None:
    """The child's side of `survey_in_child`."""
    torch = importlib.import_module("torch")
    importlib.import_module(module_name)
    if device in vars(torch):
        print(_ANSWER_MARK + json.dumps(survey(device)), flush=True)


def _has_dtype(torch: Any, device: str, dtype_name: str) -> bool:
    dtype = getattr(torch, dtype_name)
    try:
        answer = _ask_vendor(vars(torch).get(device), dtype_name)
        if answer is not None:
            return answer
        ones = torch.ones(2, dtype=dtype, device=device)
        return bool((ones + ones).dtype == dtype)  # Ascend casts float64 to float32 without a word.
    except Exception:  # Each backend refuses a dtype with an exception of its own.
        return False


def _ask_vendor(module: Any, dtype_name: str) -> bool | None:
    """The device module's own answer, where it has one. A trial can't tell emulation from support."""
    if dtype_name == "bfloat16" and hasattr(module, "is_bf16_supported"):
        if "including_emulation" in inspect.signature(module.is_bf16_supported).parameters:
            return bool(module.is_bf16_supported(including_emulation=False))
        return bool(module.is_bf16_supported())
    flag = {"float16": "has_fp16", "float64": "has_fp64"}.get(dtype_name)
    if flag and hasattr(module, "get_device_properties"):
        return getattr(module.get_device_properties(0), flag, None)
    return None
