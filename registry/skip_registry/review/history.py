"""The registry over its commits. Only the files that a commit changed are read again."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from skip_registry.analysis.overlap import inside
from skip_registry.errors import InvalidInput
from skip_registry.findings.explain import action_in_words, conditions_in_words
from skip_registry.model.entry import Action, Listing
from skip_registry.model.selector import Selector
from skip_registry.model.test_id import TestId
from skip_registry.store.discovery import MANIFEST
from skip_registry.store.loader import load
from skip_registry.store.registry import Registry
from skip_registry.store.repository import Repository, Revision


class Counts(NamedTuple):
    revision: Revision
    xfails: int
    skips: int
    untriaged: int


class Timeline(NamedTuple):
    counts: list[Counts]
    #: The commit since which each selector has been listed without a break, by its key.
    since: dict[object, Revision]


class Event(NamedTuple):
    revision: Revision
    what: str
    entries: list[str]


def _steps(repository: Repository) -> Iterator[tuple[Revision, dict[str, Registry | None]]]:
    """Each commit, with each file that it changed as a registry of its own. An invalid file is passed over."""
    manifest = None
    waiting: dict[str, str | None] = {}
    for revision in repository.revisions():
        waiting |= revision.changed
        if blob := waiting.pop(MANIFEST, None):
            manifest = repository.blob(blob)
        if manifest is None:
            continue
        files: dict[str, Registry | None] = {}
        for name, blob in list(waiting.items()):
            # A file that is invalid may only be waiting for the manifest to declare one of its facts.
            if name in revision.changed or MANIFEST in revision.changed:
                try:
                    files[name] = (
                        load(repository.folder, {MANIFEST: manifest, name: repository.blob(blob)}) if blob else None
                    )
                    del waiting[name]
                except InvalidInput:
                    continue
        yield revision, files


def timeline(repository: Repository) -> Timeline:
    held: dict[str, list[tuple[tuple[object, ...], Action, bool]]] = {}
    present: Counter[object] = Counter()
    totals: Counter[str] = Counter()
    result = Timeline([], {})
    for revision, files in _steps(repository):
        touched = set()
        for name, registry in files.items():
            listings = [it for it in registry.listings if not it.excluded] if registry else []
            now = [(it.selector.key, it.entry.action, it.entry.cause == "untriaged") for it in listings]
            for sign, members in ((-1, held.get(name, [])), (1, now)):
                for key, action, is_untriaged in members:
                    present[key] += sign
                    totals[action] += sign
                    totals["untriaged"] += sign * is_untriaged
                    touched.add(key)
            held[name] = now
        for key in touched:
            if present[key]:
                result.since.setdefault(key, revision)
            else:
                result.since.pop(key, None)
        result.counts.append(Counts(revision, totals["xfail"], totals["skip"], totals["untriaged"]))
    return result


def events(repository: Repository, selector: Selector, test: TestId) -> list[Event]:
    """Each commit that changed what the registry says of a test. A move between files changes nothing."""
    held: dict[str, list[Listing]] = {}
    before: set[str] = set()
    found = []
    for revision, files in _steps(repository):
        for name, registry in files.items():
            held[name] = _naming(registry, selector, test) if registry else []
        described = {
            _meaning(it): f"{_meaning(it)}: {it.entry.reason} ({it.entry.file})" for f in held.values() for it in f
        }
        if described.keys() != before:
            what = "enabled again" if not described else "changed" if before else "disabled"
            found.append(Event(revision, what, sorted(described.values())))
            before = set(described)
    return found


def _naming(registry: Registry, selector: Selector, test: TestId) -> list[Listing]:
    matching = [it for it in registry.listings if it.selector.matches(test, it.naming)]
    excepting = {listing.entry.number for listing in matching if listing.excluded}
    return [
        it
        for it in (*matching, *inside(selector, registry.listings))
        if not it.excluded and it.entry.number not in excepting
    ]


def _meaning(listing: Listing) -> str:
    return f"{action_in_words(listing.entry)} {conditions_in_words(listing.entry)}".strip()
