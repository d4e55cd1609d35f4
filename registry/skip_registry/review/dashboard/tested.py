"""The table of tests in the results, the runs that they came from, and the lists that need someone's attention."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from skip_registry.results.evidence import Evidence, History, Standing
from skip_registry.results.run import Run
from skip_registry.review.dashboard.selections import Figure, Selections

_STANDING_IN_WORDS: dict[Standing, str] = {
    "passing": "passes",
    "new_failure": "is a new failure",
    "known_failure": "still fails",
    "changed_failure": "fails in a new way",
    "flaky": "is flaky",
    "fixed": "now passes",
    "recovering": "now passes, but too few passes count",
    "fell_back": "falls back",
    "untested": "wasn't run",
}


class _List(NamedTuple):
    """A list that the page has, and the standings that put a test on it."""

    id: str
    title: str
    standings: tuple[Standing, ...]


_LISTS = (
    _List("newly_passing", "Newly passing", ("fixed", "recovering")),
    _List("new_failures", "New failures", ("new_failure",)),
    _List("changed_failures", "Changed failures", ("changed_failure",)),
    _List("fell_back", "Falling back", ("fell_back",)),
    _List("flaky", "Flaky", ("flaky",)),
)


class Outcome(NamedTuple):
    """What one test does on one target."""

    target: str
    what: str
    #: The failure, or the work that fell back.
    detail: str = ""


@dataclass
class TestedTable:
    ids: list[str]
    #: By row: its outcomes, and its origin if torch generated it, each as a position in the list of different ones.
    outcome: list[int]
    outcomes: list[tuple[Outcome, ...]]
    origin: list[int]
    origins: list[tuple[str, ...]]


@dataclass
class RunCells:
    file: str
    target: str
    started: str
    commit: str
    results: int
    #: Why it, or a part of it, tells less than it seems to.
    problems: list[str]


@dataclass
class Results:
    runs: list[RunCells]
    #: Whether an empty list may only be empty for want of results.
    is_partial: bool
    lists: list[Figure]


class Tested:
    """The rows are the tests that some number on the page counts. Each is added when it is first selected."""

    def __init__(self, runs: Sequence[Run], evidence: Evidence, selections: Selections) -> None:
        self._runs = runs
        self._evidence = evidence
        self._selections = selections
        self._rows = {test: row for row, test in enumerate(sorted(evidence.histories))}

    def select(self, key: str, title: str, tests: Iterable[str]) -> str:
        rows = [self._rows.setdefault(test, len(self._rows)) for test in tests]
        return self._selections.add_rows(key, title, "tested", rows)

    def results(self) -> Results:
        standings = defaultdict(list)
        for test, histories in self._evidence.histories.items():
            for history in histories:
                standings[_standing(history)].append(test)
        lists = []
        for wanted in _LISTS:
            tests = []
            for standing in wanted.standings:
                tests += standings[standing]
            lists.append(Figure(wanted.title, self.select(wanted.id, wanted.title, tests)))
        if lost := self._lost():
            lists.append(Figure("Without a result", self.select("lost", "Without a result", lost)))
        runs = self._run_cells()
        return Results(runs, any(run.problems for run in runs), lists)

    def _lost(self) -> list[str]:
        lost = []
        for run in self._evidence.runs:
            lost += run.lost
        return lost

    def _run_cells(self) -> list[RunCells]:
        notes = defaultdict(list)
        for set_aside in self._evidence.set_aside:
            notes[set_aside.run.file].append("Not counted" + str(set_aside).removeprefix(set_aside.run.file))
        cells = []
        for run in reversed(self._runs):
            problems = [] if run.finished else [f"Unfinished: {len(run.lost):,} of its tests have no result."]
            problems += [ending.problem for ending in run.exits if ending.problem]
            commit = (run.header.commit or "")[:12] + (" with edits" if run.header.edits else "")
            started = f"{run.started:%Y-%m-%d %H:%M} UTC"
            cells.append(RunCells(run.file, run.target, started, commit, len(run.results), problems + notes[run.file]))
        return cells

    def table(self) -> TestedTable:
        """Call it after every selection has been made."""
        plain = self._plain_outcomes()
        known_origins = self._evidence.coverage.origins
        outcomes: dict[tuple[Outcome, ...], int] = {}
        origins: dict[tuple[str, ...], int] = {}
        table = TestedTable(list(self._rows), [], [], [], [])
        for test in self._rows:
            by_target = plain.get(test, {})
            with_history = [_outcome(history) for history in self._evidence.histories.get(test, ())]
            own = _joined([*with_history, *by_target.values()])
            table.outcome.append(outcomes.setdefault(own, len(outcomes)))
            table.origin.append(origins.setdefault(known_origins.get(test, ()), len(origins)))
        table.outcomes, table.origins = list(outcomes), list(origins)
        return table

    def _plain_outcomes(self) -> dict[str, dict[str, Outcome]]:
        """By test and target, what no history tells: that an unlisted test passed, or that a test was lost."""
        without_history = self._rows.keys() - self._evidence.histories.keys()
        outcomes: defaultdict[str, dict[str, Outcome]] = defaultdict(dict)
        for run in self._evidence.runs:
            target = run.target
            passes, skipped = Outcome(target, "passes"), Outcome(target, "wasn't run")
            for result in run.results if without_history else ():
                if result.test in without_history:
                    outcomes[result.test][target] = passes if result.outcome == "passed" else skipped
            for test in run.lost:
                outcomes[test][target] = Outcome(target, "has no result", f"{run.file} is unfinished")
        return outcomes


def _joined(outcomes: list[Outcome]) -> tuple[Outcome, ...]:
    """One outcome for all of the targets that have the same."""
    if len(outcomes) == 1:
        return tuple(outcomes)
    targets = defaultdict(list)
    for outcome in dict.fromkeys(outcomes):
        targets[outcome.what, outcome.detail].append(outcome.target)
    return tuple(Outcome(", ".join(names), what, detail) for (what, detail), names in targets.items())


def _standing(history: History) -> Standing:
    """An unlisted test that falls back passes, but belongs among those that fall back."""
    if history.standing == "passing" and history.latest and history.latest.result.usage in ("part", "none"):
        return "fell_back"
    return history.standing


def _outcome(history: History) -> Outcome:
    standing = _standing(history)
    attempt = history.last_failure if standing == "flaky" else history.latest
    detail = ""
    if attempt and standing == "fell_back":
        detail = "; ".join(map(str, attempt.result.fallbacks))
    elif attempt and attempt.result.failures:
        detail = str(attempt.result.failures[0])
    elif attempt and attempt.result.outcome != "passed":
        detail = attempt.result.outcome
    return Outcome(history.target, _STANDING_IN_WORDS[standing], detail)
