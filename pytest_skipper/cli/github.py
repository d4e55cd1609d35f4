"""Connects a command to GitHub."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from skip_registry.errors import SkipperError

if TYPE_CHECKING:
    from skip_registry.tracker.client import Client


def connect(folder: Path) -> AbstractContextManager[Client]:
    """`folder` is the registry's. Call this before importing the rest of the tracker, which needs the extra."""
    if find_spec("githubkit") is None:
        raise SkipperError("this needs Skipper's extra `github`. In its clone, run: pip install '.[github]'")
    from skip_registry.store.repository import Repository
    from skip_registry.tracker import client
    from skip_registry.tracker.server import Server

    remotes: set[str] = set()
    if not os.environ.get("GITHUB_REPOSITORY"):
        with suppress(SkipperError):  # The project isn't in git.
            remotes = Repository(folder).remote_names()
    return client.connect(Server.from_environment(os.environ, remotes))
