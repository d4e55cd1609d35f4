"""Helpers for the tests of `skipper run`, where each fresh process costs a start of pytest."""

import time

import psutil

#: Imported by a test module, it logs what runs, and in which process.
NOTE = """
import os
def note(name):
    with open("log", "a") as log: log.write(f"{name} {os.getpid()}\\n")
"""


def load_few_plugins(project, *others):
    """Loading every installed plugin would double the cost of a start."""
    project.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    project.env["PYTEST_PLUGINS"] = ",".join(["xdist.plugin", "pytest_skipper.plugin", *others])


def processes(project):
    """The names that `note` logged, in a list for each process. The log starts anew."""
    names = {}
    for line in project.read("log").splitlines():
        name, pid = line.split()
        names.setdefault(pid, []).append(name)
    (project.path / "log").unlink()
    return list(names.values())


def exits(project):
    return [record["exit"] for record in project.records() if "exit" in record]


def problems(project):
    return [ending["problem"] for ending in exits(project) if ending["problem"]]


def is_gone(pid):
    """A killed process takes a moment to go."""
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        try:
            if psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE:
                return True
        except psutil.NoSuchProcess:
            return True
        time.sleep(0.02)
    return False
