"""`skipper lint`."""

import datetime
from typing import Annotated

import typer

from pytest_skipper.cli import project, result_files
from pytest_skipper.cli.options import (
    DryRun,
    Format,
    RegistryOption,
    ResultsOption,
    choose,
)
from skip_registry.errors import InvalidInput
from skip_registry.wording import count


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
    from skip_registry.analysis.source import Sources
    from skip_registry.findings.lint import output, runner
    from skip_registry.findings.lint.core import Context, Finding
    from skip_registry.store.loader import load
    from skip_registry.store.registry import Registry

    render = output.RENDERERS[choose("format", form, output.RENDERERS)]
    folder = project.existing(registry)

    def check(loaded: Registry) -> list[Finding]:
        context = Context(
            loaded, Sources(loaded.root), datetime.date.today(), result_files.coverage_of(loaded, results)
        )
        context.forbid_decorators = forbid_decorators
        if base:
            from skip_registry.store.repository import Repository

            repository = Repository(folder)
            context.base, context.base_source = repository.registry(base), repository.reader(base, loaded.root)
        return runner.lint(context)

    try:
        loaded = load(folder)
    except InvalidInput as error:
        print(render(runner.invalid(error), 0))
        raise typer.Exit(1) from None
    findings = check(loaded)
    if fix and any(finding.fix for finding in findings):
        with project.editing(folder) as draft:
            fixes = [finding.fix for finding in check(draft.registry) if finding.fix]
            for listing in fixes:
                draft.drop(listing)
            project.finish(draft, dry_run)
        if not dry_run:
            typer.echo(f"Removed {count(len(fixes), 'selector')} that made no difference.", err=True)
            findings = check(loaded := load(folder))
    print(render(findings, sum(it.entry.cause == "untriaged" and not it.excluded for it in loaded.listings)))
    raise typer.Exit(any(finding.severity == "error" for finding in findings))
