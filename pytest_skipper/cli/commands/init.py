"""`skipper init`."""

from pathlib import Path

from pytest_skipper.cli import project
from pytest_skipper.cli.options import DryRun, RegistryOption
from pytest_skipper.cli.pytest_settings import pytest_settings
from skip_registry.store.discovery import FOLDER, MANIFEST, has_manifest
from skip_registry.wording import shown

STARTER_MANIFEST = b"""\
version: 1

# What CI runs on. Name one with `pytest --skipper-target NAME`.
# targets:
#   cpu: {device: cpu}
#   compiled: {device: cpu, backend: inductor}

# policy: {require: [issue], max_skips: 200}
"""


def init(registry: RegistryOption = None, dry_run: DryRun = False) -> None:
    """Start a registry."""
    from skip_registry.edits.transaction import exclusive

    folder = project.locate(registry or pytest_settings().registry or Path(FOLDER))
    with exclusive(folder):
        if has_manifest(folder):
            print(f"{shown(folder)} is a registry already.")
        elif project.write(folder, {}, {MANIFEST: STARTER_MANIFEST}, dry_run) and not dry_run:
            print(f"Started {shown(folder / MANIFEST)}. List a failure with `skipper add TEST --reason TEXT`.")
