"""Validates a snapshot of a registry's files into a Registry, or reports every problem in them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from skip_registry.errors import InvalidInput, Problem
from skip_registry.memory import without_gc
from skip_registry.model.entry import Entry, Listing
from skip_registry.model.manifest import Manifest, Policy
from skip_registry.model.selector import Selector
from skip_registry.model.signature import Phase, Signature, Tolerance
from skip_registry.model.vocabulary import Vocabulary
from skip_registry.store.discovery import MANIFEST
from skip_registry.store.file_models import EntryModel, FileModel, ManifestModel, Model
from skip_registry.store.registry import Registry
from skip_registry.store.snapshot import Snapshot, read_snapshot
from skip_registry.store.validation_errors import problems_from
from skip_registry.store.values import as_list
from skip_registry.store.yaml_reader import Map, Seq, read_yaml
from skip_registry.wording import shown

M = TypeVar("M", bound=Model)

#: Stands in for the manifest of a registry that hasn't been started.
BLANK_MANIFEST = b"version: 1\n"
#: Stands in for a file that isn't YAML, whose problem has been noted.
_UNREADABLE: Any = object()


def load(
    folder: Path,
    snapshot: Snapshot | None = None,
    *,
    earlier: Registry | None = None,
    parsed: Mapping[str, Map] | None = None,
) -> Registry:
    """The registry in a snapshot, by default the folder's. Raises InvalidInput.

    The last two arguments only save time: the files that are the same in an `earlier` registry aren't validated again,
    and those that the caller has `parsed` aren't parsed again.
    """
    if snapshot is None:
        snapshot = read_snapshot(folder)
    if earlier and earlier.snapshot.get(MANIFEST) != snapshot.get(MANIFEST):
        earlier = None  # The manifest says what the other files may hold.
    with without_gc():
        return _Loader(folder, snapshot, earlier, parsed or {}).load()


class _Loader:
    """Goes on past a problem, so that all of them can be shown at once."""

    def __init__(self, folder: Path, snapshot: Snapshot, earlier: Registry | None, parsed: Mapping[str, Map]) -> None:
        self._snapshot = snapshot
        self._earlier = earlier
        self._parsed = parsed
        self._problems: list[Problem] = []
        self._earlier_entries: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry in earlier.entries if earlier else ():
            self._earlier_entries[entry.file].append(entry)

        file = shown(folder / MANIFEST)
        typed = earlier.documents[MANIFEST] if earlier else self._parse(snapshot.get(MANIFEST, BLANK_MANIFEST), file)
        self._vocabulary = _vocabulary(typed)
        if earlier:
            manifest = earlier.manifest
        else:
            manifest = _manifest(self._validate(ManifestModel, typed, file) or ManifestModel(version=1))
        self._registry = Registry(folder, snapshot, manifest, {MANIFEST: typed})

    def load(self) -> Registry:
        for name, content in self._snapshot.items():
            if name == MANIFEST:
                continue
            if self._earlier and self._earlier.snapshot.get(name) == content:
                self._take_over(name, self._earlier)
            else:
                self._load_file(name, content)
        if self._problems:
            raise InvalidInput(self._problems)
        return self._registry

    def _load_file(self, name: str, content: bytes) -> None:
        registry = self._registry
        document = self._parsed.get(name) or self._parse(content, registry.shown(name))
        registry.documents[name] = document
        file = self._validate(FileModel, document, registry.shown(name))
        if file is None:
            return
        typed_entries = document["entries"]
        for model, typed, line in zip(file.entries, typed_entries, typed_entries.lines, strict=True):
            entry = _entry(len(registry.entries), name, line, model, file)
            registry.append(entry, typed, list(_listings(entry, model, typed, registry.manifest.package)))

    def _take_over(self, name: str, earlier: Registry) -> None:
        registry = self._registry
        registry.documents[name] = earlier.documents[name]
        for old in self._earlier_entries[name]:
            entry, listings = old, earlier.listed[old.number]
            if old.number != len(registry.entries):
                entry = old._replace(number=len(registry.entries))
                listings = [Listing(entry, *listing[1:]) for listing in listings]
            registry.append(entry, earlier.typed[old.number], listings)

    def _parse(self, content: bytes, file: str) -> Any:
        try:
            return read_yaml(content, file, self._problems)
        except InvalidInput as error:
            self._problems += error.problems
            return _UNREADABLE

    def _validate(self, model: type[M], document: Any, file: str) -> M | None:
        if document is _UNREADABLE:
            return None
        try:
            return model.model_validate(document, context=self._vocabulary)
        except ValidationError as error:
            self._problems += problems_from(error, model, document, file)
            return None


def _vocabulary(manifest: Any) -> Vocabulary:
    """Read from the manifest as typed, since its own targets need it and a mistake there shouldn't cascade."""
    axes = _mapping_under(manifest, "axes")
    declared = {}
    for axis in axes:
        values = as_list(_mapping_under(axes, axis).get("values")) or []
        declared[axis] = [str(value).strip() for value in values]
    return Vocabulary(declared, _mapping_under(manifest, "targets"))


def _mapping_under(parent: Any, key: str) -> dict[str, Any]:
    """Empty unless both the parent and its value are mappings."""
    value = parent.get(key) if isinstance(parent, dict) else None
    return value if isinstance(value, dict) else {}


def _manifest(model: ManifestModel) -> Manifest:
    policy = Policy(**dict(model.policy))
    return Manifest(
        root=(model.root or "..").replace("\\", "/"),
        package=model.package,
        axes={name: axis.values or [] for name, axis in model.axes.items()},
        axis_params={name: axis.param for name, axis in model.axes.items() if axis.param},
        targets=model.targets,
        decorators={name: dict(decorator) for name, decorator in model.decorators.items()},
        policy=policy._replace(require=policy.require or [], accept_partial=policy.accept_partial or []),
    )


def _entry(number: int, name: str, line: int, model: EntryModel, file: FileModel) -> Entry:
    return Entry(
        number=number,
        file=name,
        line=line,
        action=model.action,
        reason=model.reason,
        cause=model.cause,
        strict=model.strict,
        signature=_signature(model),
        issue=model.issue,
        owner=model.owner or file.owner,
        expires=model.expires.isoformat() if model.expires else None,
        naming=model.naming,
        file_when=file.when or [],
        when=model.when or [],
        unless=model.unless or [],
    )


def _signature(model: EntryModel) -> Signature:
    within = Tolerance(model.within.abs, model.within.rel) if model.within else None
    during: tuple[Phase, ...] = tuple(dict.fromkeys(model.during)) if model.during else ("call",)
    return Signature(tuple(model.raises or ()), model.match, model.at, within, during)


def _listings(entry: Entry, model: EntryModel, typed: Map, package: str | None) -> Iterator[Listing]:
    for key, excluded, selectors in (("tests", False, model.tests), ("except", True, model.except_)):
        if not selectors:
            continue
        lines = typed[key].lines if isinstance(typed[key], Seq) else [typed.lines[key]]
        if package:
            selectors = [_relative_to_package(selector, package) for selector in selectors]
        for position, selector in enumerate(selectors):
            yield Listing(entry, selector, lines[position], position, excluded)


def _relative_to_package(selector: Selector, package: str) -> Selector:
    """pytest often prints an installed suite's ids with the package's own folder in front."""
    prefix = package.replace(".", "/") + "/"
    if not selector.text.startswith(prefix):
        return selector
    return Selector.parse("./" + selector.text.removeprefix(prefix), selector.regex)
