"""Names what keeps a test from passing on its backend. `report` and `triage` group tests by these names."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from skip_registry.model.entry import NO_REASON, Entry
from skip_registry.model.fact import each_value
from skip_registry.model.failure import Failure
from skip_registry.model.result import Result
from skip_registry.results.evidence import History
from skip_registry.signatures.causes import cause_of, cause_of_text
from skip_registry.signatures.fitting import describe, fits

#: `skip` and `entry` are for a skip and for any other entry, where no result says more than the entry does.
Kind = Literal["failure", "crash", "hang", "fallback", "skip", "entry"]

#: The reasons that `update` gives. Like the deaths themselves, they don't tell one bug from another.
_STOCK_REASONS = ("Crashes the process.", "Hangs.")
_QUOTED_ERROR = re.compile(r"[\w.]*(?:Error|Exception): ")


class Cause(NamedTuple):
    """What one person would set out to fix."""

    kind: Kind
    label: str


def causes_of_result(history: History, result: Result, failures: Iterable[Failure]) -> list[Cause]:
    """The causes of one attempt that died, fell back or failed. `failures` are those of its own to explain."""
    if result.outcome == "passed":
        return _causes_of_fallback(result)
    if result.outcome == "hung":
        return [_cause_without_a_name(history, "hang", "Hangs")]
    if result.outcome in ("crashed", "unconfirmed"):
        return [_cause_without_a_name(history, "crash", "Crashes")]
    if result.unexpected_success:
        return [Cause("failure", "Passes, but its source expects a failure")]
    causes = [_cause_of_failure(history, failure) for failure in failures]
    return list(dict.fromkeys(causes)) or [_cause_without_a_name(history, "failure", "Fails")]


def _causes_of_fallback(result: Result) -> list[Cause]:
    culprits = dict.fromkeys(fallback.op or fallback.cause for fallback in result.fallbacks)
    causes = [Cause("fallback", f"Falls back: {culprit}") for culprit in culprits]
    return causes or [Cause("fallback", "Passes without using its backend")]


def _cause_of_failure(history: History, failure: Failure) -> Cause:
    cause = cause_of(failure)
    if cause.is_closeness:
        return _cause_without_a_name(history, "failure", cause.label, failure)
    return Cause("failure", cause.label)


def _cause_without_a_name(history: History, kind: Kind, symptom: str, failure: Failure | None = None) -> Cause:
    """A crash or a wrong number names no culprit. A person's triage does, or else the op is the best guess."""
    for listing in history.decision.applied:
        entry = listing.entry
        describes_it = entry.cause == kind or (failure is not None and fits(entry.signature, failure))
        if describes_it and _has_own_reason(entry) and not entry.is_untriaged:
            return cause_of_entry(entry)._replace(kind=kind)
    ops = ops_of(history)
    return Cause(kind, f"{symptom} in {ops[0] if ops else _function_of(history)}")


def ops_of(history: History) -> list[str]:
    """The test's ops. A variant also answers to its op's name, which is left out so that it counts once."""
    names = each_value(history.facts.get("op"))
    return [name for name in names if not any(other.startswith(f"{name}.") for other in names)]


def _function_of(history: History) -> str:
    test = history.test
    if test.origin:
        return test.origin[0]
    return test.names[-1] if test.names else test.path


def causes_of_entries(history: History) -> list[Cause]:
    """The causes of a disabled test that hasn't run."""
    causes = []
    for listing in history.decision.deciding:
        if listing.entry.cause == "crash":
            causes.append(_cause_without_a_name(history, "crash", "Crashes"))
        elif listing.entry.cause == "hang":
            causes.append(_cause_without_a_name(history, "hang", "Hangs"))
        else:
            causes.append(cause_of_entry(listing.entry))
    return list(dict.fromkeys(causes))


def cause_of_entry(entry: Entry) -> Cause:
    """The cause that an entry states. A reason that quotes a failure gets the same label as that failure."""
    kind: Kind = "skip" if entry.is_skip else "entry"
    if not entry.reason.startswith(NO_REASON):
        return Cause(kind, _label_of_reason(entry.reason))
    return Cause(kind, describe(entry.signature) if entry.is_signed else NO_REASON)


@lru_cache(maxsize=1 << 12)
def _label_of_reason(reason: str) -> str:
    """A person's words are kept as they are: "See issue 12" is not "See issue 13"."""
    if not _QUOTED_ERROR.match(reason):
        return reason
    cause = cause_of_text(reason)
    return reason if cause.is_closeness else cause.label


def _has_own_reason(entry: Entry) -> bool:
    return not entry.reason.startswith(NO_REASON) and entry.reason not in _STOCK_REASONS
