"""The insertions and deletions that turn one list into another, found in linear time."""

from collections.abc import Iterator
from typing import Any, NamedTuple


class Insertion(NamedTuple):
    #: The position in the old list that the item goes before.
    position: int
    item: Any


class Deletion(NamedTuple):
    position: int


def list_changes(old: list[Any], new: list[Any]) -> Iterator[Insertion | Deletion]:
    """In order of position. They are the fewest possible as long as the items that stay keep their order."""
    first_positions: dict[str, int] = {}
    for position, item in enumerate(old):
        first_positions.setdefault(str(item), position)

    reached = 0
    for item in new:
        is_next = reached < len(old) and old[reached] == item
        found = reached if is_next else first_positions.get(str(item), -1)
        if found < reached:
            yield Insertion(reached, item)
        else:
            yield from map(Deletion, range(reached, found))
            reached = found + 1
    yield from map(Deletion, range(reached, len(old)))
