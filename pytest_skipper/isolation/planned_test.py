"""What the supervisor, which collects nothing itself, knows of a test."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

Role = Literal[
    "subject",  # The run is about it.
    "withheld",  # The registry keeps it from running, so it takes no time.
    "control",  # A recheck runs it to show that the machine is healthy.
    "victim",  # A recheck runs it only after a skipped test that is said to kill it.
]


class PlannedTest(NamedTuple):
    #: Names the test to every worker. See `keys_of`.
    key: str
    nodeid: str
    #: The key of its results file, and its id there.
    run: str
    id: str
    role: Role
    #: Tests of one unit stay together, as `--dist` asks.
    unit: str
    #: Its `xdist_group`, where pytest-xdist passes that beside the node id.
    group: str | None = None
    #: It is skipped, and this recheck runs it all the same.
    is_rechecked: bool = False
    #: Its entry's cause is `crash` or `hang`.
    may_die: bool = False
    #: The keys of the tests that it is said to kill.
    victims: Sequence[str] = ()
    #: It gets a process of its own, because it is known to kill one.
    runs_alone: bool = False


def keys_of(nodeids: Sequence[str]) -> list[str]:
    """A name for each item. Its position won't do, as parameters that come from a set differ in order by process."""
    seen: Counter[str] = Counter()
    keys = []
    for nodeid in nodeids:
        seen[nodeid] += 1
        keys.append(nodeid if seen[nodeid] == 1 else f"{nodeid} #{seen[nodeid]}")
    return keys


def positions_of(planned: Sequence[str], collected: Sequence[str]) -> dict[str, int]:
    """Where each planned key is among those that one worker collected."""
    positions = {key: position for position, key in enumerate(collected)}
    # An id may hold an address or the time. Such tests are paired in order, if there are as many on both sides.
    planned_keys = set(planned)
    missing = [key for key in planned if key not in positions]
    unknown = [position for key, position in positions.items() if key not in planned_keys]
    if len(missing) == len(unknown):
        paired = zip(missing, unknown, strict=True)
        positions.update((key, at) for key, at in paired if _function(key) == _function(collected[at]))
    return positions


def _function(key: str) -> str:
    return key.partition("[")[0]
