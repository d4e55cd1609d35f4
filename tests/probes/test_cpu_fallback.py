"""CPU fallback on a real out-of-tree device."""

import json
import shutil

import pytest

from support.project import Project
from support.toy_device import FOLDER, toy_device_source

pytestmark = pytest.mark.torch

SUITE = """
import re, threading, warnings
import pytest, torch

on_device = pytest.mark.parametrize("device", ["npu"])

def ones(device="npu"): return torch.ones(3).to(device)

@on_device
def test_native(device): (ones(device) + ones(device)).cpu()
def test_on_the_cpu(): torch.ones(3).erf()
@pytest.mark.parametrize("time", [1, 2])
def test_erf(time): ones().erf()
def test_accepted(): (ones() + ones()).cos()
def test_factory(): torch.tril_indices(2, 2, device="npu")
def test_backward(): ones().requires_grad_().sin().backward(ones())
def test_in_a_thread():
    thread = threading.Thread(target=ones().tanh)
    thread.start()
    thread.join()

library = torch.library.Library("acme", "DEF")
library.define("twice(Tensor x) -> Tensor")
library.impl("twice", lambda x: x * 2, "CPU")
library.impl("twice", torch.library.fallthrough_kernel, "Autograd")
def test_custom_op(): torch.ops.acme.twice(ones())

def many():
    for _ in range(100): ones().cos()
    ones().erf()
def test_many_listed(): many()
def test_many_unlisted(): many()

def test_compiled():
    def function(x):
        x = x + x
        torch._dynamo.graph_break()
        return torch._dynamo.disable(recursive=False)(lambda: x.erf())()
    torch.compile(function, backend="eager")(ones())
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"] == 1

def test_beside_the_profiler():
    assert not torch.autograd._profiler_enabled()
    with torch.profiler.profile() as profile: ones().erf()
    assert [event.name for event in profile.events()].count("aten::_to_cpu") == 1

def test_a_warning_still_comes_once():
    import numpy
    array = numpy.ones(2)
    array.flags.writeable = False
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2): torch.from_numpy(array).to("npu").erf()
    assert len(caught) == 1

@pytest.mark.parametrize("number", [0.1, 300, True, 2j, -0.0, float("inf")], ids=repr)
def test_numbers_keep_their_weak_type(number):
    for dtype in (torch.float16, torch.int16, torch.float32):
        for cpu in (torch.tensor(7, dtype=dtype), torch.tensor([7, 9], dtype=dtype)):
            if dtype != torch.float16 or number != 2j:
                actual = torch.div(cpu.to("npu"), number).cpu()
                torch.testing.assert_close(actual, torch.div(cpu, number), rtol=0, atol=0, equal_nan=True)

def test_no_kind_of_tensor_loses_its_kernel():
    for key in ("CPU", "SparsePrivateUse1", "QuantizedXPU", "NestedTensorXPU", "AutogradPrivateUse1", "Undefined"):
        assert re.search(f"(?m)^{key}: registered at .*kernel]", torch._C._dispatch_dump_table("aten::_to_cpu"))

def test_modes_hear_nothing_more():
    from torch.utils._python_dispatch import TorchDispatchMode
    heard, x = [], ones()
    class Functions(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, function, types, args, kwargs=None):
            heard.append(function.__name__)
            return function(*args, **kwargs or {})
    class Ops(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args, kwargs=None):
            heard.append(function.__name__)
            return function(*args, **kwargs or {})
    with Functions(): x.div(2)
    with Ops(): x.div(2)
    assert heard == ["div", "div.Tensor"]
"""


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("fallback"))
    project.write("conftest.py", toy_device_source("npu"))
    project.write("test_a.py", SUITE)
    project.registry(
        "- {tests: [test_native, test_erf, test_accepted, test_many_listed], reason: Known.}",
        "policy: {accept_partial: ['aten::cos*']}",
    )
    project.output = project.pytest("-rx", "--skipper-mode=observe").stdout
    return project


def ops(project, test):
    return [op for op, _cause in project.results("fallbacks")[test] or ()]


def test_a_pass_that_fell_back_is_no_fix_however_often_the_op_has_fallen_back(ran):
    verdicts = ran.results()
    assert verdicts["test_erf[1]"] == verdicts["test_erf[2]"] == "fell_back"
    assert "aten::erf.out (ran on the CPU)" in ran.output


