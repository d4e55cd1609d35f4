"""One run's results, as they were read."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from datetime import datetime, timezone
from functools import cached_property, lru_cache
from typing import NamedTuple

from skip_registry.model.fact import ALWAYS_RECORDED, FactValue, show_value
from skip_registry.model.result import FAILING, Result
from skip_registry.model.test_id import TestId
from skip_registry.results.schema import Collection, Exit, Header

#: The name and version of each installed distribution.
Packages = frozenset[tuple[str, str]]

#: The start of a run whose id doesn't tell.
_LONG_AGO = datetime(2000, 1, 1, tzinfo=timezone.utc)


class Revision(NamedTuple):
    """The project's own code: a commit, and a digest of the uncommitted edits to it."""

    commit: str | None
    edits: str | None


class Build(NamedTuple):
    """All of the code that a run tested."""

    revision: Revision
    packages: Packages


@dataclass(eq=False)
class Run:
    """What one results file holds. Its properties are computed once, so it must be whole before they are used."""

    file: str
    header: Header
    collection: Collection = field(default_factory=Collection)
    results: list[Result] = field(default_factory=list)
    exits: list[Exit] = field(default_factory=list)
    finished: bool = False
    cut_off: bool = False

    @property
    def target(self) -> str:
        """The target's name or, for a run that named none, the facts that tell it from others."""
        facts = self.header.facts
        if "target" in facts:
            return show_value(facts["target"])
        chosen = [f"{fact}={show_value(value)}" for fact, value in facts.items() if fact not in ALWAYS_RECORDED]
        return " ".join(chosen) or "default"

    @cached_property
    def started(self) -> datetime:
        try:
            return datetime.strptime(self.header.id[:15], "%Y%m%dT%H%M%S").replace(tzinfo=timezone.utc)
        except ValueError:
            return _LONG_AGO

    @cached_property
    def revision(self) -> Revision:
        return Revision(self.header.commit, self.header.edits)

    @cached_property
    def packages(self) -> Packages:
        return _shared(frozenset(self.header.packages.items()))

    @cached_property
    def build(self) -> Build:
        return Build(self.revision, self.packages)

    @cached_property
    def notable(self) -> list[Result]:
        """All results but those of unlisted tests that simply passed or skipped themselves, which are nearly all."""
        return [
            result
            for result in self.results
            if result.verdict not in ("passed", "skipped")
            or result.entries
            or result.control
            or result.usage in ("part", "none")
        ]

    @cached_property
    def notable_tests(self) -> set[str]:
        return {result.test for result in self.notable}

    @cached_property
    def failures(self) -> list[Result]:
        return [result for result in self.notable if result.outcome in FAILING]

    @cached_property
    def last_words(self) -> list[Result]:
        """The results that are about their own tests: not a control's, nor one that a later death took back.

        A test can pass, and then be found to have killed its process. It gets a second result from that process. A
        routine result that was read briefly doesn't name its process, and is taken back all the same.
        """
        deaths: set[tuple[str, str | None]] = set()
        for result in self.failures:
            if result.outcome != "failed" and result.process:
                deaths |= {(result.test, result.process), (result.test, None)}
        if not deaths and not any(result.control for result in self.notable):
            return self.results

        def stands(result: Result) -> bool:
            return result.outcome in ("crashed", "hung") or (result.test, result.process) not in deaths

        return [result for result in self.results if not result.control and stands(result)]

    @cached_property
    def lost(self) -> list[str]:
        """The tests that were selected and have no result."""
        if self.finished:
            return []
        reported = {result.test for result in self.results}
        return [test for test in self.collection.tests if test not in reported]

    @cached_property
    def fact_sets(self) -> list[dict[str, FactValue | None]]:
        """Each different set of facts that a result was recorded with."""
        return _fact_sets(self.results)

    @cached_property
    def notable_fact_sets(self) -> list[dict[str, FactValue | None]]:
        return _fact_sets(self.notable)

    def exited_cleanly(self, result: Result) -> bool:
        """Whether the process that gave the result is known to have ended well."""
        return self._ended_well.get(result.process) is True

    def died_after(self, result: Result) -> bool:
        """Whether the process that gave the result is known to have ended badly."""
        return self._ended_well.get(result.process) is False

    @cached_property
    def _ended_well(self) -> dict[str | None, bool]:
        return {ending.process: ending.clean for ending in self.exits}

    def with_results(self, results: list[Result]) -> Run:
        return replace(self, results=results)

    def identify(self, result: Result) -> TestId:
        return TestId.parse(result.test, result.origin)


def _fact_sets(results: list[Result]) -> list[dict[str, FactValue | None]]:
    """The reader makes equal sets one object."""
    return list({id(result.facts): result.facts for result in results if result.facts}.values())


@lru_cache(maxsize=1 << 10)
def _shared(packages: Packages) -> Packages:
    """The first set that was equal. Builds are compared very often, and that is quick if they are one object."""
    return packages
