"""`skipper export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pytest_skipper.cli import project, result_files
from pytest_skipper.cli.options import RegistryOption, ResultsOption, Settings, Target, Unset, choose


def export(
    form: Annotated[str | None, typer.Argument(metavar="FORMAT", help="pytorch-json or text.")] = None,
    form_option: Annotated[str, typer.Option("--format", hidden=True)] = "text",
    target: Target = None,
    settings: Settings = None,
    unset: Unset = None,
    results: ResultsOption = None,
    action: Annotated[str | None, typer.Option(help="Only xfails, or only skips. Default: both.")] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Default: standard output.")] = None,
    registry: RegistryOption = None,
) -> None:
    """Write one target's decisions as a legacy list. Exits 1 if an entry had to be left out."""
    from skip_registry.escaping import one_line
    from skip_registry.legacy import export

    form, action = (
        choose("format", form or form_option, export.FORMATS),
        action and choose("action", action, ("xfail", "skip")),
    )
    loaded = project.open_registry(registry)
    # As in a run on that target, a fact that would have to be set and wasn't has no value.
    facts = {"target": None, "backend": None, "device": "cpu"} | project.chosen_facts(loaded, target, settings, unset)
    exported = export.export(loaded, form, facts, result_files.coverage_of(loaded, results), action)
    if output:
        output.write_text(exported.text(), "utf-8")
    else:
        sys.stdout.write(exported.text())
    for listing, why in exported.left_out.values():
        print(one_line(f"{loaded.location(listing)}: {listing.selector} is left out: {why}."), file=sys.stderr)
    raise typer.Exit(bool(exported.left_out))
