"""Finds the processes that tests left behind, by a variable that they inherit however they detach themselves."""

import contextlib
import os
from collections.abc import Iterator

import psutil

#: Holds the command's batch and, in a worker and all that it starts, the worker's name after a slash.
MARK = "SKIPPER_BATCH"


@contextlib.contextmanager
def marking(batch: str, worker: str) -> Iterator[None]:
    """Mark the processes that are started inside this context as a worker's."""
    os.environ[MARK] = f"{batch}/{worker}"
    try:
        yield
    finally:
        os.environ[MARK] = batch


def kill_strays(batch: str, worker: str | None = None) -> None:
    """Kill what one worker started or, with no worker given, all that the command started."""
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            its_batch, _, its_worker = process.environ().get(MARK, "").partition("/")
            if its_batch == batch and worker in (None, its_worker):
                process.kill()
