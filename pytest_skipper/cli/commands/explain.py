"""`skipper explain`."""

from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import RegistryOption, Settings, Target, Unset


def explain(
    test: Annotated[str, typer.Argument(help="A test's id.")],
    target: Target = None,
    settings: Settings = None,
    unset: Unset = None,
    registry: RegistryOption = None,
) -> None:
    """Say which entries apply to a test on each target, and why."""
    from skip_registry.findings import explain

    loaded = project.open_registry(registry)
    selector = project.parse_test(test, loaded.root)
    names = [target] if target or not loaded.manifest.targets else loaded.manifest.targets
    targets = {
        name or " ".join(settings or ()) or "any target": project.chosen_facts(loaded, name, settings, unset)
        for name in names
    }
    print("\n".join(explain.explain(loaded, selector, *project.identify(loaded, selector), targets)))
