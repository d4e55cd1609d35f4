"""Keeps track of the private names that this version of torch doesn't have where Skipper expects them.

A runner prints what `take` returns. A warning wouldn't do: under `-W error` it would fail a healthy test.
"""

import sys
from typing import Any

_reported: set[str] = set()
_unsaid: list[str] = []


def report(name: str, consequence: str) -> None:
    """Note that a private name has moved, and what is lost by that. Only the first report of a name counts."""
    if name in _reported:
        return
    _reported.add(name)
    version = getattr(sys.modules.get("torch"), "__version__", "")
    _unsaid.append(
        f"{name} isn't as Skipper expects in torch {version}, so {consequence}. Upgrade pytest-skip-registry."
    )


def take() -> list[str]:
    """The sentences that haven't been handed out yet."""
    sentences = _unsaid.copy()
    _unsaid.clear()
    return sentences


class Moved(Exception):
    """A private name is missing. Its argument is the name."""


def find(name: str) -> Any:
    """The object with this dotted name, in a package that is already imported. Raises `Moved` if there is none."""
    package, *attributes = name.split(".")
    found = sys.modules.get(package)
    for attribute in attributes:
        found = getattr(found, attribute, None)
    if found is None:
        raise Moved(name)
    return found
