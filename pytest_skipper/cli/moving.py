"""import, migrate and export."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import DryRun, RegistryOption, ResultsOption, Settings, Target, Unset, choose
from pytest_skipper.cli.pytest_settings import pytest_settings
from skip_registry.errors import SkipperError

Paths = Annotated[list[Path], typer.Argument(exists=True, help="Files or folders.")]
Action = Annotated[str | None, typer.Option(help="xfail or skip.")]
_ACTIONS = ("xfail", "skip")


def import_(
    form: Annotated[str, typer.Argument(metavar="FORMAT")],
    paths: Paths,
    settings: Settings = None,
    action: Annotated[str | None, typer.Option(help="What a text list means. Default: by its file's name.")] = None,
    into: Annotated[str, typer.Option(metavar="DIR", help="The folder, within the registry.")] = "imported",
    registry: RegistryOption = None,
    dry_run: DryRun = False,
) -> None:
    """Import legacy lists. Formats: pytorch-json, ascend-json, text, dynamo-dir, waives, python."""
    from skip_registry.facts import parse_clause
    from skip_registry.legacy.importing import FORMATS, file_items, read_lists

    form, action = choose("format", form, FORMATS), action and choose("action", action, _ACTIONS)
    if action and form != "text":
        raise SkipperError(f"--action is for text lists; {form} says what it means itself.")
    with project.editing(project.locate(registry)) as draft:
        manifest = draft.registry.manifest
        if form == "python":  # ExecuTorch's lists are by flow, and the import declares that fact if it has to.
            manifest = manifest._replace(axes={"flow": [], **manifest.axes})
        extra = parse_clause(settings or (), manifest)
        account = file_items(draft, read_lists(form, paths, draft.registry.root, extra, action), into, extra)
        draft.start()
        project.finish(draft, dry_run)
    print("\n".join(account.lines()))


def migrate(paths: Paths, registry: RegistryOption = None, dry_run: DryRun = False) -> None:
    """Move known-bug decorators into the registry."""
    from skip_registry.legacy import migrate

    strict_marks = pytest_settings((b"strict",)).strict_marks
    with project.editing(project.locate(registry)) as draft:
        migration = migrate.migrate(draft, paths, strict_marks=strict_marks)
        draft.start()
        project.finish(draft, dry_run, migration.changes)
    print("\n".join(migration.lines()))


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
    from skip_registry.findings.escaping import one_line
    from skip_registry.legacy import export

    form, action = choose("format", form or form_option, export.FORMATS), action and choose("action", action, _ACTIONS)
    loaded = project.open_registry(registry)
    # As in a run on that target, a fact that would have to be set and wasn't has no value.
    facts = {"target": None, "backend": None, "device": "cpu"} | project.chosen_facts(loaded, target, settings, unset)
    exported = export.export(loaded, form, facts, project.coverage_of(loaded, results), action)
    if output:
        output.write_text(exported.text(), "utf-8")
    else:
        sys.stdout.write(exported.text())
    for listing, why in exported.left_out.values():
        print(one_line(f"{loaded.place(listing)}: {listing.selector} is left out: {why}."), file=sys.stderr)
    raise typer.Exit(bool(exported.left_out))
