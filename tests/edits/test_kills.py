"""Each editing command, killed at random moments or stopped by a full disk. KILL_ROUNDS sets how many times."""

import os
import random
import shutil
import signal
import sys

import pytest

from skip_registry.edits.transaction import exclusive
from skip_registry.store.snapshot import read_snapshot

ROUNDS = range(int(os.environ.get("KILL_ROUNDS", "4")))
COMMANDS = {
    "add": ["add", "test_new", "--reason", "R."],
    "remove": ["remove", "test_x"],
    "update": ["update", "../results"],
    "import": ["import", "text", "a.txt", "b.txt"],
    "migrate": ["migrate", "."],
    "lint": ["lint", "--fix"],
}

#: Runs the command. It dies after so many lines of the code that writes, or its nth file fails to open.
SABOTAGE = """
import errno, os, signal, sys
from pytest_skipper.cli import main
how, countdown = sys.argv.pop(1), int(sys.argv.pop(1))
def is_due():
    global countdown
    countdown -= 1
    return countdown == 0
def trace(frame, event, argument):
    if frame.f_code.co_name in ("write", "_store", "_finish") and frame.f_code.co_filename.endswith("transaction.py"):
        if is_due():
            os.kill(os.getpid(), signal.SIGKILL)
        return trace
def audit(event, arguments):
    if event == "open" and str(arguments[0]).endswith(".skipper-new") and is_due():
        raise OSError(errno.ENOSPC, "No space left on device")
sys.settrace(trace) if how == "kill" else sys.addaudithook(audit)
try:
    main()
finally:
    print(-countdown)
"""


@pytest.fixture
def fresh(project):
    """Makes the project anew, with something for each command to change in several files."""

    def make():
        shutil.rmtree(project.path)
        project.registry()
        for name in "ab":
            project.write(f"{name}.txt", f"test_{name}.py::test_z")
            source = "import pytest\ndef test_x(): pass\n@pytest.mark.skip\ndef test_y(): 1 / 0"
            project.write(f"test_{name}.py", source)
            entry = f"{{tests: [test_{name}.py::test_x, test_{name}.py::test_x], reason: Wrong sums.}}"
            project.write(f"skiplists/{name}.yaml", f"version: 1\nentries:\n- {entry}\n")
        return state(project)

    make()
    project.pytest("--skipper-results=../results", "-p", "no:cacheprovider")
    return make


def state(project):
    return read_snapshot(project.path / "skiplists"), [project.read(f"test_{name}.py") for name in "ab"]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_kill_leaves_the_old_registry_or_the_new(project, fresh, command):
    rng, before = random.Random(command), fresh()
    steps = int(project.run(sys.executable, "-c", SABOTAGE, "kill", 0, *COMMANDS[command]).stdout.split()[-1])
    after = state(project)
    assert after != before
    for _ in ROUNDS:
        fresh()
        project.run(
            sys.executable, "-c", SABOTAGE, "kill", rng.randint(1, steps), *COMMANDS[command], expect=-signal.SIGKILL
        )
        seen = state(project)
        # A decorator may outlive its move until the next edit, but never goes before its entry is there.
        assert seen == before or seen[0] == after[0]
        with exclusive(project.path / "skiplists"):
            assert state(project) == (before if seen == before else after)
        assert not [name for name in project.files() if "skipper-" in name]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_changes_nothing(project, fresh, command):
    fresh()
    before = project.files(".")
    ran = project.run(sys.executable, "-c", SABOTAGE, "full", 2, *COMMANDS[command], expect=2)
    assert "No space left" in ran.stderr
    assert project.files(".") == before
