"""Entries that are about the import of a module."""

import pytest

EVERYTHING = "- {tests: test_a.py, raises: ValueError, reason: Known.}"


@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_module_that_fails_to_import_and_imports_again(project, workers):
    project.write("test_a.py", "import no_such_driver\ndef test_x(): pass")
    project.write("test_b.py", "import os\nos.abort()")
    skip = "- {tests: test_b.py, action: skip, cause: crash, during: import, reason: Aborts.}\n"
    project.registry(skip + "- {tests: test_a.py, during: import, raises: ImportError, reason: No driver.}")
    assert project.pytest("-n", workers, expect=0).tally == "1 skipped, 1 xfailed"

    project.write("test_a.py", "def test_x(:")
    assert "This is not the failure that the registry lists" in project.pytest("-n", workers).stdout
    assert project.results()["test_a.py"] == "changed_failure"

    project.write("test_a.py", "def test_x(): pass")
    assert project.pytest("-n", workers, expect=1).tally == "1 failed, 1 passed, 1 skipped"
    assert project.results() == {"test_a.py": "newly_passing", "test_x": "passed", "test_b.py": "skipped"}
    project.skipper("update")
    project.pytest(expect=0)


def test_only_import_excuses_a_module(project):
    project.write("test_a.py", "raise ValueError")
    project.registry(EVERYTHING)
    assert project.pytest(expect=2).tally == "1 error"


@pytest.mark.parametrize(
    "arguments",
    [
        ["suite/test_a.py::test_y", "suite/test_b.py::test_x", "suite/test_b.py::TestB::test_x[a::b]"],
        ["--pyargs", "suite.test_a::test_y", "suite.test_b::test_x", "suite.test_b::TestB::test_x"],
    ],
)
def test_naming_a_test_of_a_module_that_is_not_imported(project, arguments):
    project.write("suite/__init__.py", "")
    project.write("suite/test_a.py", "def test_y(): pass")
    project.write("suite/test_b.py", "raise ImportError('no driver')")
    project.registry("- {tests: suite/test_b.py, action: skip, cause: crash, during: import, reason: Aborts.}")
    assert project.pytest(*arguments, expect=0).tally == "1 passed, 2 skipped"
    assert project.results() == {"test_y": "passed", "suite/test_b.py": "skipped"}
    project.registry("- {tests: suite/test_b.py, during: import, raises: ImportError, reason: No driver.}")
    assert project.pytest(*arguments, expect=0).tally == "1 passed, 2 xfailed"
