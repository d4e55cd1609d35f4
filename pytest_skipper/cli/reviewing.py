"""diff, history and dashboard."""

import datetime
import json
from pathlib import Path
from typing import Annotated, Any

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
    from skip_registry.findings.escaping import one_line
    from skip_registry.repository import Repository
    from skip_registry.review import history

    form = choose("format", form, ("text", "json"))
    loaded = project.open_registry(registry)
    repository = Repository(loaded.folder)
    rows: list[Any]
    if test:
        selector = project.parse_test(test, loaded.root)
        rows = history.events(repository, selector, project.identify(loaded, selector)[0])
    else:
        rows = history.timeline(repository).counts
    if form == "json":
        records = [row._asdict() for row in rows]
        for record in records:
            it = record.pop("revision")
            record.update(commit=it.commit, date=it.date.isoformat(), author=it.author, subject=it.subject)
        print(json.dumps({"history": records}, indent=2))
        return
    row: Any
    for row in rows:
        it = row.revision
        what = row.what if test else f"{row.xfails:>7,} xfails {row.skips:>7,} skips {row.untriaged:>7,} untriaged"
        print(f"{it.date:%Y-%m-%d}  {it.commit[:12]}  {what}  {one_line(f'{it.subject} ({it.author})')}")
        for entry in row.entries if test else ():
            print(f"  {one_line(entry)}")
    if not rows:
        print("No commit lists that test." if test else "The registry hasn't been committed yet.")


def dashboard(
    output: Annotated[Path, typer.Option(metavar="FILE", help="The page to write.")] = Path("skipper-dashboard.html"),
    results: ResultsOption = None,
    registry: RegistryOption = None,
) -> None:
    """Write one HTML page: burn-down, debt, what is newly passing, and a searchable table."""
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
