"""Runs torch's own tests without Skipper and then with it, and checks that every outcome is the same.

The registry is empty, so all that differs is that the probes watch. `import torch_npu` gives the toy device.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from witnessing import HERE, agree, recorded, run_witnessed

#: Each file runs in a worker, so that a test which crashes the toy device costs only itself.
OPTIONS = ["-n1", "--max-worker-restart=1000", "--timeout=300"]

Outcomes = dict[str, list[str]]


def outcomes_without_skipper(folder: Path, file: str, scratch: Path) -> Outcomes:
    """These are kept in the scratch folder, since no change to Skipper can change them."""
    kept = scratch / "without" / f"{file}.json"
    if not kept.exists():
        outcomes = run_witnessed(folder, scratch, ["-pno:skipper"], [*OPTIONS, file]).outcomes
        if not outcomes:
            sys.exit(f"{file} gave no tests. It may be written for another version of torch.")
        kept.parent.mkdir(parents=True, exist_ok=True)
        kept.write_text(json.dumps(outcomes), "utf-8")
    return dict(json.loads(kept.read_bytes()))


def compare(folder: Path, files: list[str], scratch: Path) -> bool:
    registry = scratch / "skiplists"
    registry.mkdir(parents=True, exist_ok=True)
    (registry / "skipper.yaml").write_text(f"version: 1\nroot: {json.dumps(str(folder))}\n", "utf-8")
    results = Path(tempfile.mkdtemp(prefix="results-", dir=scratch))
    switched_on = ["--skipper-mode=enforce", f"--skipper-registry={registry}", f"--skipper-results={results}"]
    os.environ["PYTHONPATH"] = os.pathsep.join([str(HERE / "stand_ins"), str(HERE.parents[1] / "examples/toy_device")])
    os.environ["PYTHONHASHSEED"] = "0"

    without: Outcomes = {}
    watched: Outcomes = {}
    for file in files:
        print(file, flush=True)
        without |= outcomes_without_skipper(folder, file, scratch)
        watched |= run_witnessed(folder, scratch, switched_on, [*OPTIONS, file]).outcomes

    records = recorded(results)
    print("outcomes:", dict(Counter(record["outcome"] for record in records)))
    print("what the backend ran:", dict(Counter(record.get("usage", "unobserved") for record in records)))
    return agree("without Skipper and with it", without, watched)


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/outside torch", description=__doc__)
    parser.add_argument("folder", type=Path, help="the test folder of a checkout of torch, or of a vendor's copy")
    parser.add_argument("files", nargs="+", help="test files, relative to that folder")
    parser.add_argument("--keep", type=Path, help="keep the outcomes without Skipper in this folder, and reuse them")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (options.keep or Path(temporary)).resolve()
        sys.exit(not compare(options.folder.resolve(), options.files, scratch))


if __name__ == "__main__":
    main()
