"""What goes wrong with a test, as an entry would say it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from skip_registry.decision import conditions_hold
from skip_registry.edits.update.signature_index import SignatureIndex
from skip_registry.model.entry import Action, Cause, Entry
from skip_registry.model.failure import Failure
from skip_registry.model.result import Result
from skip_registry.model.signature import Signature
from skip_registry.results.evidence import Attempt, History
from skip_registry.signatures.fitting import fits
from skip_registry.signatures.grouping import Grouping, group_failures
from skip_registry.signatures.weakness import is_from_first_learner, is_weak
from skip_registry.store.registry import Registry
from skip_registry.verdict import fell_back, is_expected

#: Stands for a pass that the policy counts as a failure. No exception has this name, so its entry hides none.
_FALLBACK = Failure("call", ("BackendFallback",), "")
#: Starts the failure of a test that passes, and kills a later one.
_BLAME = "It makes "


class Problem(NamedTuple):
    """One thing that an entry can say about a test. Tests with equal problems can share an entry."""

    action: Action
    signature: Signature
    #: A first reason, for an entry that has none.
    reason: str
    strict: bool = True
    #: Of a skip.
    death: Cause | None = None
    #: The number of the entry that says it already, of other tests or targets.
    known_as: int | None = None


_FALLS_BACK = Problem("xfail", Signature(_FALLBACK.types), "Passes only by falling back from its backend.")
UNEXPECTED_SUCCESS = Problem("pass", Signature(), "Passes, although its source expects a failure.")


def death_in(history: History) -> Problem | None:
    """The skip that a crash or a hang on the latest build calls for."""
    deaths = [result for _, result in history.recent if result.outcome in ("crashed", "hung")]
    if not deaths:
        return None
    death = next((result for result in deaths if result.outcome == "crashed"), deaths[0])
    cause: Cause = "crash" if death.outcome == "crashed" else "hang"
    reason = "Crashes the process." if cause == "crash" else "Hangs."
    reason = next((failure.message for failure in death.failures if failure.message.startswith(_BLAME)), reason)
    signature = Signature() if history.test.names else Signature(during=("import",))
    return Problem("skip", signature, reason, death=cause)


def reason_with_victim(reason: str, problem: Problem) -> str:
    """A recheck has to run a death's victim too, and finds its name in the reason. Else the skip would be lifted."""
    accusation, has_victim, _ = problem.reason.partition(" later in the same process")
    return f"{reason} {problem.reason}" if has_victim and accusation not in reason else reason


def succeeds_unexpectedly(history: History) -> bool:
    """A test that also fails at times, as its source expects, would be red with a `pass` too."""
    results = [result for _, result in history.recent]
    return any(it.unexpected_success for it in results) and not any(it.outcome == "excused" for it in results)


def failures_in(attempts: Iterable[Attempt], history: History) -> list[Failure]:
    """Each different failure in some of the history's attempts."""
    failures: dict[Failure, None] = {}
    for _, result in attempts:
        failures.update(dict.fromkeys(_failures_of(result, history)))
    return list(failures)


def _failures_of(result: Result, history: History) -> Sequence[Failure]:
    if result.outcome == "failed" and not result.unexpected_success:
        return result.failures
    policy = history.policy
    return [_FALLBACK] if policy.fallback == "fail" and fell_back(policy, result.usage, result.fallbacks) else ()


def uncovered_failures(history: History) -> list[Failure]:
    """The failures on the latest build that no entry expects."""
    attempts = [attempt for attempt in history.recent if history.verdict(attempt.result) != "xfailed"]
    return [failure for failure in failures_in(attempts, history) if not is_expected(history.decision, failure)]


def loosely_covered(entry: Entry, history: History) -> list[Failure]:
    """The latest failures under a signature that the first learner wrote, if it would accept another bug too.

    A failure that was stored without its statements can't give a better one.
    """
    if not _may_be_loose(entry.signature):
        return []
    failures = [it for it in failures_in(history.recent, history) if it.statements and fits(entry.signature, it)]
    return failures if is_from_first_learner(entry.signature, failures) else []


@lru_cache(maxsize=1 << 12)
def _may_be_loose(signature: Signature) -> bool:
    """That learner masked every number, error codes included."""
    if signature.at or signature.within:
        return False
    return is_weak(signature) or bool(re.search(r"\\d\+|\\de\]", signature.match or ""))


