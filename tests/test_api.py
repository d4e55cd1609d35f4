"""The public names. docs/api.md has the examples, which run as tests too."""

import sys

import pytest

import skip_registry


def test_every_public_name_is_there_and_documented(checkout):
    page = (checkout / "docs/api.md").read_text("utf-8")
    for name in skip_registry.__all__:
        assert getattr(skip_registry, name).__name__ == name
        assert f"| `{name}" in page


def test_importing_the_library_loads_none_of_its_modules(project):
    program = "import sys, skip_registry; print([name for name in sys.modules if 'skip' in name])"
    assert project.run(sys.executable, "-c", program).stdout == "['skip_registry']\n"


def test_facts_are_checked_and_may_have_several_values(project):
    project.registry("- {tests: TestA::test_x, when: {dtype: half, chip: B*}, unless: {backend: tvm}, reason: R.}")
    registry = skip_registry.open_registry(project.path / "skiplists")
    test = "test_a.py::TestACUDA::test_x_cuda_float16"
    assert skip_registry.decide(registry, test, facts={"chip": ("sm100", "B200")}).depends_on == ["backend"]
    assert skip_registry.decide(registry, test, facts={"chip": "B200", "backend": None}).action == "xfail"
    with pytest.raises(skip_registry.SkipperError, match="Did you mean 'cuda'"):
        skip_registry.decide(registry, test, facts={"device": "cdua"})


def test_a_broken_registry_lists_its_problems(project):
    project.registry("- {tests: test_a}")
    with pytest.raises(skip_registry.InvalidInput) as raised:
        skip_registry.open_registry(project.path / "skiplists")
    assert [problem.line for problem in raised.value.problems] == [3]
