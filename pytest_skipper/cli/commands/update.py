"""`skipper update`."""

from typing import Annotated

import typer

from pytest_skipper.cli import project, result_files
from pytest_skipper.cli.options import DryRun, RegistryOption, Results
from skip_registry.wording import count


def update(
    results: Results = None,
    add: Annotated[bool, typer.Option("--add", help="Also list new failures.")] = False,
    accept_changed: Annotated[bool, typer.Option("--accept-changed", help="List changed failures anew.")] = False,
    prune: Annotated[bool, typer.Option("--prune", help="Replace or remove selectors that match nothing.")] = False,
    trust: Annotated[bool, typer.Option("--trust", help="Use results whatever their commit or health.")] = False,
    commit: Annotated[bool, typer.Option("--commit", help="Commit the edited files, with the evidence.")] = False,
    registry: RegistryOption = None,
    dry_run: DryRun = False,
) -> None:
    """Remove or narrow what was fixed, and triage rechecked skips."""
    from skip_registry.edits.update import Options, plan_update
    from skip_registry.results.evidence import LocalGit
    from skip_registry.store.source_history import GitSourceHistory

    options = Options(add=add, accept_changed=accept_changed, prune=prune, trust=trust)
    folder = project.locate(registry) if add else project.existing(registry)
    runs = result_files.read_all(results, folder)
    repository = None
    if commit and not dry_run:
        from skip_registry.store.repository import Repository

        repository = Repository(folder)
    with project.editing(folder) as draft:
        source_history = GitSourceHistory(draft.registry.root)
        plan = plan_update(draft.registry, runs, LocalGit(folder), options, source_history=source_history)
        before, after = draft.registry.snapshot, plan.registry.snapshot
        if repository:
            edited = [name for name in before | after if before.get(name) != after.get(name)]
            repository.require_clean([folder / name for name in edited])
        changes = project.write(folder, before, after, dry_run)
        for line in plan.summary():
            print(line)
        if repository and changes:
            committed = repository.commit([change.path for change in changes], plan.commit_message())
            print(f"Committed {committed[:12]}.")
    if not dry_run:
        print(f"Changed {count(len(changes), 'file')}." if changes else "Nothing to change.")
