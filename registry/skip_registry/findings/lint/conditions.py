"""The rule about conditions that can never hold."""

from collections.abc import Iterator, Mapping

from skip_registry.analysis.implication import Situation, compatible, situations
from skip_registry.findings.explain import conditions_in_words
from skip_registry.findings.lint.context import Context
from skip_registry.findings.lint.rule import Violation, rule
from skip_registry.model.condition import evaluate, fixed
from skip_registry.model.entry import Entry
from skip_registry.model.fact import FactValue
from skip_registry.model.target import declared_targets

#: A test can use these on any machine. None stands for a condition that names no device.
_DEVICES_OF_ANY_MACHINE = ("cpu", "meta", None)


@rule("unreachable", "error", spares_untriaged=True)
def unreachable(context: Context) -> Iterator[Violation]:
    """The conditions contradict each other, or no declared target can meet them, so nothing rechecks the entry.

    Declare the target, or remove the entry.
    """
    targets = _Targets(context)
    for entry in context.registry.entries:
        ways = situations(entry) if entry.conditions else None
        if ways is None:
            continue
        ways = [way for way in ways if _escapes_unless(entry, way)]
        if not ways:
            yield Violation(entry, f"these conditions contradict each other: {conditions_in_words(entry)}.")
        elif not any(targets.can_meet(entry, way) for way in ways):
            message = f"no declared target can meet: {conditions_in_words(entry)}. Declare one, or remove this."
            yield Violation(entry, message)


def _escapes_unless(entry: Entry, facts: Mapping[str, FactValue]) -> bool:
    return not evaluate(entry.unless, fixed(facts)).value


class _Targets:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._targets = list(declared_targets(context.registry.manifest).values())
        self._facts_in_file: dict[str, set[str]] = {}

    def can_meet(self, entry: Entry, way: Situation) -> bool:
        """With no target declared, any machine could turn up."""
        if not self._targets or any(_meets(target, entry, way) for target in self._targets):
            return True
        # A test's own device or backend wins over the target's, if its source shows that it can have one.
        own = self._facts_in_source(entry)
        if way.get("device") not in _DEVICES_OF_ANY_MACHINE:
            own.discard("device")
        for target in self._targets:
            left = {fact: value for fact, value in target.items() if fact not in own}
            if _meets(left, entry, way):
                return True
        return False

    def _facts_in_source(self, entry: Entry) -> set[str]:
        registry, sources = self._context.registry, self._context.sources
        facts_of_tests = ("device", "backend", "dtype", *registry.manifest.axis_params)
        found: set[str] = set()
        for listing in registry.tests(entry):
            for file in sources.holders(listing.selector):
                if file not in self._facts_in_file:
                    text = sources.text(file)
                    self._facts_in_file[file] = {fact for fact in facts_of_tests if fact in text}
                found |= self._facts_in_file[file]
        return found


def _meets(target: dict[str, FactValue], entry: Entry, way: Situation) -> bool:
    needs_an_accelerator = way.get("device") not in _DEVICES_OF_ANY_MACHINE
    if needs_an_accelerator and "accelerator" in target:
        target = {"device": target["accelerator"], **target}
    return compatible(way, target) and _escapes_unless(entry, way | target)
