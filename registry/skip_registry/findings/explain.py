"""Which entries apply to a test and which don't, and why, on each target."""

from collections.abc import Iterator, Mapping

from skip_registry.analysis.overlap import ANY, inside
from skip_registry.decision import Decision, decide
from skip_registry.escaping import one_line
from skip_registry.model.condition import UNKNOWN, Facts, describe, fixed
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.fact import FactValues, show_value
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.signatures import fitting
from skip_registry.store.registry import Registry
from skip_registry.wording import count


def conditions_in_words(entry: Entry) -> str:
    parts = [f"when {describe(condition)}" for condition in (entry.file_when, entry.when) if condition]
    if entry.unless:
        parts.append(f"unless {describe(entry.unless)}")
    return "; ".join(parts)


def action_in_words(entry: Entry) -> str:
    if entry.is_skip:
        return f"skip ({entry.cause})"
    return entry.action if entry.strict else f"{entry.action} (not strict)"


def explanation(
    registry: Registry, selector: Selector, test: TestId, own_facts: FactValues, targets: Mapping[str, FactValues]
) -> Iterator[str]:
    """The lines to print. `test` is what the selector names, and `own_facts` those that it brings to any target."""
    is_one_test = ANY not in str(test)
    yield one_line(str(test if is_one_test else selector))

    narrower = [it for it in inside(selector, registry.listings) if not it.selector.matches(test, it.naming)]
    if narrower:
        yield f"  This doesn't cover {count(len(narrower), 'narrower selector')}, which `skipper list` shows."

    for name, target_facts in targets.items():
        facts = fixed({**target_facts, **own_facts})
        decision = decide(registry.index, test, facts)
        yield f"  {name}: {_outcome(decision)}"
        for listing, standing in _standings(decision, facts):
            yield f"    {registry.location(listing)}: {action_in_words(listing.entry)} {standing}"
            for detail in _details(listing.entry):
                yield f"      {one_line(detail)}"


def _outcome(decision: Decision) -> str:
    action = decision.action
    if decision.depends_on:
        depends = f"depends on {', '.join(decision.depends_on)}"
        if action is None:
            return depends
        stronger = "a skip" if action == "xfail" else "a stronger action"
        return f"{action} at least; {stronger} {depends}"
    if action == "xfail" and not decision.strict:
        return "xfail (not strict)"
    return action or "runs normally"


def _standings(decision: Decision, facts: Facts) -> Iterator[tuple[Listing, str]]:
    """Each listing that names the test, and whether it applies."""
    for listing in decision.applied:
        yield listing, "applies"
    for listing, unknown in decision.undecided:
        yield listing, f"depends on {', '.join(dict.fromkeys(unknown))}"
    for listing, obstacles in decision.unmet:
        yield listing, f"doesn't apply: {_values_in_words(obstacles, facts)}"
    for listing in decision.excepted:
        yield listing, "doesn't apply: the test is under `except`"


def _values_in_words(names: tuple[str, ...], facts: Facts) -> str:
    phrases = []
    for name in dict.fromkeys(names):
        value = facts(name)
        if value is not UNKNOWN:
            phrases.append(f"{name} is {show_value(value)}")
    return ", ".join(phrases)


def _details(entry: Entry) -> Iterator[str]:
    yield entry.reason
    if conditions := conditions_in_words(entry):
        yield conditions
    if entry.is_signed:
        yield f"expects {fitting.describe(entry.signature)}"
    if entry.issue:
        yield entry.issue
