"""A registry as one run applies it: its compiled entries, together with the facts of the run."""

import os
from functools import cached_property
from pathlib import Path

from pytest_skipper.runtime.checkout import header_fields
from pytest_skipper.runtime.extensions import Extensions
from pytest_skipper.runtime.machine import Machine
from pytest_skipper.runtime.parameters import ParameterReader
from pytest_skipper.runtime.settings import RunSettings
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.fact import ALWAYS_RECORDED, FactValue, show_value
from skip_registry.model.target import target_facts
from skip_registry.results.schema import RESULTS_VERSION, Header
from skip_registry.store.cache import open_compiled
from skip_registry.store.discovery import has_manifest, nearest
from skip_registry.store.snapshot import find_root
from skip_registry.wording import count, shown

#: A run's results must say what these were, whether or not a condition asks for them.
_DEFINING_FACTS = ("device", "backend")


class AppliedRegistry:
    """Opening one raises SkipperError if the registry or the settings are invalid. A missing folder is an empty one."""

    def __init__(
        self,
        folder: Path,
        settings: RunSettings,
        cache_folder: Path | None = None,
        extensions: Extensions | None = None,
    ) -> None:
        self.folder = folder
        self.settings = settings
        self.extensions = extensions or Extensions()
        self.compiled = open_compiled(folder, cache_folder)
        manifest = self.compiled.manifest
        self.policy = manifest.policy
        #: The folder that the paths in test ids start from.
        self.root = find_root(folder, manifest)
        self.parameters = ParameterReader(manifest)

        fixed = target_facts(manifest, settings.target, settings.facts)
        self.machine = Machine(fixed, self.extensions.fact, self.extensions.has)
        #: The facts that the header records.
        self.facts = dict(fixed)
        for name in (*_DEFINING_FACTS, *ALWAYS_RECORDED):
            if value := self.machine.find(name):
                self.facts[name] = value

        #: The numbers of the entries whose tests were asked for. Those run in any mode, skips included.
        self.named_entries: set[int] = set()
        self.shown_folder = shown(folder)
        self._relative_paths: dict[Path, str] = {}

    def describe(self) -> str:
        registry = "no registry"
        if has_manifest(self.folder):
            registry = f"{self.shown_folder} ({count(self.compiled.entry_count, 'entry')})"
        facts = " ".join(f"{name}={show_value(value)}" for name, value in self.facts.items())
        return f"{registry}, mode {self.settings.mode}, {facts}"

    @property
    def needs_naming(self) -> bool:
        """Whether a command, typed where the run was started, would find another registry or none."""
        return nearest(self.settings.cwd) != self.folder

    def location(self, listing: Listing) -> str:
        """A listing's `file:line`, as messages print it."""
        return f"{self.shown_folder}/{listing.location}"

    def entry_location(self, entry: Entry) -> str:
        return f"{self.shown_folder}/{entry.file}:{entry.line}"

    @cached_property
    def header(self) -> Header:
        """The first line of this run's results. Whoever writes it gives it its id."""
        # Only results that are kept meet those of other runs, so only they need to tell uncommitted edits apart.
        checkout = header_fields(self.folder, self.settings.cwd, with_edits=self.settings.results is not None)
        return Header(RESULTS_VERSION, id="", digest=self.compiled.digest, facts=self.facts, **checkout)

    @cached_property
    def key(self) -> str:
        """Tells the recorder which results file a message is for. Remote workers can differ in their facts."""
        return f"{self.header.registry} {self.facts}"

    @cached_property
    def late_facts(self) -> dict[str, FactValue | None]:
        """The device and backend from an extension that was loaded after the header's facts were found."""
        facts: dict[str, FactValue | None] = {}
        for name in _DEFINING_FACTS:
            if name not in self.facts and (value := self.machine.fact(name)):
                facts[name] = value
        return facts

    def relative(self, path: Path) -> str:
        """A test file's path as test ids hold it."""
        relative = self._relative_paths.get(path)
        if relative is None:
            real = path.resolve()
            # A link that leads out of the root keeps its own name.
            leads_out = path.is_relative_to(self.root) and not real.is_relative_to(self.root)
            relative = os.path.relpath(path if leads_out else real, self.root).replace(os.sep, "/")
            self._relative_paths[path] = relative
        return relative
