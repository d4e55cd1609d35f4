"""The few lines that close a run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skip_registry.model.result import Result, Usage, Verdict
from skip_registry.verdict import describe_usage
from skip_registry.wording import count, shown

#: The verdicts that the runner's own closing line doesn't tell apart.
_SHOWN: tuple[Verdict, ...] = (
    "xfailed",
    "newly_passing",
    "inconclusive",
    "changed_failure",
    "fell_back",
    "not_exercised",
    "still_failing",
)
_PASSES: tuple[Verdict, ...] = ("passed", "newly_passing", "inconclusive", "fell_back")
_MOST_FALLBACKS_SHOWN = 5


class Tally(NamedTuple):
    """What the summary needs to know of one result."""

    verdict: Verdict
    #: For a pass whose use of the backend was observed.
    usage: Usage | None = None
    fallbacks: Sequence[str] = ()

    @classmethod
    def of(cls, result: Result) -> "Tally":
        if result.outcome != "passed" or result.usage is None:
            return cls(result.verdict)
        return cls(result.verdict, result.usage, [str(fallback) for fallback in result.fallbacks])


class Summary:
    """Counts the results of one command, over all of its registries."""

    def __init__(self) -> None:
        self.verdicts: Counter[Verdict] = Counter()
        self.usage: Counter[str] = Counter()
        self.fallbacks: Counter[str] = Counter()
        #: How many selected tests have no result.
        self.lost = 0
        self.write_error: OSError | None = None
        self._notes: list[str] = []

    def count(self, tally: Tally) -> None:
        self.verdicts[tally.verdict] += 1
        if tally.usage:
            self.usage[tally.usage] += 1
            self.fallbacks.update(tally.fallbacks)

    def note(self, text: str) -> None:
        """Add a line. Several processes may have the same to say, so it is shown once."""
        if text not in self._notes:
            self._notes.append(text)

    def lines(self, results: Sequence[Path]) -> Iterator[str]:
        yield from self._verdict_lines()
        yield from self._usage_lines()
        for note in self._notes:
            yield f"skipper: {note}"
        if self.lost:
            yield f"skipper: the run is unfinished: {count(self.lost, 'test')} never ran"
        if self.write_error:
            yield f"skipper: the results could not be written: {self.write_error}"
        for path in results:
            yield f"skipper: results in {shown(path)}"

    def _verdict_lines(self) -> Iterator[str]:
        seen = [verdict for verdict in _SHOWN if self.verdicts[verdict]]
        if not seen:
            return
        line = ", ".join(f"{self.verdicts[verdict]:,} {verdict.replace('_', ' ')}" for verdict in seen)
        if "newly_passing" in seen or "changed_failure" in seen:
            line += " (`skipper report` names them)"
        yield f"skipper: {line}"

    def _usage_lines(self) -> Iterator[str]:
        if not self.usage:
            return
        passes = sum(self.verdicts[verdict] for verdict in _PASSES)
        unobserved = max(passes - self.usage.total(), 0)
        yield f"skipper: {describe_usage(self.usage, unobserved)}"
        for fallback, tests in self.fallbacks.most_common(_MOST_FALLBACKS_SHOWN):
            yield f"  {count(tests, 'test')} fell back: {fallback}"
