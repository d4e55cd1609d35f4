"""A table of what works, by any two facts."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

from skip_registry.model.condition import UNKNOWN, Facts
from skip_registry.model.fact import each_value
from skip_registry.model.result import Result
from skip_registry.results.evidence import Evidence, History
from skip_registry.results.evidence.site import Site
from skip_registry.results.replay import recorded_facts
from skip_registry.results.run import Run

#: What the results say of one test, worst first. `skipped` is by the registry; a self-skip is not tested.
Support = Literal["fails", "skipped", "falls back", "works", "not tested"]
SUPPORTS: tuple[Support, ...] = get_args(Support)


@dataclass(frozen=True)
class Cell:
    #: Each test is here once. One that differs between targets is under the worst that it does.
    tests: dict[Support, list[str]] = field(default_factory=dict)

    @property
    def passing(self) -> int:
        return len(self.tests.get("works", ())) + len(self.tests.get("falls back", ()))

    @property
    def blocked(self) -> int:
        return len(self.tests.get("fails", ())) + len(self.tests.get("skipped", ()))

    @property
    def support(self) -> Support | Literal["partly"]:
        """The cell in one word: `partly` if some tests pass and others don't, and else the worst of its tests."""
        if self.passing and self.blocked:
            return "partly"
        return min(self.tests, key=SUPPORTS.index, default="not tested")


@dataclass(frozen=True)
class Matrix:
    row_fact: str
    column_fact: str
    rows: list[str]
    columns: list[str]
    #: By row and column, the cells that have tests.
    cells: dict[tuple[str, str], Cell]
    #: How many tests are in no cell, as they lack one of the facts.
    left_out: int

    def cell(self, row: str, column: str) -> Cell:
        return self.cells.get((row, column)) or Cell()


class _Tested(NamedTuple):
    """One test on one target, as its latest results have it."""

    test: str
    support: Support
    run: Run
    facts: Facts


def build_matrix(evidence: Evidence, rows: str = "op", columns: str = "dtype") -> Matrix:
    """The support for each pair of values of two facts. A test with several values of a fact counts for each."""
    found: defaultdict[tuple[str, str], dict[str, Support]] = defaultdict(dict)
    tests, placed = set(), set()
    for tested in _each_tested(evidence):
        tests.add(tested.test)
        for row in _values(tested, rows):
            for column in _values(tested, columns):
                in_cell = found[row, column]
                earlier = in_cell.setdefault(tested.test, tested.support)
                if earlier != tested.support:
                    in_cell[tested.test] = min(earlier, tested.support, key=SUPPORTS.index)
                placed.add(tested.test)
    return Matrix(
        rows,
        columns,
        rows=sorted({row for row, _ in found}, key=_natural_order),
        columns=sorted({column for _, column in found}, key=_natural_order),
        cells={position: _cell(supports) for position, supports in found.items()},
        left_out=len(tests - placed),
    )


def _each_tested(evidence: Evidence) -> Iterator[_Tested]:
    for test, histories in evidence.histories.items():
        for history in histories:
            yield _Tested(test, _support(history), history.runs[-1], history.lookup)
    for site in evidence.sites:
        yield from _without_history(site, evidence)


def _without_history(site: Site, evidence: Evidence) -> Iterator[_Tested]:
    """The tests that have only ever passed, or not run. They are most of a suite, and need no folding."""
    done = set(evidence.histories)
    not_tested: dict[str, _Tested] = {}
    for run in reversed(site.runs):
        is_latest = run.revision == site.runs[-1].revision
        for result in reversed(run.last_words):
            if result.test in done or (not is_latest and site.has_lost(run.identify(result))):
                continue
            facts = recorded_facts(run, {**site.facts, **(result.facts or {})})
            support = _support_of(result)
            if support == "not tested":
                not_tested.setdefault(result.test, _Tested(result.test, support, run, facts))
            else:
                done.add(result.test)
                yield _Tested(result.test, support, run, facts)
    yield from (tested for test, tested in not_tested.items() if test not in done)


def _support(history: History) -> Support:
    if history.standing in ("flaky", "changed_failure"):
        return "fails"
    if history.latest is not None:
        return _support_of(history.latest.result)
    if history.decision.action == "skip":
        return "skipped"
    return _support_of(history.results[-1])


def _support_of(result: Result) -> Support:
    if result.outcome == "passed" or result.unexpected_success:
        return "falls back" if result.usage in ("part", "none") else "works"
    if result.outcome in ("failed", "excused", "crashed", "hung"):
        return "fails"
    # With no registry at hand, only the result says that an entry kept the test from running.
    return "skipped" if result.outcome == "not_run" and result.entries else "not tested"


def _values(tested: _Tested, fact: str) -> tuple[str, ...]:
    value = tested.facts(fact)
    if value is None and fact == "target":
        return (tested.run.target,)
    return () if value is UNKNOWN else each_value(value)


def _cell(supports: dict[str, Support]) -> Cell:
    tests: dict[Support, list[str]] = {}
    for test, support in sorted(supports.items()):
        tests.setdefault(support, []).append(test)
    return Cell(tests)


def _natural_order(value: str) -> list[str]:
    """Puts int8 before int16, and 2.9 before 2.10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", value.lower())] + [value]
