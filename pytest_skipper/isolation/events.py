"""What the pool tells its caller about a worker."""

from typing import NamedTuple

from pytest_skipper.isolation.worker import Ticket, Worker


class Ready(NamedTuple):
    """The worker has collected its tests."""

    worker: Worker


class Completed(NamedTuple):
    """The worker is done with a ticket."""

    worker: Worker
    ticket: Ticket
    seconds: float
    #: False if the worker had been stopped, and passed over it.
    has_result: bool


class GaveBack(NamedTuple):
    """The worker won't run the items at these positions, which another has stolen."""

    worker: Worker
    positions: list[int]


class Ended(NamedTuple):
    """The worker's process is gone. It is the worker's last event."""

    worker: Worker


Event = Ready | Completed | GaveBack | Ended
