"""`skipper dashboard`."""

import datetime
from pathlib import Path
from typing import Annotated

import typer

from pytest_skipper.cli import project, result_files
from pytest_skipper.cli.options import RegistryOption, ResultsOption
from skip_registry.errors import SkipperError
from skip_registry.wording import shown


def dashboard(
    output: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")] = Path("skipper-dashboard.html"),
    results: ResultsOption = None,
    registry: RegistryOption = None,
) -> None:
    """Write one HTML page of trends, debt and tests."""
    from skip_registry.findings.report import build_report
    from skip_registry.review import dashboard
    from skip_registry.review.history import timeline as history
    from skip_registry.store.repository import Repository

    loaded = project.open_registry(registry)
    runs = result_files.read_results(results, loaded.folder, required=bool(results))
    past: history.Timeline | str
    try:
        past = history.timeline(Repository(loaded.folder))
    except SkipperError as error:
        past = str(error)
        typer.echo(f"The page has no burn-down: {past}", err=True)
    report = build_report(runs, loaded, expect_all_targets=False) if runs else None
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(dashboard.dashboard(loaded, past, report, datetime.date.today()), "utf-8", errors="replace")
    print(f"Wrote {shown(output)}.")
