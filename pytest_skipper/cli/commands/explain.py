"""`skipper explain`."""

from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import RegistryOption, Settings, Target, Unset


def explain(
    test: Annotated[str, typer.Argument(help="A test's id, or its name as unittest or torch prints it.")],
    target: Target = None,
    settings: Settings = None,
    unset: Unset = None,
    registry: RegistryOption = None,
) -> None:
    """Say which entries apply to a test on each target, and why."""
    from pytest_skipper.cli.named_tests import identify, parse_selector
    from skip_registry.findings.explain import explanation

    loaded = project.open_registry(registry)
    selector = parse_selector(test, loaded.root)
    names = [target] if target or not loaded.manifest.targets else loaded.manifest.targets
    targets = {}
    for name in names:
        label = name or " ".join(settings or ()) or "any target"
        targets[label] = project.chosen_facts(loaded, name, settings, unset)
    test_id, own_facts = identify(loaded, selector)
    print("\n".join(explanation(loaded, selector, test_id, own_facts, targets)))
