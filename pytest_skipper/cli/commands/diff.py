"""`skipper diff`."""

from typing import Annotated

import typer

from pytest_skipper.cli import project, result_files
from pytest_skipper.cli.options import Format, RegistryOption, ResultsOption, choose
from skip_registry.memory import without_gc


def diff(
    revision: Annotated[str, typer.Argument(metavar="REV", help="What to compare the work tree with.")] = "HEAD",
    results: ResultsOption = None,
    form: Format = "text",
    registry: RegistryOption = None,
) -> None:
    """Show what a change does to each target. Formats: text, json, markdown."""
    from skip_registry.review.diff import changes, formats
    from skip_registry.store.repository import Repository

    render = formats.RENDERERS[choose("format", form, formats.RENDERERS)]
    with without_gc():
        new = project.open_registry(registry)
        old = Repository(new.folder).registry(revision, new)
        print(render(changes.diff(old, new, result_files.coverage_of(new, results))))
