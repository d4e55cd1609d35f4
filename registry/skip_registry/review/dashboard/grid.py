"""A table of counts by two things, as the page draws it."""

from dataclasses import dataclass


@dataclass
class Cell:
    selection: str
    #: In a support matrix, what the cell's tests add up to, such as "works". Other cells are shaded by their size.
    support: str = ""


@dataclass
class Row:
    label: str
    #: None where there is nothing to count.
    cells: list[Cell | None]


@dataclass
class Grid:
    id: str
    title: str
    note: str
    columns: list[str]
    rows: list[Row]
