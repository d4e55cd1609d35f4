"""Compares a failure with the signature that an entry expects."""

from skip_registry.model.entry import Entry
from skip_registry.model.failure import Failure
from skip_registry.model.pattern import search


def fits(entry: Entry, failure: Failure) -> bool:
    """Whether the failure is the one that the entry describes."""
    if failure.phase not in entry.during or not failure.types:
        return False
    if entry.raises and not any(name.rpartition(".")[2] in failure.types for name in entry.raises):
        return False
    return entry.match is None or entry.match in failure.matched or search(entry.match, failure.message)


def signature(entry: Entry) -> str:
    """The failure that an entry expects, in words."""
    text = " or ".join(entry.raises) or "any exception"
    if entry.match:
        text += f" matching {entry.match!r}"
    return f"{text} during {' or '.join(entry.during)}"
