"""Verdicts, identity and facts on real torch suites."""

from importlib import metadata

import pytest

from support.toy_device import toy_device_source

pytestmark = pytest.mark.torch

HEAD = """
import torch
from torch.testing._internal.common_device_type import *
from torch.testing._internal.common_utils import TestCase, instantiate_parametrized_tests, parametrize, subtest
"""


def write_suite(project, body, before=""):
    project.write("test_a.py", body)
    project.write("test_a.py", before + HEAD + project.read("test_a.py"))


def test_device_generic_tests_answer_to_their_templates_and_bring_facts(project):
    write_suite(
        project,
        """
        from torch.testing._internal.common_methods_invocations import op_db

        class TestOps(TestCase):
            @dtypes(torch.float32, torch.half)
            def test_add(self, device, dtype):
                assert dtype != torch.half

            def test_add_out(self, device): pass

            @ops([op for op in op_db if op.name in ("abs", "div")], allowed_dtypes=[torch.float32])
            def test_op(self, device, dtype, op):
                for _ in op.sample_inputs(device, dtype):
                    if op.name == "div": raise NotImplementedError("no division")

            @parametrize("name", [subtest(1, name="aten::mul x"), subtest(2, name="aten")])
            def test_odd(self, device, name): assert name == 2

        instantiate_device_type_tests(TestOps, globals(), only_for="cpu")

        @instantiate_parametrized_tests
        class TestPlain(TestCase):
            @parametrize("dim", [0, 1])
            def test_dim(self, dim): assert dim
        """,
    )
    project.registry("""
        - {tests: TestOps::test_add, when: {device: CPU, dtype: float16}, reason: Half.}
        - tests: test_a.py::TestOps::test_op
          when: {op: div}
          raises: NotImplementedError
          match: ^no division$
          reason: D.
        - {tests: "TestOpsCPU::test_odd_aten::mul x_cpu", reason: Odd.}
        - {tests: test_dim, when: {params: {dim: 0}}, reason: Zero.}
        - {tests: TestOps, when: {device: cuda}, reason: The run's device isn't the test's.}
    """)
    assert project.pytest("--skipper-set=device=cuda", expect=0).tally == "5 passed, 6 xfailed"
    explained = project.skipper("explain", "test_a.py::TestOpsCPU::test_op_div_floor_rounding_cpu_float32").stdout
    assert "known.yaml:4: xfail applies" in explained
    assert project.report(expect=0)["unmatched"] == []


def test_the_classes_of_older_torch_and_of_inductor(project):
    write_suite(
        project,
        """
        import copy, functools

        # Up to torch 2.7, the generated class doesn't inherit from its template, but from an empty class like it.
        class TestOld(TestCase):
            def test_x(self, device): raise SystemError("this would have crashed")
        stand_in = type("TestOld_base", TestOld.__bases__, {})
        TestOldCPU = type("TestOldCPU", (CPUTestBase, stand_in), {"__module__": __name__})
        TestOldCPU.instantiate_test("test_x", copy.deepcopy(TestOld.test_x), generic_cls=TestOld)
        del TestOld, stand_in

        # Inductor's `copy_tests` is in torch's own tests, which aren't installed. Its copies have this shape.
        def template(self): assert self.device == "cpu"
        class TestOnCpu(TestCase): device = "cpu"
        class TestOnGpu(TestCase): device = "cuda:0"
        for cls, suffix in ((TestOnCpu, "cpu"), (TestOnGpu, "cuda")):
            @functools.wraps(template)
            def new_test(self, value=template): return value(self)
            new_test.__dict__ = {}
            setattr(cls, f"test_copied_{suffix}", new_test)
        del cls

        class TestNotCopied(TestCase):
            device = "/dev/null"
            def test_y(self): pass
        """,
    )
    project.registry("""
        - {tests: test_a.py::TestOld::test_x, action: skip, cause: crash, reason: Crashes.}
        - {tests: test_copied_*, when: {device: cuda}, reason: Known.}
    """)
    assert project.pytest("--skipper-set=device=cuda", expect=0).tally == "2 passed, 1 skipped, 1 xfailed"
    assert project.results("facts") == {
        "TestOldCPU::test_x_cpu": {"device": "cpu"},
        "TestOnCpu::test_copied_cpu": {"device": "cpu"},
        "TestOnGpu::test_copied_cuda": {"device": "cuda"},
        "TestNotCopied::test_y": None,
    }


