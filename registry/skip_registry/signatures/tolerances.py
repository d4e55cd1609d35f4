"""Chooses `within` for failures of closeness."""

import math
from collections.abc import Sequence
from typing import Literal

from skip_registry.model.signature import Tolerance
from skip_registry.signatures.closeness import Closeness

#: The limit is at least so many times the largest error seen, as another seed or thread count moves it.
HEADROOM = 4
#: Errors that are further apart than this don't share a limit, or the smallest could grow unnoticed.
SPREAD = 10

Measure = Literal["abs", "rel"]


def tolerance_for(errors: Sequence[Closeness]) -> Tolerance:
    """A limit on whichever error is the steadier. That is the absolute one, unless the results show otherwise."""
    if _has_relative(errors) and _spread(errors, "rel") * 2 < _spread(errors, "abs"):
        return Tolerance(rel=_limit(max(_sizes(errors, "rel"))))
    return Tolerance(abs=_limit(max(_sizes(errors, "abs"))))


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


def _limit(error: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on that leaves the headroom."""
    least = error * HEADROOM
    if not 0 < least < 1e307:
        return error
    exponent = math.floor(math.log10(least))
    limits = (float(f"{digit}e{exponent}") for digit in (1, 2, 5, 10))
    return next(limit for limit in limits if limit >= least * (1 - 1e-9))
