"""A fact that is given several values means the same for every fact: a condition holds if any of them meets it."""

import pytest

from skip_registry.model.condition import evaluate, fixed
from skip_registry.model.target import target_facts
from skip_registry.store.loader import load

MANIFEST = b"version: 1\naxes: {flow: {values: [a, b, c]}}\ntargets: {t1: {os: mac}, t2: {os: mac}, t3: {os: mac}}"
THREE_VALUES = {
    "device": "cuda xpu npu",
    "accelerator": "cuda xpu npu",
    "backend": "inductor openvino tvm",
    "dtype": "int8 float16 bool",
    "op": "add mul sub",
    "chip": "sm100 B200 H100",
    "os": "linux macos windows",
    "machine": "x86_64 aarch64 s390x",
    "python": "3.10 3.11 3.12",
    "packages.torch": "2.9 2.10 2.11",
    "target": "t1 t2 t3",
    "flow": "a b c",
}


@pytest.mark.parametrize("fact", THREE_VALUES)
def test_a_condition_holds_for_each_value_that_was_set(tmp_path, fact):
    first, second, third = THREE_VALUES[fact].split()
    manifest = load(tmp_path, {"skipper.yaml": MANIFEST}).manifest
    facts = fixed(target_facts(manifest, None, [f"{fact}={first},{second}"]))
    assert [evaluate([{fact: [value]}], facts).value for value in (first, second, third)] == [True, True, False]


def test_a_run_and_explain_agree(project):
    project.write("test_a.py", "def test_a(): raise KeyError\ndef test_b(): pass")
    project.registry("""
        - {tests: test_a, when: {chip: B2*}, reason: R.}
        - {tests: test_b, unless: {chip: sm100}, reason: R.}
    """)
    assert project.pytest("--skipper-set", "chip=sm100,B200").tally == "1 passed, 1 xfailed"
    assert ": xfail\n" in project.skipper("explain", "test_a.py::test_a", "--set", "chip=sm100,B200").stdout
    assert ": runs normally\n" in project.skipper("explain", "test_a.py::test_b", "--set", "chip=sm100,B200").stdout
    assert project.report(expect=0)["newly_passing"] == []
