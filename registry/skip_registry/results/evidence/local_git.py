"""Answers the evidence's questions from the checkout on this machine."""

import contextlib
import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime, timezone
from functools import cache, cached_property, partial
from pathlib import Path

from skip_registry.errors import InvalidInput
from skip_registry.results.checkout import GitRefused, ask_git, find_checkout, uncommitted_edits
from skip_registry.results.evidence.git import RegistryChange
from skip_registry.store.discovery import MANIFEST
from skip_registry.store.loader import load
from skip_registry.store.registry import Registry
from skip_registry.store.snapshot import Snapshot, is_registry_file, read_snapshot

#: A results file could hold any text as its commit, and git would take `HEAD` or an option at its word.
_OBJECT_NAME = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


class LocalGit:
    """The checkout around a registry's folder, which need not exist yet."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._start = next(parent for parent in self._folder.parents if parent.is_dir())
        self.top, self.head, self.is_shallow, self.refusal = find_checkout(self._start)
        self._edits: dict[str, str | None] = {}
        self._known: dict[str, bool] = {}

    def knows(self, commit: str) -> bool:
        return bool(self._known_among([commit]))

    def _known_among(self, commits: Collection[str]) -> list[str]:
        new = [commit for commit in commits if commit not in self._known and _OBJECT_NAME.fullmatch(commit)]
        if new and self.head:
            kinds = self._ask("cat-file", "--batch-check=%(objecttype)", lines="\n".join(new)).splitlines()
            self._known.update((commit, kind == "commit") for commit, kind in zip(new, kinds, strict=True))
        return [commit for commit in commits if self._known.get(commit)]

    def parents(self, commits: Collection[str]) -> Mapping[str, Sequence[str]]:
        if self.head is None:
            return {}
        earlier = self._known_among([commit for commit in commits if commit != self.head])
        if not earlier:
            return {self.head: ()}
        # What comes before their common ancestor can't matter, and may be a hundred thousand commits.
        bases = self._ask("merge-base", "--octopus", self.head, *earlier, may_find_nothing=True).split()
        lines = self._ask("rev-list", "--parents", self.head, "--not", *(f"{base}^@" for base in bases), "--")
        return {commit: parents for commit, *parents in map(str.split, lines.splitlines())}

    def edits_since(self, commit: str) -> str | None:
        if commit not in self._edits:
            self._edits[commit] = uncommitted_edits(self._folder, commit) if self.knows(commit) else None
        return self._edits[commit]

    def registry_changes(self, since: datetime) -> Sequence[RegistryChange]:
        if self.head is None or not self._folder.is_dir():
            return ()
        options = ("--first-parent", "--no-show-signature", "-z", f"--max-age={max(0, int(since.timestamp()))}")
        log = self._ask("log", *options, "--format=%H %ct %P%n%B", self.head, "--", self._pathspec)
        changes = [*self._uncommitted_change]
        for record in filter(None, log.split("\0")):
            names, _, message = record.partition("\n")
            commit, seconds, *parents = names.split()
            if parents:
                time = datetime.fromtimestamp(int(seconds), timezone.utc)
                touched = cache(partial(self._touched, parents[0], commit))
                before = partial(self._part_at, parents[0], touched)
                after = partial(self._part_at, commit, touched)
                changes.append(RegistryChange(commit, time, message, before, after))
        return changes

    @cached_property
    def _uncommitted_change(self) -> list[RegistryChange]:
        if not (touched := self._touched("HEAD")):
            return []
        before = partial(self._part_at, "HEAD", lambda: touched)
        after = partial(self._load, read_snapshot(self._folder))
        return [RegistryChange(None, datetime.now(timezone.utc), "", before, after)]

    @property
    def _pathspec(self) -> str:
        return f":(literal){self._folder.relative_to(self._start).as_posix()}"

    def _touched(self, *revisions: str) -> list[str]:
        """The files of entries that differ between two revisions, or between one and the working tree."""
        options = ("--name-only", "--relative", "--no-renames", "-z")
        names = os.fsdecode(ask_git(self._folder, "diff", *options, *revisions, "--")).split("\0")
        return [name for name in names if is_registry_file(name) and name != MANIFEST]

    def _part_at(self, revision: str, names: Callable[[], Iterable[str]]) -> Registry:
        snapshot = {}
        for name in (MANIFEST, *names()):
            with contextlib.suppress(GitRefused):  # The file wasn't there at that revision.
                snapshot[name] = ask_git(self._folder, "cat-file", "blob", f"{revision}:./{name}")
        return self._load(snapshot)

    def _load(self, snapshot: Snapshot) -> Registry:
        try:
            return load(self._folder, snapshot)
        except InvalidInput:  # No run could use it, so it listed nothing.
            return load(self._folder, {})

    def _ask(self, *arguments: str, lines: str = "", may_find_nothing: bool = False) -> str:
        output = ask_git(self._start, *arguments, lines=lines, may_find_nothing=may_find_nothing)
        return output.decode(errors="replace")
