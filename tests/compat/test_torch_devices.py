"""Facts about devices and the check of their health, on a real out-of-tree device."""

import pytest

from support.toy_device import toy_device_source

pytestmark = pytest.mark.torch

#: Like torch_npu: it starts when it is first asked about itself, has its own answer on bfloat16, and casts float64.
VENDOR = f"""
{toy_device_source("npu")}
import torch

started = []
def start(answer):
    started.append(True)
    print("The runtime has something to say.")
    return answer

torch.npu.__name__ = "vendor"
torch.npu.is_initialized = lambda: bool(started)
torch.npu.get_device_name = lambda device: start("Ascend910B3")
torch.npu.is_bf16_supported = lambda including_emulation=True: start(including_emulation)
torch.npu.device_count = lambda: 8
ones = torch.ones
torch.ones = lambda size, dtype, device: ones(size, dtype=torch.float if dtype == torch.double else dtype).to(device)
"""


def test_the_accelerator_is_surveyed_without_being_started(project):
    project.write("vendor.py", VENDOR)
    project.write(
        "test_a.py",
        """
        import pytest, torch, vendor
        def test_chip(): assert False
        def test_no_device_named(): assert False
        @pytest.mark.parametrize("device", ["cpu", "npu"])
        def test_device_named(device): assert device == "cpu"
        def test_not_started(): assert not vendor.started
        """,
    )
    project.registry("""
        - {tests: test_chip, when: {accelerator: npu, chip: Ascend910B*}, reason: Known.}
        - tests: test_no_device_named
          when: {has: [float16, multi_device]}
          unless: [{has: bfloat16}, {has: float64}]
          reason: Known.
        - {tests: test_device_named, unless: {has: bfloat16}, reason: Known.}
    """)
    assert project.pytest(expect=0).tally == "2 passed, 3 xfailed"


def test_a_device_that_only_this_process_knows_is_asked_here(project):
    project.write("conftest.py", toy_device_source("npu") + "import torch\ntorch.npu.is_initialized = lambda: False")
    project.write("test_a.py", "def test_x(): assert False")
    project.registry("- {tests: test_x, when: {chip: Toy 1, has: float64}, unless: {has: multi_device}, reason: K.}")
    assert project.pytest(expect=0).tally == "1 xfailed"


def test_a_device_whose_ops_silently_do_nothing_is_found_out(project):
    project.write(
        "conftest.py",
        f"""
import os, sys
{toy_device_source("npu").replace("kernels, ", "")}
import torch
kept = {{}}

@toy.kernel("add.out")
def add(left, right, alpha=1):
    if "POISONED" not in os.environ:
        kept["memory"] = left + right
    return kept["memory"]  # A caching allocator hands out the same block again, with the last result in it.
""",
    )
    project.write(
        "test_a.py",
        """
        import os, torch
        def test_leaves_a_mode_on():
            torch._subclasses.FakeTensorMode().__enter__()
            raise ValueError
        def test_poisons():
            os.environ["POISONED"] = "1"
            raise ValueError
        def test_never_runs(): pass
        """,
    )
    project.registry("- {tests: [test_leaves_a_mode_on, test_poisons], raises: ValueError, reason: Known.}")
    assert "no longer usable: RuntimeError: npu computed" in project.pytest(expect=1).stdout
    assert project.results("outcome") == {"test_leaves_a_mode_on": "failed", "test_poisons": "crashed"}
