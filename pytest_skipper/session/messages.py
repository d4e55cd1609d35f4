"""What a process that runs tests tells the recorder, which under pytest-xdist is in another process.

`run` is the key of the results file that a message is for. Records travel as the lines that will be written, so that
the one controller doesn't encode the results of all its workers.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

from pytest_skipper.runtime.summary import Tally
from skip_registry.model.result import Outcome, Result, Usage, Verdict
from skip_registry.results.schema import encode


class Opened(NamedTuple):
    """A registry applies to this run. Every worker says so, and the first is heard."""

    run: str
    #: The fields of the `Header`.
    header: dict[str, Any]


class Collected(NamedTuple):
    """What was found. Every worker says so, and the first is heard."""

    run: str
    lines: bytes


class Started(NamedTuple):
    """A worker begins an attempt at a test."""

    run: str
    nodeid: str
    #: The result to keep if the worker dies.
    line: bytes


class Finished(NamedTuple):
    """An attempt has its result."""

    run: str
    test: str
    line: bytes
    outcome: Outcome
    duration: float | None
    verdict: Verdict
    usage: Usage | None
    fallbacks: Sequence[str]

    @classmethod
    def of(cls, run: str, result: Result) -> "Finished":
        return cls(run, result.test, encode(result), result.outcome, result.duration, *Tally.of(result))

    @property
    def tally(self) -> Tally:
        return Tally(self.verdict, self.usage, self.fallbacks)


class ImportFailed(Finished):
    """A module can't be imported. Every worker says so, and the first is heard."""

    __slots__ = ()


class Note(NamedTuple):
    """A line for the summary."""

    text: str


# The rest are sent only under `skipper run`, to its supervisor.


class Collecting(NamedTuple):
    """A worker begins to collect a node, or goes on after one."""

    #: The module that it is in, or "" if it is in none.
    module: str
    is_class: bool = False


class Selected(NamedTuple):
    """The tests that a worker is ready to run, in the order of its items. Each row is a `PlannedTest`."""

    rows: list[tuple[Any, ...]]
    tests_in_all_shards: int
    #: The folder of the registry of each run.
    registries: dict[str, str]


class TimerSet(NamedTuple):
    """pytest-timeout will end the process if the attempt takes this long."""

    seconds: float


class Provisional(Finished):
    """An attempt is over, but for the teardown of a fixture that it shares with other tests."""

    __slots__ = ()


class GivingUp(NamedTuple):
    """A worker can't go on, as when no later test could use its device."""

    problem: str


class Concluded(NamedTuple):
    """The status that a worker's session would have exited with, were it pytest alone."""

    status: int


RecorderMessage = Opened | Collected | Started | Finished | ImportFailed | Note
Message = RecorderMessage | Collecting | Selected | TimerSet | Provisional | GivingUp | Concluded
_KINDS = {kind.__name__: kind for kind in get_args(Message)}


def pack(message: Message) -> tuple[Any, ...]:
    """A message as built-in types, which are all that pytest-xdist's channels carry."""
    return type(message).__name__, *message


def unpack(data: Sequence[Any]) -> Message:
    kind, *fields = data
    message: Message = _KINDS[kind](*fields)
    return message
