"""Remembers a registry's digest, so that a warm start needn't read its files. Like git's index, it goes by `stat`."""

import contextlib
import hashlib
import os
import time
from pathlib import Path

from skip_registry.store.snapshot import file_names, journalled

#: A file that changed this recently could change again and keep its times, as clocks for files are coarse.
_SETTLING_NANOSECONDS = 2 * 10**9


class RememberedDigest:
    """Make it before reading the registry's files, so that an edit which comes in between isn't taken for them."""

    def __init__(self, folder: Path, path: Path) -> None:
        self._path = path
        self._stamp = _stamp(folder)

    def recall(self) -> str | None:
        """The digest, if the files are the very same as when it was remembered."""
        try:
            stamp, digest, end = self._path.read_text("ascii").split()
        except (OSError, ValueError):
            return None
        return digest if (stamp, end) == (self._stamp, "end") else None

    def remember(self, digest: str) -> None:
        if self._stamp:
            with contextlib.suppress(OSError):
                self._path.write_text(f"{self._stamp} {digest} end", "ascii")


def _stamp(folder: Path) -> str | None:
    """Changes when any file is written, replaced, added or removed. None if that can't be relied on just now."""
    settled_before = time.time_ns() - _SETTLING_NANOSECONDS
    hasher = hashlib.sha256()
    try:
        if journalled(folder):
            return None
        for name in file_names(folder):
            status = os.stat(os.path.join(folder, name))
            # No program can set the time of the last change back, as it can that of the last modification.
            if max(status.st_mtime_ns, status.st_ctime_ns) > settled_before:
                return None
            hasher.update(ascii((name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode())
    except OSError:
        return None
    return hasher.hexdigest()
