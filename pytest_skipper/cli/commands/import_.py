"""`skipper import`."""

from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import DryRun, Paths, RegistryOption, Settings, choose
from skip_registry.errors import SkipperError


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
    from skip_registry.legacy.importing import FORMATS, file_items, read_lists
    from skip_registry.model.target import parse_clause

    form, action = choose("format", form, FORMATS), action and choose("action", action, ("xfail", "skip"))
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
