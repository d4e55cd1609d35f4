"""Reads the reports that torch, NumPy and ExecuTorch give when two results are not close."""

import math
import re
from typing import NamedTuple

_NUMBER = r"(nan|inf|\d+\.?\d*(?:e[-+]?\d+)?)"
_ABSOLUTE = (
    r"(?:(?:Greatest a|Max a|A)bsolute difference(?: among violations)?|Difference: max: \S+ abs)" rf": {_NUMBER}"
)
_RELATIVE = rf"(?:Greatest r|Max r|R)elative difference(?: among violations)?: {_NUMBER}"
#: NumPy gives no figure if the two differ in where their NaNs or infinities are.
_NOT_FINITE = r"(nan|inf) (?:location|values) mismatch"
_MISMATCHES = (
    r"attribute '(\w+)(?:\(\))?' do not match.*",
    r"\((shape|dtype)s .* mismatch\)",
    r"(shape) .* does not match reference output shape",
)
#: How many elements differ, where a report says so.
_COUNT = r"Mismatched elements: (\d+)|Scalars are not"


class Closeness(NamedTuple):
    """The largest errors that a report gives. NumPy gives no relative one for some types."""

    abs: float
    rel: float | None = None
    #: Only one value was off, so the error is a single draw and not the largest of many.
    is_single: bool = False


class Mismatch(NamedTuple):
    """Two results could not be compared at all."""

    #: Such as `shape` or `dtype`.
    attribute: str
    #: The passage that says so.
    words: str


def read_closeness(text: str) -> Closeness | None:
    """The worst errors of all the reports in the text, or None if it has none."""
    absolute = [*re.findall(_ABSOLUTE, text), *re.findall(_NOT_FINITE, text)]
    if not absolute:
        return None
    relative = re.findall(_RELATIVE, text)
    count = re.search(_COUNT, text)
    is_single = count is not None and count[1] in (None, "1")
    return Closeness(_worst(absolute), _worst(relative) if relative else None, is_single)


def mismatched_attribute(text: str) -> Mismatch | None:
    for expression in _MISMATCHES:
        if found := re.search(expression, text):
            return Mismatch(found[1], found[0])
    return None


def _worst(numbers: list[str]) -> float:
    return math.nan if "nan" in numbers else max(map(float, numbers))
