"""`skipper import`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from pytest_skipper.cli import github, project
from pytest_skipper.cli.legacy_options import marks_are_strict, skip_or_xfail
from pytest_skipper.cli.options import DryRun, RegistryOption, Settings, choose
from skip_registry.errors import SkipperError
from skip_registry.wording import count

_GITHUB = "github-issues"

_Action = Annotated[str | None, typer.Option(help="xfail or skip. Default: by the name of the file or dict.")]
_Strict = Annotated[
    bool | None,
    typer.Option("--strict/--no-strict", help="Whether the list's xfails are strict. Default: pytest's xfail_strict."),
]
_Substrings = Annotated[bool, typer.Option("--substrings", help="A text list's lines may be any part of an id.")]
_Labels = Annotated[list[str] | None, typer.Option(help="For github-issues: only issues with it. Repeatable.")]
_Into = Annotated[str, typer.Option(metavar="DIR", help="The folder, within the registry.")]


def import_(
    form: Annotated[str, typer.Argument(metavar="FORMAT")],
    arguments: Annotated[list[str], typer.Argument(metavar="PATHS...", help="Files or folders, or OWNER/REPO.")],
    settings: Settings = None,
    action: _Action = None,
    strict: _Strict = None,
    substrings: _Substrings = False,
    label: _Labels = None,
    into: _Into = "imported",
    registry: RegistryOption = None,
    dry_run: DryRun = False,
) -> None:
    """Import legacy lists.

    Formats: pytorch-json, ascend-json, text, nodeid-map, dynamo-dir, waives, python, junit, github-issues.
    """
    from skip_registry.legacy.importing import FLOW, import_lines
    from skip_registry.legacy.request import Request
    from skip_registry.legacy.sources import SOURCES
    from skip_registry.model.target import parse_clause

    form = choose("format", form, [*SOURCES, _GITHUB])
    options = ("--label",) if form == _GITHUB else SOURCES[form].options
    given = {"--action": action is not None, "--strict": strict is not None, "--substrings": substrings}
    given["--label"] = bool(label)
    for option, is_given in given.items():
        if is_given and option not in options:
            raise SkipperError(f"{option} doesn't apply to {form}, which says what it means itself.")
    if form == _GITHUB:
        _import_issues(arguments, label or [], settings or [], into, project.locate(registry), dry_run)
        return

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
        account = import_lines(draft, SOURCES[form].read(request), into, request.settings)
        if account.is_empty:
            print("\n".join(account.summary()), file=sys.stderr)
            raise SkipperError(f"nothing was imported: no test was found to list. Is the format really {form}?")
        draft.start()
        project.finish(draft, dry_run, merge=True)
    print("\n".join(account.summary()))


def _import_issues(
    arguments: list[str], labels: list[str], settings: list[str], into: str, folder: Path, dry_run: bool
) -> None:
    """Unlike a list, the issues may rightly name no test: all of them have been closed."""
    if len(arguments) != 1 or not labels or not all(labels):
        raise SkipperError(f"{_GITHUB} takes one OWNER/REPO, and a --label that only people with permission can set.")
    with github.connect(folder) as client:
        from skip_registry.model.target import parse_clause
        from skip_registry.tracker import mirroring
        from skip_registry.tracker.server import checked_repository

        repository = checked_repository(arguments[0])
        lines = mirroring.read_labelled(client, repository, labels)

    with project.editing(folder) as draft:
        before = draft.registry
        own_folder = f"{into}/{mirroring.folder_for(repository, labels)}"
        mirrored = mirroring.mirror(before, lines, own_folder, parse_clause(settings, before.manifest))
        project.write(folder, before.snapshot, mirrored.snapshot, dry_run)
    print("\n".join(mirrored.account.summary()))
    if mirrored.dropped:
        print(f"Dropped {count(mirrored.dropped, 'selector')} that no open issue has any longer.")
