"""Gives a project the real out-of-tree device of examples/toy_device."""

from pathlib import Path

FOLDER = Path(__file__).parents[2] / "examples/toy_device"


def toy_device_source(name="toy"):
    """Python that registers the device. It has kernels for add, mul, neg and sin, and other ops fall back to the CPU.

    The first use compiles it, in about 5 s. `toy.kernel` adds a kernel.
    """
    return f"import sys\nsys.path.append({str(FOLDER)!r})\nimport kernels, toy\ntoy.register({name!r})\n"
