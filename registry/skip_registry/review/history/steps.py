"""Walks the registry's commits, and gives the listings that each one took away and added."""

from dataclasses import dataclass, field
from typing import NamedTuple

from skip_registry.errors import InvalidInput
from skip_registry.model.entry import Listing
from skip_registry.review.history.trimming import PLACEHOLDER, Versions, trimmed
from skip_registry.store.discovery import MANIFEST
from skip_registry.store.loader import load
from skip_registry.store.registry import Registry
from skip_registry.store.repository import Repository, Revision


class Version(NamedTuple):
    """The blobs of a file, and of a manifest that it is valid under."""

    blob: str
    manifest: str


@dataclass
class Position:
    """How far a walk has come. It can be stored, and the walk taken up again."""

    #: The blob of the manifest, if there is one.
    manifest: str | None = None
    #: The last valid version of each file.
    files: dict[str, Version] = field(default_factory=dict)
    #: The blob of each file that is invalid now. It may only be waiting for the manifest to declare a fact.
    invalid: dict[str, str] = field(default_factory=dict)


class FileChange(NamedTuple):
    """Listings that the commit left alone may be on both sides, or on neither. Their lines mean nothing."""

    name: str
    removed: list[Listing]
    added: list[Listing]
    #: The tests' root as the manifest then gave it, relative to the registry's folder.
    root: str


class Walk:
    def __init__(self, repository: Repository, position: Position) -> None:
        self._repository = repository
        self.position = position
        #: The last content read for each file, by its name, with its blob.
        self._contents: dict[str, tuple[str, bytes]] = {}

    def step(self, revision: Revision) -> list[FileChange]:
        """Go past the next commit. A version of a file that is invalid is passed over."""
        position = self.position
        changed = dict(revision.changed)
        if MANIFEST in changed:
            position.manifest = changed.pop(MANIFEST)
            changed = {**position.invalid, **changed}
        changes = []
        for name, blob in changed.items():
            position.invalid.pop(name, None)
            if change := self._change_file(name, blob):
                changes.append(change)
            elif blob:
                position.invalid[name] = blob
        return changes

    def whole_file(self, name: str) -> list[Listing]:
        """Every listing that the file has at this point."""
        version = self.position.files.get(name)
        return self._load(name, version).listings if version else []

    def _change_file(self, name: str, blob: str | None) -> FileChange | None:
        position = self.position
        old = position.files.get(name)
        if blob is None:
            removed = self.whole_file(name)
            position.files.pop(name, None)
            return FileChange(name, removed, [], root="")
        if position.manifest is None:
            return None
        new = Version(blob, position.manifest)
        try:
            change = self._by_trimming(name, old, new) if old else None
            if change is None:
                after = self._load(name, new)
                change = FileChange(name, self.whole_file(name), after.listings, after.manifest.root)
        except InvalidInput:
            return None
        position.files[name] = new
        return change

    def _by_trimming(self, name: str, old: Version, new: Version) -> FileChange | None:
        """None if the whole versions have to be loaded."""
        small = trimmed(Versions(self._read(name, old.blob), self._read(name, new.blob)))
        if small is None:
            return None
        try:
            before, after = self._load(name, old, small.old), self._load(name, new, small.new)
        except InvalidInput:
            return None
        if before.manifest.package != after.manifest.package:  # It changes how every selector is read.
            return None
        return FileChange(name, _real_listings(before), _real_listings(after), after.manifest.root)

    def _load(self, name: str, version: Version, content: bytes | None = None) -> Registry:
        snapshot = {MANIFEST: self._read(MANIFEST, version.manifest), name: content or self._read(name, version.blob)}
        return load(self._repository.folder, snapshot)

    def _read(self, name: str, blob: str) -> bytes:
        last_blob, content = self._contents.get(name, (None, b""))
        if last_blob != blob:
            content = self._repository.blob(blob)
            self._contents[name] = blob, content
        return content


def _real_listings(registry: Registry) -> list[Listing]:
    return [listing for listing in registry.listings if listing.selector.text != PLACEHOLDER]
