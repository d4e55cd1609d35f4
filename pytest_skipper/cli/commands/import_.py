"""`skipper import`."""

import sys
from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.legacy_options import marks_are_strict, skip_or_xfail
from pytest_skipper.cli.options import DryRun, RegistryOption, Settings, choose
from skip_registry.errors import SkipperError

_Action = Annotated[str | None, typer.Option(help="xfail or skip. Default: by the name of the file or dict.")]
_Strict = Annotated[
    bool | None,
    typer.Option("--strict/--no-strict", help="Whether the list's xfails are strict. Default: pytest's xfail_strict."),
]
_Substrings = Annotated[bool, typer.Option("--substrings", help="A text list's lines may be any part of an id.")]
_Into = Annotated[str, typer.Option(metavar="DIR", help="The folder, within the registry.")]


def import_(
    form: Annotated[str, typer.Argument(metavar="FORMAT")],
    arguments: Annotated[list[str], typer.Argument(metavar="PATHS...", help="Files or folders.")],
    settings: Settings = None,
    action: _Action = None,
    strict: _Strict = None,
    substrings: _Substrings = False,
    into: _Into = "imported",
    registry: RegistryOption = None,
    dry_run: DryRun = False,
) -> None:
    """Import legacy lists. Formats: pytorch-json, ascend-json, text, nodeid-map, dynamo-dir, waives, python, junit."""
    from skip_registry.legacy.importing import FLOW, import_lines
    from skip_registry.legacy.request import Request
    from skip_registry.legacy.sources import SOURCES
    from skip_registry.model.target import parse_clause

    form = choose("format", form, SOURCES)
    source = SOURCES[form]
    given = {"--action": action is not None, "--strict": strict is not None, "--substrings": substrings}
    for option, is_given in given.items():
        if is_given and option not in source.options:
            raise SkipperError(f"{option} doesn't apply to {form}, which says what it means itself.")

    with project.editing(project.locate(registry)) as draft:
        manifest = draft.registry.manifest
        request = Request(
            arguments,
            draft.registry.root,
            settings=parse_clause(settings or (), manifest._replace(axes={FLOW: [], **manifest.axes})),
            action=skip_or_xfail(action),
            strict=strict,
            substrings=substrings,
            marks_are_strict=marks_are_strict,
        )
        account = import_lines(draft, source.read(request), into, request.settings)
        if account.is_empty:
            print("\n".join(account.summary()), file=sys.stderr)
            raise SkipperError(f"nothing was imported: no test was found to list. Is this a {form} list?")
        draft.start()
        project.finish(draft, dry_run, merge=True)
    print("\n".join(account.summary()))
