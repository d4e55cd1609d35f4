"""The compiled index on disk, which lets a warm start skip YAML and pydantic.

The file is lines of JSON under a checksum, keyed by the registry's content and by the code that compiled it. Its table
is split into buckets and only the lines that a run asks for are parsed.
"""

import contextlib
import json
import os
import zlib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from skip_registry.entries import Entry, Manifest, Policy
from skip_registry.index import Index, build_table, from_row, to_row
from skip_registry.location import Snapshot, digest, read_snapshot

_KEYS_PER_BUCKET = 16


class Compiled(NamedTuple):
    """All that a run needs of a registry."""

    manifest: Manifest
    lookup: Index
    digest: str
    entries: int


def open_compiled(folder: Path, cache_folder: Path | None) -> Compiled:
    """The registry in the folder, from the cache if that is sound and current."""
    snapshot = read_snapshot(folder)
    content = digest(snapshot)
    if cache_folder is None:
        return _parse(_compile(folder, snapshot), content)
    path = cache_folder / f"index-{zlib.crc32(os.fsencode(folder)):08x}"
    stamp = f"{content} {_code_version()} ".encode()
    with contextlib.suppress(OSError):
        head, _, body = path.read_bytes().partition(b"\n")
        if head == stamp + b"%d" % zlib.crc32(body):
            return _parse(body, content)
    body = _compile(folder, snapshot)
    scratch = path.with_suffix(f".{os.urandom(6).hex()}")
    try:
        scratch.write_bytes(stamp + b"%d\n" % zlib.crc32(body) + body)
        scratch.replace(path)
    except OSError:  # An unwritable cache only costs time.
        with contextlib.suppress(OSError):
            scratch.unlink()
    return _parse(body, content)


def _code_version() -> int:
    package = Path(__file__).parent
    version = 0
    for source in sorted([*package.glob("*.py"), *package.glob("format/*.py")]):
        version = zlib.crc32(source.read_bytes(), version)
    return version


def _bucket(key: str, buckets: int) -> int:
    return zlib.crc32(key.encode(errors="replace")) % buckets


def _compile(folder: Path, snapshot: Snapshot) -> bytes:
    from skip_registry.format.loader import load, without_gc

    with without_gc():
        registry = load(folder, snapshot)
        table = build_table(registry.listings, to_row)
        buckets: list[dict[str, Any]] = [{} for _ in range(len(table) // _KEYS_PER_BUCKET + 1)]
        for key, rows in table.items():
            buckets[_bucket(key, len(buckets))][key] = rows
        encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
        return "\n".join(map(encode, [(registry.manifest, len(buckets)), *buckets, *registry.entries])).encode()


def _parse(body: bytes, content: str) -> Compiled:
    head, *lines = body.split(b"\n")
    (*fields, policy), buckets = json.loads(head)

    @cache
    def bucket(number: int) -> Any:
        return json.loads(lines[number])

    @cache
    def entry(number: int) -> Entry:
        return Entry(*json.loads(lines[buckets + number]))

    index = Index(lambda key: bucket(_bucket(key, buckets)).get(key), lambda row: from_row(row, entry))
    return Compiled(Manifest._make([*fields, Policy(*policy)]), index, content, len(lines) - buckets)
