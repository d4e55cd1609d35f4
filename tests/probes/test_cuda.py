"""Facts, the device check and the probes on a real GPU. These run only where there is one."""

import shutil
import subprocess

import pytest

from support.toy_device import FOLDER

pytestmark = [pytest.mark.torch, pytest.mark.skipif(not shutil.which("nvidia-smi"), reason="needs an NVIDIA GPU")]

ASSERTING_SUITE = """
import torch

def out_of_bounds(): return torch.ones(2, device="cuda")[torch.tensor([5], device="cuda")]

def test_out_of_memory(): torch.empty(2**45, device="cuda")
def test_fills_the_memory():
    kept = []
    for size in (2**30, 2**20, 1):
        try:
            while True: kept.append(torch.empty(size, dtype=torch.uint8, device="cuda"))
        except torch.OutOfMemoryError:
            if size == 1: raise
def test_asserts(): out_of_bounds().cpu()
def test_after(): assert torch.ones(2, device="cuda").sum().item() == 2
def test_asserts_unnoticed(): out_of_bounds()
def test_last(): assert torch.ones(2, device="cuda").sum().item() == 2
"""

#: As torch-xpu-ops does for the ops that it always leaves to the CPU.
FALLBACK_SOURCE = """
#include <ATen/native/CPUFallback.h>
#include <torch/library.h>

static void fall_back(const c10::OperatorHandle& op, torch::jit::Stack* stack) { at::native::cpu_fallback(op, stack); }

TORCH_LIBRARY_IMPL(aten, CUDA, m) {
  for (auto op : {"cos", "div.Tensor"}) m.impl(op, torch::CppFunction::makeFromBoxedFunction<&fall_back>());
}
"""


def test_facts_are_detected_without_starting_cuda(project):
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    chip = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()[0]
    project.write(
        "test_a.py",
        """
        import os, torch
        def test_chip(): assert False
        def test_has(): assert False
        def test_a_forked_child_can_still_use_cuda():
            assert not torch.cuda.is_initialized()
            if (child := os.fork()) == 0:
                try: os._exit(int(torch.ones(7, device="cuda").sum().item()))
                finally: os._exit(1)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 7
        """,
    )
    project.registry(f"""
        - {{tests: test_chip, when: {{accelerator: cuda, chip: {chip}}}, reason: Known.}}
        - {{tests: test_has, when: {{has: [float16, float64]}}, unless: {{has: rocm}}, reason: Known.}}
    """)
    assert project.pytest(expect=0).tally == "1 passed, 2 xfailed"


def test_a_device_side_assert_is_never_an_xfail_and_running_out_of_memory_can_be(project):
    project.write("test_a.py", ASSERTING_SUITE)
    project.registry("- {tests: [test_asserts, '*_memory'], raises: RuntimeError, reason: Known.}")
    assert "the device is no longer usable" in project.pytest(expect=1).stdout
    assert project.results() == {
        "test_out_of_memory": "xfailed",
        "test_fills_the_memory": "xfailed",
        "test_asserts": "changed_failure",
    }


def test_skipper_run_blames_the_test_that_asserted_and_goes_on(project):
    project.write("test_a.py", ASSERTING_SUITE)
    project.registry()
    project.skipper("run", "--", "-k", "not memory", expect=1)
    assert project.results("outcome") == {
        "test_asserts": "crashed",
        "test_after": "passed",
        "test_asserts_unnoticed": "crashed",
        "test_last": "passed",
    }


def test_the_probes_on_cuda(project):
    project.write("fallback.cpp", FALLBACK_SOURCE)
    project.write(
        "test_a.py",
        f"""
        import pathlib, sys, torch
        sys.path.append({str(FOLDER)!r})
        import toy
        torch.ops.load_library(toy.build(pathlib.Path("fallback.cpp")))

        def ones(): return torch.ones(8, device="cuda")
        def with_break(x):
            x = x + 1
            torch._dynamo.graph_break()
            return x * 2

        def test_eager(): ones().sin()
        def test_number(): assert (torch.tensor(1, dtype=torch.half, device="cuda") / 4.0).dtype == torch.half
        def test_backward(): ones().requires_grad_().sin().backward(ones())
        def test_inductor(): torch.compile(lambda x: x.sin() + 1)(ones())
        def test_cuda_graphs():
            function = torch.compile(lambda x: x.sin() * 3, mode="reduce-overhead")
            for _ in range(4): function(ones())
        def test_break(): torch.compile(with_break)(ones())
        """,
    )
    project.registry()
    project.pytest(expect=0)
    assert project.results("usage") == {
        "test_eager": None,
        "test_number": "part",
        "test_backward": "part",
        "test_inductor": "all",
        "test_cuda_graphs": "all",
        "test_break": "part",
    }
    fallbacks = project.results("fallbacks")
    assert (fallbacks["test_number"][0][0], fallbacks["test_backward"][0][0]) == ("aten::div.Tensor", "aten::cos")
