"""The properties that each update must have. The fifth needs more updates, so `year` checks it.

An update is held to the truth, except where no result could show it. These are all of those cases:

- A flaky test that hasn't yet both passed and failed looks fixed, or looks broken for good.
- A flaky test that passes `flaky_passes` times in a row is fixed, by the policy's own definition.
- A bug that is fixed, comes back and is fixed again looks flaky.
- Where two merged branches disagree and nothing has run since, either may be right.
- A skip has no signature, so nothing tells whether a later crash or failure is still the bug that it was written for.
  Once such a skip has become a signed xfail, the failures that fit it join it.
- A pass from before a test was unlisted, or its xfail became a skip, can't show that its next entry's bug is fixed.
- Where the process of a skipped test's latest pass died, nothing tells that another test killed it.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from simulation import people
from simulation.ledger import Record
from simulation.rulings import Ruling, Rulings
from simulation.world import TARGETS, Bug, Commit, Kind

#: For how many nights `update` remembers an entry that it removed.
_MEMORY = 30
#: Bugs that no test has had, with each kind of error. No signature may fit them.
_STRANGERS = [Bug(number, Kind.FAILS, frozenset(), frozenset(), 0) for number in (9990, 9991, 9992)]


class Violation(NamedTuple):
    property: int
    rule: str
    night: int
    details: str

    def __str__(self):
        return f"night {self.night}, property {self.property}: {self.rule}\n{self.details}"


class _Removal(NamedTuple):
    commit: Commit
    before: Ruling
    after: Ruling


@dataclass
class Case:
    """One test on one build of a target, before and after an update."""

    test: str
    target: str
    version: int
    before: Ruling
    after: Ruling
    record: Record
    #: The ruling for the test's old name, if the update has followed a rename.
    inherited: Ruling | None = None

    def __post_init__(self):
        sightings = self.record.last_word(self.version)
        #: Whether the results have the last word on this build. If so, `bug` is the truth on which they were made.
        self.is_known = bool(sightings) and self.record.is_settled
        self.bug = sightings[-1].step.bug if sightings else None

    @property
    def was(self):
        """The entries that were the test's, under either of its names."""
        return [*self.before.entries, *(self.inherited.entries if self.inherited else ())]

    def was_tolerated(self, bug):
        return self.before.tolerates(bug) or bool(self.inherited and self.inherited.tolerates(bug))

    @property
    def is_only_renamed(self):
        return self.inherited is not None and self.after.meaning <= self.before.meaning | self.inherited.meaning

    @property
    def is_only_loosened(self):
        before, after = ({entry.signature for entry in ruling.entries} for ruling in (self.before, self.after))
        return before == after and self.before.is_strict and not self.after.is_strict

    def __str__(self):
        lines = [f"{self.test} on {self.target} v{self.version}", f"before: {self.before}", f"after: {self.after}"]
        lines += [f"under its old name: {self.inherited}"] if self.inherited else []
        sightings = sorted([*self.record.sightings, *self.record.noise], key=lambda it: it.job.turn)
        lines += map(str, sightings[-12:])
        return "\n".join(f"  {line}" for line in lines)


