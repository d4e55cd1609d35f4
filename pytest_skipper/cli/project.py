"""Finds the project's registry, and carries out an edit."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pytest_skipper.cli.pytest_settings import pytest_settings
from skip_registry.errors import SkipperError
from skip_registry.memory import without_gc
from skip_registry.model.fact import FactValue
from skip_registry.store.discovery import FOLDER, MANIFEST, has_manifest, nearest
from skip_registry.wording import shown

if TYPE_CHECKING:
    from skip_registry.edits.draft import Draft
    from skip_registry.edits.transaction import Change
    from skip_registry.model.entry import Entry
    from skip_registry.store.registry import Registry
    from skip_registry.store.snapshot import Snapshot


def locate(named: Path | None) -> Path:
    """Where the registry is or, if there is none, where it would be started."""
    folder = named or pytest_settings().registry or nearest(Path.cwd()) or Path(FOLDER)
    return Path(os.path.abspath(folder.parent if folder.name == MANIFEST else folder))


def existing(named: Path | None) -> Path:
    from skip_registry.store.snapshot import require_manifest

    return require_manifest(locate(named))


def open_registry(named: Path | None) -> Registry:
    from skip_registry.store.loader import load

    return load(existing(named))


@contextmanager
def editing(folder: Path) -> Iterator[Draft]:
    """A draft of the registry, which no other command can change until the block ends."""
    from skip_registry.edits.draft import Draft
    from skip_registry.edits.transaction import exclusive
    from skip_registry.store.loader import load
    from skip_registry.store.snapshot import is_registry_file

    with exclusive(folder), without_gc():
        if not has_manifest(folder) and folder.is_dir():
            strays = [path for path in folder.rglob("*") if is_registry_file(path.relative_to(folder).as_posix())]
            if strays:  # A manifest would make them part of the registry, so they have to be valid.
                raise SkipperError(f"{shown(strays[0])} is in a folder with no {MANIFEST}. Run `skipper init` first.")
        yield Draft(load(folder))


def finish(draft: Draft, dry_run: bool, sources: Sequence[Change] = (), *, merge: bool = False) -> list[Change]:
    """Check the draft and write it, with any changes to the tests' source. What it lists can `merge` with the rest."""
    from skip_registry.edits.merging import merged_snapshot

    after = merged_snapshot(draft) if merge else draft.checked_snapshot()
    return write(draft.registry.folder, draft.registry.snapshot, after, dry_run, sources)


def write(
    folder: Path, before: Snapshot, after: Snapshot, dry_run: bool, sources: Sequence[Change] = ()
) -> list[Change]:
    from skip_registry.edits import transaction

    changes = [*transaction.changes_between(folder, before, after), *sources]
    if not dry_run:
        transaction.write(folder, changes)
    elif changes:
        print(transaction.unified_diff(changes))
    return changes


def named_entries(registry: Registry, references: Sequence[str] | None) -> list[Entry]:
    """The entries that ENTRY arguments stand for, in the registry's order."""
    from skip_registry.store.entry_reference import find_entries

    numbers = set()
    for reference in references or ():
        numbers |= {entry.number for entry in find_entries(reference, registry.entries, registry.folder)}
    return [registry.entries[number] for number in sorted(numbers)]


def chosen_facts(
    registry: Registry, target: str | None, settings: list[str] | None, unset: list[str] | None
) -> dict[str, FactValue | None]:
    """The facts that --target, --set and --unset give."""
    from skip_registry.model.target import target_facts

    return {**target_facts(registry.manifest, target, settings or ()), **dict.fromkeys(unset or ())}
