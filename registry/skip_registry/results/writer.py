"""Writes a run's results as JSON Lines, each line as it arrives, so that a crash loses nothing."""

import contextlib
import json
import os
import time
from collections.abc import Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

from skip_registry.model.result import Result

RESULTS_VERSION = 1
SUFFIX = ".jsonl"
#: The folder, within Skipper's part of pytest's cache, that holds the last run.
LAST_RUN = "last-run"

_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False, ensure_ascii=False).encode
_FIELDS = Result.__slots__
_values = attrgetter(*_FIELDS)


def new_id() -> str:
    """A unique name that sorts by time."""
    now = time.time()
    return f"{time.strftime('%Y%m%dT%H%M%S', time.gmtime(now))}{int(now % 1 * 1e6):06}{os.urandom(4).hex()}"


def encode(record: dict[str, Any]) -> bytes:
    return f"{_to_json(record)}\n".encode(errors="replace")


def result_record(result: Result) -> dict[str, Any]:
    return {name: value for name, value in zip(_FIELDS, _values(result), strict=True) if value or value == 0}


class Writer:
    """Writes the same lines to a new file in each folder. A `batch` is the runs of one command."""

    def __init__(self, folders: Sequence[Path], batch: str, header: dict[str, Any]) -> None:
        run = new_id()
        self.paths = [folder / f"{batch}-{run[-14:]}{SUFFIX}" for folder in folders]
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        self._files = [path.open("ab", buffering=0) for path in self.paths]
        self.write(encode({"run": {"version": RESULTS_VERSION, "id": run, **header}}))

    def write(self, line: bytes) -> None:
        for file in self._files:
            file.write(line)

    def close(self) -> None:
        for file in self._files:
            file.close()
        self._files = []


def batch_of(path: Path) -> str:
    return path.name.partition("-")[0]


def drop_earlier(folder: Path, batch: str) -> None:
    for path in folder.glob(f"*{SUFFIX}"):
        if batch_of(path) < batch:
            with contextlib.suppress(OSError):
                path.unlink()
