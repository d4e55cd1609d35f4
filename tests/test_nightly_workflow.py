"""Runs the steps of examples/workflows/nightly.yml over some nights, with real git and a stand-in for `gh`."""

import json
import os
import re
import sys
from pathlib import Path

import pytest
import yaml

from support.project import Project

#: Notes each change to a pull request, and knows whether number 7 is open.
GH = """
import json, pathlib, sys
log = pathlib.Path(__file__).with_name("calls")
calls = [json.loads(line) for line in log.read_text().splitlines()]
if sys.argv[1:3] == ["pr", "list"]:
    print("7" if calls and calls[-1][0] != "close" else "")
elif sys.argv[1] == "pr":
    log.write_text(log.read_text() + json.dumps(sys.argv[2:]) + "\\n")
"""
SUITE = """
import pytest

@pytest.mark.parametrize("name", ["fixes #12 @team", "second"])
def test_x(name):
    assert name in {fixed}
"""


class Hub:
    """The repository on the server, and the runner that works on it each night."""

    def __init__(self, project, workflow):
        self.project, self.jobs, self.top = project, workflow["jobs"], project.path.parent
        gh = project.write("../bin/gh", f"#!{sys.executable}\n{GH}")
        gh.chmod(0o755)
        self.calls = project.write("../bin/calls", "")
        self.env = {name: str(value) for name, value in workflow["env"].items()}
        self.env["PATH"] = os.pathsep.join([str(gh.parent), str(Path(sys.executable).parent), os.environ["PATH"]])
        self.env |= {"GITHUB_REF_NAME": "main", "GITHUB_STEP_SUMMARY": str(self.top / "summary")}
        self.nights = 0

    def fix(self, *names):
        self.project.write("test_a.py", SUITE.format(fixed=list(names)))
        self.project.commit()

    def night(self):
        """The calls that changed a pull request."""
        self.nights += 1
        runner = Project(self.top / f"night{self.nights}")
        runner.env = {name: value for name, value in runner.env.items() if not re.match("GIT_(AUTHOR|COMMITTER)", name)}
        self.project.git("clone", "-q", self.project.path, runner.path)
        if self.nights > 1:
            (self.top / f"night{self.nights - 1}/results").rename(runner.path / "results")
        earlier = len(self.calls.read_text().splitlines())
        env = self.env | {"GITHUB_SHA": runner.git("rev-parse", "HEAD").strip(), "SKIPPER_TARGET": "cpu"}
        for step in self.jobs["evidence"]["steps"] + self.jobs["update"]["steps"]:
            is_first_night_only = step.get("name", "").startswith(("Recheck", "Summarise"))
            if "run" in step and "pip install" not in step["run"] and (self.nights == 1 or not is_first_night_only):
                runner.run("bash", "-eo", "pipefail", "-c", step["run"], env=env, expect=0)
        return [json.loads(line) for line in self.calls.read_text().splitlines()[earlier:]]


@pytest.fixture
def hub(project, checkout):
    project.registry(
        "- {tests: ['test_x[fixes #12 @team]', 'test_x[second]'], raises: AssertionError, reason: Known.}",
        "targets: {cpu: {device: cpu}}",
    )
    return Hub(project, yaml.safe_load((checkout / "examples/workflows/nightly.yml").read_text()))


def test_one_pull_request_follows_the_evidence(hub):
    hub.fix("fixes #12 @team")
    (opened,) = hub.night()
    assert opened[0] == "create"
    for text in (opened[-1], hub.project.git("log", "-1", "--format=%B", "skipper/update-main")):
        assert "test_x[fixes" in text and not re.search(r"#\d|@\w", text)
    assert "What to fix next" in (hub.top / "summary").read_text()

    hub.project.commit("Other work")
    assert hub.night() == []

    hub.fix("fixes #12 @team", "second")
    assert [call[:2] for call in hub.night()] == [["edit", "7"]]
    assert hub.project.git("rev-list", "--count", "main..skipper/update-main").strip() == "1"

    hub.fix()
    assert [call[:2] for call in hub.night()] == [["close", "7"]]


def test_a_commit_that_someone_added_to_the_pull_request_is_kept(hub):
    hub.fix("second")
    hub.night()
    hub.project.git("switch", "-q", "skipper/update-main")
    theirs = hub.project.commit("Tidy up by hand")
    hub.project.git("switch", "-q", "main")
    hub.fix("fixes #12 @team", "second")
    assert hub.night() == []
    assert hub.project.git("rev-parse", "skipper/update-main").strip() == theirs
