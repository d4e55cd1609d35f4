"""The few lines that close a run."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from skip_registry.verdict import describe_usage
from skip_registry.wording import count, shown

_SHOWN = ("xfailed", "newly_passing", "changed_failure", "fell_back", "not_exercised", "still_failing")
_TOP_CAUSES = 5


class Summary:
    def __init__(self) -> None:
        self.verdicts: Counter[str] = Counter()
        self.usage: Counter[str] = Counter()
        self.fallbacks: Counter[str] = Counter()
        self.lost = 0
        self.write_error: OSError | None = None

    def add(self, verdict: str, usage: tuple[str, list[str]] | None) -> None:
        self.verdicts[verdict] += 1
        if usage:
            self.usage[usage[0]] += 1
            self.fallbacks.update(usage[1])

    def lines(self, results: Sequence[Path]) -> Iterator[str]:
        verdicts = self.verdicts
        if counts := [f"{verdicts[name]:,} {name.replace('_', ' ')}" for name in _SHOWN if verdicts[name]]:
            hint = " (`skipper report` names them)" if verdicts["newly_passing"] or verdicts["changed_failure"] else ""
            yield f"skipper: {', '.join(counts)}{hint}"
        if self.usage:
            passes = verdicts["passed"] + verdicts["newly_passing"] + verdicts["fell_back"]
            yield f"skipper: {describe_usage(self.usage, max(passes - self.usage.total(), 0))}"
            for fallback, tests in self.fallbacks.most_common(_TOP_CAUSES):
                yield f"  {count(tests, 'test')} fell back: {fallback}"
        if self.lost:
            yield f"skipper: the run is unfinished: {count(self.lost, 'test')} never ran"
        if self.write_error:
            yield f"skipper: the results could not be written: {self.write_error}"
        for path in results:
            yield f"skipper: results in {shown(path)}"
