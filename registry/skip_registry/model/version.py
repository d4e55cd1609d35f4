"""Version specifiers, compared at the precision that they are written with.

Under PEP 440 a nightly build of 2.14 doesn't meet `>=2.14`, and 3.10.12 doesn't meet `<=3.10`. People who list a test
mean both to hold. `packaging` is imported only when a condition names a version.
"""

import operator
import re
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from packaging.version import Version

_COMPARISONS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def has_operator(text: str) -> bool:
    return text.lstrip().startswith(("<", ">", "=", "!", "~"))


def specifiers(text: str) -> list[tuple[str, str]]:
    """The operators and versions in `>=2.9,<2.11`. A bare version means `==`. Raises ValueError."""
    from packaging.specifiers import InvalidSpecifier, Specifier

    parts = [part if has_operator(part) else f"=={part}" for part in text.split(",")]
    try:
        parsed = [Specifier(part) for part in parts]
    except InvalidSpecifier:
        raise ValueError(f"{text!r} is not a version specifier.\nWrite it like '>=2.9,<2.11' or '3.10'.") from None
    return [(specifier.operator, specifier.version) for specifier in parsed]


@lru_cache(maxsize=1024)
def meets(specifier: str, actual: str) -> bool | None:
    """Whether a version meets a specifier. None if `actual` is no version, as when two conditions are compared."""
    from packaging.version import InvalidVersion, Version

    try:
        version = Version(actual)
    except InvalidVersion:
        return None
    return all(_meets_bound(version, relation, bound) for relation, bound in specifiers(specifier))


def _meets_bound(version: "Version", relation: str, bound: str) -> bool:
    from packaging.specifiers import Specifier

    is_plain_release = re.fullmatch(r"\d+(\.\d+)*(\.\*)?", bound)
    if relation == "===" or not is_plain_release:
        return Specifier(relation + bound).contains(version, prereleases=True)

    wanted = tuple(int(number) for number in bound.removesuffix(".*").split("."))
    padded = version.release + (0,) * len(wanted)
    release = padded[: len(wanted)]
    if relation == "~=":
        return release >= wanted and release[:-1] == wanted[:-1]
    return bool(_COMPARISONS[relation](release, wanted))
