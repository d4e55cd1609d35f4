"""What a lint rule is, and what it reports."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from skip_registry.findings.lint.context import Context
from skip_registry.model.entry import Entry, Listing

#: Only an error fails lint.
Severity = Literal["error", "advice"]
#: What `--fix` does: remove the listing at fault, or merge entries. Neither alters any decision.
Fix = Literal["drop", "merge"]


class Line(NamedTuple):
    """A line outside any entry."""

    path: Path
    number: int


class Violation(NamedTuple):
    """What a rule's check yields. The message says what is wrong, and then what to do."""

    where: Entry | Listing | Line
    message: str
    #: The key of the entry that is at fault, if one is.
    key: str | None = None
    fix: Fix | None = None


Check = Callable[[Context], Iterable[Violation]]


@dataclass(frozen=True)
class Rule:
    name: str
    severity: Severity
    check: Check
    #: An untriaged entry came from a list that nobody has looked at yet, so some errors are only advice for it.
    spares_untriaged: bool = False

    @property
    def paragraphs(self) -> list[str]:
        """Its documentation, as Markdown: first what is wrong, then the remedy."""
        text = inspect.getdoc(self.check) or self.name
        return [" ".join(paragraph.split()) for paragraph in text.split("\n\n")]


def rule(name: str, severity: Severity, *, spares_untriaged: bool = False) -> Callable[[Check], Rule]:
    """Make a rule of a check. It runs once it is among `runner.RULES`."""
    return lambda check: Rule(name, severity, check, spares_untriaged)


class Finding(NamedTuple):
    """A violation, ready to be shown."""

    rule: str
    severity: Severity
    #: As a person wants to read it: relative to the working directory.
    file: str
    line: int
    message: str
    fix: Fix | None = None
    #: The listing at fault, if one is.
    listing: Listing | None = None


class LintReport(NamedTuple):
    findings: list[Finding]
    #: How many selectors are untriaged.
    debt: int = 0

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def fixable(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.fix]
