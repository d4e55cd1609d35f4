"""Makes a signature that fits a failure when it comes again, and not other failures."""

import re
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import pairwise

from skip_registry.model.failure import Failure
from skip_registry.model.signature import Signature
from skip_registry.signatures.closeness import read_closeness
from skip_registry.signatures.fitting import fits_match
from skip_registry.signatures.gist import gist
from skip_registry.signatures.masking import ANYTHING, GAP, OPTIONAL_WORD, Piece, escape, text_of
from skip_registry.signatures.shape import Shape, shape_of
from skip_registry.signatures.tolerances import floor_for, tolerance_for
from skip_registry.signatures.variation import common_shape

#: A message with fewer letters than this could be a part of many others, so it is matched whole.
_SHORT = 16
_MOST_REASON = 200
#: How torch, NumPy and ExecuTorch introduce the absolute error.
_ERROR_LABELS = ("absolute difference: ", r"absolute difference[\w ]*: ", "abs: ")


def learn(failures: Sequence[Failure]) -> Signature:
    """One signature for failures that are known to be one bug. Where they differ, it accepts anything.

    `grouping.group_failures` is for failures that may be several bugs.
    """
    shapes = list(dict.fromkeys(map(shape_of, failures)))
    signature = signature_of(reduce(common_shape, shapes), failures)
    raises = dict.fromkeys(shape.raises for shape in shapes)
    during = dict.fromkeys(shape.phase for shape in shapes)
    return signature._replace(raises=tuple(raises), during=tuple(during))


def signature_of(shape: Shape, failures: Sequence[Failure]) -> Signature:
    """The signature for a shape, which the given failures have."""
    signature = Signature((shape.raises,), _match(shape, failures), shape.at, None, (shape.phase,))
    if not shape.is_measured:
        return signature
    errors = list(filter(None, (read_closeness(failure.text) for failure in failures)))
    if not signature.match and (floor := floor_for(errors)):
        expressions = (label + floor for label in _ERROR_LABELS)
        signature = signature._replace(match=_first_that_fits(expressions, failures))
    return signature._replace(within=tolerance_for(errors))


def reason_for(failure: Failure) -> str:
    """A first reason for an entry, which a person is expected to improve."""
    text = " ".join(" … ".join(gist(failure)).replace(": … ", ": ").split())
    text = re.sub(r"0x[0-9a-f]{9,}|(?<![\w.:/~])/[^\s'\"]+/|\b(?=[a-z]*\d)[0-9a-z]{16,}\b", "…", text)
    return str(failure._replace(message=text[:_MOST_REASON]))


def common_reason(shape: Shape, failure: Failure) -> str:
    """The same for failures of several shapes, so that it doesn't blame the op of the one that came first."""
    return str(failure._replace(message=text_of(shape.pieces)))


def _match(shape: Shape, failures: Sequence[Failure]) -> str | None:
    """The tightest expression that all the failures fit."""
    if expression := _first_that_fits(_expressions(shape), failures):
        return expression
    # Masking has misread something. The messages as they stand are too tight at worst, and hide nothing.
    headlines = dict.fromkeys(passage for failure in failures for passage in gist(failure)[:1])
    return _first_that_fits(["|".join(map(escape, headlines))], failures) if shape.pieces and headlines else None


def _first_that_fits(expressions: Iterable[str], failures: Sequence[Failure]) -> str | None:
    for expression in expressions:
        if all(fits_match(expression, failure) for failure in failures):
            return expression
    return None


def _expressions(shape: Shape) -> list[str]:
    """From the tightest to the loosest."""
    pieces = _trimmed(shape.pieces)
    if not pieces:
        has_nothing_else = not (shape.pieces or shape.at or shape.is_measured)
        return ["^$"] if has_nothing_else else []
    flags = "s" if GAP in pieces else ""
    body = _body(pieces)
    whole_word = body + _boundary(pieces[-1])
    if shape.may_be_silent:
        return [f"^$|^{whole_word}", f"^$|{body}"]
    expressions = [_flagged(whole_word, flags), _flagged(body, flags)]
    if pieces != shape.pieces:  # It starts or ends with what varies, so there is nothing to anchor.
        return expressions
    letters = sum(len(piece.text) for piece in pieces if piece.kind != "varying")
    if shape.at:  # The statement tells it from others, and pytest may add to the message of an `assert`.
        return [_flagged(f"^{whole_word}", flags), *expressions] if letters < _SHORT else expressions
    if _boundary(pieces[-1]):  # A line that goes on, as in "launch failed: out of memory", is another error.
        expressions.insert(0, _flagged(f"{body}$", f"m{flags}"))
    if letters < _SHORT:
        expressions.insert(0, _flagged(f"^{body}$", flags))
    return expressions


def _body(pieces: tuple[Piece, ...]) -> str:
    body = pieces[0].expression
    for previous, piece in pairwise(pieces):
        body += f"{_boundary(previous)}.*" if piece == GAP else piece.expression
    return body


def _flagged(expression: str, flags: str) -> str:
    return f"(?{flags}){expression}" if flags else expression


def _trimmed(pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
    """An expression is searched for, so a wildcard at either end adds nothing."""
    idle = (GAP, ANYTHING, OPTIONAL_WORD, Piece("mark", " "))
    while pieces and pieces[0] in idle:
        pieces = pieces[1:]
    while pieces and pieces[-1] in idle:
        pieces = pieces[:-1]
    return pieces


def _boundary(last: Piece) -> str:
    """Keeps `status 1` from fitting `status 139`, and `add` from fitting `addmm`."""
    is_one_of_several = last.kind == "varying" and last.text.startswith("(") and last != GAP
    return r"\b" if is_one_of_several or last.kind in ("word", "op", "dtype", "code") else ""