def test_a_pass_on_the_device_is_a_fix_and_so_is_one_with_accepted_fallbacks(ran):
    verdicts = ran.results()
    assert verdicts["test_native[npu]"] == verdicts["test_accepted"] == "newly_passing"
    usage = ran.results("usage")
    assert (usage["test_native[npu]"], usage["test_accepted"], usage["test_on_the_cpu"]) == ("all", "part", None)


@pytest.mark.parametrize(
    ("test", "op"),
    [
        ("test_factory", "aten::tril_indices"),
        ("test_backward", "aten::cos.out"),
        ("test_in_a_thread", "aten::tanh.out"),
        ("test_custom_op", "acme::twice"),
        ("test_compiled", "aten::erf.out"),
        ("test_beside_the_profiler", "aten::erf.out"),
    ],
)
def test_the_op_is_named_wherever_it_falls_back(ran, test, op):
    assert [name for name in ops(ran, test) if name] == [op]


def test_only_a_listed_test_pays_for_naming_every_op(ran):
    assert ops(ran, "test_many_listed") == ["aten::cos.out", "aten::erf.out"]
    assert ran.results()["test_many_listed"] == "fell_back"
    assert ops(ran, "test_many_unlisted") == ["aten::cos.out", ""]


def test_the_probe_fails_no_healthy_test(ran):
    assert set(ran.results("outcome").values()) == {"passed"}


def test_the_names_are_those_that_the_profiler_gives_for_opinfos_ops(project):
    project.write("conftest.py", toy_device_source())
    project.write(
        "test_a.py",
        """
        import json, pytest, torch
        from torch.testing._internal.common_methods_invocations import op_db

        OPS = [op for op in op_db[::4] if torch.float32 in op.dtypes and "jiterator" not in op.name]

        @pytest.mark.parametrize("op", OPS, ids=lambda op: op.full_name)
        def test_op(op):
            sample = next(iter(op.sample_inputs("cpu", torch.float32)))
            sample = sample.transform(lambda it: it.to("toy") if isinstance(it, torch.Tensor) else it)
            with torch.autograd.profiler.profile() as profile:
                op(sample.input, *sample.args, **sample.kwargs)
            parents = {event.cpu_parent.name for event in profile.function_events if event.name == "aten::_to_cpu"}
            with open("profiled.jsonl", "a") as file:
                print(json.dumps([f"test_op[{op.full_name}]", sorted(parents)]), file=file)
        """,
    )
    project.registry("- {tests: test_op, strict: false, reason: Known.}")
    project.pytest("-q", "--tb=no")
    profiled = dict(map(json.loads, project.read("profiled.jsonl").splitlines()))
    assert sum(map(bool, profiled.values())) > 100
    fallbacks = project.results("fallbacks")
    for test, names in profiled.items():
        # The profiler leaves out an op's overload.
        assert sorted({op.partition(".")[0] for op, _cause in fallbacks[test] or ()}) == names, test


def test_a_bring_up_with_the_example(project):
    shutil.copytree(FOLDER, project.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    chosen = ("-q", "-k", "op_add_ or op_cos_ or op_erf_")
    assert project.pytest(*chosen, expect=1).tally.startswith("2 failed, 1 passed")
    project.skipper("update", "--add")
    project.write("kernels.py", project.read("kernels.py") + "\nkernel('erf.out')(lambda tensor: tensor.erf())\n")
    project.pytest(*chosen, expect=1)
    verdicts = {name.partition("test_op_")[2]: verdict for name, verdict in project.results().items()}
    assert verdicts == {"add_toy_float32": "passed", "cos_toy_float32": "fell_back", "erf_toy_float32": "newly_passing"}
    project.skipper("update")
    (left,) = project.listed()
    assert "cos" in left["test"]


def test_the_test_that_first_imports_torch_is_watched(project):
    project.write("vendor.py", toy_device_source())
    project.write(
        "test_a.py",
        """
        import importlib.util, sys
        def test_without_torch():
            assert importlib.util.find_spec("torch")
            assert not {"torch", "pytest_skipper.probes.dynamo"} & set(sys.modules)
        def test_imports_it():
            import torch, vendor
            assert type(torch.__loader__).__name__ == "SourceFileLoader"
            torch.ones(2).to("toy").erf()
        """,
    )
    project.registry("- {tests: test_imports_it, reason: Known.}")
    project.pytest(expect=0)
    assert project.results() == {"test_without_torch": "passed", "test_imports_it": "fell_back"}
