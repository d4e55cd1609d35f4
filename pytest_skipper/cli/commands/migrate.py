"""`skipper migrate`."""

from pytest_skipper.cli import project
from pytest_skipper.cli.options import DryRun, Paths, RegistryOption
from pytest_skipper.cli.pytest_settings import pytest_settings


def migrate(paths: Paths, registry: RegistryOption = None, dry_run: DryRun = False) -> None:
    """Move known-bug decorators into the registry."""
    from skip_registry.legacy import migrate

    strict_marks = pytest_settings((b"strict",)).strict_marks
    with project.editing(project.locate(registry)) as draft:
        migration = migrate.migrate(draft, paths, strict_marks=strict_marks)
        draft.start()
        project.finish(draft, dry_run, migration.changes)
    print("\n".join(migration.lines()))
