"""The git repository that holds a registry, through GitPython. Only `commit` changes anything."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from skip_registry.errors import InvalidInput, SkipperError
from skip_registry.store.discovery import MANIFEST
from skip_registry.store.loader import load
from skip_registry.store.registry import Registry
from skip_registry.store.snapshot import is_registry_file
from skip_registry.wording import shown

os.environ.setdefault("GIT_PYTHON_REFRESH", "quiet")  # Otherwise the import itself fails where git isn't installed.

import git

_DEEPEN = "This clone is shallow. Run `git fetch --unshallow`, or set `fetch-depth: 0` in actions/checkout."
#: As in https://host/owner/name.git and git@host:owner/name.git.
_ON_A_SERVER = re.compile(r"(?!file:)(?P<server>\w+://[^/]+/|[^/]+:)(?P<name>[^/]+/[^/]+?)(?:\.git)?/?")
#: A log of this branch with each commit's files, whatever the user's settings. A merge counts as one change.
_LOG_OF_FILES = "log --first-parent -m --root --raw --no-abbrev --no-renames --no-show-signature -z".split()
_COMMITS_SEARCHED_FOR_RENAMES = 1000


def _host_of(server: str) -> str | None:
    """Of `https://user@host:8443/` or `git@host:`."""
    return urlsplit(server if "://" in server else f"ssh://{server}").hostname


class Revision(NamedTuple):
    """A commit that changed the registry."""

    commit: str
    date: datetime
    author: str
    subject: str
    #: Where the registry then was, from the top of the repository.
    folder: str
    #: The blob of each registry file that the commit changed, or None for one that it removed.
    changed: dict[str, str | None]


class Repository:
    """The git repository that holds a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        existing = next(path for path in (self.folder, *self.folder.parents) if path.exists())
        try:
            self.repo = git.Repo(existing, search_parent_directories=True)
            self.is_shallow = self.repo.git.rev_parse("--is-shallow-repository") == "true"
        except git.InvalidGitRepositoryError:
            raise SkipperError(f"{shown(folder)} is not in a git repository, and this needs one.") from None
        except git.GitError as error:
            raise SkipperError(f"git can't be used here: {error}") from None
        self.top = Path(self.repo.working_dir).resolve()
        self.git_folder = Path(self.repo.git_dir)
        self.repo.git.update_environment(GIT_LITERAL_PATHSPECS="1")
        self._renames: dict[Path, dict[str, str]] = {}

    def _git(self, *arguments: str) -> str:
        try:
            return str(self.repo.git.execute(["git", *arguments]))
        except git.GitCommandError as error:
            raise SkipperError(f"git {arguments[0]} failed: {error.stderr.strip() or error.stdout.strip()}") from None

    def path_of(self, path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), self.top)).as_posix()

    def resolve(self, revision: str) -> str:
        try:
            return self._git("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except SkipperError:
            remedy = _DEEPEN if self.is_shallow else "Check its spelling, and that it has been committed or fetched."
            raise SkipperError(f"git has no revision {revision!r}. {remedy}") from None

    @property
    def has_commits(self) -> bool:
        return self.repo.head.is_valid()

    def blob(self, name: str) -> bytes:
        return bytes(self.repo.git.get_object_data(name)[3])

    def has(self, commit: str, path: str) -> bool:
        """Whether a commit has a file or folder, by its path from the top."""
        return not path.startswith("..") and bool(self._git("ls-tree", commit, "--", path))

    def _blobs(self, commit: str, folder: str) -> dict[str, str]:
        """The blob of each file in a folder, by its path within the folder."""
        if folder.startswith(".."):
            return {}
        blobs = {}
        for line in filter(None, self._git("ls-tree", "-r", "-z", commit, "--", folder).split("\0")):
            details, _, path = line.partition("\t")
            mode, _, blob = details.split()
            if _is_a_file(mode):
                blobs[path.removeprefix(f"{folder}/")] = blob
        return blobs

    def _registry_blobs(self, commit: str, folder: str) -> dict[str, str]:
        blobs = self._blobs(commit, folder)
        names = sorted(filter(is_registry_file, blobs)) if MANIFEST in blobs else []
        return {name: blobs[name] for name in names}

    def registry(self, revision: str, present: Registry | None = None) -> Registry:
        """The registry as it was at a revision, wherever it was then. It is empty if it hadn't been started.

        Files that are the same in the `present` registry aren't read again.
        """
        commit = self.resolve(revision)
        blobs = self._registry_blobs(commit, self.path_of(self.folder))
        if not blobs and (earlier_folder := self._moved_from(commit)):
            blobs = self._registry_blobs(commit, earlier_folder)
        try:
            return load(self.folder, {name: self.blob(blob) for name, blob in blobs.items()}, earlier=present)
        except InvalidInput as error:
            raise SkipperError(f"the registry was invalid at {revision}:\n{error}") from None

    def _moved_from(self, *commits: str) -> str | None:
        """The folder of the one registry that went away between two commits, or between one and the work tree."""
        deleted = self._git("diff", "--name-only", "--diff-filter=D", "--no-renames", "-z", *commits, "--")
        folders = [posixpath.dirname(path) for path in deleted.split("\0") if posixpath.basename(path) == MANIFEST]
        return (folders[0] or ".") if len(folders) == 1 else None

    def reader(self, revision: str, folder: Path) -> Callable[[str], bytes | None]:
        """Gives the content that a file in the folder had at a revision."""
        blobs = self._blobs(self.resolve(revision), self.path_of(folder))
        return lambda name: self.blob(blobs[name]) if name in blobs else None

    def revisions(self) -> list[Revision]:
        """The commits on this branch that changed the registry, oldest first. They follow it when it was moved."""
        if self.is_shallow:
            raise SkipperError(f"the registry's history isn't all here. {_DEEPEN}")
        if not self.has_commits:
            return []
        head, folder = self.resolve("HEAD"), self.path_of(self.folder)
        if not self.has(head, posixpath.join(folder, MANIFEST)):
            folder = self._moved_from(head) or folder
        return self._revisions_until(head, folder)

    def _revisions_until(self, commit: str, folder: str) -> list[Revision]:
        later: list[Revision] = []
        for revision, adds_manifest in self._log_of_registry(commit, folder):
            parents = self.repo.commit(revision.commit).parents if adds_manifest else ()
            if parents and (earlier_folder := self._moved_from(parents[0].hexsha, revision.commit)):
                left_behind = dict.fromkeys(self._registry_blobs(parents[0].hexsha, earlier_folder))
                move = revision._replace(changed={**left_behind, **self._registry_blobs(revision.commit, folder)})
                return [*self._revisions_until(parents[0].hexsha, earlier_folder), move, *reversed(later)]
            later.append(revision)
        return later[::-1]

    def _log_of_registry(self, commit: str, folder: str) -> Iterator[tuple[Revision, bool]]:
        """Newest first, each with whether it added the manifest."""
        log = self._git(*_LOG_OF_FILES, "--format=%x01%H%x00%ct%x00%an%x00%s", commit, "--", folder)
        for record in f"\0{log}".split("\0\x01")[1:]:
            name_of_commit, time, author, subject, *fields = record.split("\0")
            files = {file.path.removeprefix(f"{folder}/"): file for file in _changed_files(fields)}
            changed = {name: file.blob for name, file in files.items() if is_registry_file(name)}
            date = datetime.fromtimestamp(int(time)).astimezone()
            adds_manifest = MANIFEST in files and files[MANIFEST].is_new
            yield Revision(name_of_commit, date, author, subject, folder, changed), adds_manifest

    def versions(self, file: Path, most: int) -> list[str]:
        """The blobs that a file has had on this branch, newest first."""
        log = self._git(*_LOG_OF_FILES, "--format=", f"-{most}", "HEAD", "--", self.path_of(file))
        return [version.blob for version in _changed_files(log.split("\0")) if version.blob]

    def messages_since(self, revision: str) -> dict[str, str]:
        """The message of each commit that HEAD has and the revision lacks, by its hash."""
        log = self._git("log", "-z", "--no-show-signature", "--format=%H %B", f"{self.resolve(revision)}..HEAD", "--")
        messages = {}
        for record in filter(None, log.split("\0")):
            commit, _, message = record.partition(" ")
            messages[commit] = message
        return messages

    def remote_names(self, host: str | None = None) -> set[str]:
        """Each remote on the host, or on any server, as `owner/name` in lower case."""
        addresses = [line.split()[1] for line in self._git("remote", "--verbose").splitlines() if " " in line]
        on_servers = filter(None, map(_ON_A_SERVER.fullmatch, addresses))
        return {address["name"].lower() for address in on_servers if host in (None, _host_of(address["server"]))}

    def renames(self, root: Path) -> dict[str, str]:
        """What each renamed file under the root is called now, over the last thousand commits and the index."""
        if root not in self._renames:
            self._renames[root] = self._find_renames(self.path_of(root))
        return self._renames[root]

    def _find_renames(self, root: str) -> dict[str, str]:
        if root.startswith(".."):
            return {}
        options = ("--diff-filter=R", "-M", "--name-status", "-z")
        uncommitted = self._git("diff", *options, "HEAD", "--", root)
        committed = self._git("log", *options, "--format=", f"-{_COMMITS_SEARCHED_FOR_RENAMES}", "HEAD", "--", root)
        fields = [
            field.removeprefix(f"{root}/") for field in f"{uncommitted}\0{committed}".split("\0") if field.strip()
        ]
        renames: dict[str, str] = {}
        # The newest come first, so a file's later names are known by the time that we reach its first.
        for old, new in zip(fields[1::3], fields[2::3], strict=False):
            renames.setdefault(old, renames.get(new, new))
        return renames

    def require_clean(self, paths: list[Path]) -> None:
        if paths and self._git("status", "--porcelain", "--untracked-files=no", "--", *map(self.path_of, paths)):
            raise SkipperError("the files to edit have uncommitted changes. Commit or stash them, or drop --commit.")

    def commit(self, paths: list[Path], message: str) -> str:
        """Commit just these files. Whatever else is staged stays staged."""
        names = [self.path_of(path) for path in paths]
        self._git("add", "--", *names)
        self._git("commit", "--only", "--message", message, "--", *names)
        return self.resolve("HEAD")


class _ChangedFile(NamedTuple):
    path: str
    #: None if it was removed, or is no longer a plain file.
    blob: str | None
    is_new: bool


def _changed_files(fields: list[str]) -> Iterator[_ChangedFile]:
    """Reads the output of `--raw -z`, in which each file has a field of details and then its path."""
    for details, path in zip(fields[::2], fields[1::2], strict=False):
        _, mode, _, blob, status = details.split()
        yield _ChangedFile(path, blob if _is_a_file(mode) else None, is_new=status == "A")


def _is_a_file(mode: str) -> bool:
    return mode.startswith("100")


def remote_names(folder: Path, host: str | None = None) -> set[str]:
    """Like the method, for a folder that need not be in git."""
    try:
        return Repository(folder).remote_names(host)
    except SkipperError:
        return set()
