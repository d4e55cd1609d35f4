"""Where a registry is, and a consistent snapshot of its files."""

import hashlib
import json
import os
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from skip_registry.errors import InvalidInput, Problem, SkipperError
from skip_registry.model.manifest import Manifest
from skip_registry.store.discovery import MANIFEST, has_manifest
from skip_registry.wording import shown

JOURNAL = ".skipper-journal"
MAX_FILE_BYTES = 128 << 20

#: The content of each registry file, by its path within the folder.
Snapshot = dict[str, bytes]


def is_registry_file(name: str) -> bool:
    """Whether a path within the folder belongs to the registry. Hidden files and folders don't."""
    return name.lower().endswith((".yaml", ".yml")) and not name.startswith(".") and "/." not in name


def require_manifest(folder: Path) -> Path:
    """The folder, if it is a registry."""
    if not has_manifest(folder):
        manifest = shown(folder / MANIFEST)
        raise SkipperError(f"there is no registry: {manifest} doesn't exist. `skipper init` starts one.")
    return folder


def staged(path: Path) -> Path:
    """Where an edit keeps a file's next content until all of its files are ready."""
    path = path.resolve()
    return path.with_name(f".{path.name}.skipper-new")


def journalled(folder: Path) -> dict[str, str | None]:
    """The files of an edit that is decided but not finished, each with the digest of the content it replaces."""
    try:
        return dict(json.loads((folder / JOURNAL).read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (ValueError, TypeError):
        raise SkipperError(f"{shown(folder / JOURNAL)} is damaged. Delete it, and check the last edit.") from None


def checksum(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None


def read_snapshot(folder: Path) -> Snapshot:
    """The registry's files, from before an edit or after it but never from halfway.

    Without a manifest there is no registry, and whatever else the folder holds is left alone.
    """
    if not has_manifest(folder) and MANIFEST not in journalled(folder):
        return {}
    while True:
        before = _EditState.of(folder)
        pending = before.pending(folder)
        try:
            snapshot = _read_files(folder, pending)
        except FileNotFoundError:
            if _EditState.of(folder) == before and before.pending(folder) == pending:
                raise
            continue  # An edit moved the file while we were reading.
        if _EditState.of(folder) == before:
            return snapshot


class _EditState(NamedTuple):
    """Differs after any edit has begun or ended, as making or removing its journal changes the folder's time."""

    folder_time: int
    journal: dict[str, str | None]

    @classmethod
    def of(cls, folder: Path) -> "_EditState":
        return cls(folder.stat().st_mtime_ns, journalled(folder))

    def pending(self, folder: Path) -> set[str]:
        """The files whose new content is still staged."""
        return {name for name, replaced in self.journal.items() if checksum(folder / name) == replaced}


def _read_files(folder: Path, pending: set[str]) -> Snapshot:
    snapshot = {}
    for name in sorted({*file_names(folder), *filter(is_registry_file, pending)}):
        if name not in pending:
            snapshot[name] = read_limited(folder / name)
        elif content := read_limited(staged(folder / name)):  # Staging no content deletes a file.
            snapshot[name] = content
    return snapshot


def file_names(folder: Path) -> list[str]:
    return sorted(filter(is_registry_file, _walk(folder)))


def _walk(folder: Path) -> list[str]:
    """The files below a folder, outside hidden folders. Links are followed, but no folder is entered twice."""

    def refuse(error: OSError) -> None:
        raise error

    names, seen = [], set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = os.path.realpath(parent)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        prefix = Path(parent).relative_to(folder).as_posix()
        names += files if prefix == "." else [f"{prefix}/{name}" for name in files]
    return names


def read_limited(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InvalidInput([Problem(shown(path), 1, f"the file is over {MAX_FILE_BYTES >> 20} MiB.\nSplit it.")])
    return path.read_bytes()


def digest(snapshot: Snapshot) -> str:
    hasher = hashlib.sha256()
    for name, content in snapshot.items():
        hasher.update(b"%a %d\n" % (name, len(content)))
        hasher.update(content)
    return hasher.hexdigest()


def find_root(folder: Path, manifest: Manifest) -> Path:
    """The folder that selectors' paths start from. A package is located without being imported."""
    if manifest.package is None:
        return Path(os.path.normpath(folder / manifest.root)).resolve()
    top, *inner = manifest.package.split(".")
    spec = find_spec(top)
    for location in (spec and spec.submodule_search_locations) or ():
        if (root := Path(location, *inner)).is_dir():
            return root.resolve()
    raise SkipperError(f"{shown(folder / MANIFEST)}: the package {manifest.package!r} is not installed.")
