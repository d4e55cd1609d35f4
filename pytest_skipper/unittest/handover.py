"""What `skipper exec` tells the processes below it, and the files through which they answer."""

from __future__ import annotations

import json
import os
from pathlib import Path
from typing import NamedTuple

from pytest_skipper.runtime.settings import Mode, RunSettings

VARIABLE = "SKIPPER_EXEC"


class Handover(NamedTuple):
    """It travels as JSON in one environment variable. Its paths are absolute."""

    #: The name that all of the command's result files start with.
    batch: str
    #: A temporary folder, which `skipper exec` reads when the command has ended.
    scratch: str
    cwd: str
    #: The registry that was named. Without one, each test file has the nearest.
    registry: str | None
    #: Skipper's folder in pytest's cache, unless that can't be written.
    cache: str | None
    results: str | None
    mode: Mode
    target: str | None
    facts: list[str]
    #: Only the skips with these causes are run, if there are any. One that takes `timeout` seconds has hung.
    rechecked_causes: list[str]
    timeout: float

    def encode(self) -> str:
        return json.dumps(self._asdict())

    @classmethod
    def from_environment(cls) -> Handover | None:
        encoded = os.environ.get(VARIABLE)
        return cls(**json.loads(encoded)) if encoded else None

    @property
    def settings(self) -> RunSettings:
        results = Path(self.results) if self.results else None
        return RunSettings(Path(self.cwd), self.mode, self.target, self.facts, results, self.rechecked_causes)

    @property
    def notes(self) -> SharedLines:
        """What unittest's own output has no place for."""
        return SharedLines(Path(self.scratch, "notes"))

    @property
    def rechecked(self) -> SharedLines:
        """The skipped tests that have been started, so that none is tried again after it has killed its process."""
        return SharedLines(Path(self.scratch, "rechecked"))


class SharedLines:
    """A list of texts to which any number of processes can add at once."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def add(self, text: str) -> None:
        with self._path.open("ab", buffering=0) as file:
            file.write(json.dumps(text).encode() + b"\n")

    def read(self) -> list[str]:
        if not self._path.exists():
            return []
        *whole_lines, _ = self._path.read_bytes().split(b"\n")
        return [json.loads(line) for line in whole_lines]
