"""Which tests each round runs, and in what order."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

from pytest_skipper.isolation.earlier import Checks
from pytest_skipper.isolation.planned_test import PlannedTest
from pytest_skipper.isolation.repeats import Repeats
from pytest_skipper.isolation.supervision import Supervision
from skip_registry.wording import count

#: How often a pass is tried again because its process died later.
_MOST_SECOND_CHANCES = 2
_NEVER = ""


class Agenda:
    """It goes by the earlier results, and by the rounds so far.

    - `_turns` counts each test's rounds, less those in which it passed and its process then died.
    - `_voided` counts the latter, and `_owed` holds the tests that the last round did that to.
    - `_hopeless` holds the tests that another round could tell nothing new about.
    """

    def __init__(
        self, tests: Sequence[PlannedTest], checks: Mapping[str, Checks], repeats: Repeats, supervision: Supervision
    ) -> None:
        self._tests = tests
        self._checks: defaultdict[str, Checks] = defaultdict(Checks, checks)
        self._repeats = repeats
        self._supervision = supervision
        self._turns: Counter[str] = Counter()
        self._voided: Counter[str] = Counter()
        self._owed: set[str] = set()
        self._hopeless: set[str] = set()
        self.controls = {test.key for test in tests if test.role == "control"}

    @cached_property
    def first_unit(self) -> set[str]:
        subjects = [test for test in self.in_order(self._tests) if test.role == "subject"]
        return {test.key for test in subjects if test.unit == subjects[0].unit}

    def _last_checked(self, test: PlannedTest) -> str:
        return self._checks[test.run].last_run.get(test.id, _NEVER)

    def in_order(self, tests: Sequence[PlannedTest]) -> list[PlannedTest]:
        """What was checked longest ago goes first, and the controls go last, to catch a machine that died midway.

        A death costs a second start unless its test was the first in the process. So among tests of one age, those
        that are known or said to die go first.
        """
        if not self._supervision.goes_by_age:
            return list(tests)
        units: defaultdict[str, list[PlannedTest]] = defaultdict(list)
        controls = []
        for test in tests:
            if test.role == "control":
                controls.append(test)
            elif test.role != "victim":
                is_deadly = test.is_rechecked and test.id in self._checks[test.run].deadly
                units[test.unit].append(test._replace(runs_alone=is_deadly or bool(test.victims)))
        ordered = []
        for unit in sorted(units.values(), key=self._urgency):
            ordered += unit
        return ordered + controls

    def _urgency(self, unit: Sequence[PlannedTest]) -> tuple[bool, str, bool, bool]:
        subjects = [test for test in unit if test.role == "subject"]
        oldest = min(map(self._last_checked, subjects), default=_NEVER)
        may_die = oldest == _NEVER and any(test.may_die for test in unit)
        return bool(subjects), oldest, not any(test.runs_alone for test in unit), not may_die

    def take_in(self, done: set[str], voided: set[str], hopeless: set[str]) -> None:
        """Note a round: the tests that had their turn, the passes that a death undid, and what inquests ruled out."""
        self._owed = voided
        self._voided.update(voided)
        self._turns.update(done - voided)
        self._hopeless |= hopeless
        self._hopeless.update(key for key in voided if self._voided[key] > _MOST_SECOND_CHANCES)

    def next_round(self) -> set[str]:
        """The keys of the tests that are worth another turn."""
        tests = [test for test in self._tests if test.role == "subject" and test.key not in self._hopeless]
        owed = [test for test in tests if test.key in self._owed]
        repeatable = [test for test in tests if 0 < self._turns[test.key] < self._supervision.repeat]
        keys = {test.key for test in owed + self._repeats.worth_repeating(repeatable)}
        self._hopeless.update(test.key for test in repeatable if test.key not in keys)
        return keys

    def describe_coverage(self, checked_now: Collection[str]) -> str:
        """How far this run and the earlier ones have got, and how many more like it a whole pass needs."""
        subjects = [test for test in self._tests if test.role == "subject"]
        left = [test for test in subjects if test.key not in checked_now]
        checked = len(subjects) - len(left)
        if not left:
            return f"the budget was enough for all {count(checked, 'test')}"
        opening = f"the budget is spent after {checked:,} of {count(len(subjects), 'test')}"
        unchecked = sum(self._last_checked(test) == _NEVER for test in left)
        pace = max(checked, 1)
        if unchecked:
            covered = len(subjects) - unchecked
            percent = math.floor(100 * covered / len(subjects))
            nights = count(math.ceil(unchecked / pace), "more night")
            so_far = f"with earlier results {covered:,} ({percent}%) are covered"
            return f"{opening}; {so_far}, and the rest take about {nights}"
        oldest = min(self._checks[test.run].started[self._last_checked(test)] for test in left)
        nights = count(math.ceil(len(subjects) / pace), "night")
        return f"{opening}; all are covered by results since {oldest:%Y-%m-%d}, and a whole pass takes about {nights}"
