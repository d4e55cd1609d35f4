"""The plain values that a validated registry is made of. They survive a trip through JSON."""

from collections.abc import Sequence
from typing import NamedTuple

from skip_registry.model.condition import Condition
from skip_registry.model.selector import Selector

CAUSES = ("crash", "hang", "slow", "unsupported", "untriaged")
#: How the reason starts when the list or the decorator that an entry came from gave none.
NO_REASON = "No reason given"


class Entry(NamedTuple):
    """What an entry says about its tests. `file` is relative to the registry's folder."""

    number: int
    file: str
    line: int
    action: str
    reason: str
    cause: str | None
    strict: bool
    raises: Sequence[str]
    match: str | None
    during: Sequence[str]
    issue: str | None
    owner: str | None
    expires: str | None
    naming: str
    file_when: Condition
    when: Condition
    unless: Condition

    @property
    def is_skip(self) -> bool:
        return self.action == "skip"

    @property
    def is_signed(self) -> bool:
        return bool(self.raises or self.match)

    @property
    def conditions(self) -> Condition:
        """Every clause that the entry depends on."""
        return [*self.file_when, *self.when, *self.unless]


class Listing(NamedTuple):
    """One selector of an entry: the `position`th under `tests`, or under `except` if `excluded`."""

    entry: Entry
    selector: Selector
    line: int
    position: int
    excluded: bool = False

    @property
    def place(self) -> str:
        """Its `file:line` within the registry, by which results name it."""
        return f"{self.entry.file}:{self.line}"

    @property
    def naming(self) -> str:
        return "pytest" if self.excluded else self.entry.naming
