"""A team's days: bugs come and go on two branches, tests are renamed, machines are upgraded, and people triage."""

import itertools
import random
from dataclasses import dataclass, replace

from simulation import people
from simulation.rulings import Rulings
from simulation.world import TARGETS, Bug, Code, Commit, Drivers, Function, Kind

_WORDS = "scatter gather cumsum argmax softmax lstsq einsum unfold median cholesky quantile nonzero".split()
_SUFFIXES = ("forward", "backward", "inplace", "strided")
_FILES = ("test_linalg.py", "test_ops.py", "test_reductions.py")
#: Enough that 20 still run on a night when many are skipped, which is what it takes to tell that a machine is dead.
_LEAST_TESTS = 28
_MOST_BUGS = 6
_KINDS = {Kind.FAILS: 10, Kind.FLAKY: 3, Kind.CRASHES: 3, Kind.HANGS: 1, Kind.CORRUPTS: 1}


@dataclass
class Branch:
    fork: Commit
    tip: Commit


class Team:
    def __init__(self, habits, rng: random.Random):
        self.habits, self.rng = habits, rng
        self.night = 0
        self.commits: list[Commit] = []
        self.drivers = Drivers()
        #: The versions that each target runs. It runs two while an upgrade is on trial.
        self.versions = {target: [1] for target in TARGETS}
        self.branch: Branch | None = None
        #: The old id of each test whose rename was left for `update --prune` to follow.
        self.former_names: dict[str, str] = {}
        #: Every bug that there has been, by its number.
        self.bugs: dict[int, Bug] = {}
        self._fixed: list[Bug] = []
        self._last_renamed = -100
        self._numbers = itertools.count(1)
        functions = []
        while sum(len(function.dtypes) for function in functions) < _LEAST_TESTS:
            functions.append(self._new_function(functions))
        self.head = self._commit("Start", (), Code(tuple(functions), ()), people.first_files(habits))
        for _ in range(3):
            self._list_by_hand(self._break_something())

    def work_a_day(self):
        self.night += 1
        events = {
            self._break_something: 0.2,
            self._fix_something: 0.035 * len(self.head.code.bugs),
            self._revert_a_fix: 0.015,
            self._rename_something: 0.04,
            self._replace_a_test: 0.02,
            self._work_on_the_branch: 0.3 if self.branch else 0.04,
            self._start_an_upgrade: 0.04,
            self._list_something: 0.1 if self.habits.add and self.habits.accept_changed else 0.5,
            self._triage_something: 0.3,
            self._tidy_up: 0.05,
        }
        self._end_trials()
        for event, chance in events.items():
            if self.rng.random() < chance * self.habits.pace:
                event()
        # On the other days the nightly job tests the same commit again.
        if self.rng.random() < 0.6:
            self.push("Other work")

    def push(self, message, code=None, files=None, by_update=False):
        self.head = self._commit(message, (self.head,), code or self.head.code, files or self.head.files)
        self.head.by_update = by_update

    def _commit(self, message, parents, code, files):
        self.commits.append(Commit(len(self.commits), self.night, message, parents, code, files))
        return self.commits[-1]

    # Bugs

    def _new_bug(self, code, kinds, targets=None, since=0):
        rng = self.rng
        kinds = [kind for kind in kinds if self.habits.slow_faults or kind is not Kind.HANGS]
        kind = rng.choices(kinds, [_KINDS[kind] for kind in kinds])[0]
        if kind.is_fatal and sum(bug.kind.is_fatal for bug in (*code.bugs, *self.drivers.bugs)) >= 2:
            kind = Kind.FAILS
        all_cases = list(code.tests.values())
        cases = set(rng.sample(all_cases, rng.randint(1, 2 if kind.is_fatal else 3)))
        if rng.random() < 0.5:
            function = min(case.function for case in cases)
            cases |= {case for case in all_cases if case.function == function}
        targets = targets or rng.sample(list(TARGETS), rng.randint(1, len(TARGETS)))
        # A test gets as far as a flaky bug only when it has no other.
        depth = rng.random() + {Kind.FLAKY: 1, Kind.CORRUPTS: -1}.get(kind, 0)
        bug = Bug(next(self._numbers), kind, frozenset(cases), frozenset(targets), depth, since)
        self.bugs[bug.number] = bug
        return bug

    def _break_something(self):
        code = self.head.code
        if len(code.bugs) >= _MOST_BUGS:
            return None
        bug = self._new_bug(code, list(Kind))
        self.push(f"Bring in {bug}", replace(code, bugs=(*code.bugs, bug)))
        # No result says which test corrupted the process, so it takes a person to list one.
        if bug.kind is Kind.CORRUPTS or self.rng.random() < 0.15:
            self._list_by_hand(bug)
        return bug

    def _fix_something(self):
        code = self.head.code
        if not code.bugs:
            return
        bug = self.rng.choice(code.bugs)
        others = tuple(other for other in code.bugs if other is not bug)
        left = self._what_a_fix_leaves(bug)
        if left is None:
            self._fixed = [*self._fixed[-2:], bug]
            self.push(f"Fix {bug}", replace(code, bugs=others))
        else:
            self.push(f"Fix a part of {bug}", replace(code, bugs=(*others, left)))

    def _what_a_fix_leaves(self, bug):
        luck = self.rng.random()
        if luck < 0.2 and len(bug.targets) > 1:
            return replace(bug, targets=bug.targets - {self.rng.choice(sorted(bug.targets))})
        if luck < 0.4 and len(bug.cases) > 1:
            return replace(bug, cases=bug.cases - {self.rng.choice(sorted(bug.cases, key=str))})
        return None

    def _revert_a_fix(self):
        if self._fixed and (bug := self._fixed.pop()).kind is not Kind.CORRUPTS:
            self.push(f"Revert the fix of {bug}", replace(self.head.code, bugs=(*self.head.code.bugs, bug)))

    # Tests

    def _new_function(self, existing):
        number = next(self._numbers)
        taken = {function.name.removesuffix("_v2") for function in existing}
        for commit in self.commits[-100:]:
            taken.update(function.name.removesuffix("_v2") for function in commit.code.functions)
        names = (f"test_{word}_{suffix}" for word in _WORDS for suffix in _SUFFIXES)
        name = self.rng.choice([name for name in names if name not in taken])
        files = sorted({function.file for function in existing}) if self.commits else _FILES
        dtypes = self.rng.choice([(None,), (None,), ("float16", "float32")])
        return Function(number, self.rng.choice(files), name, dtypes)

    def _rename_something(self):
        # A name that came back while its old results were still kept would be two tests in one.
        if self.night - self._last_renamed <= self.habits.kept_nights + 6 or self.branch:
            return
        self._last_renamed = self.night
        code = self.head.code
        buggy = {case.function for bug in code.bugs for case in bug.cases}
        chosen = self.rng.choice([it for it in code.functions if it.number in buggy] or code.functions)
        if self.rng.random() < 0.3:
            file = chosen.file.removeprefix("unit/") if "/" in chosen.file else f"unit/{chosen.file}"
            renamed = {it: it._replace(file=file) for it in code.functions if it.file == chosen.file}
        else:
            name = chosen.name.removesuffix("_v2") if chosen.name.endswith("_v2") else f"{chosen.name}_v2"
            renamed = {chosen: chosen._replace(name=name)}
        self._rename(renamed)

    def _rename(self, renamed):
        code, files = self.head.code, self.head.files
        corrupts = any(bug.kind is Kind.CORRUPTS for bug in code.bugs)
        by_hand = corrupts or not self.habits.prune or self.rng.random() < 0.2
        if by_hand:
            for old, new in renamed.items():
                files = people.with_selector_renamed(files, old.selector, new.selector)
        functions = tuple(renamed.get(function, function) for function in code.functions)
        old, new = next(iter(renamed.items()))
        self.push(f"Rename {old.selector} to {new.selector}", replace(code, functions=functions), files)
        for old, new in renamed.items():
            for dtype in () if by_hand else old.dtypes:
                self.former_names[new.test_id(dtype)] = old.test_id(dtype)

    def _replace_a_test(self):
        functions = list(self.head.code.functions)
        deleted = functions.pop(self.rng.randrange(len(functions)))
        while sum(len(function.dtypes) for function in functions) < _LEAST_TESTS:
            functions.append(self._new_function([*functions, deleted]))
        self.push(f"Delete {deleted.selector}", replace(self.head.code, functions=tuple(functions)))

    # The second branch

    def _work_on_the_branch(self):
        if self.branch is None:
            self.branch = Branch(self.head, self.head)
        elif self.rng.random() < 0.4:
            self._close_the_branch()
            return
        tip = self.branch.tip
        fixable = [bug for bug in tip.code.bugs if bug in self.branch.fork.code.bugs]
        if fixable and self.rng.random() < 0.6:
            bug = self.rng.choice(fixable)
            message, bugs = f"Fix {bug}", tuple(other for other in tip.code.bugs if other is not bug)
        else:
            bug = self._new_bug(tip.code, [Kind.FAILS, Kind.CRASHES])
            message, bugs = f"Bring in {bug}", (*tip.code.bugs, bug)
        self.branch.tip = self._commit(f"{message}, on the branch", (tip,), replace(tip.code, bugs=bugs), tip.files)

    def _close_the_branch(self):
        fork, tip = self.branch.fork, self.branch.tip
        self.branch = None
        if self.rng.random() < 0.4:
            return
        fixed = {bug.number for bug in fork.code.bugs if bug not in tip.code.bugs}
        kept = [bug for bug in self.head.code.bugs if bug.number not in fixed]
        new = [bug for bug in tip.code.bugs if bug not in fork.code.bugs]
        code = replace(self.head.code, bugs=(*kept, *new))
        self.head = self._commit("Merge the branch", (self.head, tip), code, self.head.files)

    # Upgrades

    def _start_an_upgrade(self):
        target = self.rng.choice(list(TARGETS))
        if len(self.versions[target]) > 1:
            return
        drivers = self.drivers
        drivers.newest += 1
        for bug in (*self.head.code.bugs, *drivers.bugs):
            if self.rng.random() < (0.7 if bug.since else 0.25):
                drivers.cures.setdefault((bug.number, target), drivers.newest)
        if self.rng.random() < 0.5:
            drivers.bugs.append(self._new_bug(self.head.code, [Kind.FAILS, Kind.CRASHES], [target], drivers.newest))
        is_on_trial = self.rng.random() < 0.6
        self.versions[target] = [*(self.versions[target] if is_on_trial else ()), drivers.newest]

    def _end_trials(self):
        for target, versions in self.versions.items():
            if len(versions) > 1 and self.rng.random() < 0.4:
                is_rolled_back = self.rng.random() < 0.15
                self.versions[target] = [min(versions) if is_rolled_back else max(versions)]
        running = self._running_builds()
        self.drivers.bugs = [bug for bug in self.drivers.bugs if any(self.drivers.is_live(bug, *it) for it in running)]

    def _running_builds(self):
        return [(target, version) for target, versions in self.versions.items() for version in versions]

    # People at the registry

    def _list_something(self):
        if bugs := [*self.head.code.bugs, *self.drivers.bugs]:
            self._list_by_hand(self.rng.choice(bugs))

    def _list_by_hand(self, bug):
        """List the bug wherever it is the reason that a test is red."""
        code, rulings = self.head.code, Rulings.of(self.head.files)
        broken = {}
        for target, versions in self.versions.items():
            # People wait for a trial to end, except where no nightly job could do the listing for them.
            if len(versions) > 1 and bug.kind is not Kind.CORRUPTS:
                continue
            blockers = self.drivers.blockers(code, target, versions[0])
            for test, case in code.tests.items():
                if blockers.get(case) is bug and not self._is_known(rulings.at(test, target, versions[0]), bug):
                    broken.setdefault(test, []).append(target)
        if broken:
            files = people.with_bug_listed(self.head.files, bug, code, broken, self.habits, self.rng)
            self.push(f"List {bug}", files=files)

    def _is_known(self, ruling, bug):
        return ruling.tolerates(bug) and bug.kind is not Kind.CORRUPTS

    def _triage_something(self):
        """Give a reason, an owner and an issue to an entry that `update` wrote, if it is about just one bug."""
        rulings = Rulings.of(self.head.files)
        untriaged = [entry for entry in rulings.entries if not entry.issue]
        if not untriaged:
            return
        entry = self.rng.choice(untriaged)
        bugs = set()
        for target, version in self._running_builds():
            blockers = self.drivers.blockers(self.head.code, target, version)
            for test, case in self.head.code.tests.items():
                ruling = rulings.at(test, target, version)
                if entry in ruling.entries:
                    bug = blockers.get(case)
                    bugs.add(bug if bug and ruling.is_about(entry, bug) else None)
        if len(bugs) == 1 and (bug := bugs.pop()):
            files = people.with_entry_triaged(self.head.files, entry.file, rulings.position(entry), bug)
            self.push(f"Triage {bug}", files=files)

    def _tidy_up(self):
        """Delete the entries for versions that nobody runs any more, and for tests that went long ago."""
        if self.night - self._last_renamed <= 7:
            return
        rulings, files = Rulings.of(self.head.files), self.head.files
        builds = self._running_builds()
        in_use = [it for test in self.head.code.tests for build in builds for it in rulings.at(test, *build).entries]
        for entry in reversed(rulings.entries):
            if entry not in in_use:
                files = people.without_entry(files, entry.file, rulings.position(entry))
        if files != self.head.files:
            self.push("Tidy the registry", files=files)