class Problems:
    """Turns failures into problems. The signatures are learned from all histories at once, so that few will do."""

    def __init__(self, registry: Registry, histories: Iterable[History]) -> None:
        self._registry = registry
        self._histories = histories
        self._fitting: dict[Failure, list[Entry]] = {}

    def of(self, history: History) -> tuple[Problem, ...] | None:
        """The problems on the latest build that no entry covers, or None if there is one that no entry can."""
        if death := death_in(history):
            return (death,)
        failures = uncovered_failures(history)
        if not failures:
            return (UNEXPECTED_SUCCESS,) if succeeds_unexpectedly(history) else ()
        if not all(failure.types for failure in failures):
            return None
        passed_too = any(history.is_pass(result) for _, result in history.recent)
        strict = not (passed_too or history.is_flaky)
        problems = (self._known(failure, history) or self._learned(failure, history) for failure in failures)
        return tuple(dict.fromkeys(problem._replace(strict=strict) for problem in problems))

    def tighter_than(self, entry: Entry, history: History) -> tuple[Problem, ...]:
        """The problems that the entry's signature has been covering, if each of them can be given a better one."""
        learned = [self._learned(failure, history) for failure in loosely_covered(entry, history)]
        if any(problem.signature == entry.signature or is_weak(problem.signature) for problem in learned):
            return ()
        return tuple(dict.fromkeys(problem._replace(strict=entry.strict) for problem in learned))

    def _learned(self, failure: Failure, history: History) -> Problem:
        if failure == _FALLBACK:
            return _FALLS_BACK
        signature = self._grouping.signature_of(history.name, failure)
        return Problem("xfail", signature, self._grouping.reasons[signature])

    @cached_property
    def _grouping(self) -> Grouping:
        return group_failures(attempt for history in self._histories for attempt in self._to_sign(history))

    def _to_sign(self, history: History) -> Iterator[tuple[str, list[Failure]]]:
        wanted = {failure for failure in uncovered_failures(history) if not self._known(failure, history)}
        for listing in history.decision.applied:
            wanted.update(loosely_covered(listing.entry, history))
        for _, result in history.recent if wanted else ():
            if failures := [failure for failure in result.failures if failure in wanted and failure.types]:
                yield history.name, failures

    def _known(self, failure: Failure, history: History) -> Problem | None:
        """The problem of the entry that the failure fits. Among several with different triage, none is guessed."""
        fitting = self._entries_that_fit(failure)
        if not fitting:
            return None
        listing_it_elsewhere = {listing.entry.number for listing, _ in history.decision.unmet}

        def closeness(entry: Entry) -> tuple[bool, bool, bool, int]:
            applies_here = bool(conditions_hold(entry, history.lookup).value)
            detail = len(entry.signature.match or "") + len(entry.signature.at or "")
            return not entry.is_untriaged, entry.number in listing_it_elsewhere, applies_here, detail

        best = max(map(closeness, fitting))
        closest = [entry for entry in fitting if closeness(entry) == best]
        triage = {(entry.reason, entry.issue, entry.owner) for entry in closest if not entry.is_untriaged}
        if len(triage) > 1:
            return None
        entry = max(closest, key=lambda entry: entry.strict)
        return Problem("xfail", entry.signature, entry.reason, known_as=entry.number)

    def _entries_that_fit(self, failure: Failure) -> list[Entry]:
        if failure not in self._fitting:
            signatures = filter(names_one_bug, self._index.fitting(failure))
            entries = [entry for signature in signatures for entry in self._entries_by_signature[signature]]
            self._fitting[failure] = sorted(entries, key=lambda entry: entry.number)
        return self._fitting[failure]

    @cached_property
    def _index(self) -> SignatureIndex:
        return SignatureIndex(self._entries_by_signature)

    @cached_property
    def _entries_by_signature(self) -> dict[Signature, list[Entry]]:
        entries = defaultdict(list)
        for entry in self._registry.entries:
            if entry.action == "xfail" and entry.is_signed:
                entries[entry.signature].append(entry)
        return entries


@lru_cache(maxsize=1 << 12)
def names_one_bug(signature: Signature) -> bool:
    """An exception's name alone, or a weak signature, fits other bugs too. They would inherit its entry's reason."""
    return bool(signature.match or signature.at or signature.within) and not is_weak(signature)
