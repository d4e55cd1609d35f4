"""Runs pytest under the witness, and compares what runs found."""

import json
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent
MAX_SHOWN = 20


class Witnessed(NamedTuple):
    """What the witness noted of one run."""

    #: By test, the outcome of each of its reports.
    outcomes: dict[str, list[str]]
    #: The tests in which the backend did work.
    worked: list[str]

    @property
    def failed(self) -> list[str]:
        return [test for test, outcomes in self.outcomes.items() if "failed" in outcomes]


def run_witnessed(cwd: Path, scratch: Path, options: Sequence[str], arguments: Sequence[str]) -> Witnessed:
    notes = scratch / "witness.json"
    notes.unlink(missing_ok=True)
    path = os.pathsep.join(filter(None, [str(HERE), os.environ.get("PYTHONPATH")]))
    environment = os.environ | {"PYTHONPATH": path, "WITNESS_FILE": str(notes)}
    # `python -m pytest` would let a test folder such as functorch/ hide the package of that name.
    pytest = str(Path(sys.executable).with_name("pytest"))
    command = [pytest, "-p", "witness", "-q", "--tb=no", "-rN", "--disable-warnings"]
    command += ["-o", f"cache_dir={scratch / 'cache'}", *options, *arguments]
    output = subprocess.run(command, cwd=cwd, env=environment, stdout=subprocess.PIPE, errors="replace").stdout
    if not notes.exists():
        sys.exit(f"{output}\npytest didn't finish.")
    print(f"  pytest {options[0]}: {output.splitlines()[-1]}", flush=True)
    return Witnessed(**json.loads(notes.read_bytes()))


def agree(what: str, first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    """Print how far two accounts of the same tests agree. Two empty accounts prove nothing."""
    tests = first.keys() | second.keys()
    differing = sorted(test for test in tests if first.get(test) != second.get(test))
    print(f"{what}: {len(tests) - len(differing):,} of {len(tests):,} agree")
    for test in differing[:MAX_SHOWN]:
        print(f"  {test}: {first.get(test)} against {second.get(test)}")
    return bool(tests) and not differing


def recorded(results: Path) -> list[dict[str, Any]]:
    """The results that Skipper wrote to a folder, read without its code."""
    records = []
    for file in results.glob("*.jsonl"):
        records += [json.loads(line) for line in file.read_bytes().splitlines()]
    return [record for record in records if "test" in record]
