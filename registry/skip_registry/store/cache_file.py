"""A file of numbered parts, each of which can be read and checked without the others."""

import contextlib
import json
import os
import weakref
import zlib
from itertools import accumulate
from pathlib import Path
from typing import BinaryIO


class CacheFile:
    """The first line holds the key, the second each part's offset and checksum, and the parts follow.

    A file that is missing, stale or damaged simply has no parts: a cache can cost time, but never a wrong answer.
    """

    def __init__(self, path: Path, key: str) -> None:
        self._path = path
        self._key = key
        self._start = 0
        self._offsets: list[int] = []
        self._checksums: list[int] = []
        self._file: BinaryIO | None = None
        with contextlib.suppress(OSError):
            # It stays open, so that another process can replace the file while this one goes on reading the old.
            self._file = path.open("rb")
            weakref.finalize(self, self._file.close)
            key_line = self._file.readline()
            contents = self._file.readline()
            if key_line == self._key_line(contents):
                self._start = self._file.tell()
                self._offsets, self._checksums = json.loads(contents)

    def read(self, number: int) -> bytes | None:
        if self._file is None or not self._checksums:
            return None
        start, end = self._offsets[number : number + 2]
        try:
            self._file.seek(self._start + start)
            part = self._file.read(end - start)
        except OSError:
            return None
        return part if zlib.crc32(part) == self._checksums[number] else None

    def store(self, parts: list[bytes]) -> None:
        """Replace the file in one step, as other processes may be reading it."""
        if self._file:
            self._file.close()  # Windows replaces no file that is open.
        self._checksums = []
        offsets = [0, *accumulate(map(len, parts))]
        checksums = [zlib.crc32(part) for part in parts]
        contents = json.dumps([offsets, checksums]).encode() + b"\n"
        scratch = self._path.with_suffix(f".{os.urandom(6).hex()}")
        try:
            scratch.write_bytes(b"".join([self._key_line(contents), contents, *parts]))
            scratch.replace(self._path)
        except OSError:
            with contextlib.suppress(OSError):
                scratch.unlink()

    def _key_line(self, contents: bytes) -> bytes:
        return f"{self._key} {zlib.crc32(contents)}\n".encode()
