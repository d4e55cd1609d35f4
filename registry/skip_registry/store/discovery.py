"""Finds a project's registry. Every pytest run loads this module, so it imports next to nothing."""

import os
from pathlib import Path

FOLDER = "skiplists"
MANIFEST = "skipper.yaml"


def has_manifest(folder: Path) -> bool:
    return os.path.isfile(os.path.join(folder, MANIFEST))


def nearest(start: Path) -> Path | None:
    """The closest `skiplists/` with a manifest, in or above a folder."""
    for parent in (start, *start.parents):
        if has_manifest(parent / FOLDER):
            return parent / FOLDER
    return None
