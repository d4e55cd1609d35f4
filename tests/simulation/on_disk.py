"""Drives the `skipper` command, in a real git repository that mirrors the model's commits."""

import contextlib
import io
import json
import shutil
import sys
from pathlib import Path

from simulation import records
from simulation.people import MANIFEST
from support.project import Project

#: What the first release wrote. It refuses any other kind of line.
_FIRST_RECORDS = ("run", "collection", "test", "end")


class OnDisk:
    def __init__(self, folder: Path, team, command=(sys.executable, "-m", "pytest_skipper"), first_format=False):
        folder.mkdir(parents=True)
        self.team, self.command, self.first_format = team, command, first_format
        self.project = QuietProject(folder.resolve())
        self.project.git("init", "-q", "-b", "main")
        #: The content of each job's results file.
        self.results = {}
        self._mirrored = 0

    def run(self, job):
        self.mirror()
        lines = records.as_lines(records.record(job, self.team.habits))
        self.results[job] = b"".join(_in_first_format(lines) if self.first_format else lines)

    def forget(self, job):
        del self.results[job]

    def update(self, jobs):
        """The registry's files after an update from these jobs' results, and the commit's message."""
        self.mirror()
        self.check_out(self.team.head)
        results = self.project.path.parent / "results"
        shutil.rmtree(results, ignore_errors=True)
        results.mkdir()
        for position, job in enumerate(jobs):
            (results / f"{position:03}.jsonl").write_bytes(self.results[job])
        ran = self.project.run(*self.command, "update", results, "--commit", *self.team.habits.options)
        assert ran.returncode == 0 or "there are no results" in ran.stderr, ran.text
        files = {name: content for name, content in self.project.files().items() if name.endswith(".yaml")}
        return dict(sorted(files.items())), self.project.git("log", "-1", "--format=%B")

    def check_out(self, commit):
        self.project.git("checkout", "-q", "--force", "--detach", commit.sha)

    def mirror(self):
        """Make the commits that the team has made since the last time, and give them their real names."""
        for commit in self.team.commits[self._mirrored :]:
            self._write_tree(commit)
            self.project.git("add", "--all")
            tree = self.project.git("write-tree").strip()
            parents = [option for parent in commit.parents for option in ("-p", parent.sha)]
            date = records.time_of(commit.night, commit.hour).isoformat()
            dates = {"GIT_AUTHOR_DATE": date, "GIT_COMMITTER_DATE": date}
            commit.sha = self.project.git("commit-tree", tree, *parents, "-m", commit.message, env=dates).strip()
        self._mirrored = len(self.team.commits)

    def _write_tree(self, commit):
        project = self.project
        shutil.rmtree(project.path / "skiplists", ignore_errors=True)
        for name, content in commit.files.items():
            project.write(f"skiplists/{name}", content)
        project.write(f"next-door/skiplists/{MANIFEST}", commit.files[MANIFEST])
        project.write("pytest.ini", "[pytest]\naddopts = -p no:cacheprovider\n")
        project.write("conftest.py", Path(__file__).with_name("acting.py").read_bytes())
        records.write_tests(project.path, commit.code)


class QuietProject(Project):
    """A year has thousands of commands, too many to print."""

    def run(self, *arguments, **options):
        with contextlib.redirect_stdout(io.StringIO()):
            return super().run(*arguments, **options)


def _in_first_format(lines):
    """The first release ran no controls, and didn't record how processes ended."""
    for line in lines:
        record = json.loads(line)
        if next(iter(record)) in _FIRST_RECORDS and not record.get("control"):
            if "failures" in record:
                record["failures"] = [failure[:4] for failure in record["failures"]]
            yield json.dumps(record).encode() + b"\n"
