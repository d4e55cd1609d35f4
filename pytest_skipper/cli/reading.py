"""list, explain and lint."""

import datetime
from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import DryRun, Format, RegistryOption, ResultsOption, Settings, Target, Unset, choose
from skip_registry.errors import InvalidInput, count


def list_(
    pattern: Annotated[str | None, typer.Argument(help="A selector. Default: everything.")] = None,
    target: Target = None,
    settings: Settings = None,
    unset: Unset = None,
    action: Annotated[str | None, typer.Option(help="xfail or skip.")] = None,
    cause: Annotated[str | None, typer.Option(help="Only entries with this cause.")] = None,
    owner: Annotated[str | None, typer.Option(help="Only entries with this owner.")] = None,
    form: Format = "text",
    registry: RegistryOption = None,
) -> None:
    """List what is disabled, as text or json."""
    from skip_registry.entries import CAUSES
    from skip_registry.findings import listing
    from skip_registry.static import inside

    form = choose("format", form, ("text", "json"))
    action, cause = action and choose("action", action, ("xfail", "skip")), cause and choose("cause", cause, CAUSES)
    loaded = project.open_registry(registry)
    listings = loaded.listings
    if pattern:
        selector = project.parse_test(pattern, loaded.root)
        wider = loaded.index.matching(project.identify(loaded, selector)[0])
        named = set(map(id, [*inside(selector, listings), *wider]))
        listings = [it for it in listings if id(it) in named]
    facts = project.chosen_facts(loaded, target, settings, unset)
    rows = listing.rows(loaded, listings, facts, {"action": action, "cause": cause, "owner": owner})
    print(listing.as_json(rows) if form == "json" else listing.as_text(rows, narrowed=bool(facts)), end="")


def explain(
    test: Annotated[str, typer.Argument(help="A test's id.")],
    target: Target = None,
    settings: Settings = None,
    unset: Unset = None,
    registry: RegistryOption = None,
) -> None:
    """Say which entries apply to a test on each target, and why."""
    from skip_registry.findings import explain

    loaded = project.open_registry(registry)
    selector = project.parse_test(test, loaded.root)
    names = [target] if target or not loaded.manifest.targets else loaded.manifest.targets
    targets = {
        name or " ".join(settings or ()) or "any target": project.chosen_facts(loaded, name, settings, unset)
        for name in names
    }
    print("\n".join(explain.explain(loaded, selector, *project.identify(loaded, selector), targets)))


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
    from skip_registry.findings.lint import output, runner
    from skip_registry.findings.lint.core import Context, Finding
    from skip_registry.format.loader import Registry, load
    from skip_registry.source import Sources

    render = output.RENDERERS[choose("format", form, output.RENDERERS)]
    folder = project.existing(registry)

    def check(loaded: Registry) -> list[Finding]:
        context = Context(loaded, Sources(loaded.root), datetime.date.today(), project.coverage_of(loaded, results))
        context.forbid_decorators = forbid_decorators
        if base:
            from skip_registry.repository import Repository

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
