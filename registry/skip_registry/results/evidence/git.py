"""What the evidence needs to know from version control."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from skip_registry.store.registry import Registry


class RegistryChange(NamedTuple):
    """A commit that changed the registry. `before` and `after` may leave out the files that it didn't touch."""

    #: None for the changes that aren't committed yet.
    commit: str | None
    time: datetime
    message: str
    before: Callable[[], Registry]
    after: Callable[[], Registry]


class Git(Protocol):
    """The checkout that holds a registry."""

    #: None outside git, and before the first commit.
    head: str | None
    top: Path | None
    is_shallow: bool
    #: What git said, if there is a checkout and git won't read it.
    refusal: str | None

    def knows(self, commit: str) -> bool:
        """Whether the repository has the commit, on any branch."""

    def parents(self, commits: Collection[str]) -> Mapping[str, Sequence[str]]:
        """The parents of HEAD and of its ancestors, at least as far back as these commits."""

    def edits_since(self, commit: str) -> str | None:
        """What a run would record as its `edits`, if it had the code that is here now on top of that commit."""

    def registry_changes(self, since: datetime) -> Sequence[RegistryChange]:
        """The changes on this branch, newest first. A merge counts as one."""


class NoGit:
    """A project that isn't in git."""

    head: str | None = None
    top: Path | None = None
    is_shallow: bool = False
    refusal: str | None = None

    def knows(self, commit: str) -> bool:
        return commit in self.parents([commit])

    def parents(self, commits: Collection[str]) -> Mapping[str, Sequence[str]]:
        return {}

    def edits_since(self, commit: str) -> str | None:
        return None

    def registry_changes(self, since: datetime) -> Sequence[RegistryChange]:
        return ()
