"""The compiled index on disk, which lets a warm start skip YAML and pydantic.

The file is keyed by the registry's content and by the code that compiled it. It holds parts of JSON: the manifest, the
buckets of the index's table, and the entries. A run reads only the parts that it asks for, and checks each of them.
"""

import contextlib
import json
import os
import zlib
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from skip_registry.memory import without_gc
from skip_registry.model.entry import Entry
from skip_registry.model.manifest import Manifest, Policy
from skip_registry.model.signature import Signature, Tolerance
from skip_registry.store.index import Index, build_table, from_row, to_row
from skip_registry.store.snapshot import Snapshot, digest, read_snapshot

_KEYS_PER_BUCKET = 16


class Compiled(NamedTuple):
    """All that a run needs of a registry."""

    manifest: Manifest
    lookup: Index
    digest: str
    entries: int


def open_compiled(folder: Path, cache_folder: Path | None) -> Compiled:
    """The registry in the folder, from the cache as far as that is sound and current."""
    parts = _Parts(folder, cache_folder)
    (*fields, policy), buckets, entries = parts.read(0)
    bucket = cache(lambda number: parts.read(1 + number))
    entry = cache(lambda number: _entry(parts.read(1 + buckets + number)))
    index = Index(lambda key: bucket(_bucket(key, buckets)).get(key), lambda row: from_row(row, entry))
    return Compiled(Manifest._make([*fields, Policy(*policy)]), index, parts.digest, entries)


def _entry(stored: list[Any]) -> Entry:
    """JSON has made lists of the tuples in an entry's signature."""
    entry = Entry(*stored)
    raises, match, at, within, during = stored[Entry._fields.index("signature")]
    signature = Signature(tuple(raises), match, at, within and Tolerance(*within), tuple(during))
    return entry._replace(signature=signature)


class _Parts:
    """The registry's parts: from the cache file until that lacks one, and from then on freshly compiled."""

    def __init__(self, folder: Path, cache_folder: Path | None) -> None:
        self.folder, self.snapshot = folder, read_snapshot(folder)
        self.digest = digest(self.snapshot)
        name = f"index-{zlib.crc32(os.fsencode(folder)):08x}"
        self.file = _CacheFile(cache_folder / name, self.digest) if cache_folder else None
        self.compiled: list[bytes] | None = None

    def read(self, number: int) -> Any:
        if self.compiled is None:
            if self.file and (part := self.file.read(number)):
                return json.loads(part)
            self.compiled = _compile(self.folder, self.snapshot)
            if self.file:
                self.file.store(self.compiled)
        return json.loads(self.compiled[number])


class _CacheFile:
    """A stamp, a line with each part's offset and checksum, and the parts."""

    def __init__(self, path: Path, registry_digest: str) -> None:
        self.path, self.stamp = path, f"{registry_digest} {_code_version()} ".encode()
        self.start, self.offsets, self.checksums = 0, [], []
        with contextlib.suppress(OSError), path.open("rb") as file:
            stamp, contents = file.readline(), file.readline()
            if stamp == self._stamp_line(contents):
                self.start, (self.offsets, self.checksums) = file.tell(), json.loads(contents)

    def read(self, number: int) -> bytes | None:
        """The part, unless the file is missing, stale or damaged."""
        if self.checksums:
            with contextlib.suppress(OSError), self.path.open("rb", buffering=0) as file:
                file.seek(self.start + self.offsets[number])
                part = file.read(self.offsets[number + 1] - self.offsets[number])
                if zlib.crc32(part) == self.checksums[number]:
                    return part
        return None

    def store(self, parts: list[bytes]) -> None:
        contents = json.dumps([[0, *accumulate(map(len, parts))], list(map(zlib.crc32, parts))]).encode() + b"\n"
        scratch = self.path.with_suffix(f".{os.urandom(6).hex()}")
        try:
            scratch.write_bytes(b"".join([self._stamp_line(contents), contents, *parts]))
            scratch.replace(self.path)
        except OSError:  # An unwritable cache only costs time.
            with contextlib.suppress(OSError):
                scratch.unlink()

    def _stamp_line(self, contents: bytes) -> bytes:
        return self.stamp + b"%d\n" % zlib.crc32(contents)


def _code_version() -> int:
    package = Path(__file__).parent.parent
    version = 0
    for source in sorted(package.rglob("*.py")):
        version = zlib.crc32(source.read_bytes(), version)
    return version


def _bucket(key: str, buckets: int) -> int:
    return zlib.crc32(key.encode(errors="replace")) % buckets


def _compile(folder: Path, snapshot: Snapshot) -> list[bytes]:
    from skip_registry.store.loader import load

    with without_gc():
        registry = load(folder, snapshot)
        table = build_table(registry.listings, to_row)
        buckets: list[dict[str, Any]] = [{} for _ in range(len(table) // _KEYS_PER_BUCKET + 1)]
        for key, rows in table.items():
            buckets[_bucket(key, len(buckets))][key] = rows
        encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
        head = registry.manifest, len(buckets), len(registry.entries)
        return [encode(part).encode() for part in (head, *buckets, *registry.entries)]
