"""One run's results, as they were read."""

from dataclasses import dataclass, field
from functools import cached_property

from skip_registry.model.fact import ALWAYS_RECORDED, FactValue, show_value
from skip_registry.model.result import Result
from skip_registry.model.test_id import TestId
from skip_registry.results.schema import Collection, Exit, Header


@dataclass(eq=False)
class Run:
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
    def build(self) -> str:
        """Equal for runs of one commit with the same uncommitted edits and the same packages."""
        return repr((self.header.commit, self.header.edits, sorted(self.header.packages.items())))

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
        return list({id(result.facts): result.facts for result in self.results if result.facts}.values())

    def exited_cleanly(self, result: Result) -> bool:
        """Whether the process that gave the result is known to have ended well."""
        return any(ending.clean and ending.process == result.process for ending in self.exits)

    def identify(self, result: Result) -> TestId:
        return TestId.parse(result.test, result.origin)
