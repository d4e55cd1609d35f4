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
    #: None if the file is new.
    before: bytes | None
    #: Empty if the file is to be deleted.
    after: bytes


def changes_between(folder: Path, before: Mapping[str, bytes], after: Snapshot) -> list[Change]:
    contents = dict.fromkeys(before, b"") | after
    return [Change(folder / name, before.get(name), new) for name, new in contents.items() if before.get(name) != new]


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
    """Make the changes, whose files may lie outside the registry's folder. The caller holds the registry."""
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
    """Carry out the journal's edit, if there is one. It is safe to be killed at any point, and to run again."""
    for name, replaced in journalled(folder).items():
        path = Path(os.path.normpath(folder / name))
        new = staged(path)
        # Otherwise this file is done, or a person has edited it since and their work wins.
        if checksum(path) == replaced and new.exists():
            if new.stat().st_size:
                new.replace(path.resolve())
            else:
                path.unlink()
        new.unlink(missing_ok=True)
    (folder / JOURNAL).unlink(missing_ok=True)


def unified_diff(changes: list[Change]) -> str:
    import patiencediff  # difflib's time grows with the lines times the changes.

    diff: list[str] = []
    for path, before, after in changes:
        diff += patiencediff.unified_diff(
            _lines(before or b""),
            _lines(after),
            shown(path),
            shown(path),
            lineterm="",
            sequencematcher=patiencediff.PatienceSequenceMatcher,
        )
    return "\n".join(diff)


def _lines(content: bytes) -> list[str]:
    return content.decode(errors="replace").splitlines()
