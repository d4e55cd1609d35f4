"""Entries and their selectors, as a validated registry holds them."""

from __future__ import annotations

from typing import Literal, NamedTuple, get_args

from skip_registry.model.condition import Condition, ConditionKey, condition_key
from skip_registry.model.selector import Naming, Selector
from skip_registry.model.signature import Phase, Signature

#: What an entry does to its tests, strongest first. Where entries with several actions apply, the strongest decides.
Action = Literal["skip", "xfail", "pass", "allow"]
ACTIONS: tuple[Action, ...] = get_args(Action)

#: Why a skipped test can't simply be run. Any entry can be `untriaged`.
Cause = Literal["crash", "hang", "slow", "unsupported", "untriaged"]
CAUSES: tuple[Cause, ...] = get_args(Cause)
#: The causes of the skips that can go away by themselves, and that a recheck therefore runs.
RECHECKED_CAUSES: tuple[Cause, ...] = ("crash", "hang", "untriaged")

#: How the reason starts when the list or the decorator that an entry came from gave none.
NO_REASON = "No reason given"

#: The keys of an entry's `file_when`, `when` and `unless`.
Applicability = tuple[ConditionKey, ConditionKey, ConditionKey]
#: Identifies a listing within its registry: its entry's number, whether it is under `except`, and its position.
ListingKey = tuple[int, bool, int]


class Entry(NamedTuple):
    """What the registry says about some tests, less their selectors."""

    #: Its position among all of the registry's entries.
    number: int
    #: Relative to the registry's folder.
    file: str
    line: int
    action: Action
    reason: str
    cause: Cause | None
    strict: bool
    #: A skip's holds only `during`.
    signature: Signature
    issue: str | None
    owner: str | None
    #: A date, as YYYY-MM-DD.
    expires: str | None
    naming: Naming
    #: The `when` at the top of its file. An empty condition is one that wasn't written.
    file_when: Condition
    when: Condition
    unless: Condition

    @property
    def is_skip(self) -> bool:
        return self.action == "skip"

    @property
    def disables(self) -> bool:
        """Whether the entry says that its tests fail, as a skip and an xfail do."""
        return self.action in ("skip", "xfail")

    @property
    def is_signed(self) -> bool:
        return not self.signature.is_blank

    @property
    def is_untriaged(self) -> bool:
        return self.cause == "untriaged"

    @property
    def during(self) -> tuple[Phase, ...]:
        return self.signature.during

    @property
    def conditions(self) -> Condition:
        """Every clause that the entry depends on."""
        return [*self.file_when, *self.when, *self.unless]

    @property
    def applicability(self) -> Applicability:
        """A key that is equal for entries with the same conditions, in whatever order they were written."""
        return condition_key(self.file_when), condition_key(self.when), condition_key(self.unless)


class Listing(NamedTuple):
    """One selector of an entry: the `position`th under `tests`, or under `except` if `excluded`."""

    entry: Entry
    selector: Selector
    line: int
    position: int
    excluded: bool = False

    @property
    def key(self) -> ListingKey:
        return self.entry.number, self.excluded, self.position

    @property
    def location(self) -> str:
        """Its `file:line` within the registry, by which results name it."""
        return f"{self.entry.file}:{self.line}"

    @property
    def naming(self) -> Naming:
        """An exception is always written as pytest names tests, whatever list its entry came from."""
        return "pytest" if self.excluded else self.entry.naming
