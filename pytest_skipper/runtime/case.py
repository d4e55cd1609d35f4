"""A test as a run knows it: its id, its facts and the registry's decision."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

from pytest_skipper.compat import torch_tests
from pytest_skipper.runtime.parameters import parameter_text
from pytest_skipper.runtime.registry import AppliedRegistry
from skip_registry.decision import Decision, decide
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.fact import DEFAULTS, FactValue, canonical
from skip_registry.model.result import Outcome, Result
from skip_registry.model.test_id import TestId
from skip_registry.verdict import judge

_NOTHING: Mapping[str, Any] = MappingProxyType({})


class Case:
    """A test, or the import of a module. Make one with `case_of_test` or `case_of_module`."""

    __slots__ = ("decision", "facts", "id", "params", "registry", "test")

    def __init__(
        self, registry: AppliedRegistry, test: TestId, facts: dict[str, FactValue | None], params: Mapping[str, Any]
    ) -> None:
        self.registry = registry
        self.test = test
        self.id = str(test)
        self.params = params
        #: The test's own facts. Each fact of the run that is asked for, and that its header lacks, joins them.
        self.facts = facts
        self.decision: Decision = decide(registry.compiled.index, test, self.fact)
        if facts:
            _redact_variables(facts)

    def fact(self, name: str) -> FactValue | None:
        value = self._stated_fact(name)
        return DEFAULTS.get(name) if value is None else value

    def _stated_fact(self, name: str) -> FactValue | None:
        """A fact's value, without the default that stands in where nothing gives one."""
        if name in self.facts:
            return self.facts[name]
        if name in self.registry.facts:
            return self.registry.facts[name]
        value = self._find(name)
        # Results say that these facts aren't set by leaving them out.
        if value is not None or name not in DEFAULTS:
            self.facts[name] = value
        return value

    def _find(self, name: str) -> FactValue | None:
        family, _, member = name.partition(".")
        if family == "params":
            return parameter_text(self.params[member]) if member in self.params else None
        if family == "has":
            return self.registry.machine.has(member, self._stated_fact("device"))
        return self.registry.machine.fact(name)

    def reason(self, listings: Sequence[Listing] | None = None) -> str:
        """Why the test is listed, and where: by these listings, or by those that decide it."""
        listings = self.decision.deciding if listings is None else listings
        return "; ".join([f"{listing.entry.reason} ({self.registry.location(listing)})" for listing in listings])

    @property
    def is_named(self) -> bool:
        """Whether the run was asked for the tests of an entry that applies to this one."""
        named = self.registry.named_entries
        return bool(named) and any(listing.entry.number in named for listing in self.decision.applied)

    @property
    def is_withheld(self) -> bool:
        """Whether the registry keeps the test from running: it is a skip, or an xfail in `fast` mode."""
        action = self.decision.action
        if action == "skip":
            return not all(self._is_rechecked(listing.entry) for listing in self.decision.deciding)
        return action == "xfail" and self.registry.settings.mode == "fast" and not self.is_named

    def _is_rechecked(self, entry: Entry) -> bool:
        return entry.cause in self.registry.settings.rechecked_causes or entry.number in self.registry.named_entries

    def unjudged_result(self, outcome: Outcome) -> Result:
        """A result with all that is known before the test runs. Its verdict is a placeholder."""
        entries = tuple([listing.location for listing in self.decision.deciding]) if self.decision.applied else ()
        return Result(self.id, outcome, "passed", self.facts, tuple(self.test.origin), entries)

    def result(self, outcome: Outcome) -> Result:
        """The result of a test that has only an outcome to show: it was `not_run`, or its process `crashed`."""
        result = self.unjudged_result(outcome)
        result.verdict = judge(self.decision, result, self.registry.policy)
        return result


def _redact_variables(facts: dict[str, FactValue | None]) -> None:
    """A condition sees the real value of an environment variable. Results and messages never see a secret."""
    for name, value in facts.items():
        if name.startswith("env.") and isinstance(value, str):
            from skip_registry.redaction import redact

            facts[name] = redact(value)


def case_of_module(registry: AppliedRegistry, path: Path) -> Case:
    """The case that entries with `during: import` are about."""
    return Case(registry, TestId(registry.relative(path)), {}, _NOTHING)


def case_of_test(
    registry: AppliedRegistry,
    test: TestId,
    cls: type | None = None,
    params: Mapping[str, Any] = _NOTHING,
    supplied: Mapping[str, object] = _NOTHING,
) -> Case:
    """Gather a test's facts and decide it. Raises SkipperError if that can't be done.

    The path in `test` comes from `registry.relative`. If the test is a method of `cls` that torch generated, the case
    gets its origin, device and parameters. `supplied` facts win over all others.
    """
    facts = registry.late_facts.copy()
    generated = torch_tests.generated(cls, test.names[-1]) if cls else None
    if generated:
        test = test._replace(origin=generated.origin)
        params = {**params, **generated.params}
    if params:
        facts.update(registry.parameters.facts(params))
    if generated and generated.device:
        facts["device"] = canonical("device", generated.device)
    for name, value in supplied.items():
        if (text := parameter_text(value)) is not None:
            facts[name] = canonical(name, text)
    return Case(registry, test, facts, params)
