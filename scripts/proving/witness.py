"""A pytest plugin that shares no code with Skipper. It notes each test's outcomes, and whether its backend did work."""

import json
import os
import random
import sys
from collections import defaultdict
from typing import Any

import pytest

outcomes: defaultdict[str, list[str]] = defaultdict(list)
worked: set[str] = set()
running = [""]


def pytest_collection_finish() -> None:
    backend = os.environ.get("WITNESS_BACKEND")
    if backend == "openvino":
        _watch_inference()
    elif backend == "executorch":
        _watch_programs()


def _watch_inference() -> None:
    """Count what OpenVINO's runtime was asked to infer."""
    request: Any = sys.modules["openvino"].InferRequest
    infer = request.infer

    def inferring(*args: Any, **kwargs: Any) -> Any:
        output = infer(*args, **kwargs)
        worked.add(running[0])
        return output

    request.infer = inferring


def _watch_programs() -> None:
    """Count the delegates in each program that is serialised."""
    manager: Any = sys.modules["executorch.exir"].EdgeProgramManager
    to_executorch = manager.to_executorch

    def serialising(*args: Any, **kwargs: Any) -> Any:
        program = to_executorch(*args, **kwargs)
        if any(plan.delegates for plan in program.executorch_program.execution_plan):
            worked.add(running[0])
        return program

    manager.to_executorch = serialising


def pytest_runtest_logstart(nodeid: str) -> None:
    running[0] = nodeid
    random.seed(0)  # array-api-tests calls Hypothesis's `example()`, which --derandomize doesn't cover.


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    suffix = "-xfail" if hasattr(report, "wasxfail") else ""
    outcomes[report.nodeid].append(report.outcome + suffix)


def pytest_sessionfinish(session: pytest.Session) -> None:
    if hasattr(session.config, "workerinput"):
        return  # The controller has every worker's reports.
    with open(os.environ["WITNESS_FILE"], "w", encoding="utf-8") as file:
        json.dump({"outcomes": outcomes, "worked": sorted(worked)}, file)
