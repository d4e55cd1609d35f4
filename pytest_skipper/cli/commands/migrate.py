"""`skipper migrate`."""

from pytest_skipper.cli import project
from pytest_skipper.cli.legacy_options import marks_are_strict
from pytest_skipper.cli.options import DryRun, Paths, RegistryOption


def migrate(paths: Paths, registry: RegistryOption = None, dry_run: DryRun = False) -> None:
    """Move known-bug decorators into the registry."""
    from skip_registry.legacy import migrating

    strict_marks = marks_are_strict()
    with project.editing(project.locate(registry)) as draft:
        migration = migrating.migrate(draft, paths, strict_marks=strict_marks)
        draft.start()
        project.finish(draft, dry_run, migration.changes)
    print("\n".join(migration.summary()))
