"""The things that a report can say."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from skip_registry.findings.causes import Cause
from skip_registry.model.entry import Entry
from skip_registry.model.failure import Failure
from skip_registry.model.result import Fallback, Outcome, Usage


class Citation(NamedTuple):
    """Where a test is listed. With no registry at hand, the results have only the file and the line."""

    file: str
    line: int
    entry: Entry | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class AboutTest:
    """A list has one item for a test, however many targets it concerns."""

    test: str
    targets: tuple[str, ...]
    citations: tuple[Citation, ...]
    #: False if only results that don't count as evidence show it, so that `update` won't act on it.
    counts: bool


@dataclass(frozen=True)
class NewlyPassing(AboutTest):
    """A disabled test that passes on `targets`."""

    fails_on: tuple[str, ...]
    usage: Usage | Literal["unobserved"]
    #: The targets on which it has all the passes that the policy asks for.
    fixed_on: tuple[str, ...]
    #: The passes that count and those needed, on the target that lacks the most.
    passes: int
    passes_needed: int


@dataclass(frozen=True)
class Failing(AboutTest):
    """A test that fails anew, in another way than its entries say, or now and then."""

    outcome: Outcome
    #: None for a pass that the policy takes for a failure.
    failure: Failure | None
    cause: Cause
    #: For a changed failure: how it differs from what the entry expects.
    difference: str | None = None


@dataclass(frozen=True)
class FellBack(AboutTest):
    listed: bool
    usage: Usage | None
    fallbacks: tuple[Fallback, ...]


class Unmatched(NamedTuple):
    selector: str
    citation: Citation


class Unfinished(NamedTuple):
    file: str
    target: str
    #: The tests that were selected and have no result.
    lost: list[str]
    #: The file ends in the middle of a line.
    partial: bool


class Trouble(NamedTuple):
    """A process that ended badly, where no test could be blamed for it."""

    problem: str
    targets: tuple[str, ...]