class Judge:
    """Checks each night's update of one team."""

    def __init__(self, team):
        self.team, self.habits = team, team.habits
        self.violations: list[Violation] = []
        #: How often each kind of edit was made, which shows that the properties weren't met by default.
        self.seen = Counter()
        #: The night on which `update` took a test off an entry for a bug, and that entry.
        self._removed = {}
        #: The signature that an untriaged skip was given, with the number of the other bug that it was written for.
        self._mislabelled = set()

    def check(self, view, before: Rulings, after: Rulings):
        self._view, self._after = view, after
        for case in self._cases(view, before, after):
            self._fixes_leave(case)
            if case.inherited or case.before.meaning != case.after.meaning:
                self._edits_have_evidence(case)
                self._stays_green(case)
                self._hides_nothing(case)
                self._disables_nothing_healthy(case)
                self._keeps_triage(case)
                self._gives_no_triage_away(case)
                self._note(case)

    def report(self, number, rule, details):
        if isinstance(details, Case):
            details = "\n".join([str(details), *self._view.misleading(details.test, details.target)])
        self.violations.append(Violation(number, rule, self.team.night, str(details)))

    def _cases(self, view, before, after):
        """Each test that is or was listed, on each build that is in use."""
        for target in TARGETS:
            for version in self.team.versions[target]:
                old, new = before.on(target, version), after.on(target, version)
                for test in self.team.head.code.tests:
                    inherited = None if after is before else self._inherited(test, old, new)
                    if old[test].entries or new[test].entries or inherited:
                        yield Case(test, target, version, old[test], new[test], view.record(test, target), inherited)

    def _inherited(self, test, old, new):
        former = self.team.former_names.get(test)
        if former and former not in self.team.head.code.tests and old[former].meaning != new[former].meaning:
            return old[former]
        return None

    # 1. An update never turns a target red, and never lets a crashing test run.

    def _edits_have_evidence(self, case):
        if not case.record.sightings and not case.is_only_renamed:
            self.report(1, "a decision changed with no honest result behind it", case)
        if case.is_only_loosened and not any(it.passed for it in case.record.sightings):
            self.report(1, "an xfail was made non-strict with no honest pass behind it", case)
        if case.before.entries and not case.after.entries and case.record.sightings:
            passes = case.record.possible_passes(case.version, clean=case.before.guards_against_death)
            if passes < self._passes_needed(case.before):
                self.report(1, "a test was taken off the list on too few honest passes", case)

    def _stays_green(self, case):
        if not case.is_known or not case.before.is_green(case.bug) or case.after.is_green(case.bug):
            return
        if case.bug and case.bug.kind.is_fatal:
            self.report(1, "a crashing test was let run", case)
        elif case.bug and case.bug.kind is Kind.FLAKY and not case.record.shows_flakiness(case.version, case.bug):
            self.seen["unknowable: flakiness that hadn't shown"] += 1
        elif case.bug and case.bug.kind is Kind.FLAKY and not case.after.entries and self._had_a_lucky_streak(case):
            self.seen["unknowable: a flaky test that passed flaky_passes times in a row"] += 1
        else:
            self.report(1, "a green target was turned red", case)

    def _had_a_lucky_streak(self, case):
        return case.record.possible_passes(case.version, clean=False) >= self.habits.flaky_passes

    # 2. No new bug is hidden, and no healthy test is disabled.

    def _hides_nothing(self, case):
        if case.after.is_skip:
            was_skipped = any(entry.is_skip for entry in case.was)
            if not was_skipped and not any(bug.kind.is_fatal for bug in case.record.bugs):
                self.report(2, "a test that never crashed or hung was skipped", case)
            return
        for bug in (*self.team.head.code.bugs, *self.team.drivers.bugs, *_STRANGERS):
            if case.after.tolerates(bug) and not case.was_tolerated(bug):
                if bug.number not in {seen.number for seen in case.record.bugs}:
                    self.report(2, "an entry hides a bug that the test never showed there", f"{case}\n  hides {bug}")
                elif not self._may_list(case, bug):
                    self.report(2, "a new bug was listed, and no option asked for that", case)

    def _may_list(self, case, bug):
        if (case.test, case.target, bug.number) in self._removed or self._was_removed_before_its_build_came(case, bug):
            return True
        return self.habits.accept_changed if case.was else self.habits.add

    def _was_removed_before_its_build_came(self, case, bug):
        """A range of versions takes a test off its entry on builds that aren't in use yet, and so have no case."""
        by_update = [it for it in self._removals(case) if it.commit.by_update and not it.after.entries]
        return any(not it.before.is_skip and it.before.tolerates(bug) for it in by_update)

    def _removals(self, case):
        """The last month's commits that left the test unlisted, or made its xfail a skip. Newest first."""
        commit = self.team.head
        while commit.parents and self.team.night - commit.night <= _MEMORY:
            parent = commit.parents[0]
            if commit.files is not parent.files:
                old, new = (Rulings.of(it.files).at(case.test, case.target, case.version) for it in (parent, commit))
                if old.entries and (not new.entries or (new.is_skip and not old.is_skip)):
                    yield _Removal(commit, old, new)
            commit = parent

    def _disables_nothing_healthy(self, case):
        if not case.is_known or case.bug is not None or not case.after.entries:
            return
        is_looser = case.before.is_strict and not case.after.is_strict and not case.before.is_skip
        is_newly_skipped = case.after.is_skip and not case.before.is_skip
        if case.before.entries and not is_looser and not is_newly_skipped:
            return
        # A skip that follows a rename is the test's own, and leaves after its rechecks.
        if case.is_only_renamed and case.after.is_green(None):
            return
        if case.record.may_look_flaky and not case.after.is_strict:
            self.seen["unknowable: a bug that came and went like a flaky one"] += 1
        else:
            self.report(2, "a healthy test was disabled", case)

    # 3. No reason, owner or issue is lost, or put on another cause.

    def _keeps_triage(self, case):
        bug = case.bug
        if not case.is_known or bug is None or any(people.has_triage_of(entry, bug) for entry in case.after.entries):
            return
        own = [entry for entry in case.was if people.has_triage_of(entry, bug)]
        if own and bug.kind is Kind.FLAKY and not case.after.entries:
            return  # Property 1 says whether it could go. It must come back as it was.
        if own and not bug.kind.is_fatal and all(entry.cause in ("crash", "hang") for entry in own):
            # A death has made the bug's untriaged skip a skip for that death. To it, the bug is a new cause.
            self.seen["unknowable: whether a skip's failure is still its bug"] += 1
        elif own:
            self.report(3, "a test still has its bug, and lost the bug's reason, owner or issue", case)
        elif case.after.tolerates(bug) and not case.before.tolerates(bug) and self._was_just_removed(case, bug):
            if not self._came_back_on_another_build(case, bug):
                self.report(3, "a removed test came back without its reason, owner or issue", case)

    def _came_back_on_another_build(self, case, bug):
        """The test has its triage again where it lost it. On this build it had none, and may join any fitting entry."""
        if any(self._removals(case)):
            return False
        rulings = [self._after.at(case.test, case.target, version) for version in self.team.versions[case.target]]
        return any(people.has_triage_of(entry, bug) for ruling in rulings for entry in ruling.entries)

    def _was_just_removed(self, case, bug):
        night, entry = self._removed.get((case.test, case.target, bug.number), (0, None))
        # An update comes after its night's runs, so a run on the last of these nights is still within the time.
        failed_on = max((it.job.night for it in case.record.sightings if not it.passed), default=self.team.night)
        return entry and people.has_triage_of(entry, bug) and failed_on - night <= _MEMORY

    def _gives_no_triage_away(self, case):
        shown = {bug.number for bug in case.record.bugs}
        for entry in case.after.entries:
            for number in people.cited_bugs(entry):
                earlier = [it for it in case.was if number in people.cited_bugs(it)]
                is_unchanged = any((it.action, it.signature) == (entry.action, entry.signature) for it in earlier)
                if is_unchanged or (number in shown and case.after.is_about(entry, self.team.bugs[number])):
                    continue
                was_a_skip = any(it.cause == "untriaged" and it.is_skip for it in earlier)
                if was_a_skip and not entry.is_skip:
                    self._mislabelled.add((entry.signature, number))
                is_a_comeback = entry.is_skip and self._was_just_removed(case, self.team.bugs[number])
                if was_a_skip or is_a_comeback or (entry.signature, number) in self._mislabelled:
                    self.seen["unknowable: whether a skip's failure is still its bug"] += 1
                else:
                    self.report(3, "a reason, owner or issue was put on another cause", case)

    # 4. A fix leaves the registry within the policy's number of healthy nights.

    def _fixes_leave(self, case):
        if not case.is_known or case.bug is not None or not (case.before.entries and case.after.entries):
            return
        needed = max(self._passes_needed(case.before), self._passes_needed(case.after))
        if case.record.may_look_flaky:
            needed = max(needed, self.habits.flaky_passes)
        if case.record.sure_passes(case.version, clean=case.before.is_skip) < needed:
            return
        last_removal = next((it.commit for it in self._removals(case)), None)
        if case.record.sure_passes(case.version, clean=case.before.is_skip, since=last_removal) < needed:
            self.seen["unknowable: whether passes under an earlier entry hold for this one"] += 1
        elif case.before.guards_against_death and case.record.may_still_kill(case.version):
            self.seen["unknowable: which test killed a process"] += 1
        else:
            self.report(4, "a fixed test has its passes, and is still listed", case)

    def _passes_needed(self, ruling):
        if ruling.is_skip:
            return self.habits.skip_passes
        return self.habits.strict_passes if ruling.is_strict else self.habits.flaky_passes

    def _note(self, case):
        self.seen[_kind_of_edit(case)] += 1
        for entry in case.was:
            if all((it.action, it.signature) != (entry.action, entry.signature) for it in case.after.entries):
                self._remember(case, entry)

    def _remember(self, case, entry):
        for bug in self.team.bugs.values():
            if f"aten::{bug.op}" in (entry.signature.match or "") or bug.number in people.cited_bugs(entry):
                self._removed[case.test, case.target, bug.number] = self.team.night, entry


def _kind_of_edit(case):
    if case.inherited:
        return "followed a rename" if case.after.entries else "dropped at a rename"
    if not case.after.entries:
        return "removed a skip" if case.before.is_skip else "removed an xfail"
    if case.after.is_skip:
        return "changed a skip" if case.before.is_skip else "added a skip"
    if not case.before.entries:
        return "added an xfail" if case.after.is_strict else "added a non-strict xfail"
    if case.before.is_skip:
        return "made a skip an xfail"
    return "made an xfail non-strict" if case.before.is_strict and not case.after.is_strict else "moved an xfail"
