"""The process behind a pytest-xdist worker, which execnet keeps to itself."""

import contextlib
import subprocess
import threading
from typing import Any

#: execnet reports a lost connection in many ways: as EOFError, OSError, ValueError or its own RemoteError.
_LOST_CONNECTION = Exception


def local_process(node: Any) -> subprocess.Popen[bytes] | None:
    """None for a worker that runs behind ssh, a socket or a proxy."""
    return getattr(node.gateway._io, "popen", None) if node.gateway.spec.popen else None


def exit_status(node: Any) -> int | None:
    """None while the worker runs, and where it can't be known."""
    process = local_process(node)
    return process.poll() if process else None


def wait_for_exit(node: Any) -> int | None:
    """Wait until the worker's pytest has returned, let its process exit, and give the status if there is one.

    A guest of a socket server has none. Every event of the worker has been delivered when this returns.
    """
    with contextlib.suppress(_LOST_CONNECTION):
        node.channel.waitclose()
    with contextlib.suppress(_LOST_CONNECTION):
        node.gateway.exit()
    with contextlib.suppress(_LOST_CONNECTION):
        status: int | None = node.gateway._io.wait()
        return status
    return None


def kill(node: Any) -> None:
    if process := local_process(node):
        process.kill()
    else:  # The way to a remote worker may be as stuck as the worker is.
        threading.Thread(target=_kill_remote, args=[node], daemon=True).start()


def _kill_remote(node: Any) -> None:
    with contextlib.suppress(_LOST_CONNECTION):
        node.gateway._io.kill()


def abandon(node: Any) -> None:
    """Keep pytest-xdist from waiting for a worker when the session finishes."""
    group = node.gateway._group
    for gateways in (group._gateways, group._gateways_to_join):
        with contextlib.suppress(ValueError):
            gateways.remove(node.gateway)
