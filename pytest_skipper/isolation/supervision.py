"""What `skipper run` asks of the pytest that it starts, and what that pytest asks of each worker."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

if TYPE_CHECKING:
    import pytest

#: Which tests of a replay run their bodies. The others only set up their fixtures and tear them down.
Bodies = Literal["all", "last", "none"]

#: An interpreter with torch loaded can take seconds to exit, however quick its tests are.
_LEAST_EXIT_SECONDS = 10
#: Collecting a class imports nothing, but it may start a device to ask for its dtypes.
_LEAST_CLASS_SECONDS = 30


class Supervision(NamedTuple):
    """It reaches the controller as JSON in a hidden option, and a worker in its `workerinput`."""

    #: Names this command.
    batch: str
    #: A folder that the launcher made, and will delete.
    scratch: str
    timeout: float
    import_timeout: float
    #: Run only the tests that are skipped for these causes. A run that has any is a recheck.
    causes: Sequence[str] = ()
    repeat: int = 1
    #: Seconds.
    budget: float | None = None
    #: Counts from 1.
    shard: int = 1
    shards: int = 1

    # The supervisor fills in the rest, for one worker.

    #: The modules whose import killed or hung a worker, each with that outcome.
    fatal_imports: Mapping[str, str] = {}
    #: The worker is a process of its own, not a guest of a socket server.
    own_process: bool = False
    #: The supervisor doesn't know the tests yet.
    describe_tests: bool = False
    #: The worker replays tests to find out who caused a death. Nothing that it reports is kept.
    replay: Bodies | None = None

    @classmethod
    def of(cls, config: pytest.Config) -> Supervision | None:
        """None unless `skipper run` started this pytest."""
        text = getattr(config, "workerinput", {}).get("skipper_run") or config.getoption("skipper_run", None)
        return cls.from_json(text) if text else None

    @classmethod
    def from_json(cls, text: str) -> Supervision:
        return cls(**json.loads(text))

    def to_json(self) -> str:
        return json.dumps(self._asdict())

    @property
    def goes_by_age(self) -> bool:
        """Whether what was checked longest ago goes first. Otherwise the tests keep pytest's order."""
        return bool(self.causes or self.budget)

    @property
    def class_timeout(self) -> float:
        return min(max(self.timeout, _LEAST_CLASS_SECONDS), self.import_timeout)

    @property
    def exit_timeout(self) -> float:
        return min(max(self.timeout, _LEAST_EXIT_SECONDS), self.import_timeout)