def test_pass_overrides_each_of_torchs_ways_to_expect_a_failure(project):
    write_suite(
        project,
        """
        import unittest
        from torch.testing._internal.opinfo.core import DecorateInfo, OpInfo, SampleInput

        def op(name):
            return OpInfo(
                name,
                dtypes=torch.testing._internal.common_dtype.floating_types(),
                sample_inputs_func=lambda *args, **kwargs: [SampleInput(torch.ones(2))],
                skips=[DecorateInfo(unittest.expectedFailure)],
            )

        class TestA(TestCase):
            @ops([op("sin"), op("cos")], allowed_dtypes=[torch.float32])
            def test_op(self, device, dtype, op):
                for _ in op.sample_inputs(device, dtype):
                    assert op.name == "sin"
            @expectedFailureCPU
            def test_passes(self, device): pass
            @expectedFailureCPU
            def test_fails(self, device): assert False
        instantiate_device_type_tests(TestA, globals(), only_for="cpu")
        """,
    )
    project.registry("- {tests: TestA, action: pass, reason: Works here.}")
    assert project.pytest(expect=1).tally == "2 failed, 2 passed"
    assert project.results() == {
        "TestACPU::test_op_sin_cpu_float32": "passed",
        "TestACPU::test_op_cos_cpu_float32": "failed",
        "TestACPU::test_passes_cpu": "passed",
        "TestACPU::test_fails_cpu": "failed",
    }


def test_an_out_of_tree_device_has_two_class_names(project):
    write_suite(
        project,
        """
        class TestA(TestCase):
            def test_x(self, device): assert False
        class TestB(TestCase):
            def test_x(self, device): assert False
            def test_y(self, device): assert False
        instantiate_device_type_tests(TestA, globals(), only_for=["my_npu", "privateuse1"])
        instantiate_device_type_tests(TestB, globals(), only_for=["my_npu", "privateuse1"])
        """,
        before=toy_device_source("my_npu"),
    )
    project.registry(
        """
        - {tests: [TestAMY_NPU::test_x, TestBPRIVATEUSE1::test_x_my_npu], reason: Either name.}
        - {tests: TestB::test_y, when: {device: my_npu, accelerator: my_npu}, reason: Detected.}
        """,
        "axes: {device: {values: [my_npu]}}",
    )
    assert project.pytest(expect=0).tally == "3 xfailed"
    classes = {name.partition("::")[0] for name in project.results()}
    # torch 2.6 never names a class for the device.
    second = "TestBPRIVATEUSE1" if metadata.version("torch").startswith("2.6.") else "TestBMY_NPU"
    assert classes == {"TestAPRIVATEUSE1", second}


def test_torchs_own_expected_failures_are_reported_as_a_second_claim(project):
    write_suite(
        project,
        """
        class TestA(TestCase):
            @expectedFailureCPU
            def test_fails(self, device): assert False
            @expectedFailureCPU
            def test_fixed(self, device): pass
            @expectedFailureCUDA
            def test_elsewhere(self, device): assert False
        instantiate_device_type_tests(TestA, globals(), only_for="cpu")
        """,
    )
    project.registry("- {tests: TestA, reason: Known.}")
    ran = project.pytest("-rx")
    assert project.results() == {
        "TestACPU::test_fails_cpu": "not_exercised",
        "TestACPU::test_fixed_cpu": "newly_passing",
        "TestACPU::test_elsewhere_cpu": "xfailed",
    }
    assert ran.tally == "1 failed, 2 xfailed"
    assert ran.stdout.count("both claim this test") == 2


def test_capabilities_and_the_chip_detect_themselves(project):
    project.write("test_a.py", "import torch\n" + "".join(f"def test_{name}(): assert False\n" for name in "abcd"))
    project.registry("""
        - {tests: test_a, when: {has: [bfloat16, float64]}, unless: {has: rocm}, reason: Probed.}
        - {tests: test_b, when: {chip: "*", packages: {Torch: ">=2.6"}}, reason: Detected.}
        - {tests: test_c, when: {backend: inductor}, reason: From torch's test mode.}
        - {tests: test_d, unless: {has: multi_device}, reason: One CPU.}
    """)
    assert project.pytest(env={"PYTORCH_TEST_WITH_INDUCTOR": "1"}, expect=0).tally == "4 xfailed"
