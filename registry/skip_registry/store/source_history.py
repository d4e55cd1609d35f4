"""What git knows of the tests' source: which files were renamed, and what a file used to hold."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from skip_registry.errors import SkipperError

if TYPE_CHECKING:
    from skip_registry.store.repository import Repository

#: How far back a file is searched for a name that it no longer has.
_MOST_VERSIONS = 50


class GitSourceHistory:
    """Paths start from `root`. Outside a repository, or before its first commit, it knows nothing."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._versions: dict[str, list[str]] = {}
        self._words: dict[str, frozenset[str]] = {}

    @cached_property
    def _repository(self) -> Repository | None:
        from skip_registry.store.repository import Repository

        try:
            repository = Repository(self._root)
            repository.resolve("HEAD")
        except SkipperError:
            return None
        return repository

    @cached_property
    def _renames(self) -> dict[str, str]:
        return self._repository.renames(self._root) if self._repository else {}

    def renamed_to(self, path: str) -> str | None:
        return self._renames.get(path)

    def last_words_with(self, path: str, words: frozenset[str]) -> frozenset[str] | None:
        repository = self._repository
        if repository is None or not (self._root / path).resolve().is_relative_to(repository.top):
            return None
        if path not in self._versions:
            self._versions[path] = repository.versions(self._root / path, _MOST_VERSIONS)
        for blob in self._versions[path]:
            if blob not in self._words:
                text = repository.blob(blob).decode(errors="replace")
                self._words[blob] = frozenset(re.findall(r"\w+", text))
            if words <= self._words[blob]:
                return self._words[blob]
        return None
