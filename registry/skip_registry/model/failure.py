"""One way in which an attempt failed, as results keep it."""

from collections.abc import Sequence
from typing import NamedTuple


class Failure(NamedTuple):
    phase: str
    #: The exception's class and its bases. Empty when no exception was raised, as for a source mark's XPASS.
    types: Sequence[str]
    message: str
    #: The `match` expressions found in the whole message, when `message` is only its start.
    matched: Sequence[str] = ()

    def __str__(self) -> str:
        headline = self.message.strip().partition("\n")[0][:200]
        text = ": ".join(filter(None, (*self.types[:1], headline)))
        return text if self.phase == "call" else f"{text} (during {self.phase})"
