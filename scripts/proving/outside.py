"""Runs an outside suite without the plugin, with it off and with it on, and compares the three."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from witnessing import HERE, MAX_SHOWN, Witnessed, agree, recorded, run_witnessed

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

    def run(self, scratch: Path, *options: str) -> Witnessed:
        return run_witnessed(self.cwd, scratch, options, self.arguments)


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
    sys.exit("usage: scripts/outside openvino | executorch | array-api CHECKOUT | torch FOLDER FILE...")


def flows_agree(results: Path) -> bool:
    flows = {result["test"]: result.get("facts", {}).get("flow") for result in recorded(results)}
    # An id ends in `[xnnpack]`, or in `[xnnpack-float32]`.
    in_ids = {test: re.split(r"[-\[\]]", test)[1] for test in flows}
    return agree("the flow fact and the id", flows, in_ids)


def backend_use_agrees(results: Path, worked: list[str]) -> bool:
    passes = [result for result in recorded(results) if result["outcome"] == "passed"]
    usages = {without_folders(result["test"]): result.get("usage", "unobserved") for result in passes}
    print(f"passes by what the backend ran: {dict(Counter(usages.values()))}")
    witnessed = set(map(without_folders, worked))
    by_probe = {test: usage in ("all", "part") for test, usage in usages.items()}
    by_witness = {test: test in witnessed for test in usages}
    return agree("the probe and the witness", by_probe, by_witness)


def without_folders(test: str) -> str:
    """pytest's ids start at its rootdir, and Skipper's at the registry's root."""
    return test.rpartition("/")[2]


def prove(name: str, arguments: list[str], scratch: Path) -> bool:
    suite = choose(name, arguments, scratch)
    results = scratch / "results"
    os.environ["WITNESS_BACKEND"] = name
    os.environ["HYPOTHESIS_STORAGE_DIRECTORY"] = str(scratch / "hypothesis")
    if suite.manifest:
        (scratch / "skiplists").mkdir()
        (scratch / "skiplists/skipper.yaml").write_text(suite.manifest, "utf-8")
        os.environ["SKIPPER_REGISTRY"] = str(scratch / "skiplists")

    without = suite.run(scratch, "-pno:skipper")
    switched_off = suite.run(scratch, "--skipper-mode=off")
    checks = [agree("off and no plugin", switched_off.outcomes, without.outcomes)]

    applied = suite.run(scratch, "--skipper-mode=enforce", f"--skipper-results={results}")
    if name != "array-api":
        checks.append(backend_use_agrees(results, without.worked))
    if name == "executorch":
        checks.append(flows_agree(results))
    if suite.manifest:
        checks.append(agree("an empty registry and no plugin", applied.outcomes, without.outcomes))
    if suite.manifest and applied.failed:
        subprocess.run(["skipper", "update", "--add", results], stdout=subprocess.DEVNULL, check=True)
        applied = suite.run(scratch, "--skipper-mode=enforce")

    print(f"red under the registry: {len(applied.failed)}", *applied.failed[:MAX_SHOWN], sep="\n  ")
    return all(checks) and not applied.failed


if __name__ == "__main__":
    suite_name, *pytest_arguments = sys.argv[1:] or [""]
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(not prove(suite_name, pytest_arguments, Path(folder)))
