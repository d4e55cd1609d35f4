"""The facts of a run: those that were set, then those that hooks supply, then those detected. Each is found once."""

import os
import platform
import sys
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path

from pytest_skipper.compat import torch_devices
from pytest_skipper.runtime.packages import package_version
from skip_registry.model.fact import FactValue, canonical, each_value, fact_value

#: Takes a fact's name. Returns its value, a list or tuple of several, or None to have it detected.
FactSupplier = Callable[[str], object]
#: Takes a capability and a device. Returns whether the device has it, or None to have that detected.
CapabilitySupplier = Callable[[str, str], bool | None]


class Machine:
    """Answers what conditions ask about the run."""

    def __init__(
        self,
        fixed: Mapping[str, FactValue],
        supply_fact: FactSupplier = lambda name: None,
        supply_has: CapabilitySupplier = lambda capability, device: None,
    ) -> None:
        self._supply_fact = supply_fact
        self._supply_has = supply_has
        self._facts: dict[str, FactValue | None] = dict(fixed)
        self._capabilities: dict[tuple[str, str], bool] = {}

    def fact(self, name: str) -> FactValue | None:
        if name not in self._facts:
            self._facts[name] = self.find(name)
        return self._facts[name]

    def find(self, name: str) -> FactValue | None:
        """A fact, without keeping the answer: a conftest.py that isn't loaded yet may give another."""
        if name in self._facts:
            return self._facts[name]
        value = self._supply_fact(name)
        if value is None:
            value = self._detect(name)
        if value is None:
            return None
        values = value if isinstance(value, list | tuple) else [value]
        return fact_value(canonical(name, str(one)) for one in values)

    def has(self, capability: str, device: FactValue | None) -> FactValue | None:
        """The value of the fact `has.<capability>`. With no device, the question is about the run's accelerator."""
        if f"has.{capability}" in self._facts:
            return self._facts[f"has.{capability}"]
        devices = each_value(device or self.fact("accelerator") or "cpu")
        return fact_value("true" if self._device_has(capability, one) else "false" for one in devices)

    def _device_has(self, capability: str, device: str) -> bool:
        if (capability, device) not in self._capabilities:
            present = self._supply_has(capability, device)
            if present is None:
                present = torch_devices.has(capability, device)
            if present is None:
                present = capability in _cpu_flags()
            self._capabilities[capability, device] = bool(present)
        return self._capabilities[capability, device]

    def _detect(self, name: str) -> FactValue | None:
        family, _, member = name.partition(".")
        match family:
            case "os":
                return sys.platform.rstrip("0123456789")  # As in freebsd14.
            case "machine":
                return platform.machine()
            case "python":
                return platform.python_version().rstrip("+")
            case "backend":
                return torch_devices.test_mode()
            case "accelerator":
                return self._detect_accelerator()
            case "chip":
                return self._detect_chip()
            case "env":
                return os.environ.get(member)
            case "packages":
                return package_version(member)
        return None

    def _detect_accelerator(self) -> FactValue | None:
        named = [device for device in each_value(self.fact("device")) if device != "cpu"]
        return fact_value(named) or torch_devices.accelerator()

    def _detect_chip(self) -> FactValue | None:
        devices = each_value(self.fact("accelerator") or "cpu")
        # Apple's GPU is part of its processor.
        chips = [_processor() if device in ("cpu", "mps") else torch_devices.chip(device) for device in devices]
        return fact_value(chip for chip in chips if chip)


def _processor() -> str:
    return _cpu_info().get("model name") or platform.processor()


def _cpu_flags() -> list[str]:
    info = _cpu_info()
    return info.get("flags", info.get("Features", "")).split()  # x86 has the first name, and Arm the second.


@cache
def _cpu_info() -> dict[str, str]:
    """What Linux says of the first processor."""
    path = Path("/proc/cpuinfo")
    if not path.exists():
        return {}
    first_processor = path.read_text(errors="replace").partition("\n\n")[0]
    info = {}
    for line in first_processor.splitlines():
        key, _, value = line.partition(":")
        info[key.strip()] = value.strip()
    return info
