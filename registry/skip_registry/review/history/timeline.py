"""The size of the registry at each of its commits, and the age of each listing."""

import contextlib
import datetime
import hashlib
import os
import posixpath
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from skip_registry.memory import without_gc
from skip_registry.model.entry import Listing
from skip_registry.model.selector import Selector
from skip_registry.review.history.ages import Ages, WasMoved
from skip_registry.review.history.steps import FileChange, Position, Walk
from skip_registry.store.repository import Repository, Revision

#: Raise it whenever what is stored, or how it is worked out, changes.
_CACHE_VERSION = 1


class Size(NamedTuple):
    """Counts of selectors."""

    xfails: int = 0
    skips: int = 0
    untriaged: int = 0


class Point(NamedTuple):
    revision: Revision
    size: Size


class Timeline(NamedTuple):
    #: Oldest first.
    points: list[Point]
    ages: Ages

    def dates_listed(self, listings: Iterable[Listing]) -> list[datetime.date | None]:
        """The day since which each listing has been there, or None if it hasn't been committed."""
        dates = [point.revision.date.date() for point in self.points]
        return [None if since is None else dates[since] for since in self.ages.since(listings)]


@dataclass
class _Progress:
    """All that has been worked out up to one commit."""

    commit: str = ""
    sizes: list[Size] = field(default_factory=list)
    ages: Ages = field(default_factory=Ages)
    position: Position = field(default_factory=Position)

    def leads_to(self, revisions: list[Revision]) -> bool:
        return 0 < len(self.sizes) <= len(revisions) and revisions[len(self.sizes) - 1].commit == self.commit


@without_gc()
def timeline(repository: Repository, on_progress: Callable[[int, int], None] = lambda done, total: None) -> Timeline:
    """Only the commits that came after the last call are read."""
    revisions = repository.revisions()
    cache_file = _cache_file(repository)
    progress = _restore(cache_file)
    if not progress.leads_to(revisions):
        progress = _Progress()

    walk = Walk(repository, progress.position)
    unread = revisions[len(progress.sizes) :]
    for done, revision in enumerate(unread):
        on_progress(done, len(unread))
        changes = walk.step(revision)
        _advance(progress, revision, changes, _move_detector(repository, revision, changes))
    if unread:
        _store(cache_file, progress)
    return Timeline(list(map(Point, revisions, progress.sizes)), progress.ages)


def _advance(progress: _Progress, revision: Revision, changes: list[FileChange], was_moved: WasMoved) -> None:
    removed: list[Listing] = []
    added: list[Listing] = []
    for change in changes:
        removed += [listing for listing in change.removed if not listing.excluded]
        added += [listing for listing in change.added if not listing.excluded]
    progress.ages.record(removed, added, len(progress.sizes), was_moved)

    before = progress.sizes[-1] if progress.sizes else Size()
    parts = zip(before, _size_of(added), _size_of(removed), strict=True)
    progress.sizes.append(Size._make(had + gained - lost for had, gained, lost in parts))
    progress.commit = revision.commit


def _size_of(listings: list[Listing]) -> Size:
    actions = Counter(listing.entry.action for listing in listings)
    return Size(actions["xfail"], actions["skip"], sum(listing.entry.is_untriaged for listing in listings))


def _move_detector(repository: Repository, revision: Revision, changes: list[FileChange]) -> WasMoved:
    root = posixpath.join(revision.folder, next((change.root for change in changes if change.added), ""))

    @cache
    def is_gone(path: str) -> bool:
        return not repository.has(revision.commit, posixpath.normpath(posixpath.join(root, path)))

    def was_moved(old: Selector, new: Selector) -> bool:
        assert old.path and new.path
        # For a selector of a whole file, no test's name shows that it is the same file.
        is_alike = bool(old.names) or posixpath.basename(old.path) == posixpath.basename(new.path)
        if is_alike:
            return is_gone(old.path)
        return repository.renames(repository.top / posixpath.normpath(root)).get(old.path) == new.path

    return was_moved


def _cache_file(repository: Repository) -> Path:
    """It is in git's own folder, which no commit and no `git status` sees."""
    registry = hashlib.sha256(os.fsencode(repository.folder)).hexdigest()[:16]
    return repository.git_folder / "skipper" / f"history-{_CACHE_VERSION}-{registry}"


def _restore(file: Path) -> _Progress:
    try:
        return msgspec.msgpack.decode(file.read_bytes(), type=_Progress)
    except (OSError, ValueError):
        return _Progress()


def _store(file: Path, progress: _Progress) -> None:
    scratch = file.with_suffix(f".{os.getpid()}")
    with contextlib.suppress(OSError):  # An unwritable cache only costs time.
        file.parent.mkdir(exist_ok=True)
        scratch.write_bytes(msgspec.msgpack.encode(progress))
        scratch.replace(file)
