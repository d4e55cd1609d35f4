"""Compares the shapes of several failures, to see what varies between them."""

from difflib import SequenceMatcher

from skip_registry.signatures.masking import ANY_WORD, ANYTHING, GAP, Piece
from skip_registry.signatures.shape import Shape

#: Two attempts show one bug if they have this share of their words in common.
_LEAST_IN_COMMON = 0.6


def common_shape(first: Shape, second: Shape) -> Shape:
    """A shape that both fit, with a wildcard wherever they differ."""
    pieces: list[Piece] = []
    matcher = SequenceMatcher(None, first.pieces, second.pieces, autojunk=False)
    for tag, first_start, first_end, second_start, second_end in matcher.get_opcodes():
        ours, theirs = first.pieces[first_start:first_end], second.pieces[second_start:second_end]
        pieces += ours if tag == "equal" else [_wildcard(ours, theirs)]
    return first._replace(
        pieces=tuple(pieces),
        at=first.at if first.at == second.at else None,
        is_measured=first.is_measured and second.is_measured,
        may_be_silent=first.may_be_silent or second.may_be_silent,
    )


def _wildcard(ours: tuple[Piece, ...], theirs: tuple[Piece, ...]) -> Piece:
    differing = (*ours, *theirs)
    if any(piece == GAP or r"\s" in piece.text for piece in differing):
        return GAP
    if ours and theirs and not any(piece == ANYTHING or " " in piece.text for piece in differing):
        return ANY_WORD
    return ANYTHING


def are_one_bug(first: Shape, second: Shape) -> bool:
    """Whether two attempts at one test differ only by chance. Another op, dtype or code is never chance."""
    if first._replace(pieces=()) != second._replace(pieces=()) or _names(first) != _names(second):
        return False
    shared = _words(common_shape(first, second))
    return shared >= 2 and shared >= _LEAST_IN_COMMON * max(_words(first), _words(second))


def _names(shape: Shape) -> list[Piece]:
    return [piece for piece in shape.pieces if piece.kind in ("op", "dtype", "code") or _is_exception(piece)]


def _is_exception(piece: Piece) -> bool:
    return piece.kind == "word" and piece.text.endswith(("Error", "Exception"))


def _words(shape: Shape) -> int:
    return sum(piece.kind not in ("mark", "varying") for piece in shape.pieces)
