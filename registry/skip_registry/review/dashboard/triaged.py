"""The ranked causes and the support matrix, as `skipper triage` has them, each tied to its rows."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

from skip_registry.findings.triage import Matrix, RankedCause, Ranking, build_matrix, rank_causes
from skip_registry.findings.triage.ranking_formats import extent, headline
from skip_registry.results.evidence import Evidence
from skip_registry.review.dashboard.grid import Cell, Grid, Row
from skip_registry.review.dashboard.listed import Listed, is_link
from skip_registry.review.dashboard.tested import Tested
from skip_registry.store.registry import Registry

#: The facts to draw the matrix by. The first pair that the results have is taken.
_AXES = (("op", "dtype"), ("op", "target"), ("dtype", "target"))
#: How much of a cause's text goes into the page's address.
_LONGEST_KEY = 100


@dataclass
class CauseCells:
    label: str
    selection: str
    #: Its targets, ops, dtypes and owner, in words.
    about: list[str]
    issue: str
    is_link: bool


@dataclass
class Causes:
    #: "registry" or "results".
    source: str
    headline: str
    blocked: int
    causes: list[CauseCells]


def causes_in_registry(registry: Registry, listed: Listed) -> Causes:
    def select(key: str, title: str, cause: RankedCause) -> str:
        return listed.select(key, title, cause.entries)

    return _causes("registry", rank_causes(registry, None), select)


def causes_in_results(evidence: Evidence, tested: Tested) -> Causes:
    def select(key: str, title: str, cause: RankedCause) -> str:
        return tested.select(key, title, cause.tests)

    return _causes("results", rank_causes(evidence.registry, evidence), select)


def _causes(source: str, ranking: Ranking, select: Callable[[str, str, RankedCause], str]) -> Causes:
    causes = []
    for cause in ranking.causes:
        selection = select(f"{source}:{cause.failure[:_LONGEST_KEY]}", f"Cause: {cause.failure}", cause)
        about = list(extent(cause, str))
        if cause.unlisted:
            about.append(f"{cause.unlisted:,} not listed")
        if cause.owner:
            about.append(cause.owner)
        causes.append(CauseCells(cause.failure, selection, about, cause.issue or "", is_link(cause.issue)))
    return Causes(source, " ".join(headline(ranking)), ranking.blocked, causes)


def support_grid(evidence: Evidence, tested: Tested) -> Grid | None:
    """None if no test in the results has an op or a dtype."""
    known: set[str] = {"target"}
    for run in evidence.runs:
        for facts in run.fact_sets:
            known.update(fact for fact, value in facts.items() if value)
    for row_fact, column_fact in _AXES:
        if known.issuperset((row_fact, column_fact)):
            matrix = build_matrix(evidence, row_fact, column_fact)
            if matrix.cells:
                return _grid(matrix, tested)
    return None


def _grid(matrix: Matrix, tested: Tested) -> Grid:
    def cell(row: str, column: str) -> Cell | None:
        found = matrix.cell(row, column)
        if not found.tests:
            return None
        parts = ", ".join(f"{support} {len(tests):,}" for support, tests in found.tests.items())
        tests = chain.from_iterable(found.tests.values())
        return Cell(tested.select(f"cell:{row}:{column}", f"{row}, {column} ({parts})", tests), found.support)

    def trouble(row: str) -> int:
        cells = [matrix.cell(row, column) for column in matrix.columns]
        return sum(it.blocked + len(it.tests.get("falls back", ())) for it in cells)

    rows = []
    for row in sorted(matrix.rows, key=trouble, reverse=True):
        rows.append(Row(row, [cell(row, column) for column in matrix.columns]))
    title = f"Support by {matrix.row_fact} and {matrix.column_fact}"
    note = "The tests in each cell, and what they add up to. The rows with the most trouble come first."
    return Grid("support", title, note, matrix.columns, rows)
