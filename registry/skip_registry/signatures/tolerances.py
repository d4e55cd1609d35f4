"""Chooses `within` for failures of closeness."""

import math
import sys
from collections.abc import Sequence
from typing import Literal

from skip_registry.model.signature import Tolerance
from skip_registry.signatures.closeness import Closeness

#: The limit is at least so many times the largest error seen, as another seed or thread count moves it.
HEADROOM = 4
#: For the error of a single value, which moves much more than the largest of many.
SINGLE_HEADROOM = 10
#: Errors that are further apart than this don't share a limit, or the smallest could grow unnoticed.
SPREAD = 10

#: A result with this relative error has no correct digit.
_WRONG = 0.5
#: The floors that there are, each with how a smaller number starts.
_FLOORS = ((1000, r"\d{1,3}\b"), (10, r"\d\b"), (1, r"0\."), (0.1, r"0\.0"), (0.01, r"0\.00"))
_FLOOR_HEADROOM = 30

Measure = Literal["abs", "rel"]


def tolerance_for(errors: Sequence[Closeness]) -> Tolerance:
    """A limit on whichever error is the steadier. That is the absolute one, unless the results show otherwise."""
    headroom = SINGLE_HEADROOM if all(error.is_single for error in errors) else HEADROOM
    if _has_relative(errors) and _spread(errors, "rel") * 2 < _spread(errors, "abs"):
        return Tolerance(rel=_round_up(max(_sizes(errors, "rel")) * headroom))
    return Tolerance(abs=_round_up(max(_sizes(errors, "abs")) * headroom))


def floor_for(errors: Sequence[Closeness]) -> str | None:
    """For results that are simply wrong, a look-ahead at the absolute error that rounding alone doesn't meet.

    `within` accepts any smaller error. So when such a bug was fixed, its entry would go on to hide what was left.
    """
    if any(error.is_single or (error.rel is not None and error.rel < _WRONG) for error in errors):
        return None
    smallest = min(_sizes(errors, "abs"))
    zeros = next((zeros for floor, zeros in _FLOORS if smallest >= floor * _FLOOR_HEADROOM), None)
    return None if zeros is None else rf"(?!{zeros}|\S+e-)"


def bands(errors: Sequence[Closeness]) -> list[list[int]]:
    """The errors' positions, in the fewest groups that can each share a limit."""
    by_absolute = _bands(_sizes(errors, "abs"))
    if not _has_relative(errors):
        return by_absolute
    return min(by_absolute, _bands(_sizes(errors, "rel")), key=len)


def _has_relative(errors: Sequence[Closeness]) -> bool:
    """A relative error near 1 is what any wrong result has, so a limit above it would mean nothing."""
    return all(error.rel is not None and error.rel * HEADROOM <= 0.5 for error in errors)


def _sizes(errors: Sequence[Closeness], measure: Measure) -> list[float]:
    return [getattr(error, measure) for error in errors]


def _spread(errors: Sequence[Closeness], measure: Measure) -> float:
    sizes = _sizes(errors, measure)
    return max(sizes) / min(sizes) if min(sizes) else math.inf


def _bands(sizes: list[float]) -> list[list[int]]:
    groups: list[list[int]] = []
    for position in sorted(range(len(sizes)), key=sizes.__getitem__):
        if groups and sizes[position] <= sizes[groups[-1][0]] * SPREAD:
            groups[-1].append(position)
        else:
            groups.append([position])
    return groups


def _round_up(least: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on."""
    if not 0 < least < 1e307:
        return min(least, sys.float_info.max)
    exponent = math.floor(math.log10(least))
    limits = (float(f"{digit}e{exponent}") for digit in (1, 2, 5, 10))
    return next(limit for limit in limits if limit >= least * (1 - 1e-9))
