"""A validated registry: its manifest, its entries, and each file as it was typed."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from skip_registry.model.entry import Entry, Listing
from skip_registry.model.manifest import Manifest
from skip_registry.store.index import Index
from skip_registry.store.snapshot import Snapshot, digest, find_root
from skip_registry.store.yaml_reader import Map
from skip_registry.wording import shown


@dataclass
class Registry:
    folder: Path
    snapshot: Snapshot
    manifest: Manifest
    #: Each file as it was typed, the manifest included.
    documents: dict[str, Map]
    entries: list[Entry] = field(default_factory=list)
    #: By entry number: the entry as it was typed, and its listings.
    typed: list[Map] = field(default_factory=list)
    listed: list[list[Listing]] = field(default_factory=list)
    _shown: dict[str, str] = field(default_factory=dict)

    @cached_property
    def listings(self) -> list[Listing]:
        return [listing for listings in self.listed for listing in listings]

    @cached_property
    def index(self) -> Index:
        return Index.of(self.listings)

    @cached_property
    def root(self) -> Path:
        return find_root(self.folder, self.manifest)

    @cached_property
    def digest(self) -> str:
        return digest(self.snapshot)

    def append(self, entry: Entry, typed: Map, listings: list[Listing]) -> None:
        """Only for the loader, before anything has been derived from the entries."""
        self.entries.append(entry)
        self.typed.append(typed)
        self.listed.append(listings)

    def tests(self, entry: Entry) -> list[Listing]:
        return [listing for listing in self.listed[entry.number] if not listing.excluded]

    def exceptions(self, entry: Entry) -> list[Listing]:
        return [listing for listing in self.listed[entry.number] if listing.excluded]

    def shown(self, file: str) -> str:
        """One of the registry's files, as messages name it."""
        if file not in self._shown:
            self._shown[file] = shown(self.folder / file)
        return self._shown[file]

    def location(self, listing: Listing) -> str:
        """The listing's `file:line`, as messages print it."""
        return f"{self.shown(listing.entry.file)}:{listing.line}"

    def entry_location(self, entry: Entry) -> str:
        return f"{self.shown(entry.file)}:{entry.line}"
