"""One test's attempts on one target, and what they add up to."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from skip_registry.decision import Decision
from skip_registry.model.condition import Facts
from skip_registry.model.fact import FactValues
from skip_registry.model.manifest import Policy
from skip_registry.model.result import FAILING, Result, Verdict
from skip_registry.model.test_id import TestId
from skip_registry.results.evidence.causes import causes_of
from skip_registry.results.evidence.flakiness import (
    SETTLED,
    Trial,
    fails_between_passes,
    is_mixed_on_one_build,
    since_it_last_settled,
)
from skip_registry.results.evidence.lineage import Lineage
from skip_registry.results.evidence.site import Site
from skip_registry.results.replay import fits_as_far_as_recorded, recorded_facts
from skip_registry.results.run import Run
from skip_registry.verdict import fell_back, judge

Standing = Literal[
    "passing",  # It isn't disabled, and passes.
    "new_failure",
    "known_failure",  # It fails as its entries say, or is skipped and still fails.
    "changed_failure",
    "flaky",
    "fixed",  # It has all the passes that the policy asks for.
    "recovering",  # It is disabled and passes, but too few of its passes count.
    "fell_back",  # It is disabled and passes, but its backend didn't do the work.
    "untested",  # No attempt passed or failed.
]

#: The verdicts that a run gives only to a test that is disabled, and only to one that isn't.
LISTED_PASSES: tuple[Verdict, ...] = ("newly_passing", "inconclusive", "fell_back")
UNLISTED: tuple[Verdict, ...] = ("passed", "failed")

_TELLING = ("passed", *FAILING)


class Attempt(NamedTuple):
    run: Run
    result: Result


@dataclass(eq=False)
class History:
    """The attempts at one test with the same facts, oldest first. `runs` and `results` are parallel.

    There can be millions of attempts, and most histories are settled by their last few. So `attempts` is made only on
    demand.
    """

    test: TestId
    site: Site
    #: The site's facts and the test's own.
    facts: FactValues
    #: By the registry as it is now.
    decision: Decision
    lineage: Lineage
    runs: Sequence[Run]
    results: Sequence[Result]
    #: Where builds run side by side: this one's version of each package in which they differ, None if it has none.
    build: Mapping[str, str | None]
    #: The runs whose results were for an entry that the test has lost since.
    outdated: Collection[Run] = ()

    @property
    def name(self) -> str:
        """The test's id, as the results have it."""
        return self.results[-1].test

    @property
    def target(self) -> str:
        """Where the test ran, in words."""
        versions = [f"{name} {version}" if version else f"no {name}" for name, version in self.build.items()]
        name = self.runs[-1].target
        return f"{name} with {', '.join(versions[:3])}" if versions else name

    @property
    def policy(self) -> Policy:
        return self.site.registry.manifest.policy

    @property
    def lookup(self) -> Facts:
        """All that is known of the facts, the latest run's packages included."""
        return facts_of(self.runs[-1], self.facts)

    @property
    def attempts(self) -> list[Attempt]:
        return list(map(Attempt, self.runs, self.results))

    def newest_first(self) -> Iterator[Attempt]:
        return map(Attempt, reversed(self.runs), reversed(self.results))

    def without(self, outdated: Collection[Run]) -> "History":
        """The same history, as if these runs had left the test out."""
        results = [_not_run(result) if run in outdated else result for run, result in self.attempts]
        return replace(self, results=results, outdated=outdated)

    def verdict(self, result: Result) -> Verdict:
        """What the result means now. A condition that the run had no reason to look at can't be replayed."""
        if self.site.has_current_verdicts or (self.decision.undecided and not self.decision.applied):
            return result.verdict
        verdict = judge(self.decision, result, self.policy)
        if verdict == "changed_failure" and fits_as_far_as_recorded(result, self.decision):
            return "xfailed"
        return verdict

    @cached_property
    def latest(self) -> Attempt | None:
        """The last attempt that passed or failed."""
        return next((attempt for attempt in self.newest_first() if attempt.result.outcome in _TELLING), None)

    @cached_property
    def last_failure(self) -> Attempt | None:
        return next((attempt for attempt in self.newest_first() if self.is_failure(attempt.result)), None)

    @cached_property
    def recent(self) -> list[Attempt]:
        """The attempts on the build of the latest one, oldest first."""
        if self.latest is None:
            return []
        build = self.latest.run.build
        return [Attempt(run, result) for run, result in zip(self.runs, self.results, strict=True) if run.build == build]

    def is_failure(self, result: Result) -> bool:
        return result.outcome in FAILING and not result.unexpected_success

    def is_pass(self, result: Result) -> bool:
        """Whether the test passed on its backend, be it listed or not."""
        return self.verdict(result) in ("newly_passing", "passed") and not self._fell_back(result)

    def _fell_back(self, result: Result) -> bool:
        return fell_back(self.policy, result.usage, result.fallbacks)

    @cached_property
    def guards_a_death(self) -> bool:
        """Whether the test is skipped because it crashes or hangs."""
        return any(listing.entry.cause in ("crash", "hang") for listing in self.decision.deciding)

    def can_lift_a_skip(self, attempt: Attempt) -> bool:
        """Whether the attempt shows that the test is safe to run. A crash can come as late as its process's exit."""
        run, result = attempt
        if not self.guards_a_death:
            return self.is_failure(result) or not run.died_after(result)
        return self.body_ran(result) and run.exited_cleanly(result)

    def body_ran(self, result: Result) -> bool:
        """A module's body is its import."""
        before_the_body = ("setup", "import") if self.test.names else ()
        return not any(failure.phase in before_the_body for failure in result.failures)

    def _says_nothing(self, result: Result) -> bool:
        """A failure in set-up neither bears a crash out nor rules it out."""
        return result.verdict == "still_failing" and self.guards_a_death and not self.body_ran(result)

    @cached_property
    def passes(self) -> int:
        """How many passes count, since the test last failed or wasn't listed."""
        is_skip = self.decision.action == "skip"
        passes = 0
        unlisted_at: set[str | None] = set()
        for attempt in self.newest_first():
            run, result = attempt
            if self._ends_a_streak(result):
                break
            if result.verdict == "passed":
                unlisted_at.add(run.header.commit)
            elif result.verdict in LISTED_PASSES and self.verdict(result) == "newly_passing":
                if any(self.lineage.includes(later, run.header.commit) for later in unlisted_at):
                    break  # It was for an entry that the test lost afterwards.
                passes += not is_skip or self.can_lift_a_skip(attempt)
        return passes

    def _ends_a_streak(self, result: Result) -> bool:
        if result.outcome == "unconfirmed":
            return self.decision.action == "skip"
        return (self.is_failure(result) and not self._says_nothing(result)) or self._fell_back(result)

    @property
    def passes_needed(self) -> int:
        policy = self.policy
        if self.decision.action == "skip":
            return max(policy.skip_passes, policy.flaky_passes) if self.is_flaky else policy.skip_passes
        return policy.strict_passes if self.decision.strict and not self.is_flaky else policy.flaky_passes

    @cached_property
    def standing(self) -> Standing:
        if self.latest is None:
            return "untested"
        verdict = self.verdict(self.latest.result)
        has_its_passes = verdict in LISTED_PASSES and self.passes >= self.passes_needed
        if has_its_passes and not self._fails_on_this_build() and not self._may_still_kill(self.latest):
            return "fixed"
        if any(self.verdict(result) == "changed_failure" for _, result in self.recent):
            return "changed_failure"
        if self.is_flaky:
            return "flaky"
        return _STANDING_BY_VERDICT[verdict]

    def _may_still_kill(self, latest: Attempt) -> bool:
        """Earlier passes may be from before the crash came, so they lift no skip while its latest process has died."""
        return self.decision.action == "skip" and latest.run.died_after(latest.result)

    def _fails_on_this_build(self) -> bool:
        """No number of passes is a fix where the very same code has failed. Without a commit, that isn't known."""
        return any(run.header.commit and self.is_failure(result) for run, result in self.recent)

    @cached_property
    def is_flaky(self) -> bool:
        """Whether it passed and failed on one build, or passed, failed and passed along one line of commits."""
        outcomes = {result.outcome for result in self.results}
        if "passed" not in outcomes or outcomes.isdisjoint(FAILING):
            return False
        trials = list(self._trials_newest_first())
        on_this_build = [it for it in trials if it.run.header.commit and it.run.build == trials[0].run.build]
        if is_mixed_on_one_build(on_this_build):
            return True
        unsettled = since_it_last_settled(trials, max(SETTLED, self.policy.flaky_passes))
        return is_mixed_on_one_build(unsettled) or fails_between_passes(unsettled, self.lineage)

    def _trials_newest_first(self) -> Iterator[Trial]:
        predates_the_entry = was_skipped = False
        for attempt in self.newest_first():
            predates_the_entry |= self.decision.disables and attempt.result.verdict in UNLISTED
            was_skipped |= attempt.result.verdict == "still_failing"
            # A skip that has since become an xfail may have been what killed its process, too.
            passed = self._is_sound_pass(attempt) and not (was_skipped and attempt.run.died_after(attempt.result))
            if passed or self._is_the_failure(attempt.result):
                yield Trial(attempt.run, passed, predates_the_entry)

    def _is_sound_pass(self, attempt: Attempt) -> bool:
        """A skipped test that passes in a process which then dies may be what killed it."""
        return self.is_pass(attempt.result) and (self.decision.action != "skip" or self.can_lift_a_skip(attempt))

    def _is_the_failure(self, result: Result) -> bool:
        """Whether it is the failure that the entries describe or, for a test that has none, the latest."""
        if not self.is_failure(result) or self._says_nothing(result):
            return False
        if self.decision.disables:
            return self.verdict(result) != "changed_failure"
        return self.last_failure is not None and bool(causes_of(result) & causes_of(self.last_failure.result))


_STANDING_BY_VERDICT: dict[Verdict, Standing] = {
    "passed": "passing",
    "failed": "new_failure",
    "xfailed": "known_failure",
    "still_failing": "known_failure",
    "changed_failure": "changed_failure",
    "newly_passing": "recovering",
    "inconclusive": "recovering",
    "fell_back": "fell_back",
    "skipped": "untested",
    "not_exercised": "untested",
}


def facts_of(run: Run, facts: FactValues) -> Facts:
    """A history's facts as conditions ask for them. The run has Python's whole version, and the packages."""
    return recorded_facts(run, {fact: value for fact, value in facts.items() if fact != "python"})


def _not_run(result: Result) -> Result:
    return Result(result.test, "not_run", "skipped", result.facts, result.origin)
