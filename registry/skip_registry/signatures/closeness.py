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
_MISMATCH = r"The values for attribute '(\w+)' do not match|\((shape|dtype)s .* mismatch\)"


class Closeness(NamedTuple):
    """The largest errors that a report gives. NumPy gives no relative one for some types."""

    abs: float
    rel: float | None = None


def read_closeness(text: str) -> Closeness | None:
    """The worst errors of all the reports in the text, or None if it has none."""
    absolute = [*re.findall(_ABSOLUTE, text), *re.findall(_NOT_FINITE, text)]
    if not absolute:
        return None
    relative = re.findall(_RELATIVE, text)
    return Closeness(_worst(absolute), _worst(relative) if relative else None)


def mismatched_attribute(text: str) -> str | None:
    """What kept two results from being compared at all, such as `shape` or `dtype`."""
    found = re.search(_MISMATCH, text)
    return (found[1] or found[2]) if found else None


def _worst(numbers: list[str]) -> float:
    return math.nan if "nan" in numbers else max(map(float, numbers))
