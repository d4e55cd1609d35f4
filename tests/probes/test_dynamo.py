"""What the probe of `torch.compile` sees, and that no test sees it."""

import pytest

from support.project import Project

pytestmark = pytest.mark.torch

SUITE = """
import pickle
import pytest, torch

def compiled(function, backend="aot_eager"): return torch.compile(function, backend=backend, dynamic=False)
def with_break(x):
    x = x + 1
    torch._dynamo.graph_break()
    return x * 2
def refuse(graph, inputs): raise RuntimeError("can't")

@pytest.fixture(scope="module")
def models():
    def broken(x): return with_break(x)
    models = {"whole": compiled(torch.nn.Linear(2, 2)), "broken": compiled(broken)}
    for model in models.values(): model(torch.ones(2))
    return models
@pytest.mark.parametrize("name", ["whole", "broken"])
def test_compiled_in_a_fixture(models, name): models[name](torch.ones(2))

def test_whole(): compiled(lambda x: x.sin())(torch.ones(2))
def test_break(): compiled(with_break)(torch.ones(2))
def test_break_compiled_earlier(): compiled(with_break)(torch.ones(2))
def test_suppressed():
    with torch._dynamo.config.patch(suppress_errors=True):
        compiled(lambda x: x.cos(), refuse)(torch.ones(2))
def test_forced_eager():
    with torch.compiler.set_stance("force_eager"):
        compiled(lambda x: x.erf())(torch.ones(2))

def test_expects_an_error():
    with pytest.raises(Exception): compiled(lambda x: x @ x)(torch.ones(2, 3))
def test_expects_an_error_then_runs():
    with pytest.raises(Exception): compiled(lambda x: x.tanh(), refuse)(torch.ones(2))
    compiled(lambda x: x.sinh())(torch.ones(2))
def test_suppressed_while_handling_an_error():
    try: 1 / 0
    except ZeroDivisionError: test_suppressed()

def limited(x): return x.tan()
@pytest.mark.parametrize("size", [2, 3, 4])
def test_limit(size):
    with torch._dynamo.config.patch(cache_size_limit=1):
        compiled(limited)(torch.ones(size))

def test_eager(): torch.ones(2).sin()
def test_disabled(): torch.compiler.disable(torch.sin)(torch.ones(2))
def test_export(): torch.export.export(torch.nn.Linear(2, 2), (torch.ones(2),), strict=True)

def test_dynamo_counts_only_the_tests_frames():
    torch._dynamo.utils.counters.clear()
    def function(x):
        x = x + 1
        torch._dynamo.graph_break()
        return x * 2
    compiled(function)(torch.ones(2))
    assert torch._dynamo.utils.counters["frames"] == {"total": 2, "ok": 2}

def packaged(x): return x + 1
def test_package(tmp_path):
    package = pytest.importorskip("torch._dynamo.package")
    saved, store = package.CompilePackage(packaged), package.DiskDynamoStore()
    torch._dynamo.optimize("eager", package=saved)(packaged)(torch.ones(2))
    for name, backend in saved.cached_backends.items(): store.record_eager_backend(name, backend)
    store.save_package(saved, str(tmp_path))
    torch._dynamo.reset()
    loaded, backends = store.load_package(packaged, str(tmp_path))
    function = torch._dynamo.optimize(package=loaded)(packaged)
    loaded.install(backends)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert function(torch.ones(2)).tolist() == [2, 2]
"""

MODE_SUITE = """
import torch
from torch.testing._internal.common_utils import TestCase

class TestA(TestCase):
    def test_fixed(self): self.assertEqual(torch.ones(4).view(2, 2).shape, (2, 2))
    def test_fixed_without_a_tensor(self): self.assertTrue(1 + 1 == 2)
    def test_fixed_subtests(self):
        for size in range(2):
            with self.subTest(size=size): self.assertEqual(len("a" * size), size)
    def test_still_fails(self): raise NotImplementedError

def test_not_a_test_case():
    with torch._dynamo.config.patch(suppress_errors=True):
        torch.compile(lambda x: x + 1, backend=lambda graph, inputs: 1 / 0)(torch.ones(2))
"""


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("dynamo"))
    project.write("test_a.py", SUITE)
    project.registry(
        "- {tests: [test_suppressed, 'test_limit[4]', test_break, test_compiled_in_a_fixture], reason: Known.}"
    )
    project.pytest("--skipper-mode=observe")
    return project


@pytest.mark.parametrize(
    ("test", "usage"),
    {
        "test_compiled_in_a_fixture[whole]": "all",
        "test_compiled_in_a_fixture[broken]": "part",
        "test_whole": "all",
        "test_break": "part",
        "test_break_compiled_earlier": "part",
        "test_suppressed": "none",
        "test_forced_eager": "none",
        "test_expects_an_error": None,
        "test_expects_an_error_then_runs": "all",
        "test_suppressed_while_handling_an_error": "none",
        "test_limit[2]": "all",
        "test_limit[3]": "none",
        "test_limit[4]": "none",
        "test_eager": None,
        "test_disabled": None,
        "test_export": None,
    }.items(),
)
def test_the_probe_wants_proof_that_a_graph_ran(ran, test, usage):
    assert ran.results("usage")[test] == usage


def test_only_a_whole_graph_is_a_fix(ran):
    fixed = [test for test, verdict in ran.results().items() if verdict == "newly_passing"]
    assert fixed == ["test_compiled_in_a_fixture[whole]"]


def test_dynamo_compiles_nothing_of_the_probes(ran):
    assert ran.results()["test_dynamo_counts_only_the_tests_frames"] == "passed"


def test_a_package_can_be_saved_and_loaded(ran):
    if ran.results()["test_package"] == "skipped":
        pytest.skip("this torch has no packages")
    assert (ran.results()["test_package"], ran.results("usage")["test_package"]) == ("passed", "all")


@pytest.mark.parametrize("mode", ["DYNAMO", "INDUCTOR"])
def test_a_fixed_test_retires_under_torchs_own_test_modes(project, mode):
    project.write("test_a.py", MODE_SUITE)
    names = ["test_fixed", "test_fixed_without_a_tensor", "test_fixed_subtests", "test_still_fails"]
    project.registry(f"- {{tests: {[*names, 'test_not_a_test_case']}, reason: Known.}}")
    project.pytest("-q", "--show-capture=no", env={f"PYTORCH_TEST_WITH_{mode}": "1"}, expect=1)
    assert project.results()["test_not_a_test_case"] == "fell_back"
    project.skipper("update")
    assert {row["test"] for row in project.listed()} == {"test_still_fails", "test_not_a_test_case"}
