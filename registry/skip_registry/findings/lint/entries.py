"""Rules about one entry at a time."""

import re
from collections.abc import Iterator

from skip_registry.analysis.implication import compatible, situations
from skip_registry.findings.explain import conditions_in_words
from skip_registry.findings.lint.core import Context, Finding
from skip_registry.model.condition import evaluate, fixed
from skip_registry.model.entry import Entry
from skip_registry.model.fact import FactValue
from skip_registry.model.target import declared_targets
from skip_registry.store.yaml_reader import line_of

_EMPTY_WORDS = frozenset(
    "skip skips skipped skipping xfail disable disabled now for todo to do fixme fix me tbd wip xxx temp tmp"
    " temporary temporarily later it is this test tests broken fail fails failed failing failure n a na none"
    " no reason given unknown bug known issue".split()
)


def expired(context: Context) -> Iterator[Finding]:
    for entry in context.registry.entries:
        if entry.expires and entry.expires < context.today.isoformat():
            message = f"this entry expired on {entry.expires}. Fix its tests, or set a later date."
            yield _at_key(context, "expired", entry, "expires", message)


def placeholder_reasons(context: Context) -> Iterator[Finding]:
    for entry in context.triaged:
        if _EMPTY_WORDS.issuperset(re.findall(r"[^\W_]+", entry.reason.lower())):
            message = f"the reason {entry.reason!r} says nothing. Say what goes wrong, or set `cause: untriaged`."
            yield _at_key(context, "placeholder-reason", entry, "reason", message)


def unsigned_xfails(context: Context) -> Iterator[Finding]:
    for entry in context.triaged:
        if not entry.is_skip and not entry.is_signed:
            message = "this xfail accepts any failure, a new one included. Add `raises` or `match`."
            yield context.finding("unsigned-xfail", entry, message)


def unreachable(context: Context) -> Iterator[Finding]:
    targets = list(declared_targets(context.registry.manifest).values())
    for entry in context.registry.entries:
        if entry.conditions and (ways := situations(entry)) is not None:
            ways = [way for way in ways if not evaluate(entry.unless, fixed(way)).value]
            if not ways:
                message = f"these conditions contradict each other: {conditions_in_words(entry)}."
                yield context.finding("unreachable", entry, message)
            elif targets and not any(_can_meet(context, entry, way, target) for way in ways for target in targets):
                message = f"no declared target can meet: {conditions_in_words(entry)}. Declare one, or remove this."
                yield context.finding("unreachable", entry, message)


def _can_meet(context: Context, entry: Entry, way: dict[str, str], target: dict[str, FactValue]) -> bool:
    def fits(facts: dict[str, FactValue]) -> bool:
        return compatible(way, facts) and not evaluate(entry.unless, fixed(way | facts)).value

    if "device" not in target and "accelerator" in target and way.get("device") not in ("cpu", "meta", None):
        target = target | {"device": target["accelerator"]}
    if fits(target):
        return True
    # A test's own device or backend wins over the target's, if its source shows that it can have one.
    files = {file for it in context.registry.tests(entry) for file in context.sources.holders(it.selector)}
    text = "".join(context.sources.text(file) for file in files)
    own = {fact for fact in ("backend", "dtype", *context.registry.manifest.axis_params) if fact in text}
    if way.get("device") in ("cpu", "meta", None) and "device" in text:
        own.add("device")
    return fits({fact: value for fact, value in target.items() if fact not in own})


def _at_key(context: Context, rule: str, entry: Entry, key: str, message: str) -> Finding:
    return context.finding(rule, entry, message)._replace(line=line_of(context.registry.typed[entry.number], (key,)))
