"""The facts of a run: those that were set, then those that hooks supply, then those detected. Each is found once."""

import os
import platform
import sys
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import pytest

from pytest_skipper.compat import torch_devices
from skip_registry.model.fact import FactValue, canonical, fact_value


class Machine:
    def __init__(self, config: pytest.Config, fixed: Mapping[str, FactValue]) -> None:
        self._config = config
        self._facts: dict[str, FactValue | None] = dict(fixed)
        self._capabilities: dict[tuple[str, str], str] = {}

    def fact(self, name: str) -> FactValue | None:
        if name not in self._facts:
            self._facts[name] = self.find(name)
        return self._facts[name]

    def find(self, name: str) -> FactValue | None:
        """A fact, without keeping the answer: a conftest.py that isn't loaded yet may give another."""
        if name in self._facts:
            return self._facts[name]
        value = self._config.hook.pytest_skipper_fact(config=self._config, name=name)
        if value is None:
            value = self._detect(name)
        several = value if isinstance(value, list | tuple) else [] if value is None else [value]
        return fact_value(canonical(name, str(one)) for one in several)

    def has(self, capability: str, device: str) -> FactValue | None:
        if f"has.{capability}" in self._facts:
            return self._facts[f"has.{capability}"]
        if (capability, device) not in self._capabilities:
            present = self._config.hook.pytest_skipper_has(config=self._config, capability=capability, device=device)
            if present is None:
                present = torch_devices.has(capability, device)
            if present is None:
                present = capability in _cpu_info().get("flags", "").split()
            self._capabilities[capability, device] = "true" if present else "false"
        return self._capabilities[capability, device]

    def _detect(self, name: str) -> FactValue | None:
        family, _, member = name.partition(".")
        match family:
            case "os":
                return sys.platform.rstrip("0123456789")
            case "machine":
                return platform.machine()
            case "python":
                return platform.python_version().rstrip("+")
            case "backend":
                return torch_devices.test_mode()
            case "accelerator":
                device = self.fact("device")
                return device if device not in (None, "cpu") else torch_devices.accelerator()
            case "chip":
                device = self.fact("accelerator")
                if device in (None, "mps"):  # Apple's GPU is part of its processor.
                    return _cpu_info().get("model name") or platform.processor() or None
                return torch_devices.chip(str(device))
            case "env":
                return os.environ.get(member)
            case "packages":
                return _package_version(member)
        return None


def _package_version(name: str) -> str | None:
    from importlib import metadata

    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def installed_packages() -> dict[str, str]:
    """Each distribution's version, from the names of its folders. Reading their metadata takes 100 times as long."""
    packages: dict[str, str] = {}
    for folder in sys.path:
        for name in os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else ():
            if name.endswith(".dist-info"):
                package, _, version = name.removesuffix(".dist-info").partition("-")
                packages.setdefault(package.lower().replace("_", "-").replace(".", "-"), version)
    return dict(sorted(packages.items()))


@cache
def _cpu_info() -> dict[str, str]:
    """What Linux says of the first processor."""
    path = Path("/proc/cpuinfo")
    lines = path.read_text(errors="replace").partition("\n\n")[0].splitlines() if path.exists() else []
    info = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    return {"flags": info.get("Features", "")} | info
