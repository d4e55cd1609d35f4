"""Names what is behind a failure, for triage. A cause is coarser than a signature: it is what one person would fix."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from skip_registry.model.failure import Failure
from skip_registry.signatures import vocabulary
from skip_registry.signatures.closeness import read_closeness
from skip_registry.signatures.masking import ANY_WORD, Piece, text_of
from skip_registry.signatures.shape import shape_of

#: Figures and addresses never tell causes apart. With one spelling for all, most messages are found in the cache.
_FIGURE = re.compile(r"(?<![\w.:-])(?:\d+\.\d+(?:e[-+]?\d+)?(?![.\d])|0x[0-9a-f]{9,})")


class Cause(NamedTuple):
    """Failures with one cause give equal values."""

    #: The exception and its message, with an ellipsis for what differs between tests.
    label: str
    #: The results were not close to the expected ones. The message doesn't say which op is to blame.
    is_closeness: bool = False


def cause_of(failure: Failure) -> Cause:
    """One missing dtype is one cause, whichever ops lack it. Two missing ops are two."""
    if "ifference" in failure.message or " mismatch" in failure.message:
        if error := read_closeness(failure.message):
            return Cause(f"Results are not close{'' if math.isfinite(error.abs) else ' (nan or inf)'}", True)
    message = _FIGURE.sub("0.5", failure.message)
    return _cause_of(failure._replace(types=tuple(failure.types), message=message, matched=()))


def cause_of_text(text: str) -> Cause:
    """The cause in a reason that was written from a failure, with or without `SomeError: ` in front."""
    named = re.match(r"\s*(?:\w+\.)*(\w*(?:Error|Exception)): ", text)
    if named is None:
        return cause_of(Failure("call", (), text))
    return cause_of(Failure("call", (named[1],), text[named.end() :]))


@lru_cache(maxsize=1 << 16)
def _cause_of(failure: Failure) -> Cause:
    shape = shape_of(failure)
    pieces = shape.pieces
    if says_dtype_is_missing(pieces):
        pieces = tuple(ANY_WORD if piece.kind == "op" else piece for piece in pieces)
    text = text_of(pieces)
    if shape.at and (shape.may_be_silent or not re.search(r"\w", text)):
        text = shape.at
    label = ": ".join(filter(None, [shape.raises if failure.types else "", text]))
    return Cause(label if failure.phase == "call" else f"{label} (during {failure.phase})")


def says_something_is_missing(pieces: Sequence[Piece]) -> bool:
    return re.search(vocabulary.MISSING, "".join(piece.text for piece in pieces), re.VERBOSE) is not None


def says_dtype_is_missing(pieces: Sequence[Piece]) -> bool:
    return any(piece.kind == "dtype" for piece in pieces) and says_something_is_missing(pieces)
