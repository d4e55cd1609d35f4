"""report, run and update: from runs to findings to edits."""

from pathlib import Path
from typing import Annotated

import typer

from pytest_skipper.cli import project
from pytest_skipper.cli.options import DryRun, Format, RegistryOption, Results, Settings, Target, choose
from skip_registry.discovery import has_manifest
from skip_registry.errors import count
from skip_registry.memory import without_gc


def report(results: Results = None, form: Format = "text", registry: RegistryOption = None) -> None:
    """Say what changed: fixes, new and changed failures, fallbacks. Formats: text, json, markdown."""
    from skip_registry.findings.report import build_report
    from skip_registry.findings.report_text import RENDERERS
    from skip_registry.format.loader import load

    render = RENDERERS[choose("format", form, RENDERERS)]
    folder = project.existing(registry) if registry else project.locate(None)
    with without_gc():
        runs = project.read_results(results, folder)
        built = build_report(runs, load(folder) if has_manifest(folder) else None, expect_all_targets=bool(results))
        del runs  # Or the collector's first pass goes over every result.
    print(render(built))
    raise typer.Exit(not built.is_clean)


def run(
    pytest_args: Annotated[list[str] | None, typer.Argument(help="Arguments for pytest, after --.")] = None,
    skipped: Annotated[bool, typer.Option("--skipped", help="Run only skips for crash, hang or untriaged.")] = False,
    cause: Annotated[list[str] | None, typer.Option(help="Run only the skips with this cause. Repeatable.")] = None,
    repeat: Annotated[int, typer.Option(min=1, metavar="N", help="Run N times, each in new processes.")] = 1,
    timeout: Annotated[float, typer.Option(min=0.1, max=1e6, metavar="S", help="Seconds until a test has hung.")] = 600,
    results: Annotated[Path | None, typer.Option(metavar="DIR", help="Also write the results here.")] = None,
    target: Target = None,
    settings: Settings = None,
    registry: RegistryOption = None,
) -> None:
    """Run pytest so that a crash or a hang is one test's result."""
    from pytest_skipper.cli.launcher import launch
    from skip_registry.entries import CAUSES

    causes = [choose("cause", it, CAUSES) for it in cause or ()] or (["crash", "hang", "untriaged"] if skipped else [])
    given = {"results": results, "target": target, "registry": registry}
    options = [f"--skipper-{name}={value}" for name, value in given.items() if value]
    options += [f"--skipper-set={setting}" for setting in settings or ()]
    raise typer.Exit(launch([*options, *(pytest_args or ())], causes, repeat, timeout))


def update(
    results: Results = None,
    add: Annotated[bool, typer.Option("--add", help="Also list new failures.")] = False,
    accept_changed: Annotated[bool, typer.Option("--accept-changed", help="Sign changed failures anew.")] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Replace or remove selectors that match nothing.")] = False,
    commit: Annotated[bool, typer.Option("--commit", help="Commit the edited files, with the evidence.")] = False,
    registry: RegistryOption = None,
    dry_run: DryRun = False,
) -> None:
    """Remove or narrow what was fixed, and triage rechecked skips."""
    from skip_registry.edits.update.updating import commit_message, plan_update, summary

    folder = project.locate(registry) if add else project.existing(registry)
    runs = project.read_results(results, folder)
    repository = None
    if commit and not dry_run:
        from skip_registry.repository import Repository

        repository = Repository(folder)
    with project.editing(folder) as draft:
        plan = plan_update(draft.registry, runs, add=add, accept_changed=accept_changed, prune=prune)
        if repository:
            before, after = draft.registry.snapshot, plan.result.snapshot
            repository.require_clean([folder / name for name in after if before.get(name) != after[name]])
        changes = project.write(folder, draft.registry.snapshot, plan.result.snapshot, dry_run)
        print("\n".join(summary(plan)))
        if repository and changes:
            committed = repository.commit([change.path for change in changes], commit_message(plan, runs))
            print(f"Committed {committed[:12]}.")
    if not dry_run:
        print(f"Changed {count(len(changes), 'file')}." if changes else "Nothing to change.")
