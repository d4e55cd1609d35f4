"""A private name of torch that has moved is said once, and leaves tests unobserved."""

import pytest

from support.toy_device import toy_device_source

pytestmark = pytest.mark.torch

SUITE = """
import pytest, torch

@pytest.mark.parametrize("device", ["toy"])
def test_falls_back(device): torch.ones(2).to(device).erf()

@pytest.mark.parametrize("size", [2, 3])
def test_compiles(size): torch.compile(lambda x: x + 1, backend="eager", dynamic=False)(torch.ones(size))
"""

#: Each is a plugin that changes torch as a later version might, before Skipper looks.
WRAPPERS_CHANGED = """
import torch, torch._dynamo
from torch._dynamo.eval_frame import DisableContext

wrap = DisableContext.__call__
DisableContext.__call__ = lambda self, function: wrap(self, function)
library = torch.library.Library("aten", "IMPL")
library.impl("_to_cpu", lambda tensors: [tensor.cpu() for tensor in tensors], "CompositeExplicitAutograd")
"""
GRAPHS_RENAMED = """
from torch._dynamo import output_graph

unique_id = output_graph.unique_id
output_graph.unique_id = lambda name, **options: unique_id(name.replace("__compiled_fn", "__graph"), **options)
if hasattr(output_graph, "make_compiled_fn_name"):
    output_graph.make_compiled_fn_name = lambda: unique_id("__graph")
"""


@pytest.mark.parametrize(
    ("plugin", "names", "fallback"),
    [
        (WRAPPERS_CHANGED, ["aten::_to_cpu", "torch._dynamo.eval_frame.DisableContext.__call__"], None),
        (GRAPHS_RENAMED, ["Dynamo's __compiled_fn"], "part"),
    ],
    ids=["wrappers changed", "graphs renamed"],
)
def test_a_moved_name_is_said_once_and_fails_no_test(project, plugin, names, fallback):
    project.write("later_torch.py", plugin)
    project.write("conftest.py", toy_device_source())
    project.write("test_a.py", SUITE)
    project.registry(manifest="axes: {device: {values: [toy]}}")
    ran = project.pytest("-plater_torch", expect=0)
    assert list(project.results("usage").values()) == [fallback, None, None]
    for name in names:
        assert ran.text.count(f"{name} isn't as Skipper expects") == 1
