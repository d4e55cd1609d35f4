"""Writes a run's results, each line as it arrives, so that a crash loses nothing."""

import contextlib
import dataclasses
import os
import time
from collections.abc import Sequence
from pathlib import Path

from skip_registry.results.schema import SUFFIX, Header, encode

#: The folder, within Skipper's part of pytest's cache, that holds the last run.
LAST_RUN = "last-run"


def new_id() -> str:
    """A unique name that sorts by time."""
    now = time.time()
    second = time.strftime("%Y%m%dT%H%M%S", time.gmtime(now))
    microsecond = int(now % 1 * 1e6)
    return f"{second}{microsecond:06}{os.urandom(4).hex()}"


class Writer:
    """Writes the same lines to a new file in each folder. A `batch` is the runs of one command."""

    def __init__(self, folders: Sequence[Path], batch: str, header: Header) -> None:
        """The run gets its id here, in place of the header's."""
        run_id = new_id()
        self.paths = [folder / f"{batch}-{run_id[-14:]}{SUFFIX}" for folder in folders]
        for folder in folders:
            folder.mkdir(parents=True, exist_ok=True)
        self._files = [path.open("ab", buffering=0) for path in self.paths]
        self.write(encode(dataclasses.replace(header, id=run_id)))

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
    """Delete the results of earlier commands."""
    for path in folder.glob(f"*{SUFFIX}"):
        if batch_of(path) < batch:
            with contextlib.suppress(OSError):
                path.unlink()
