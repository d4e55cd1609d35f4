"""The command that takes a test which now passes off the list, for the machine that it passed on and no other."""

import shlex

from pytest_skipper.runtime.case import Case
from skip_registry.model.condition import questions
from skip_registry.model.fact import DEFAULTS, fact_named, show_value
from skip_registry.model.selector import Selector


def removal_command(case: Case) -> str:
    registry = case.registry
    command = ["skipper", "remove", Selector.of(case.test).text]
    target = registry.facts.get("target")
    fixed_by_target: dict[str, object] = {}
    if target:
        command += ["--target", show_value(target)]
        fixed_by_target = {**registry.compiled.manifest.targets.get(show_value(target), {}), "target": target}
    for name in _deciding_facts(case):
        value = case.fact(name)
        if value is None:
            command += ["--unset", name]
        elif value != fixed_by_target.get(name):
            command += ["--set", f"{name}={show_value(value)}"]
    if registry.needs_naming:
        command += ["--registry", registry.shown_folder]
    return shlex.join(command)


def _deciding_facts(case: Case) -> list[str]:
    """The facts of this machine that made entries apply to the test, or kept others that name it from applying."""
    names: list[str] = []
    for listing in case.decision.applied:
        for clause in listing.entry.conditions:
            names += [name for name, _ in questions(clause) if _is_known(case, name)]
    for _, obstacles in case.decision.unmet:
        names += obstacles
    # A test has its dtype and its parameters on every machine.
    return [name for name in dict.fromkeys(names) if fact_named(name).is_per_run and not _is_redacted(case, name)]


def _is_redacted(case: Case, name: str) -> bool:
    return name.startswith("env.") and case.fact(name) != case.registry.machine.fact(name)


def _is_known(case: Case, name: str) -> bool:
    """A fact that the decision didn't ask for played no part in it."""
    return name in case.facts or name in case.registry.facts or name in DEFAULTS
