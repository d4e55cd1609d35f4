"""Runs the cases three times, and stores their failures. `scripts/record-failures` starts this."""

import getpass
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from benchmarks.failures.pairs import CASES, RECORDED


class Night(NamedTuple):
    """How one run differs from the others, besides its seed."""

    option: str
    #: Takes the place of this machine's folders in what is stored.
    folder: str


NIGHTS = (Night("-q", "/opt/ci"), Night("-vv", "/srv/build/job-7"), Night("--assert=plain", "/var/lib/runner/w"))


def record(file: Path, seed: int, night: Night) -> Iterator[str]:
    with tempfile.TemporaryDirectory() as scratch:
        (Path(scratch) / "skipper.yaml").write_text(f"version: 1\nroot: {json.dumps(str(CASES))}\n", "utf-8")
        results = Path(scratch) / "results"
        command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--tb=no", "-rN", night.option, file.name]
        command += [f"--hypothesis-seed={seed}", f"--skipper-results={results}"]
        variables = {"SEED": str(seed), "PYTHONHASHSEED": str(seed), "SKIPPER_REGISTRY": scratch}
        variables["HYPOTHESIS_STORAGE_DIRECTORY"] = str(Path(scratch) / "hypothesis")
        subprocess.run(command, cwd=CASES, env=os.environ | variables, capture_output=True)
        for line in next(results.iterdir()).read_text("utf-8").splitlines():
            if line.startswith('{"test"'):
                yield from _stored(line, seed, night)


def _stored(line: str, seed: int, night: Night) -> Iterator[str]:
    line = line.replace(sys.prefix, f"{night.folder}/venv").replace(str(CASES), f"{night.folder}/tests")
    line = line.replace(sys.base_prefix, "/usr").replace(f"pytest-of-{getpass.getuser()}", "pytest-of-ci")
    result = json.loads(line)
    label = re.search(r"[\[_]bug=([a-z0-9-]+)\]?", result["test"])
    if label is None or result["outcome"] != "failed":
        print(f"left out: {result['test']} {result['outcome']}", file=sys.stderr)
        return
    case = result["test"].replace(label[0], "")
    yield json.dumps({"case": case, "bug": label[1], "seed": seed, "failures": result["failures"]}) + "\n"


if __name__ == "__main__":
    for source in sys.argv[1:] or sorted(path.name.removesuffix("_cases.py") for path in CASES.glob("*_cases.py")):
        lines: list[str] = []
        for seed, night in enumerate(NIGHTS, 1):
            lines += record(CASES / f"{source}_cases.py", seed, night)
        (RECORDED / f"{source}.jsonl").write_text("".join(sorted(lines)), "utf-8")
        print(f"{source}: {len(lines)} failing attempts", flush=True)
