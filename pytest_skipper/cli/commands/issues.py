"""`skipper issues`."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pytest_skipper.cli import github, project, result_files
from pytest_skipper.cli.options import Format, RegistryOption, Results, choose
from skip_registry.errors import SkipperError

if TYPE_CHECKING:
    from skip_registry.edits.draft import Draft
    from skip_registry.results.evidence import Evidence
    from skip_registry.store.registry import Registry
    from skip_registry.tracker.client import Client
    from skip_registry.tracker.untracked import Untracked

#: GitHub allows 80 new issues a minute, and 500 an hour.
_MOST_FILED = 100


def issues(
    results: Results = None,
    file: Annotated[bool, typer.Option("--file", help="Open issues for the largest causes with none.")] = False,
    limit: Annotated[int, typer.Option(min=1, max=_MOST_FILED, metavar="N", help="How many --file opens.")] = 5,
    close: Annotated[bool, typer.Option("--close", help="Close the fixed issues that --file opened.")] = False,
    branch: Annotated[
        list[str] | None, typer.Option(metavar="REV", help="--close spares the issues that it cites. Repeatable.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what --file and --close would do.")] = False,
    form: Format = "text",
    registry: RegistryOption = None,
) -> None:
    """Compare the registry with its GitHub issues. Formats: text, markdown, json."""
    if branch and not close:
        raise SkipperError("--branch only says what --close is to spare.")
    folder = project.existing(registry)
    with github.connect(folder) as client, project.editing(folder) as draft:
        from skip_registry.results.evidence import LocalGit
        from skip_registry.tracker.closing import close_issues
        from skip_registry.tracker.comparison import compare
        from skip_registry.tracker.formats import RENDERERS
        from skip_registry.tracker.stamp import home_of, own_issues

        render = RENDERERS[choose("format", form, RENDERERS)]
        git = LocalGit(folder)
        # An edit that isn't committed may yet be thrown away, so the last commit always has a say.
        revisions = ["HEAD"] if close and git.head else []
        branches = _registries_on([*revisions, *(branch or ())], draft.registry)
        evidence = _evidence(draft.registry, results)
        own = []
        if file or close or client.server.repository:
            own = own_issues(client, home_of(draft.registry, git), thoroughly=file or close)
        comparison = compare(draft.registry, evidence, git, client, own)
        print(render(comparison), flush=True)

        # What is done goes after the comparison, where it can't spoil a page or JSON.
        with redirect_stdout(sys.stdout if form.lower() == "text" else sys.stderr):
            if file:
                _file(comparison.untracked[:limit], client, draft, dry_run)
            if close:
                _print(close_issues(comparison.closable, branches, client, commit=git.head, dry_run=dry_run))
    raise typer.Exit(1 if comparison.closed_but_listed else 0)


def _registries_on(branches: list[str], present: Registry) -> dict[str, Registry]:
    from skip_registry.store.repository import Repository

    return {name: Repository(present.folder).registry(name, present) for name in branches}


def _evidence(registry: Registry, results: list[Path] | None) -> Evidence | None:
    evidence = result_files.evidence_of(registry, results, required=bool(results))
    for note in evidence.rejected:
        print(note, file=sys.stderr)
    return evidence if evidence.runs else None


def _file(causes: list[Untracked], client: Client, draft: Draft, dry_run: bool) -> None:
    from skip_registry.tracker.opening import open_issues

    try:
        _print(open_issues(causes, client, draft, dry_run=dry_run))
    finally:  # The issues that were opened are cited, even if a later one fails.
        project.finish(draft, dry_run)


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(line, flush=True)
