"""The hidden line by which Skipper knows an issue that it opened, and what for."""

import base64
import hashlib
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec

from skip_registry.findings.triage.ranking import RankedCause
from skip_registry.model.entry import Entry
from skip_registry.results.evidence.git import Git
from skip_registry.store.registry import Registry
from skip_registry.tracker.client import Client
from skip_registry.tracker.replies import RemoteIssue

LABEL = "skipper"

_STAMP = re.compile(r"^<!-- skipper ([A-Za-z0-9+/=]+) -->\s*$", re.MULTILINE)
_INSIDERS = ("OWNER", "MEMBER", "COLLABORATOR")
_MOST_KEYS = 50
_MOST_TESTS = 20
_LONGEST_TEST = 500


class Stamp(msgspec.Struct):
    #: The registry's folder, from the top of the repository. The projects of a monorepo share one tracker.
    home: str
    #: Digests of the cause's name and of its entries. Any one of them tells the cause again.
    keys: list[str]
    #: Some of the tests that it blocked, and whether entries listed them.
    tests: list[str]
    were_listed: bool

    @classmethod
    def of(cls, cause: RankedCause, own_entries: Iterable[Entry], registry: Registry, home: str) -> "Stamp":
        """A cause may have another name with results than without, but its entries are the same."""
        names = [cause.failure]
        names += [f"{entry.reason} {registry.tests(entry)[0].selector}" for entry in own_entries]
        keys = [hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16] for name in names[:_MOST_KEYS]]
        tests = [test for test in cause.tests if len(test) <= _LONGEST_TEST]
        return cls(home, keys, tests[:: len(tests) // _MOST_TESTS + 1], were_listed=not cause.unlisted)

    def line(self) -> str:
        """In base64, no test's name can end the comment."""
        return f"<!-- skipper {base64.b64encode(msgspec.json.encode(self)).decode()} -->"

    def is_for_the_cause_of(self, other: "Stamp") -> bool:
        return not set(self.keys).isdisjoint(other.keys)


class OwnIssue(NamedTuple):
    remote: RemoteIssue
    stamp: Stamp


def home_of(registry: Registry, git: Git) -> str:
    return Path(os.path.relpath(registry.folder.resolve(), git.top)).as_posix() if git.top else registry.folder.name


def own_issues(client: Client, home: str, *, thoroughly: bool) -> list[OwnIssue]:
    """The issues that Skipper opened for one registry, oldest first.

    GitHub drops the label in silence if the token may not set it. Only reading all open issues is sure to find them.
    """
    repository = client.server.own_repository()
    candidates = client.issues(repository, state="all", labels=LABEL)
    if thoroughly:
        candidates += [remote for remote in client.issues(repository, state="open") if not remote.has_label(LABEL)]
    own = []
    for remote in sorted(candidates, key=lambda remote: remote.number):
        stamp = _stamp_in(remote.body or "")
        if stamp and stamp.home == home and _can_be_trusted(remote, client):
            own.append(OwnIssue(remote, stamp))
    return own


def _stamp_in(body: str) -> Stamp | None:
    found = _STAMP.search(body)
    try:
        return msgspec.json.decode(base64.b64decode(found[1]), type=Stamp) if found else None
    except (ValueError, msgspec.DecodeError):
        return None


def _can_be_trusted(remote: RemoteIssue, client: Client) -> bool:
    """Anybody can copy a stamp into an issue of their own."""
    if remote.has_label(LABEL) or remote.author_association in _INSIDERS:
        return True
    return remote.user is not None and (remote.user.type == "Bot" or remote.user.login == client.login)
