"""What lint's rules are given."""

from __future__ import annotations

import datetime
from collections import defaultdict
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from skip_registry.analysis.conflicts import Conflict, find_conflicts
from skip_registry.analysis.exceptions import Exceptions
from skip_registry.analysis.outline import Outline
from skip_registry.analysis.source import Sources
from skip_registry.findings.lint.ratchet import new_listings
from skip_registry.model.entry import Entry, Listing, ListingKey
from skip_registry.model.test_id import TestId
from skip_registry.results.coverage import Coverage
from skip_registry.store.registry import Registry

if TYPE_CHECKING:
    from skip_registry.results.evidence import Evidence


class Base(NamedTuple):
    """The revision that `--base` names, and what has been committed since."""

    registry: Registry
    #: Gives a file as it was then, by its path from the registry's root.
    read_source: Callable[[str], bytes | None]
    #: The message of each later commit, by its hash.
    messages: dict[str, str]
    #: What this repository is called, as `owner/name` in lower case. It says whose issue a bare `#412` is.
    repositories: Collection[str]


@dataclass
class Context:
    """The registry and all that it is compared with. What several rules need is worked out once."""

    registry: Registry
    sources: Sources
    today: datetime.date
    evidence: Evidence | None = None
    base: Base | None = None
    forbid_decorators: bool = False

    def __post_init__(self) -> None:
        self._outlines: dict[str, Outline | None] = {}
        self._outlined_files: set[str] = set()
        self._written_tests: defaultdict[ListingKey, list[TestId]] = defaultdict(list)

    @property
    def coverage(self) -> Coverage | None:
        """What the runs that count collected. None without any."""
        return self.evidence.coverage if self.evidence and self.evidence.runs else None

    @cached_property
    def triaged(self) -> list[Entry]:
        return [entry for entry in self.registry.entries if not entry.is_untriaged]

    @property
    def is_ratchet(self) -> bool:
        """The change that starts a registry imports its debt, so there is nothing to hold it to."""
        return bool(self.base and self.base.registry.snapshot)

    @cached_property
    def held_to_policy(self) -> list[Listing]:
        """Under a ratchet what is new, and otherwise what is triaged."""
        if self.base and self.is_ratchet:
            return new_listings(self.registry, self.base.registry)
        held = []
        for entry in self.triaged:
            held += self.registry.tests(entry)
        return held

    @cached_property
    def exceptions(self) -> Exceptions:
        return Exceptions(self.registry)

    @cached_property
    def conflicts(self) -> list[Conflict]:
        return find_conflicts(self.registry, self.exceptions, self.known_tests)

    @cached_property
    def unmatched(self) -> dict[ListingKey, Listing]:
        return {listing.key: listing for listing in self.evidence.unmatched} if self.evidence else {}

    def outline(self, file: str) -> Outline | None:
        """None for a file that isn't Python that we can parse."""
        if file not in self._outlines:
            try:
                outline = Outline((self.registry.root / file).read_bytes()) if file.endswith(".py") else None
            except (SyntaxError, OSError):
                outline = None
            self._outlines[file] = outline
        return self._outlines[file]

    def known_tests(self, listing: Listing) -> list[TestId]:
        """The listing's tests in the results or, without results, those that the source writes out."""
        if self.coverage:
            return [self.coverage.identify(test) for test in self.coverage.tests_of(listing)]
        for file in self.sources.holders(listing.selector):
            if file not in self._outlined_files:
                self._outlined_files.add(file)
                self._match_written_tests(file)
        return self._written_tests.get(listing.key, [])

    def _match_written_tests(self, file: str) -> None:
        outline = self.outline(file)
        for names in outline.tests() if outline else ():
            test = TestId(file, names)
            for listing in self.registry.index.matching(test):
                self._written_tests[listing.key].append(test)
