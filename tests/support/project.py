"""A throwaway project in which tests run the real pytest, the real command and the real git."""

import json
import os
import re
import subprocess
import sys
import textwrap

#: What a shell or a CI service may set that changes how Skipper, pytest, torch, git or Typer behave.
AMBIENT = re.compile(r"(SKIPPER|PYTEST|PYTORCH|GIT|GITHUB)_\w+|CI|BUILD_NUMBER|\w+_COLORS?|\w+_TESTS_FILE")


class Ran(subprocess.CompletedProcess):
    @property
    def text(self):
        return self.stdout + self.stderr

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def tally(self):
        """pytest's closing line, without the time and the warnings."""
        counts = self.stdout.strip().splitlines()[-1].strip("= ").rpartition(" in ")[0].split(", ")
        return ", ".join(count for count in counts if "warning" not in count and "subtests passed" not in count)


class Project:
    def __init__(self, path):
        self.path = path
        self.env = {name: value for name, value in os.environ.items() if not AMBIENT.fullmatch(name)}
        self.env |= {"COLUMNS": "200", "GIT_CEILING_DIRECTORIES": str(path.parent), "GIT_CONFIG_GLOBAL": os.devnull}
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.org"}
        # Python goes by a file's size and second, so it would miss a quick edit to a test.
        self.env["PYTHONDONTWRITEBYTECODE"] = "1"

    def write(self, name, content):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return path

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def replace(self, name, old, new):
        assert old in self.read(name)
        self.write(name, self.read(name).replace(old, new).encode())

    def registry(self, entries="", manifest=""):
        """Write skiplists/known.yaml, whose first entry is at line 3."""
        self.write("skiplists/skipper.yaml", "version: 1\n" + textwrap.dedent(manifest))
        body = textwrap.dedent(entries).strip("\n")
        self.write("skiplists/known.yaml", f"version: 1\nentries:\n{body}\n" if body else "version: 1\nentries: []\n")

    def files(self, folder="skiplists"):
        top = self.path / folder
        return {path.relative_to(top).as_posix(): path.read_bytes() for path in top.rglob("*") if path.is_file()}

    def start(self, *command, cwd=".", env=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        environment = self.env | (env or {})
        return subprocess.Popen(list(map(str, command)), cwd=self.path / cwd, env=environment, **options)

    def run(self, *command, expect=None, **options):
        with self.start(*command, **options) as process:
            try:
                stdout, stderr = (output.decode() for output in process.communicate(timeout=600))
            finally:
                process.kill()
        ran = Ran(command, process.returncode, stdout, stderr)
        print(f"$ {' '.join(map(str, command))}\n{ran.text[-6000:]}")
        assert "INTERNALERROR" not in ran.text
        assert expect is None or ran.returncode == expect
        return ran

    def pytest(self, *arguments, **options):
        return self.run(sys.executable, "-m", "pytest", *arguments, **options)

    def outcomes(self, *arguments, **options):
        """Each test's name and the word that `pytest -v` gives it."""
        return re.findall(r"(?m)^\S+\.py::(.+?) ([A-Z]{5,})", self.pytest("-v", *arguments, **options).stdout)

    def skipper(self, *arguments, expect=0, tracebacks=False, **options):
        """Only a command that runs tests may print `tracebacks`, which are the tests'."""
        ran = self.run(sys.executable, "-m", "pytest_skipper", *arguments, expect=expect, **options)
        assert tracebacks or "Traceback (most recent call last)" not in ran.stderr
        return ran

    def git(self, *arguments, **options):
        return self.run("git", *arguments, expect=0, **options).stdout

    def commit(self, message="Change", date=None):
        if not (self.path / ".git").exists():
            self.git("init", "-q", "-b", "main")
            self.write(".git/info/exclude", "results*/\n")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, env={"GIT_COMMITTER_DATE": date} if date else {})
        return self.git("rev-parse", "HEAD").strip()

    def records(self, folder=".pytest_cache/d/skipper/last-run"):
        files = sorted((self.path / folder).glob("*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_bytes().splitlines()]

    def results(self, field="verdict"):
        """One field of each test's last result, by its id without the file."""
        results = (record for record in self.records() if "test" in record)
        return {result["test"].partition("::")[2] or result["test"]: result.get(field) for result in results}

    def report(self, *arguments, expect=None):
        return self.skipper("report", "--format", "json", *arguments, expect=expect).json

    def lint(self, *arguments):
        """The rule and line of each error or piece of advice, less the advice to sign xfails."""
        ran = self.skipper("lint", "--format", "json", *arguments, expect=None)
        findings = ran.json["findings"]
        assert ran.returncode == any(finding["severity"] == "error" for finding in findings)
        return [(finding["rule"], finding["line"]) for finding in findings if finding["rule"] != "unsigned-xfail"]

    def listed(self, *arguments):
        return self.skipper("list", "--format", "json", *arguments).json["tests"]
