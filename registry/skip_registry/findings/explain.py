"""Which entries apply to a test and which don't, and why, on each target."""

from collections.abc import Iterator, Mapping

from skip_registry.analysis.overlap import ANY, inside
from skip_registry.decision import Decision, decide
from skip_registry.escaping import one_line
from skip_registry.model.condition import UNKNOWN, Facts, describe, fixed
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.fact import FactValue, show_value
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.signatures import fitting
from skip_registry.store.registry import Registry
from skip_registry.wording import count

Known = Mapping[str, FactValue | None]


def conditions_in_words(entry: Entry) -> str:
    parts = [f"when {describe(condition)}" for condition in (entry.file_when, entry.when) if condition]
    return "; ".join([*parts, f"unless {describe(entry.unless)}"] if entry.unless else parts)


def action_in_words(entry: Entry) -> str:
    if entry.is_skip:
        return f"skip ({entry.cause})"
    return "xfail" if entry.strict else "xfail (not strict)"


def explain(
    registry: Registry, selector: Selector, test: TestId, own: Known, targets: Mapping[str, Known]
) -> Iterator[str]:
    """`test` is what the selector names, and `own` the facts that it brings itself."""
    yield one_line(str(selector if ANY in str(test) else test))
    if narrower := [it for it in inside(selector, registry.listings) if not it.selector.matches(test, it.naming)]:
        yield f"  This doesn't cover {count(len(narrower), 'narrower selector')}, which `skipper list` shows."
    for name, values in targets.items():
        facts = fixed({**values, **own})
        decision = decide(registry.index, test, facts)
        yield f"  {name}: {_outcome(decision)}"
        for listing, why in _reasons(decision, facts):
            entry = listing.entry
            yield f"    {registry.location(listing)}: {action_in_words(entry)} {why}"
            details = [
                entry.reason,
                conditions_in_words(entry),
                entry.is_signed and f"expects {fitting.describe(entry.signature)}",
            ]
            yield from (f"      {one_line(detail)}" for detail in [*details, entry.issue] if detail)


def _outcome(decision: Decision) -> str:
    action = decision.action or "runs normally"
    if decision.depends_on:
        depends = f"depends on {', '.join(decision.depends_on)}"
        return f"{action} at least; a skip {depends}" if decision.action else depends
    return action if decision.action != "xfail" or decision.strict else "xfail (not strict)"


def _reasons(decision: Decision, facts: Facts) -> Iterator[tuple[Listing, str]]:
    for listing in decision.applied:
        yield listing, "applies"
    for listing, unknown in decision.undecided:
        yield listing, f"depends on {', '.join(dict.fromkeys(unknown))}"
    for listing, failed in decision.unmet:
        known = {fact: value for fact in failed if (value := facts(fact)) is not UNKNOWN}
        yield listing, "doesn't apply: " + ", ".join(f"{fact} is {show_value(value)}" for fact, value in known.items())
    for listing in decision.excepted:
        yield listing, "doesn't apply: the test is under `except`"
