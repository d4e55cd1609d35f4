"""`skipper export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pytest_skipper.cli import project, result_files
from pytest_skipper.cli.legacy_options import skip_or_xfail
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
    from skip_registry.legacy import exporting

    form = choose("format", form or form_option, exporting.FORMATS)
    only = skip_or_xfail(action)
    loaded = project.open_registry(registry)
    # As in a run on that target, a fact that would have to be set and wasn't has no value.
    facts = {"target": None, "backend": None, "device": "cpu"} | project.chosen_facts(loaded, target, settings, unset)
    exported = exporting.export(loaded, form, facts, result_files.coverage_of(loaded, results), only)
    if output:
        output.write_text(exported.text, "utf-8")
    else:
        sys.stdout.buffer.write(exported.text.encode())  # The lists' tools read UTF-8, whatever the locale.
    for listing, why in exported.left_out:
        print(one_line(f"{loaded.location(listing)}: {listing.selector} is left out: {why}."), file=sys.stderr)
    for warning in exported.warnings:
        print(one_line(f"Note: {warning}."), file=sys.stderr)
    raise typer.Exit(bool(exported.left_out))
