"""How a process ended, in words."""

import signal


def describe_exit(status: int | None) -> str:
    """The end of a sentence that starts with "its process"."""
    if status is None:
        return "died"
    if status >= 0:
        return f"exited with status {status}"
    try:
        return f"was killed by {signal.Signals(-status).name}"
    except ValueError:
        return f"was killed by signal {-status}"
