"""Where facts come from, and the hooks by which a vendor supplies them and reports fallback."""

import pytest


def test_a_tests_own_facts_win_and_only_known_values_count(project):
    project.write(
        "test_a.py",
        """
        import pytest, types
        @pytest.mark.parametrize("device", ["cpu", "cuda:1"])
        def test_device(device): assert device == "cpu"
        @pytest.mark.parametrize("backend", ["gloo", "eager"])
        def test_backend(backend): assert backend == "eager"
        @pytest.mark.parametrize("runner", [types.SimpleNamespace(name=name) for name in ("portable", "int8")])
        def test_flow(runner): assert runner.name == "portable"
        @pytest.mark.parametrize("keep", [True, False])
        def test_params(keep): assert not keep
        def test_target(): assert False
        def test_unset(): assert False
        """,
    )
    project.registry(
        """
        - {tests: test_device, when: {device: cuda}, reason: Known.}
        - {tests: test_backend, when: {backend: openvino}, reason: Known.}
        - {tests: test_flow, when: [{flow: int8}, {os: aix}], reason: Known.}
        - {tests: test_params, when: {params: {keep: true}}, reason: Known.}
        - {tests: test_target, when: {target: ov, accelerator: npu, chip: ascend9*, python: '>=3.10'}, reason: Known.}
        - {tests: test_unset, unless: [{dtype: int8}, {packages: {absent: '>0'}}], reason: Known.}
        """,
        """
        axes: {flow: {values: [portable, int8], param: runner.name}}
        targets: {ov: {device: cpu, backend: openvino}}
        """,
    )
    env = {"SKIPPER_TARGET": "ov", "SKIPPER_SET": "device=npu, chip=Ascend910B 3"}
    assert project.pytest(env=env, expect=0).tally == "4 passed, 6 xfailed"


def test_hooks_are_asked_lazily_and_once(project):
    project.write(
        "conftest.py",
        """
        asked = []
        def pytest_skipper_fact(name):
            if name in ("chip", "packages.cann"):
                asked.append(name)
                return {"chip": "Model 9", "packages.cann": "8.1.0"}[name]
        def pytest_skipper_has(capability, device):
            asked.append((capability, device))
            return capability == "graph_mode"
        def pytest_skipper_test_facts(item):
            return {"layout": "NZ"} if "nz" in item.name else None
        """,
    )
    project.write(
        "test_a.py",
        """
        from conftest import asked
        def test_1(): assert False
        def test_2_nz(): assert False
        def test_3(): assert asked == ["packages.cann", ("graph_mode", "cpu")]
        """,
    )
    project.registry(
        """
        - tests: [test_1, test_2_nz]
          when: {has: graph_mode, packages: {cann: "8.1"}}
          unless: {layout: nz}
          reason: Known.
        - {tests: test_2_nz, when: {layout: nz}, reason: Known.}
        - {tests: test_3, when: {chip: Model*, device: cuda}, reason: The chip is never needed.}
        """,
        "axes: {has: {values: [graph_mode]}, layout: {values: [nd, nz]}}",
    )
    assert project.pytest(expect=0).tally == "1 passed, 2 xfailed"


PROBE = """
import contextlib

@contextlib.contextmanager
def watch(item, usage):
    yield
    if "whole" in item.name or "part" in item.name: usage.ran()
    if "part" in item.name or "none" in item.name: usage.fell_back("aten.erf", "no kernel")

def pytest_skipper_probe(item, usage):
    return watch(item, usage)
"""


@pytest.fixture
def probed(project):
    project.write("conftest.py", PROBE)
    project.write("test_a.py", "".join(f"def test_{name}(): pass\n" for name in ("whole", "part", "none", "unseen")))
    return project


@pytest.mark.parametrize(
    ("policy", "part"),
    [("{}", "fell_back"), ("{accept_partial: all}", "newly_passing"), ("{accept_partial: [aten.e*]}", "newly_passing")],
)
def test_a_fallback_is_not_a_fix(probed, policy, part):
    probed.registry("- {tests: [test_whole, test_part, test_none, test_unseen], reason: Known.}", f"policy: {policy}")
    assert "aten.erf (no kernel)" in probed.pytest("-rx", "-n1").stdout
    verdicts = {"test_whole": "newly_passing", "test_part": part, "test_none": "fell_back"}
    assert probed.results() == verdicts | {"test_unseen": "newly_passing"}
    assert "backend use unobserved" in probed.skipper("report", expect=1).stdout
    probed.skipper("update")
    assert {row["test"] for row in probed.listed()} == {name for name in verdicts if verdicts[name] == "fell_back"}


def test_an_unlisted_fallback_passes_unless_the_policy_says_otherwise(probed):
    probed.registry()
    assert "ran 1 wholly, 1 in part and 1 not at all; 1 unobserved" in probed.pytest(expect=0).stdout
    report = probed.report(expect=0)
    assert report["summary"]["passes"] == {"all": 1, "part": 1, "none": 1, "unobserved": 1}
    assert report["fell_back"][0]["fallbacks"] == [{"op": "aten.erf", "cause": "no kernel"}]
    probed.registry(manifest="policy: {fallback: fail}")
    assert probed.pytest(expect=1).tally == "2 failed, 2 passed"
    probed.skipper("update", "--add")
    assert probed.pytest(expect=0).tally == "2 passed, 2 xfailed"
