"""Validates a snapshot of a registry's files into a Registry, or reports every problem in them."""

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
from skip_registry.store.yaml_reader import Seq, read_yaml
from skip_registry.wording import shown

M = TypeVar("M", bound=Model)

#: Stands in for the manifest of a registry that hasn't been started.
BLANK_MANIFEST = b"version: 1\n"


def load(folder: Path, snapshot: Snapshot | None = None) -> Registry:
    """The registry in a snapshot, by default the folder's. Raises InvalidInput."""
    if snapshot is None:
        snapshot = read_snapshot(folder)
    with without_gc():
        problems: list[Problem] = []
        document = _read(snapshot.get(MANIFEST, BLANK_MANIFEST), shown(folder / MANIFEST), problems)
        vocabulary = _vocabulary(document)
        model = _validate(ManifestModel, document, vocabulary, shown(folder / MANIFEST), problems)
        registry = Registry(folder, snapshot, _manifest(model or ManifestModel(version=1)), {MANIFEST: document})
        for name, content in snapshot.items():
            if name != MANIFEST:
                document = registry.documents[name] = _read(content, registry.shown(name), problems)
                if file := _validate(FileModel, document, vocabulary, registry.shown(name), problems):
                    _add_entries(registry, name, file)
        if problems:
            raise InvalidInput(problems)
        return registry


_UNREADABLE: Any = object()


def _read(content: bytes, file: str, problems: list[Problem]) -> Any:
    try:
        return read_yaml(content, file, problems)
    except InvalidInput as error:
        problems += error.problems
        return _UNREADABLE


def _validate(model: type[M], document: Any, vocabulary: Vocabulary, file: str, problems: list[Problem]) -> M | None:
    if document is _UNREADABLE:
        return None
    try:
        return model.model_validate(document, context=vocabulary)
    except ValidationError as error:
        problems += problems_from(error, model, document, file)
        return None


def _vocabulary(manifest: Any) -> Vocabulary:
    """Read from the manifest as typed, since its own targets need it and a mistake there shouldn't cascade."""

    def mapping(parent: Any, key: str) -> dict[str, Any]:
        return parent[key] if isinstance(parent, dict) and isinstance(parent.get(key), dict) else {}

    axes = mapping(manifest, "axes")
    values = {axis: as_list(mapping(axes, axis).get("values")) or [] for axis in axes}
    return Vocabulary({axis: [str(v).strip() for v in values[axis]] for axis in axes}, mapping(manifest, "targets"))


def _manifest(model: ManifestModel) -> Manifest:
    policy = dict(model.policy)
    policy.update({key: policy[key] or [] for key in ("require", "accept_partial")})
    return Manifest(
        root=(model.root or "..").replace("\\", "/"),
        package=model.package,
        axes={name: axis.values or [] for name, axis in model.axes.items()},
        axis_params={name: axis.param for name, axis in model.axes.items() if axis.param},
        targets=model.targets,
        decorators={name: dict(decorator) for name, decorator in model.decorators.items()},
        policy=Policy(**policy),
    )


def _add_entries(registry: Registry, name: str, file: FileModel) -> None:
    typed_entries = registry.documents[name]["entries"]
    package = registry.manifest.package
    for model, typed, line in zip(file.entries, typed_entries, typed_entries.lines, strict=True):
        entry = Entry(
            len(registry.entries),
            name,
            line,
            model.action,
            model.reason,
            model.cause,
            model.strict,
            _signature(model),
            model.issue,
            model.owner or file.owner,
            model.expires.isoformat() if model.expires else None,
            model.naming,
            file.when or [],
            model.when or [],
            model.unless or [],
        )
        listings = []
        for key, selectors in (("tests", model.tests), ("except", model.except_)):
            if selectors:
                lines = typed[key].lines if isinstance(typed[key], Seq) else [typed.lines[key]]
                if package:
                    selectors = [_within(package, selector) for selector in selectors]
                excluded = key == "except"
                listings += [Listing(entry, s, lines[i], i, excluded) for i, s in enumerate(selectors)]
        registry.entries.append(entry)
        registry.typed.append(typed)
        registry.listed.append(listings)


def _signature(model: EntryModel) -> Signature:
    within = Tolerance(model.within.abs, model.within.rel) if model.within else None
    during: tuple[Phase, ...] = tuple(dict.fromkeys(model.during)) if model.during else ("call",)
    return Signature(tuple(model.raises or ()), model.match, model.at, within, during)


def _within(package: str, selector: Selector) -> Selector:
    """pytest often prints an installed suite's ids with the package's own folder in front."""
    prefix = package.replace(".", "/") + "/"
    return (
        Selector.parse("./" + selector.text[len(prefix) :], selector.regex)
        if selector.text.startswith(prefix)
        else selector
    )
