"""`skipper history`."""

from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import Format, RegistryOption, choose


def history(
    test: Annotated[str | None, typer.Argument(help="A test's id. Default: counts over time.")] = None,
    form: Format = "text",
    registry: RegistryOption = None,
) -> None:
    """Say when a test was disabled, or give counts over time. Formats: text, json."""
    from pytest_skipper.cli import named_tests
    from pytest_skipper.cli.progress import progress
    from skip_registry.review.history import formats
    from skip_registry.review.history.events import events
    from skip_registry.review.history.timeline import timeline
    from skip_registry.store.repository import Repository

    render = formats.RENDERERS[choose("format", form, formats.RENDERERS)]
    repository = Repository(project.existing(registry))
    if test:
        loaded = project.open_registry(registry)
        selector = named_tests.parse_selector(test, loaded.root)
        identity = named_tests.identify(loaded, selector).test
        print(render(events(repository, selector, identity)) or "No commit lists that test.")
    else:
        with progress("Reading the registry's commits") as on_progress:
            points = timeline(repository, on_progress).points
        print(render(points) or "The registry hasn't been committed yet.")
