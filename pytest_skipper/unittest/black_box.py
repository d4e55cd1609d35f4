"""What a process was doing, kept in a file so that its results can be completed if it dies."""

from __future__ import annotations

import faulthandler
import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from skip_registry.model.result import Result
from skip_registry.results.schema import encode

_SUFFIX = ".black-box"
_HANG_SUFFIX = ".hang"


class Wreck(NamedTuple):
    """The last that a dead process noted."""

    pid: int
    #: The files of its run.
    paths: list[str]
    #: A line of results, for the test that had been started last.
    line: str
    #: Whether that test was still running. If not, the line is its real result.
    was_running: bool
    has_hung: bool = False


class BlackBox:
    """The file exists until `close`, so one that is left over belongs to a process that died."""

    def __init__(self, scratch: str) -> None:
        self._path = Path(scratch, f"{os.getpid()}-{os.urandom(4).hex()}{_SUFFIX}")
        self._file = self._path.open("wb", buffering=0)

    def note(self, paths: Sequence[Path], result: Result, *, is_running: bool) -> None:
        wreck = Wreck(os.getpid(), list(map(str, paths)), encode(result).decode(), is_running)
        # Only the first line is read, so what is left of a longer note does no harm.
        self._file.seek(0)
        self._file.write(json.dumps(wreck).encode() + b"\n")

    def clear(self) -> None:
        """All that has happened is in the results."""
        self._file.seek(0)
        self._file.write(b"\n")

    @contextmanager
    def deadline(self, seconds: float) -> Iterator[None]:
        """End the process if the block takes longer. It works even where native code holds the interpreter."""
        with self._path.with_suffix(_HANG_SUFFIX).open("wb") as stacks:
            faulthandler.dump_traceback_later(seconds, file=stacks, exit=True)
            try:
                yield
            finally:
                faulthandler.cancel_dump_traceback_later()

    def close(self) -> None:
        self._file.close()
        self._path.unlink(missing_ok=True)


def recover(scratch: str) -> list[Wreck]:
    """Read and remove the black boxes of the processes that have died."""
    wrecks = []
    for path in sorted(Path(scratch).glob(f"*{_SUFFIX}")):
        note = path.read_bytes().partition(b"\n")[0]
        wreck = Wreck(*json.loads(note)) if note else None
        if wreck and not _is_alive(wreck.pid):
            stacks = path.with_suffix(_HANG_SUFFIX)
            wrecks.append(wreck._replace(has_hung=stacks.exists() and stacks.stat().st_size > 0))
            path.unlink()
    return wrecks


def _is_alive(pid: int) -> bool:
    """A process whose parent has gone may stay a zombie, if nothing in a container reaps it."""
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def process_name(pid: int) -> str:
    return f"unittest-{pid}"
