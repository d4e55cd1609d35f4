"""`skipper update`."""

from typing import Annotated

import typer

from pytest_skipper.cli import project, result_files
from pytest_skipper.cli.options import DryRun, RegistryOption, Results
from skip_registry.wording import count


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
    runs = result_files.read_results(results, folder)
    repository = None
    if commit and not dry_run:
        from skip_registry.store.repository import Repository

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
