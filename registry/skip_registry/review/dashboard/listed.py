"""The table of the registry's selectors, and the ways in which the page counts them."""

import datetime
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from skip_registry.findings.explain import action_in_words, conditions_in_words
from skip_registry.model.entry import Entry, Listing
from skip_registry.review.dashboard.selections import Figure, Selections
from skip_registry.review.history.timeline import Timeline
from skip_registry.signatures import fitting
from skip_registry.store.registry import Registry

#: Each label is for the ages below its number of days.
_AGES = {"under a month": 30, "1 to 6 months": 182, "6 to 12 months": 365, "1 to 2 years": 730}
_OLDEST = "over 2 years"
_UNCOMMITTED = "not committed"


@dataclass
class SelectorColumns:
    """Parsed selectors, column by column, which keeps a page with 300,000 of them small and quick to load."""

    #: Each different start of a selector: its path or None, then all of its names but the last.
    stems: list[tuple[str | None, ...]] = field(default_factory=list)
    stem: list[int] = field(default_factory=list)
    #: Empty for a selector that is only a path.
    name: list[str] = field(default_factory=list)
    #: By row, for the rows that have them.
    params: dict[int, str] = field(default_factory=dict)
    regex: dict[int, str] = field(default_factory=dict)
    entry: list[int] = field(default_factory=list)
    line: list[int] = field(default_factory=list)

    @classmethod
    def of(cls, listings: Iterable[Listing]) -> "SelectorColumns":
        columns = cls()
        stems: dict[tuple[str | None, ...], int] = {}
        for row, listing in enumerate(listings):
            selector = listing.selector
            columns.stem.append(stems.setdefault((selector.path, *selector.names[:-1]), len(stems)))
            columns.name.append(selector.names[-1] if selector.names else "")
            columns.entry.append(listing.entry.number)
            columns.line.append(listing.line)
            if selector.params is not None:
                columns.params[row] = selector.params
            if selector.regex is not None:
                columns.regex[row] = selector.regex
        columns.stems = list(stems)
        return columns


@dataclass
class EntryCells:
    """An entry in words. What it lacks is empty."""

    action: str
    where: str
    signature: str
    reason: str
    issue: str
    is_link: bool
    owner: str
    expires: str
    file: str
    naming: str

    @classmethod
    def of(cls, entry: Entry) -> "EntryCells":
        says_what_fails = entry.is_signed or entry.during != ("call",)
        return cls(
            action=action_in_words(entry),
            where=conditions_in_words(entry),
            signature=fitting.describe(entry.signature) if says_what_fails else "",
            reason=entry.reason,
            issue=entry.issue or "",
            is_link=is_link(entry.issue),
            owner=entry.owner or "",
            expires=entry.expires or "",
            file=entry.file,
            naming=entry.naming,
        )


@dataclass
class ListedTable:
    entries: list[EntryCells]
    selectors: SelectorColumns
    exceptions: SelectorColumns
    #: By row, for how many days it has been listed. None if that isn't known.
    days: list[int | None]


@dataclass
class Breakdown:
    id: str
    title: str
    bars: list[Figure]


class Listed:
    """The rows are the registry's selectors in its own order, so those of one entry follow each other."""

    def __init__(
        self, registry: Registry, history: Timeline | None, today: datetime.date, selections: Selections
    ) -> None:
        self._registry = registry
        self._selections = selections
        self._has_history = bool(history and history.points)
        self.listings: list[Listing] = []
        self._spans: list[range] = []
        for entry in registry.entries:
            start = len(self.listings)
            self.listings += registry.tests(entry)
            self._spans.append(range(start, len(self.listings)))
        dates = history.dates_listed(self.listings) if history else [None] * len(self.listings)
        self._days = [None if date is None else max((today - date).days, 0) for date in dates]

    def table(self) -> ListedTable:
        registry = self._registry
        exceptions = [listing for listing in registry.listings if listing.excluded]
        entries = [EntryCells.of(entry) for entry in registry.entries]
        return ListedTable(entries, SelectorColumns.of(self.listings), SelectorColumns.of(exceptions), self._days)

    def select(self, key: str, title: str, entries: Iterable[Entry]) -> str:
        """Add the selection of all the entries' selectors, and return its key."""
        numbers = sorted({entry.number for entry in entries})
        return self._selections.add_spans(key, title, "listed", (self._spans[number] for number in numbers))

    def select_rows(self, key: str, title: str, rows: Iterable[int]) -> str:
        return self._selections.add_rows(key, title, "listed", rows)

    def totals(self) -> list[Figure]:
        def total(key: str, label: str, counts: Callable[[Entry], bool]) -> Figure:
            return Figure(label, self.select(key, label.capitalize(), filter(counts, self._registry.entries)))

        figures = [
            total("total", "listed", lambda entry: True),
            total("xfails", "xfails", lambda entry: entry.action == "xfail"),
            total("skips", "skips", lambda entry: entry.is_skip),
        ]
        if not all(entry.disables for entry in self._registry.entries):
            figures.append(total("others", "allows and passes", lambda entry: not entry.disables))
        return [*figures, total("untriaged", "untriaged", lambda entry: entry.is_untriaged)]

    def breakdowns(self) -> list[Breakdown]:
        breakdowns = [
            self._by("owner", lambda entry: entry.owner or "nobody"),
            self._by("action", action_in_words),
        ]
        return [*breakdowns, self._by_age()] if self._has_history else breakdowns

    def _by(self, aspect: str, label_of: Callable[[Entry], str]) -> Breakdown:
        groups = defaultdict(list)
        for entry in self._registry.entries:
            groups[label_of(entry)].append(entry)
        bars = []
        for label, entries in groups.items():
            bars.append(Figure(label, self.select(f"{aspect}:{label}", f"{aspect.capitalize()}: {label}", entries)))
        bars.sort(key=lambda bar: -self._selections.by_key[bar.selection].size)
        return Breakdown(f"by-{aspect}", f"By {aspect}", bars)

    def _by_age(self) -> Breakdown:
        labels = {days: _age_in_words(days) for days in set(self._days)}
        rows: dict[str, list[int]] = {label: [] for label in (*_AGES, _OLDEST, _UNCOMMITTED)}
        for row, days in enumerate(self._days):
            rows[labels[days]].append(row)
        bars = []
        for label, members in rows.items():
            if members:
                key = self.select_rows(f"age:{label}", f"Age: {label}", members)
                bars.append(Figure(label, key))
        return Breakdown("by-age", "By age", bars)


def is_link(issue: str | None) -> bool:
    """Only an http(s) address becomes a link."""
    return bool(issue and re.fullmatch(r"(?i)https?://\S+", issue))


def _age_in_words(days: int | None) -> str:
    if days is None:
        return _UNCOMMITTED
    return next((label for label, limit in _AGES.items() if days < limit), _OLDEST)
