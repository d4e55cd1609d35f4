"""`skipper lint`."""

from __future__ import annotations

import datetime
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from pytest_skipper.cli import project, result_files
from pytest_skipper.cli.options import DryRun, Format, RegistryOption, ResultsOption, choose
from pytest_skipper.cli.pytest_settings import collection_rules
from skip_registry.errors import InvalidInput
from skip_registry.memory import without_gc
from skip_registry.wording import count

if TYPE_CHECKING:
    from skip_registry.analysis.source import Sources
    from skip_registry.findings.lint.context import Base
    from skip_registry.findings.lint.rule import LintReport
    from skip_registry.results.evidence import Evidence
    from skip_registry.store.registry import Registry


@without_gc()
def lint(
    fix: Annotated[bool, typer.Option("--fix", help="Make the changes that alter no decision.")] = False,
    results: ResultsOption = None,
    base: Annotated[
        str | None, typer.Option(metavar="REV", help="Hold only what is new since REV to the policy.")
    ] = None,
    forbid_decorators: Annotated[bool, typer.Option("--forbid-decorators", help="Refuse ad-hoc skips.")] = False,
    form: Format = "text",
    registry: RegistryOption = None,
    dry_run: DryRun = False,
) -> None:
    """Check the registry. Formats: text, json, github, sarif."""
    from skip_registry.findings.lint.formats.renderers import RENDERERS
    from skip_registry.findings.lint.runner import report_invalid
    from skip_registry.store.loader import load

    render = RENDERERS[choose("format", form, RENDERERS)]
    folder = project.existing(registry)
    linter = _Linter(results, base, forbid_decorators)
    try:
        loaded = load(folder)
    except InvalidInput as error:
        print(render(report_invalid(error)))
        raise typer.Exit(1) from None

    report = linter.check(loaded)
    if fix and report.fixable:
        _fix(folder, dry_run)
        if not dry_run:
            report = linter.check(load(folder))
    print(render(report))
    raise typer.Exit(1 if report.errors else 0)


class _Linter(NamedTuple):
    results: list[Path] | None = None
    base: str | None = None
    forbid_decorators: bool = False

    def check(self, registry: Registry) -> LintReport:
        from skip_registry.analysis.source import Sources
        from skip_registry.findings.lint import runner
        from skip_registry.findings.lint.context import Context

        sources = Sources(registry.root, [collection_rules()])
        context = Context(
            registry,
            sources,
            datetime.date.today(),
            evidence=_evidence(registry, self.results, sources) if self.results else None,
            base=_base(registry, self.base) if self.base else None,
            forbid_decorators=self.forbid_decorators,
        )
        return runner.lint(context)


def _evidence(registry: Registry, results: list[Path], sources: Sources) -> Evidence:
    """The runs that don't count are named on stderr, apart from the findings."""
    from skip_registry.results.evidence import LocalGit, weigh

    runs = result_files.read_all(results, registry.folder)
    evidence = weigh(registry, runs, LocalGit(registry.folder), sources=sources)
    for set_aside in evidence.rejected:
        typer.echo(str(set_aside), err=True)
    return evidence


def _base(registry: Registry, revision: str) -> Base:
    from skip_registry.findings.lint.context import Base
    from skip_registry.store.repository import Repository

    repository = Repository(registry.folder)
    named_by_ci = os.environ.get("GITHUB_REPOSITORY")
    return Base(
        repository.registry(revision, registry),
        repository.reader(revision, registry.root),
        repository.messages_since(revision),
        {named_by_ci.lower()} if named_by_ci else repository.remote_names(),
    )


def _fix(folder: Path, dry_run: bool) -> None:
    """The registry is checked again under the lock, as it may have changed. No fix depends on results or on a base."""
    from skip_registry.edits.merging import merge_all

    with project.editing(folder) as draft:
        report = _Linter().check(draft.registry)
        pointless = {it.listing.key: it.listing for it in report.fixable if it.fix == "drop" and it.listing}
        for listing in pointless.values():
            draft.drop(listing)
        project.write(folder, draft.registry.snapshot, merge_all(draft), dry_run)
    if pointless and not dry_run:
        typer.echo(f"Removed {count(len(pointless), 'selector')} that made no difference.", err=True)
    merges = sum(finding.fix == "merge" for finding in report.findings)
    if merges and not dry_run:
        typer.echo(f"Merged {count(merges, 'group')} of entries that said the same.", err=True)
