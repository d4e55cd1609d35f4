"""Names what is behind a failure, for triage. A cause is coarser than a signature: it is what one person would fix."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from skip_registry.model.failure import Failure
from skip_registry.signatures import vocabulary
from skip_registry.signatures.closeness import read_closeness
from skip_registry.signatures.masking import ANY_WORD, Piece, text_of
from skip_registry.signatures.shape import shape_of

_NUMBER = re.compile(r"\b(0x[0-9a-f]+|\d+(?:e-\d+)?)\b")
_MOST_REMEMBERED = 1 << 16


class Cause(NamedTuple):
    """Failures with one cause give equal values."""

    #: The exception and its message, with an ellipsis for what differs between tests.
    label: str
    #: The results were not close to the expected ones. The message doesn't say which op is to blame.
    is_closeness: bool = False


@dataclass
class _Template:
    """The failures that are the same but for their numbers."""

    #: Which of the numbers are error codes.
    code_positions: list[int]
    causes: dict[tuple[str, ...], Cause] = field(default_factory=dict)


_TEMPLATES: dict[Failure, _Template] = {}


def cause_of(failure: Failure) -> Cause:
    """One missing dtype is one cause, whichever ops lack it. Two missing ops are two."""
    if "ifference" in failure.message or " mismatch" in failure.message:
        if error := read_closeness(failure.message):
            return Cause(f"Results are not close{'' if math.isfinite(error.abs) else ' (nan or inf)'}", True)
    # Reading a message is slow, and most differ from an earlier one only in numbers that don't matter.
    parts = _NUMBER.split(failure.message)
    numbers = parts[1::2]
    key = failure._replace(types=tuple(failure.types), message="0".join(parts[::2]), matched=())
    if key not in _TEMPLATES:
        if len(_TEMPLATES) >= _MOST_REMEMBERED:
            _TEMPLATES.clear()
        _TEMPLATES[key] = _Template(_positions_of_codes(failure, numbers))
    template = _TEMPLATES[key]
    codes = tuple([numbers[position] for position in template.code_positions])
    if codes not in template.causes:
        template.causes[codes] = _read_cause(failure)
    return template.causes[codes]


def cause_of_text(text: str) -> Cause:
    """The cause in a reason that was written from a failure, with or without `SomeError: ` in front."""
    named = re.match(r"\s*(?:\w+\.)*(\w*(?:Error|Exception)): ", text)
    if named is None:
        return cause_of(Failure("call", (), text))
    return cause_of(Failure("call", (named[1],), text[named.end() :]))


def _positions_of_codes(failure: Failure, numbers: list[str]) -> list[int]:
    kept = " ".join(piece.text for piece in shape_of(failure).pieces if piece.kind != "varying")
    codes = set(_NUMBER.findall(kept))
    return [position for position, number in enumerate(numbers) if number in codes]


def _read_cause(failure: Failure) -> Cause:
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
