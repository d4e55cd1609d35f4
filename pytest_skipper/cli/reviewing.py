"""diff, history and dashboard."""

import datetime
from pathlib import Path
from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import Format, RegistryOption, ResultsOption, choose
from skip_registry.errors import SkipperError, shown
from skip_registry.memory import without_gc


def diff(
    revision: Annotated[str, typer.Argument(metavar="REV", help="What to compare the work tree with.")] = "HEAD",
    results: ResultsOption = None,
    form: Format = "text",
    registry: RegistryOption = None,
) -> None:
    """Show what a change does to each target. Formats: text, json, markdown."""
    from skip_registry.repository import Repository
    from skip_registry.review import diff, diff_text

    render = diff_text.RENDERERS[choose("format", form, diff_text.RENDERERS)]
    with without_gc():
        new = project.open_registry(registry)
        print(render(diff.diff(Repository(new.folder).registry(revision), new, project.coverage_of(new, results))))


def history(
    test: Annotated[str | None, typer.Argument(help="A test's id. Default: counts over time.")] = None,
    form: Format = "text",
    registry: RegistryOption = None,
) -> None:
    """Say when a test was disabled, or give counts over time. Formats: text, json."""
    from skip_registry.repository import Repository
    from skip_registry.review import history, history_text

    render = history_text.RENDERERS[choose("format", form, history_text.RENDERERS)]
    loaded = project.open_registry(registry)
    repository = Repository(loaded.folder)
    if test:
        selector = project.parse_test(test, loaded.root)
        events = history.events(repository, selector, project.identify(loaded, selector)[0])
        print(render(events) or "No commit lists that test.")
    else:
        print(render(history.timeline(repository).counts) or "The registry hasn't been committed yet.")


def dashboard(
    output: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")] = Path("skipper-dashboard.html"),
    results: ResultsOption = None,
    registry: RegistryOption = None,
) -> None:
    """Write one HTML page of trends, debt and tests."""
    from skip_registry.findings.report import build_report
    from skip_registry.repository import Repository
    from skip_registry.review import dashboard, history

    loaded = project.open_registry(registry)
    runs = project.read_results(results, loaded.folder, required=bool(results))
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
