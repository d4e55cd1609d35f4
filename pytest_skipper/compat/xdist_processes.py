"""The process behind a pytest-xdist worker, which execnet keeps to itself."""

import subprocess
from typing import Any


def local_process(node: Any) -> subprocess.Popen[bytes] | None:
    """None for a worker that runs behind a socket or a proxy."""
    return None if node.gateway.spec.ssh else getattr(node.gateway._io, "popen", None)


def exit_status(node: Any) -> int | None:
    """None while the worker runs, and where it can't be known."""
    process = local_process(node)
    return process.poll() if process else None
