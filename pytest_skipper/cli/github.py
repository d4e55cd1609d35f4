"""Connects a command to GitHub."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager
from functools import partial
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
    from skip_registry.store.repository import remote_names
    from skip_registry.tracker import client
    from skip_registry.tracker.server import Server

    return client.connect(Server.from_environment(os.environ, partial(remote_names, folder)))
