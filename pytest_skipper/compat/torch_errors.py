"""Gets at the error that a test raised, under what torch's test tools wrap around it. It doesn't import torch."""

import re

_REPRO = "\n\nTo execute this test, run the following from the base repo dir"
#: How MultiProcessTestCase, MultiThreadedTestCase and MultiProcContinuousTest introduce a rank's traceback.
_RANK = (
    r"(?m)^(?:Process \d+ exited with error code \d+ and exception"
    r"|Thread \d+ exited with exception|Exception in worker process):\n"
)
_RANK_STARTS = ("Process ", "Thread ", "Exception in worker process")
#: What a rank raises only because another one has failed and left. Whether it gets that far is a race.
_PEER_LEFT = r"(?:Connection (?:closed|reset) by peer|Broken pipe|BrokenBarrierError|remote process exited)"


def original(error: BaseException) -> BaseException:
    """The exception that the test raised, from under those that `@ops` and ExecuTorch's runner raise in its place."""
    while error.__cause__ and (hasattr(error, "_tracked_input") or _is_from_executorch_runner(error)):
        error = error.__cause__
    return error


def _is_from_executorch_runner(error: BaseException) -> bool:
    return type(error) is RuntimeError and error.args == ("Test failure.",)


def without_repro(message: str) -> str:
    """The message without the command that torch adds, which holds the test's name and the environment."""
    return message.partition(_REPRO)[0]


def rank_tracebacks(message: str) -> list[str]:
    """The traceback of each rank that failed by itself, if the message is a distributed test's report."""
    if not message.startswith(_RANK_STARTS):
        return []
    before, *ranks = re.split(_RANK, message)
    if before:
        return []
    tracebacks = [without_repro(rank) for rank in ranks]
    return [text for text in tracebacks if not re.search(_PEER_LEFT, text)] or tracebacks


def is_rank_timeout(message: str) -> bool:
    if not message.startswith(_RANK_STARTS):
        return False
    return re.match(r"(?:Process|Thread) \d+ terminated or timed out after", message) is not None
