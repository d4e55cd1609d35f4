"""Results that don't count, and the line that says so."""

from typing import Literal, NamedTuple

from skip_registry.escaping import one_line
from skip_registry.results.run import Run
from skip_registry.wording import count

#: The question that the results gave the wrong answer to.
Rule = Literal["whose", "where", "when", "health", "ran"]


class SetAside(NamedTuple):
    """A run that doesn't count or, with `tests`, some of its results."""

    run: Run
    rule: Rule
    cause: str
    remedy: str
    tests: tuple[str, ...] = ()

    def __str__(self) -> str:
        return one_line(f"{self.run.file}{self._which}: {self.cause}. {self.remedy}")

    @property
    def _which(self) -> str:
        if not self.tests:
            return ""
        first, *others = self.tests
        return f", {first} and {count(len(others), 'other test')}" if others else f", {first}"
