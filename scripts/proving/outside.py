"""Runs an outside suite without the plugin, with it off and with it on, and compares the three."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

HERE = Path(__file__).parent
EXECUTORCH_MANIFEST = """\
version: 1
package: executorch
axes:
  flow: {param: test_runner.name}
"""


class Suite(NamedTuple):
    cwd: Path
    arguments: list[str]
    #: The manifest of a registry that `skipper update --add` is to fill. None is for this checkout's own registry.
    manifest: str | None


def choose(name: str, arguments: list[str], scratch: Path) -> Suite:
    if name == "openvino":
        return Suite(HERE.parent.parent, ["examples/test_openvino.py", *arguments], None)
    if name == "executorch":
        flows = arguments or ["-m", "flow_xnnpack"]
        return Suite(scratch, ["--pyargs", "executorch.backends.test.suite.operators", *flows], EXECUTORCH_MANIFEST)
    if name == "array-api" and arguments:
        checkout = Path(arguments[0]).resolve()
        os.environ["ARRAY_API_TESTS_MODULE"] = "array_api_compat.torch"
        repeatable = ["--derandomize", "--disable-deadline", "--max-examples=5", *arguments[1:]]
        return Suite(checkout, ["array_api_tests", *repeatable], f"version: 1\nroot: {json.dumps(str(checkout))}\n")
    sys.exit("usage: scripts/outside openvino | executorch | array-api CHECKOUT  [PYTEST_ARGS]")


def run(suite: Suite, scratch: Path, *options: str) -> Any:
    command = [sys.executable, "-m", "pytest", "-p", "witness", "-q", "--tb=no", "-rN", "--disable-warnings"]
    command += ["-o", f"cache_dir={scratch / 'cache'}", *options, *suite.arguments]
    output = subprocess.run(command, cwd=suite.cwd, stdout=subprocess.PIPE, text=True).stdout
    print(f"  pytest {' '.join(options)[:22].strip()}: {output.splitlines()[-1]}", flush=True)
    return json.loads((scratch / "witness.json").read_bytes())


def agree(what: str, first: dict[str, Any], second: dict[str, Any]) -> bool:
    differing = sorted(test for test in first.keys() | second.keys() if first.get(test) != second.get(test))
    print(f"{what}: {len(first) - len(differing):,} of {len(first):,} agree")
    for test in differing[:10]:
        print(f"  {test}: {first.get(test)} against {second.get(test)}")
    return bool(first) and not differing


def recorded(results: Path) -> list[Any]:
    records = (json.loads(line) for file in results.iterdir() for line in file.read_bytes().splitlines())
    return [record for record in records if "test" in record]


def flows_agree(results: Path) -> bool:
    flows = {it["test"]: it.get("facts", {}).get("flow") for it in recorded(results)}
    return agree("the flow fact and the id", flows, {test: re.split(r"[-\[\]]", test)[1] for test in flows})


def backend_use_agrees(results: Path, worked: list[str]) -> bool:
    passes = {it["test"].rpartition("/")[2]: it.get("usage") for it in recorded(results) if it["outcome"] == "passed"}
    print(f"passes by what the backend ran: {dict(Counter(usage or 'unobserved' for usage in passes.values()))}")
    witnessed = {test.rpartition("/")[2] for test in worked}
    probed = {test: usage in ("all", "part") for test, usage in passes.items()}
    return agree("the probe and the witness", probed, {test: test in witnessed for test in passes})


def prove(name: str, arguments: list[str], scratch: Path) -> bool:
    suite = choose(name, arguments, scratch)
    os.environ.update(PYTHONPATH=str(HERE), WITNESS_BACKEND=name, WITNESS_FILE=str(scratch / "witness.json"))
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(scratch / "hypothesis")
    if suite.manifest:
        (scratch / "skiplists").mkdir()
        (scratch / "skiplists/skipper.yaml").write_text(suite.manifest, "utf-8")
        os.environ["SKIPPER_REGISTRY"] = str(scratch / "skiplists")
    without = run(suite, scratch, "-p", "no:skipper")
    checks = [agree("off and no plugin", run(suite, scratch, "--skipper-mode=off")["outcomes"], without["outcomes"])]
    applied = run(suite, scratch, "--skipper-mode=enforce", f"--skipper-results={scratch / 'results'}")
    if name != "array-api":
        checks.append(backend_use_agrees(scratch / "results", without["worked"]))
    if name == "executorch":
        checks.append(flows_agree(scratch / "results"))
    if suite.manifest:
        checks.append(agree("an empty registry and no plugin", applied["outcomes"], without["outcomes"]))
        if any("failed" in outcomes for outcomes in applied["outcomes"].values()):
            subprocess.run(["skipper", "update", "--add", scratch / "results"], stdout=subprocess.DEVNULL, check=True)
            applied = run(suite, scratch, "--skipper-mode=enforce")
    red = [test for test, outcomes in applied["outcomes"].items() if "failed" in outcomes]
    print(f"red under the registry: {len(red)}", *red[:10], sep="\n  ")
    return all(checks) and not red


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not prove("".join(sys.argv[1:2]), sys.argv[2:], Path(folder)))
