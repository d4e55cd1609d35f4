"""Decides recorded results again, under the registry as it is now."""

from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

from skip_registry.decision import Decision, decide
from skip_registry.model.condition import UNKNOWN, Facts, Unknown
from skip_registry.model.fact import DEFAULTS, FactValue, each_value
from skip_registry.model.manifest import Manifest
from skip_registry.model.result import Result
from skip_registry.redaction import HOME, REDACTED
from skip_registry.results.run import Run
from skip_registry.results.schema import package_name
from skip_registry.signatures.fitting import fits
from skip_registry.store.registry import Registry

V = TypeVar("V")


def recorded_facts(run: Run, own: Mapping[str, FactValue | None] | None) -> Facts:
    """The facts of one result, given those that were recorded with it."""
    header = run.header

    def lookup(fact: str) -> FactValue | Unknown | None:
        if own and fact in own:
            return own[fact]
        if fact in header.facts:
            return header.facts[fact]
        family, _, name = fact.partition(".")
        if family == "packages" and package_name(name) in header.packages:
            return header.packages[package_name(name)]
        return DEFAULTS.get(fact, UNKNOWN)

    return lookup


def run_facts(run: Run) -> Facts:
    """The facts of a run as a whole, for a test that it didn't collect. What a test could bring is unknown."""
    detected: dict[str, FactValue | None] = {
        fact: facts[fact] for facts in run.fact_sets for fact in ("accelerator", "chip") if fact in facts
    }
    values: dict[str, FactValue | None] = {"accelerator": None, **run.header.facts, **detected}
    own = {fact: {facts[fact] for facts in run.fact_sets if fact in facts} for fact in ("device", "backend")}
    recorded = recorded_facts(run, values)
    return lambda fact: UNKNOWN if fact in ("dtype", "op") or own.get(fact) else recorded(fact)


def redecide(registry: Registry, run: Run, result: Result) -> Decision:
    return decide(registry.index, run.identify(result), recorded_facts(run, result.facts))


def fits_as_far_as_recorded(result: Result, decision: Decision) -> bool:
    """Whether a failure that Skipper 0.1 stored may be the expected one.

    It has no statements for an `at` to be found in, and a `match` may quote a secret that was redacted on reading.
    """
    is_old = result.outcome == "failed" and not any(failure.statements for failure in result.failures)
    if not is_old or result.verdict == "changed_failure":
        return False
    if result.verdict == "xfailed" and any(REDACTED in it.message or HOME in it.message for it in result.failures):
        return True
    signatures = [listing.entry.signature._replace(at=None) for listing in decision.expecting]
    return all(any(fits(signature, failure) for signature in signatures) for failure in result.failures)


def declared_target(manifest: Manifest, run: Run) -> str | None:
    """The declared target that a run names. One that names none stands for none, whatever its facts."""
    return next((name for name in each_value(run.header.facts.get("target")) if name in manifest.targets), None)


def own_facts(runs: Iterable[Run], manifest: Manifest) -> dict[str, dict[str, FactValue | None]]:
    """For each test with a result, the facts that it brings to any target."""
    families = ("device", "backend", "dtype", "op", "params", *manifest.axis_params)
    return {
        result.test: {"dtype": None, "op": None} | only(result.facts or {}, families)
        for run in runs
        for result in run.results
    }


def only(facts: Mapping[str, V], families: Collection[str]) -> dict[str, V]:
    """The facts with these names, or in these families."""
    return {fact: value for fact, value in facts.items() if fact.partition(".")[0] in families}
