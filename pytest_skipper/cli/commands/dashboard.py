"""`skipper dashboard`."""

import datetime
from pathlib import Path
from typing import Annotated

import typer

from pytest_skipper.cli import project, result_files
from pytest_skipper.cli.options import RegistryOption, ResultsOption
from pytest_skipper.cli.progress import progress
from skip_registry.errors import SkipperError
from skip_registry.memory import without_gc
from skip_registry.wording import shown


def dashboard(
    output: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")] = Path("skipper-dashboard.html"),
    results: ResultsOption = None,
    registry: RegistryOption = None,
) -> None:
    """Write one HTML page of causes, support, trends and tests."""
    from skip_registry.results.evidence import LocalGit, weigh
    from skip_registry.review.dashboard import page
    from skip_registry.review.history.timeline import timeline
    from skip_registry.store.repository import Repository

    with without_gc():
        loaded = project.open_registry(registry)
        inputs = page.Inputs(loaded, datetime.date.today())
        inputs.runs = result_files.read_all(results, loaded.folder, required=bool(results))
        if inputs.runs:
            inputs.evidence = weigh(loaded, inputs.runs, LocalGit(loaded.folder))
        try:
            with progress("Reading the registry's commits") as on_progress:
                inputs.history = timeline(Repository(loaded.folder), on_progress)
        except SkipperError as error:
            inputs.why_no_history = f"There is no history: {error}"
            typer.echo(f"The page has no burn-down: {error}", err=True)
        content = page.dashboard(inputs)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_bytes(content.encode(errors="replace"))
    print(f"Wrote {shown(output)}.")
