"""The shape of a failure: what is left of it when all that varies from run to run is taken away."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple, cast

from skip_registry.model.failure import Failure
from skip_registry.model.signature import Phase
from skip_registry.redaction import HOME, REDACTED
from skip_registry.signatures import vocabulary
from skip_registry.signatures.closeness import mismatched_attribute, read_closeness
from skip_registry.signatures.gist import gist, message_gist
from skip_registry.signatures.masking import ANYTHING, FINITE, INTEGER, Piece, mask

#: Stands between two passages, which may be lines apart.
GAP = Piece("varying", "(?s:.*)")
_MOST_STATEMENT = 200

#: A value that pytest shows in the same way at any verbosity.
_SCALAR = r"(?:(?:tensor|np\.\w+)\()?(?:[-+\w.]{1,24}|'[\w:. -]{0,24}')"
_SHOWN_SCALARS = rf"assert {_SCALAR}(?:$|(?=[ ,)])(?: (?:[=!]=|is|is not) {_SCALAR}$)?)"
#: The message of an `assert` that was given an object, which pytest shortens by verbosity.
_OBJECT = r"(?s)[\w.]*[\[({<].*|[-\d.e]+"
_ABOUT_A_STATUS = r"(?i)(?:return|exit|error|status)_?code|errno|\.status\b|\b(?:rc|ret)\b"


class Shape(NamedTuple):
    phase: Phase
    raises: str
    pieces: tuple[Piece, ...]
    #: The failing statement, if the message alone doesn't name the bug.
    at: str | None = None
    #: The failure reports how far off a result is, and that figure can be trusted to stay about the same.
    is_measured: bool = False
    #: The pieces are pytest's account of an `assert`, which has no message under `--assert=plain`.
    may_be_silent: bool = False


def shape_of(failure: Failure) -> Shape:
    raises = next((name for name in failure.types if name.isidentifier()), "Exception")
    blank = Shape(cast(Phase, failure.phase), raises, ())
    located = blank._replace(at=telling_statement(failure))
    if _is_assert_statement(failure):
        shape = _assert_shape(failure, located)
        if shape is not None:
            return shape
    if (shape := _closeness_shape(failure, located)) is not None:
        return shape
    pieces = pieces_of(gist(failure))
    if not _is_stock(failure, pieces):
        return blank._replace(pieces=pieces)
    if _is_about_a_status(failure):
        pieces = _with_numbers(failure.message.strip().partition("\n")[0])
    return located._replace(pieces=() if failure.fuzzed and located.at else pieces)


def pieces_of(passages: Iterable[str]) -> tuple[Piece, ...]:
    pieces: list[Piece] = []
    for passage in passages:
        for piece in [GAP, *mask(passage)]:
            if pieces and {piece, pieces[-1]} <= {GAP, ANYTHING}:
                pieces[-1] = GAP if GAP in (piece, pieces[-1]) else ANYTHING
            else:
                pieces.append(piece)
    return tuple(pieces[1:])


def telling_statement(failure: Failure) -> str | None:
    """The statement that says what was being checked."""
    if not failure.statements:
        return None
    return usable_part(failure.statements[-2 if failure.in_helper else -1])


def usable_part(statement: str) -> str | None:
    """What is redacted on one machine may not be on the next."""
    return re.split(f"{REDACTED}|{re.escape(HOME)}", statement)[0][:_MOST_STATEMENT].strip() or None


def _is_assert_statement(failure: Failure) -> bool:
    if "AssertionError" not in failure.types:
        return False
    return re.search(r"(?m)^assert ", failure.message) is not None or not failure.message


def _assert_shape(failure: Failure, located: Shape) -> Shape | None:
    """For an `assert` that pytest has explained. None if its own message is a report of closeness."""
    own, _, explained = f"\n{failure.message}".partition("\nassert ")
    own = own.strip()
    if read_closeness(own):
        return None
    if failure.fuzzed and located.at:
        return located
    if own and not re.fullmatch(_OBJECT, own):
        # pytest indents the later lines of the message, and Python doesn't.
        return located._replace(pieces=pieces_of(message_gist(own)))
    shown = re.match(_SHOWN_SCALARS, f"assert {explained}".partition("\n")[0])
    if not shown or own or re.match(r"assert (?:False|not)\b", shown[0]):
        return located if located.at or not explained else located._replace(pieces=pieces_of(["assert "]))
    if _is_about_a_status(failure):
        pieces = _with_numbers(shown[0])
    else:
        pieces = tuple(FINITE if piece == INTEGER else piece for piece in mask(shown[0].replace("(", "\0")))
        pieces = tuple(Piece("mark", "(") if piece.text == "\0" else piece for piece in pieces)
    return located._replace(pieces=pieces, may_be_silent=located.at is not None)


def _closeness_shape(failure: Failure, located: Shape) -> Shape | None:
    error = read_closeness(failure.text)
    if error is None or mismatched_attribute(failure.text) or _is_about_a_status(failure):
        return None
    if math.isfinite(error.abs) and not failure.fuzzed:
        return located._replace(is_measured=True)
    found = re.search(r"(?:bsolute difference[\w ]*|abs): (?:nan|inf)|(?:nan|inf) \w+ mismatch", failure.message)
    if failure.fuzzed or not found:
        return located._replace(pieces=pieces_of(["bsolute difference"] * ("bsolute difference" in failure.message)))
    return located._replace(pieces=pieces_of([found[0]]))


def _is_stock(failure: Failure, pieces: tuple[Piece, ...]) -> bool:
    """Whether many bugs would give this message."""
    if not any(piece.kind in ("word", "op", "code") for piece in pieces):
        return True
    headline = "\n".join(message_gist(failure.message)[:1])
    if re.search(vocabulary.STOCK_ERROR, headline, re.VERBOSE):
        return True
    if not {"AssertionError", "Failed", "DocTestFailure"} & set(failure.types):
        return False
    is_own_assert = bool(failure.statements) and failure.statements[-1].startswith("assert ") and failure.fuzzed
    return is_own_assert or re.search(vocabulary.STOCK_CHECK, headline, re.VERBOSE) is not None


def _is_about_a_status(failure: Failure) -> bool:
    return bool(failure.statements) and re.search(_ABOUT_A_STATUS, failure.statements[-1]) is not None


def _with_numbers(text: str) -> tuple[Piece, ...]:
    """The pieces of a comparison of exit statuses, in which the first number is a code."""
    number = re.search(r"-?\b\d+\b(?!\.)(?: [!=]= -?\d+\b)?", text)
    if number is None:
        return pieces_of([text])
    return (*mask(text[: number.start()]), Piece("code", number[0]))
