"""Sets of rows. Each number on the page is the size of one, and a link to it, so the two can't disagree."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

#: The page has two tables: the registry's selectors, and the tests in the results.
Table = Literal["listed", "tested"]


@dataclass
class Selection:
    title: str
    table: Table
    size: int
    #: The start and the end of each stretch of rows, one after another.
    spans: list[int]


@dataclass
class Figure:
    """A label, and the key of the selection whose size is shown beside it."""

    label: str
    selection: str


class Selections:
    """A key goes into the page's address. It is made of names, so that a link still works on tomorrow's page."""

    def __init__(self) -> None:
        self.by_key: dict[str, Selection] = {}

    def add_spans(self, key: str, title: str, table: Table, spans: Iterable[range]) -> str:
        """Returns the key, which has a number added if it was taken. The spans must be in order, and not overlap."""
        bounds: list[int] = []
        size = 0
        for span in spans:
            size += len(span)
            if bounds and bounds[-1] == span.start:
                bounds[-1] = span.stop
            else:
                bounds += span.start, span.stop
        if key in self.by_key:
            key = f"{key}~{len(self.by_key)}"
        self.by_key[key] = Selection(title, table, size, bounds)
        return key

    def add_rows(self, key: str, title: str, table: Table, rows: Iterable[int]) -> str:
        return self.add_spans(key, title, table, (range(row, row + 1) for row in sorted(set(rows))))
