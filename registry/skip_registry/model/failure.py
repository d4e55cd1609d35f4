"""One way in which an attempt failed, as results keep it."""

from typing import NamedTuple

#: Introduces each underlying error in `Failure.text`.
CAUSED_BY = "Caused by"
_HEADLINE_LENGTH = 200


def numbered(statement: str, number: int) -> str:
    """One of several statements in a function that have the same text, counted from 1."""
    return f"{statement} # ({number})"


class Failure(NamedTuple):
    """Results store the fields by position, so a new one goes last and has a default."""

    phase: str
    #: The exception's class and its bases. Empty when no exception was raised, as for a source mark's XPASS.
    types: tuple[str, ...]
    message: str
    #: The `match` expressions that were found in the message before it was cut or redacted.
    matched: tuple[str, ...] = ()
    #: The statements of the project's own code on the traceback, outermost first.
    statements: tuple[str, ...] = ()
    #: The errors under this one, outermost first, each as `Type: message`: its chain, or a child process's last words.
    underlying: tuple[str, ...] = ()
    #: The last statement is the only check in a helper, so it is the one before that says what was being checked.
    in_helper: bool = False
    #: Hypothesis chose the input, so the values in the message differ from seed to seed.
    fuzzed: bool = False

    @property
    def text(self) -> str:
        """The message, followed by the errors under it."""
        return f"\n{CAUSED_BY} ".join((self.message, *self.underlying))

    def __str__(self) -> str:
        headline = self.message.strip().partition("\n")[0]
        if not headline and self.statements:
            headline = self.statements[-1]
        text = ": ".join(filter(None, (*self.types[:1], headline[:_HEADLINE_LENGTH])))
        return text if self.phase == "call" else f"{text} (during {self.phase})"
