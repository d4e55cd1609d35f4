"""What rules are given, and what they give back."""

import datetime
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from skip_registry.analysis.outline import Outline
from skip_registry.analysis.source import Sources
from skip_registry.model.entry import Entry, Listing, ListingKey
from skip_registry.model.test_id import TestId
from skip_registry.results.coverage import Coverage
from skip_registry.store.registry import Registry

#: The severity of each rule. Only an error fails lint.
RULES = {
    "invalid": "error",
    "duplicate": "error",
    "redundant": "error",
    "masked-xfail": "error",
    "void-signature": "error",
    "idle-except": "error",
    "unreachable": "error",
    "missing-test": "error",
    "unmatched": "error",
    "expired": "error",
    "placeholder-reason": "error",
    "required-field": "error",
    "skip-budget": "error",
    "ad-hoc-skip": "error",
    "overlap": "advice",
    "broad-selector": "advice",
    "unsigned-xfail": "advice",
}
#: An untriaged entry came from a list that nobody has looked at yet, so for it these are advice.
_LENIENT = ("redundant", "masked-xfail", "void-signature", "unreachable", "missing-test")


class Finding(NamedTuple):
    rule: str
    severity: str
    file: str
    line: int
    message: str
    #: A listing that can be removed without altering any decision.
    fix: Listing | None = None


@dataclass
class Context:
    registry: Registry
    sources: Sources
    today: datetime.date
    coverage: Coverage | None = None
    #: The registry that a ratchet compares with, and a way to read a source file as it was then.
    base: Registry | None = None
    base_source: Callable[[str], bytes | None] = lambda path: None
    forbid_decorators: bool = False
    _outlines: dict[str, Outline | None] = field(default_factory=dict)
    _searched: set[str] = field(default_factory=set)
    _written: dict[ListingKey, list[TestId]] = field(default_factory=dict)

    def finding(self, rule: str, where: Entry | Listing, message: str, *, fixable: bool = False) -> Finding:
        entry = where if isinstance(where, Entry) else where.entry
        severity = "advice" if entry.cause == "untriaged" and rule in _LENIENT else RULES[rule]
        fix = where if fixable and isinstance(where, Listing) else None
        return Finding(rule, severity, self.registry.shown(entry.file), where.line, message, fix)

    @cached_property
    def triaged(self) -> list[Entry]:
        return [entry for entry in self.registry.entries if entry.cause != "untriaged"]

    def outline(self, path: str) -> Outline | None:
        """None for a file that isn't Python that we can parse."""
        if path not in self._outlines:
            try:
                self._outlines[path] = (
                    Outline((self.registry.root / path).read_bytes()) if path.endswith(".py") else None
                )
            except (SyntaxError, OSError):
                self._outlines[path] = None
        return self._outlines[path]

    def written_tests(self, listing: Listing) -> list[TestId]:
        """The test functions in the source that a listing matches. Generated and inherited tests aren't among them."""
        for file in self.sources.holders(listing.selector):
            if file not in self._searched and (outline := self.outline(file)):
                self._searched.add(file)
                for test in (TestId(file, names) for names in outline.tests()):
                    for match in self.registry.index.matching(test):
                        self._written.setdefault(match.key, []).append(test)
        return self._written.get(listing.key, [])


Rule = Callable[[Context], Iterable[Finding]]
