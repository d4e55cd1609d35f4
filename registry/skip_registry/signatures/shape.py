"""The shape of a failure: what is left of it when all that varies from run to run is taken away."""

import re
from typing import NamedTuple, cast

from skip_registry.model.failure import Failure
from skip_registry.model.signature import Phase
from skip_registry.redaction import HOME, REDACTED
from skip_registry.signatures import vocabulary
from skip_registry.signatures.checks import read_check
from skip_registry.signatures.gist import gist, without_type
from skip_registry.signatures.masking import ANY_WORD, DIGITS, Piece, mask_passages

_MOST_STATEMENT = 200


class Shape(NamedTuple):
    phase: Phase
    raises: str
    pieces: tuple[Piece, ...]
    #: The failing statement, if the message alone doesn't name the bug.
    at: str | None = None
    #: These two are as in `checks.Check`.
    is_measured: bool = False
    may_be_silent: bool = False


def shape_of(failure: Failure) -> Shape:
    phase = cast(Phase, failure.phase)
    raises = next((name for name in failure.types if name.isidentifier()), "Exception")
    if (check := read_check(failure)) is not None:
        return Shape(phase, raises, check.pieces, _telling_statement(failure), check.is_measured, check.may_be_silent)
    passages = gist(failure)
    pieces = mask_passages(passages)
    if failure.fuzzed:
        pieces = _without_drawn_dtypes(pieces)
    return Shape(phase, raises, pieces, None if _names_the_bug(passages, pieces) else _telling_statement(failure))


def usable_part(statement: str) -> str | None:
    """A statement up to its first secret, which the next machine may not know to redact."""
    return re.split(f"{REDACTED}|{re.escape(HOME)}", statement)[0][:_MOST_STATEMENT].strip() or None


def _telling_statement(failure: Failure) -> str | None:
    """The statement that says what was being checked."""
    if not failure.statements:
        return None
    return usable_part(failure.statements[-2 if failure.in_helper else -1])


def _names_the_bug(passages: list[str], pieces: tuple[Piece, ...]) -> bool:
    if not any(piece.kind in ("word", "op", "dtype", "code") for piece in pieces):
        return False
    innermost = without_type(passages[-1])
    return bool(innermost) and re.search(vocabulary.STOCK_ERROR, innermost, re.VERBOSE) is None


def _without_drawn_dtypes(pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
    """Hypothesis may have drawn the dtypes. Next time it may draw another width, or another pair."""
    is_combination = sum(piece.kind == "dtype" for piece in pieces) > 1
    widened: list[Piece] = []
    for piece in pieces:
        if piece.kind == "dtype" and is_combination:
            widened.append(ANY_WORD)
        elif piece.kind == "dtype" and re.search(r"(?i)int\d+$", piece.text):
            widened += [Piece("dtype", piece.text.rstrip("0123456789")), DIGITS]
        else:
            widened.append(piece)
    return tuple(widened)
