"""How an exception becomes failures: its statements, the errors under it, and its ranks."""

import runpy
import textwrap

import pytest

from pytest_skipper.runtime.failures import examine, examine_report
from skip_registry.signatures.fitting import fits
from skip_registry.signatures.learning import learn


@pytest.fixture
def failures(tmp_path):
    """Runs `test()` from the given source, as the project's own code."""

    def run(source):
        file = tmp_path / f"case{len(list(tmp_path.iterdir()))}.py"
        file.write_bytes(textwrap.dedent(source).encode())
        with pytest.raises(Exception) as raised:
            runpy.run_path(str(file))["test"]()
        return examine(raised.value, "call", tmp_path).failures

    return run


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_statement_is_whole_and_on_one_line(failures, ending):
    source = """
        import json
        def load(text):
            return json.loads(  # Why.
                f"{{{text}",
                strict=False,
            )
        def test():
            for text in ["é"]:
                assert all(
                    load(text)
                    for _ in "a"
                )
        """
    (failure,) = failures(textwrap.dedent(source).replace("\n", ending))
    assert failure.statements[0] == 'assert all(load(text) for _ in "a")'
    assert failure.statements[-1] == 'return json.loads(f"{{{text}", strict=False)'


def test_statements_with_the_same_text_are_told_apart(failures):
    source = """
        def test():
            ok = {}
            assert ok
            ok = False
            assert ok
        """
    (first,), (second,) = failures(source.format(False)), failures(source.format(True))
    assert (first.statements, second.statements) == (("assert ok # (1)",), ("assert ok # (2)",))
    assert not fits(learn([second]), first)


@pytest.mark.parametrize(("more", "at"), [("pass", "expect(0)"), ("assert value > 1", "assert value")])
def test_a_helpers_only_check_is_named_by_its_caller(failures, more, at):
    source = f"""
        def expect(value):
            assert value
            {more}
        def test():
            expect(0)
        """
    assert learn(failures(source)).at == at


def test_a_chain_is_followed_to_its_end_even_if_it_is_a_circle(failures):
    source = """
        def test():
            outer, middle, inner = RuntimeError("export failed"), ValueError("bad node"), KeyError("val")
            middle.__cause__, inner.__cause__ = inner, outer
            raise outer from middle
        """
    (failure,) = failures(source)
    assert failure.underlying == ("ValueError: bad node", "KeyError: 'val'")
    assert learn([failure]).match == r"(?s)export failed\b.*Caused by KeyError: 'val'"


def test_a_child_process_gives_its_exception(failures):
    source = """
        import subprocess, sys
        def test():
            subprocess.run([sys.executable, "-S", "-c", "import torch_npu"], check=True, capture_output=True)
        """
    assert failures(source)[0].underlying == ("ModuleNotFoundError: No module named 'torch_npu'",)


def test_an_exception_that_cant_be_shown_is_still_a_failure(failures):
    source = """
        class Odd(Exception):
            __str__ = None
        def test():
            raise Odd
        """
    assert failures(source)[0].types[0] == "Odd"


def test_each_soft_check_and_each_doctest_example_is_a_failure_of_its_own(project):
    text = "FAILURE: check 1 == 2\ntest_a.py:4 in test_a() -> check.equal(1, 2)\n\nFAILURE: check bool(0)\n"
    assert [str(it)[25:] for it in examine_report(text, "call").failures] == ["check 1 == 2", "check bool(0)"]
    project.write("test_a.txt", ">>> 1 + 1\n3\n>>> 2 + 2\n5\n")
    project.registry("- {tests: test_a.txt, at: 1 + 1, reason: Known.}")
    assert project.pytest().tally == "1 xfailed"
    assert project.pytest("--doctest-continue-on-failure").tally == "1 failed"


def test_a_report_with_no_exception_is_redacted_too():
    (failure,) = examine_report("\x1b[31mFAILURE: \x1b[0mcheck 1 == 2 in /home/ann/a.py", "call").failures
    assert (failure.types[0], failure.message) == ("AssertionError", "FAILURE: check 1 == 2 in ~/.../a.py")
