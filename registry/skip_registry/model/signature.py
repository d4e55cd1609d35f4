"""What an entry says about the failure that it expects."""

from __future__ import annotations

from typing import Literal, NamedTuple

#: Where in a test's life a failure happens.
Phase = Literal["call", "setup", "teardown", "import"]


class Tolerance(NamedTuple):
    """The largest absolute and relative errors that a closeness failure may report. None sets no limit."""

    abs: float | None = None
    rel: float | None = None


class Signature(NamedTuple):
    """A failure fits if it meets every key that is given."""

    #: Names of exceptions. Base classes count.
    raises: tuple[str, ...] = ()
    #: A regular expression that is searched in the message.
    match: str | None = None
    #: Text that a statement of the project's own code on the traceback must hold.
    at: str | None = None
    within: Tolerance | None = None
    during: tuple[Phase, ...] = ("call",)

    @property
    def is_blank(self) -> bool:
        """Whether any exception in the right phase would fit."""
        return not (self.raises or self.match or self.at or self.within)
