"""Everything that is asked of git, through GitPython. Only `commit` changes anything."""

import os
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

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
_ON_A_SERVER = re.compile(r"(?!file:)(?:\w+://[^/]+/|[^/]+:)(?P<name>[^/]+/[^/]+?)(?:\.git)?/?")


class Revision(NamedTuple):
    commit: str
    date: datetime
    author: str
    subject: str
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
        self.repo.git.update_environment(GIT_LITERAL_PATHSPECS="1")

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

    def blob(self, name: str) -> bytes:
        return bytes(self.repo.git.get_object_data(name)[3])

    def blobs(self, revision: str, folder: Path) -> dict[str, str]:
        """The blob of each file in a folder at a revision, by its path within the folder."""
        prefix = self.path_of(folder)
        listed = self._git("ls-tree", "-r", "-z", self.resolve(revision), "--", prefix).split("\0")
        files = (line.partition("\t") for line in listed if line.startswith("100"))
        return {path.removeprefix(f"{prefix}/"): details.split()[2] for details, _, path in files}

    def registry(self, revision: str) -> Registry:
        """The registry as it was at a revision. It is empty if it hadn't been started."""
        blobs = self.blobs(revision, self.folder)
        names = sorted(filter(is_registry_file, blobs)) if MANIFEST in blobs else []
        try:
            return load(self.folder, {name: self.blob(blobs[name]) for name in names})
        except InvalidInput as error:
            raise SkipperError(f"the registry was invalid at {revision}:\n{error}") from None

    def reader(self, revision: str, folder: Path) -> Callable[[str], bytes | None]:
        """Gives the content that a file in the folder had at a revision."""
        blobs = self.blobs(revision, folder)
        return lambda name: self.blob(blobs[name]) if name in blobs else None

    def revisions(self) -> Iterator[Revision]:
        """The commits on this branch that changed the registry, oldest first. A merge counts as one change."""
        if self.is_shallow:
            raise SkipperError(f"the registry's history isn't all here. {_DEEPEN}")
        prefix = self.path_of(self.folder)
        options = "--first-parent -m --root --reverse --raw --no-abbrev --no-renames --no-show-signature -z".split()
        log = self._git("log", *options, "--format=%x01%H%x00%ct%x00%an%x00%s", self.resolve("HEAD"), "--", prefix)
        for record in f"\0{log}".split("\0\x01")[1:]:
            commit, time, author, subject, *fields = record.split("\0")
            changed = {}
            for details, path in zip(fields[::2], fields[1::2], strict=False):
                if is_registry_file(name := path.removeprefix(f"{prefix}/")):
                    changed[name] = details.split()[3] if details.split()[1].startswith("100") else None
            yield Revision(commit, datetime.fromtimestamp(int(time)).astimezone(), author, subject, changed)

    def messages_since(self, revision: str) -> dict[str, str]:
        """The message of each commit that HEAD has and the revision lacks, by its hash."""
        log = self._git("log", "-z", "--no-show-signature", "--format=%H %B", f"{self.resolve(revision)}..HEAD", "--")
        messages = {}
        for record in filter(None, log.split("\0")):
            commit, _, message = record.partition(" ")
            messages[commit] = message
        return messages

    def remote_names(self) -> set[str]:
        """Each remote on a server, as `owner/name` in lower case."""
        addresses = [line.split()[1] for line in self._git("remote", "--verbose").splitlines() if " " in line]
        on_servers = filter(None, map(_ON_A_SERVER.fullmatch, addresses))
        return {address["name"].lower() for address in on_servers}

    def renames(self, root: Path) -> dict[str, str]:
        """What each renamed file under the root is called now, over the last thousand commits and the index."""
        options = ("--diff-filter=R", "-M", "--name-status", "-z")
        log = self._git(
            "log", *options, "--format=", "--reverse", "-1000", self.resolve("HEAD"), "--", self.path_of(root)
        )
        fields = [field for field in f"{log}\0{self._git('diff', *options, 'HEAD')}".split("\0") if field.strip()]
        prefix = f"{self.path_of(root)}/"
        renames: dict[str, str] = {}
        for old, new in reversed(list(zip(fields[1::3], fields[2::3], strict=False))):
            old, new = old.removeprefix(prefix), new.removeprefix(prefix)
            renames.setdefault(old, renames.get(new, new))
        return renames

    def versions(self, file: Path, most: int) -> list[str]:
        """The blobs that a file has had on this branch, newest first."""
        options = ("--first-parent", "-m", "--root", "--raw", "--no-abbrev", "--no-renames", "--format=", f"-{most}")
        log = self._git("log", *options, "HEAD", "--", self.path_of(file))
        changes = [line.split() for line in log.splitlines() if line.startswith(":")]
        return [blob for _, mode, _, blob, *_ in changes if mode.startswith("100")]

    def require_clean(self, paths: list[Path]) -> None:
        if paths and self._git("status", "--porcelain", "--untracked-files=no", "--", *map(self.path_of, paths)):
            raise SkipperError("the files to edit have uncommitted changes. Commit or stash them, or drop --commit.")

    def commit(self, paths: list[Path], message: str) -> str:
        """Commit just these files. Whatever else is staged stays staged."""
        names = [self.path_of(path) for path in paths]
        self._git("add", "--", *names)
        self._git("commit", "--only", "--message", message, "--", *names)
        return self.resolve("HEAD")
