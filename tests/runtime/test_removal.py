"""The command that a newly passing test prints removes that test on that machine, and nothing else."""

import shlex

import pytest


def run_printed_commands(project, *arguments):
    lines = project.pytest(*arguments, expect=1).stdout.splitlines()
    for command in {line for line in lines if line.startswith("  skipper remove")}:
        project.skipper(*shlex.split(command)[1:])


def test_a_star_in_an_id_is_no_wildcard(project):
    project.write(
        "test_a.py",
        """
        import pytest
        @pytest.mark.parametrize("op", ["+", "*", "**", "'$x y'"])
        def test_op(op): assert op in ("*", "'$x y'")
        """,
    )
    project.registry("- {tests: test_a.py::test_op, reason: No kernel.}")
    run_printed_commands(project)
    assert project.pytest(expect=0).tally == "2 passed, 2 xfailed"


TARGETS = "targets: {a100: {device: cuda, chip: A100}, h100: {device: cuda, chip: H100}}"


@pytest.mark.parametrize(
    ("conditions", "manifest", "here", "elsewhere"),
    [
        (["{device: [cuda, xpu]}"], "", "--skipper-set=device=cuda", "--skipper-set=device=xpu"),
        (["{chip: Ascend910*}"], "", "--skipper-set=chip=Ascend910B", "--skipper-set=chip=Ascend910C"),
        (["{device: cpu}", "{backend: inductor}"], "", "-q", "--skipper-set=backend=inductor,device=cuda"),
        (["{device: cuda}"], TARGETS, "--skipper-target=a100", "--skipper-target=h100"),
        (["{os: [linux, macos, windows]}"], TARGETS, "--skipper-target=a100", "--skipper-target=h100"),
    ],
)
def test_other_machines_keep_the_entry(project, conditions, manifest, here, elsewhere):
    project.write("test_a.py", "def test_x(): pass\ndef test_y(): assert False")
    project.registry(
        "".join(f"- {{tests: test_a.py, when: {when}, reason: Known.}}\n" for when in conditions), manifest
    )
    run_printed_commands(project, here)
    assert project.pytest(here, expect=0).tally == "1 passed, 1 xfailed"
    project.pytest(elsewhere, expect=1)
    assert project.results() == {"test_x": "newly_passing", "test_y": "xfailed"}


def test_no_command_is_printed_for_a_module_whose_tests_may_be_listed_too(project):
    project.write("test_a.py", "def test_x(): assert False")
    project.registry("- {tests: test_a.py, during: import, reason: Import.}\n- {tests: test_a.py::test_x, reason: X.}")
    ran = project.pytest(expect=1)
    assert "This module now imports" in ran.stdout
    assert "skipper remove" not in ran.stdout
