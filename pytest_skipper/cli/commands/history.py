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
    from skip_registry.review import history, history_text
    from skip_registry.store.repository import Repository

    render = history_text.RENDERERS[choose("format", form, history_text.RENDERERS)]
    loaded = project.open_registry(registry)
    repository = Repository(loaded.folder)
    if test:
        selector = project.parse_test(test, loaded.root)
        events = history.events(repository, selector, project.identify(loaded, selector)[0])
        print(render(events) or "No commit lists that test.")
    else:
        print(render(history.timeline(repository).counts) or "The registry hasn't been committed yet.")
