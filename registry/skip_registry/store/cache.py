"""The compiled registry, which a warm start reads from disk without importing YAML or pydantic.

It is made of parts: a head, a filter of the index's keys, the buckets of its table, and the entries. A run reads only
the parts that it asks for. The file is keyed by the registry's content and by the code that compiled it.
"""

from __future__ import annotations

import json
import os
import zlib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from skip_registry.errors import SkipperError
from skip_registry.memory import without_gc
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.manifest import Manifest, Policy
from skip_registry.model.selector import Selector
from skip_registry.model.signature import Signature, Tolerance
from skip_registry.store.cache_file import CacheFile
from skip_registry.store.index import Index, Table, build_table, stored_in
from skip_registry.store.key_filter import KeyFilter, filter_bits
from skip_registry.store.remembered_digest import RememberedDigest
from skip_registry.store.snapshot import Snapshot, digest, read_snapshot
from skip_registry.wording import shown

_HEAD, _KEY_FILTER, _FIRST_BUCKET = range(3)
_KEYS_PER_BUCKET = 16
_LIBRARY = os.path.dirname(os.path.dirname(__file__))

#: A listing as JSON holds it: its entry's number, the selector's text and regex, its line, position and `excluded`.
_Row = tuple[int, str, str | None, int, int, bool]


class Compiled:
    """All that a run needs of a registry. It comes from the cache as far as that is sound and current."""

    def __init__(self, folder: Path, cache_folder: Path | None) -> None:
        self._folder = folder
        self._snapshot: Snapshot | None = None
        self._file: CacheFile | None = None
        if cache_folder:
            name = f"{zlib.crc32(os.fsencode(folder)):08x}"
            self.digest = self._find_digest(RememberedDigest(folder, cache_folder / f"digest-{name}"))
            self._file = CacheFile(cache_folder / f"index-{name}", f"{self.digest} {_code_version()}")
        else:
            self.digest = self._read_files()
        #: Set once the cache has lacked a part. From then on all parts come from here.
        self._fresh_parts: list[bytes] | None = None
        self._buckets: dict[int, Table] = {}
        self._entries: dict[int, Entry] = {}

        manifest, bucket_count, entry_count = json.loads(self._read_part(_HEAD))
        self._keys = KeyFilter(self._read_part(_KEY_FILTER))
        self._bucket_count: int = bucket_count
        self.manifest = _manifest(manifest)
        self.entry_count: int = entry_count
        self.index = Index(self._look_up, self._listing)

    def _find_digest(self, remembered: RememberedDigest) -> str:
        found = remembered.recall()
        if found is None:
            found = self._read_files()
            remembered.remember(found)
        return found

    def _read_files(self) -> str:
        self._snapshot = read_snapshot(self._folder)
        return digest(self._snapshot)

    def entry(self, number: int) -> Entry:
        if number not in self._entries:
            part = self._read_part(_FIRST_BUCKET + self._bucket_count + number)
            self._entries[number] = _entry(json.loads(part))
        return self._entries[number]

    def all_entries(self) -> list[Entry]:
        return [self.entry(number) for number in range(self.entry_count)]

    def listings_of(self, entry: Entry) -> list[Listing]:
        """The entry's `tests` and then its `except`, as they were written. The first call reads the whole index."""
        listings = map(self._listing, self._rows_by_entry[entry.number])
        return sorted(listings, key=lambda listing: listing.key)

    @cached_property
    def _rows_by_entry(self) -> list[list[_Row]]:
        rows: list[list[_Row]] = [[] for _ in range(self.entry_count)]
        for number in range(self._bucket_count):
            for row in stored_in(self._bucket(number)):
                rows[row[0]].append(row)
        return rows

    def _look_up(self, key: str) -> Any:
        key_hash = _hash(key)
        if not self._keys.may_hold(key_hash):
            return None
        return self._bucket(key_hash % self._bucket_count).get(key)

    def _bucket(self, number: int) -> Table:
        if number not in self._buckets:
            self._buckets[number] = json.loads(self._read_part(_FIRST_BUCKET + number))
        return self._buckets[number]

    def _listing(self, row: _Row) -> Listing:
        number, text, regex, line, position, excluded = row
        return Listing(self.entry(number), Selector.parse(text, regex), line, position, excluded)

    def _read_part(self, number: int) -> bytes:
        if self._fresh_parts is None:
            if self._file and (part := self._file.read(number)):
                return part
            if self._snapshot is None and self._read_files() != self.digest:
                raise SkipperError(f"{shown(self._folder)} changed while it was being read. Try again.")
            self._fresh_parts = _compile(self._folder, self._snapshot or {})
            if self._file:
                self._file.store(self._fresh_parts)
        return self._fresh_parts[number]


def open_compiled(folder: Path, cache_folder: Path | None) -> Compiled:
    """Raises InvalidInput if the registry is broken."""
    return Compiled(folder, cache_folder)


def _compile(folder: Path, snapshot: Snapshot) -> list[bytes]:
    from skip_registry.store.loader import load

    with without_gc():
        registry = load(folder, snapshot)
        table = build_table(registry.listings, _row)
        buckets: list[Table] = [{} for _ in range(len(table) // _KEYS_PER_BUCKET + 1)]
        key_hashes = list(map(_hash, table))
        for key_hash, (key, rows) in zip(key_hashes, table.items(), strict=True):
            buckets[key_hash % len(buckets)][key] = rows
        head = (registry.manifest, len(buckets), len(registry.entries))
        encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
        rest = [encode(part).encode() for part in (*buckets, *registry.entries)]
        return [encode(head).encode(), filter_bits(key_hashes), *rest]


def _hash(key: str) -> int:
    return zlib.crc32(key.encode(errors="replace"))


def _row(listing: Listing) -> _Row:
    selector = listing.selector
    return listing.entry.number, selector.text, selector.regex, listing.line, listing.position, listing.excluded


def _manifest(stored: list[Any]) -> Manifest:
    manifest = Manifest(*stored)
    return manifest._replace(policy=Policy(*manifest.policy))


def _entry(stored: list[Any]) -> Entry:
    """JSON has made lists of the tuples in an entry's signature."""
    raises, match, at, within, during = stored[Entry._fields.index("signature")]
    signature = Signature(tuple(raises), match, at, within and Tolerance(*within), tuple(during))
    return Entry(*stored)._replace(signature=signature)


def _code_version() -> int:
    """Changes with any module of the library. Like Python's own bytecode cache, it goes by sizes and times."""
    stamps = sorted(_source_stamps(_LIBRARY))
    return zlib.crc32(" ".join(stamps).encode())


def _source_stamps(folder: str) -> Iterator[str]:
    with os.scandir(folder) as children:
        for child in children:
            if child.name.endswith(".py"):
                status = child.stat()
                yield f"{status.st_size}:{status.st_mtime_ns}"
            elif child.name != "__pycache__" and child.is_dir():
                yield from _source_stamps(child.path)
