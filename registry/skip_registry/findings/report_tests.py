"""Finds what a report has to say about one test. It reads the same histories as `update` does."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

from skip_registry.findings.causes import causes_of_result
from skip_registry.findings.report_items import AboutTest, Citation, Failing, FellBack, NewlyPassing
from skip_registry.model.fact import show_value
from skip_registry.model.failure import Failure
from skip_registry.model.result import Fallback, Result
from skip_registry.results.evidence import History, Standing
from skip_registry.results.evidence.admission import check_latest
from skip_registry.signatures.fitting import difference
from skip_registry.verdict import is_expected

_FAILING: tuple[Standing, ...] = ("known_failure", "changed_failure", "new_failure", "flaky")


class Story:
    """One test's histories, one for each target. Each method gives the test's item for one list, if it has one."""

    def __init__(self, test: str, histories: list[History], *, counts: bool) -> None:
        self._test, self._histories, self._counts = test, histories, counts

    def newly_passing(self) -> NewlyPassing | None:
        passing = self._standing("fixed", "recovering")
        if not passing:
            return None
        furthest = max(passing, key=lambda history: history.passes_needed - history.passes)
        return NewlyPassing(
            self._test,
            self._names(passing),
            _citations(passing),
            counts=self._counts and not all(history.passes == 0 and check_latest(history) for history in passing),
            fails_on=self._names(self._standing(*_FAILING)),
            usage=_latest(passing[-1]).usage or "unobserved",
            fixed_on=self._names(self._standing("fixed")) if self._counts else (),
            passes=furthest.passes,
            passes_needed=furthest.passes_needed,
        )

    def changed_failure(self) -> Failing | None:
        changed = self._standing("changed_failure")
        if not changed:
            return None
        history = changed[-1]
        result = [result for _, result in history.recent if history.verdict(result) == "changed_failure"][-1]
        unexpected = (failure for failure in result.failures if not is_expected(history.decision, failure))
        failure = next(unexpected, None)
        expecting = history.decision.expecting
        how = difference(expecting[0].entry.signature, failure) if expecting and failure and failure.types else None
        return self._failing(changed, result, failure, how)

    def new_failure(self) -> Failing | None:
        failing = self._standing("new_failure")
        return self._failing(failing, _latest(failing[-1])) if failing else None

    def flaky(self) -> Failing | None:
        """It both passes and fails, or its process died once and a fresh one survived it."""
        if flaky := self._standing("flaky"):
            failed = flaky[-1].last_failure
            assert failed is not None
            return self._failing(flaky, failed.result)
        died_once = list(filter(_died_once, self._histories))
        return self._failing(died_once, stray_deaths(died_once[-1])[0]) if died_once else None

    def fell_back(self) -> FellBack | None:
        fallen = [it for it in self._standing("fell_back", "passing", "new_failure") if _passed_with_fallback(it)]
        if not fallen:
            return None
        fallbacks: list[Fallback] = []
        for history in fallen:
            fallbacks += _latest(history).fallbacks
        return FellBack(
            self._test,
            self._names(fallen),
            _citations(fallen),
            self._counts,
            listed=any(history.standing == "fell_back" for history in fallen),
            usage=_latest(fallen[-1]).usage,
            fallbacks=tuple(dict.fromkeys(fallbacks)),
        )

    def not_exercised(self) -> AboutTest | None:
        idle = list(filter(_skips_itself_though_listed, self._histories))
        return AboutTest(self._test, self._names(idle), _citations(idle), self._counts) if idle else None

    def _standing(self, *standings: Standing) -> list[History]:
        return [history for history in self._histories if history.standing in standings]

    def _failing(
        self, histories: list[History], result: Result, failure: Failure | None = None, how: str | None = None
    ) -> Failing:
        """`result` is from the last of the histories."""
        failure = failure or next(iter(result.failures), None)
        cause = causes_of_result(histories[-1], result, [failure] if failure else [])[0]
        names, citations = self._names(histories), _citations(histories)
        return Failing(self._test, names, citations, self._counts, result.outcome, failure, cause, how)

    def _names(self, histories: Iterable[History]) -> tuple[str, ...]:
        return tuple(sorted({self._name_of[history] for history in histories}))

    @cached_property
    def _name_of(self) -> dict[History, str]:
        """Each history's target. Where two share one and disagree, the facts that tell them apart are named too."""
        names = {history: history.target for history in self._histories}
        for name, number in Counter(names.values()).items():
            namesakes = [history for history in self._histories if history.target == name] if number > 1 else []
            if len({history.standing for history in namesakes}) > 1:
                names.update({history: f"{name} ({_what_sets_apart(history, namesakes)})" for history in namesakes})
        return names


def stray_deaths(history: History) -> list[Result]:
    """The attempts at the latest revision whose process died, although the test then survived a fresh one."""
    revision = history.runs[-1].revision
    attempts = zip(history.runs, history.results, strict=True)
    return [result for run, result in attempts if result.outcome == "unconfirmed" and run.revision == revision]


def _died_once(history: History) -> bool:
    if len(stray_deaths(history)) != 1:
        return False
    return not any(result.outcome in ("crashed", "hung") for _, result in history.recent)


def _latest(history: History) -> Result:
    assert history.latest is not None
    return history.latest.result


def _passed_with_fallback(history: History) -> bool:
    result = _latest(history)
    return result.outcome == "passed" and (bool(result.fallbacks) or result.usage == "none")


def _skips_itself_though_listed(history: History) -> bool:
    last = next((result for result in reversed(history.results) if result.outcome != "not_run"), None)
    return last is not None and last.outcome != "unconfirmed" and history.verdict(last) == "not_exercised"


def _what_sets_apart(history: History, namesakes: Sequence[History]) -> str:
    differing = [fact for fact, value in history.facts.items() if any(it.facts.get(fact) != value for it in namesakes)]
    return " ".join(f"{fact}={show_value(history.facts[fact])}" for fact in differing) or "other facts"


def _citations(histories: Iterable[History]) -> tuple[Citation, ...]:
    citations: dict[str, Citation] = {}
    for history in histories:
        for citation in _as_recorded(history) if history.site.keeps_verdicts else _as_listed(history):
            citations[str(citation)] = citation
    return tuple(citations.values())


def _as_listed(history: History) -> Iterable[Citation]:
    registry = history.site.registry
    return [Citation(registry.shown(it.entry.file), it.line, it.entry) for it in history.decision.deciding]


def _as_recorded(history: History) -> Iterable[Citation]:
    folder = history.runs[-1].header.registry
    for location in history.results[-1].entries:
        file, _, line = location.rpartition(":")
        yield Citation(f"{folder}/{file}", int(line) if line.isdecimal() else 0)
