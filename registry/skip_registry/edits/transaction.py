"""Writes an edit's files all together or not at all.

New contents are staged beside their files, so a full disk stops the edit before it begins. Renaming a journal into
place then decides it. If the process dies after that, readers see the staged contents and the next edit finishes it.
"""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from skip_registry.errors import SkipperError
from skip_registry.store.snapshot import JOURNAL, Snapshot, checksum, journalled, staged
from skip_registry.wording import shown


class Change(NamedTuple):
    path: Path
    before: bytes | None
    after: bytes


def changes_between(folder: Path, before: Mapping[str, bytes], after: Snapshot) -> list[Change]:
    return [Change(folder / name, before.get(name), new) for name, new in after.items() if before.get(name) != new]


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Hold the registry for one edit, from reading it to writing it."""
    name = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:24]
    with FileLock(Path(tempfile.gettempdir(), f"skipper-{name}.lock"), mode=0o666):
        _finish(folder)
        for leftover in folder.rglob(staged(Path("*")).name):  # From an edit that was killed before it was decided.
            leftover.unlink()
        yield


def write(folder: Path, changes: list[Change]) -> None:
    if not changes:
        return
    journal = folder / JOURNAL
    replaced = {}
    try:
        for path, before, after in changes:
            expected = None if before is None else hashlib.sha256(before).hexdigest()
            if checksum(path) != expected:
                raise SkipperError(f"{shown(path)} changed while it was being edited. Nothing was written; try again.")
            path.parent.mkdir(parents=True, exist_ok=True)
            _store(staged(path), after)
            if before is not None:
                shutil.copymode(path, staged(path))
            replaced[os.path.relpath(path, folder).replace(os.sep, "/")] = expected
        folder.mkdir(parents=True, exist_ok=True)
        _store(staged(journal), json.dumps(replaced).encode())
    except BaseException:
        for path in (journal, *(change.path for change in changes)):
            if staged(path).exists():
                staged(path).unlink()
        raise
    staged(journal).replace(journal)
    _finish(folder)


def _store(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _finish(folder: Path) -> None:
    for name, replaced in journalled(folder).items():
        path = Path(os.path.normpath(folder / name))
        if checksum(path) == replaced and staged(path).exists():
            staged(path).replace(path.resolve())
        else:  # Either this file is done, or a person has edited it since and their work wins.
            staged(path).unlink(missing_ok=True)
    (folder / JOURNAL).unlink(missing_ok=True)


def unified_diff(changes: list[Change]) -> str:
    import patiencediff  # difflib's time grows with the lines times the changes.

    def lines(content: bytes | None) -> list[str]:
        return (content or b"").decode(errors="replace").splitlines()

    return "\n".join(
        line
        for path, before, after in changes
        for line in patiencediff.unified_diff(
            lines(before),
            lines(after),
            shown(path),
            shown(path),
            lineterm="",
            sequencematcher=patiencediff.PatienceSequenceMatcher,
        )
    )
