"""The two kinds of pattern that users write: `*` wildcards and regular expressions. Neither can hang a run."""

import math
import re
from functools import lru_cache
from typing import Any

from skip_registry.errors import SkipperError

REGEX_SECONDS = 1.0
MAX_REPEATS = 100_000


@lru_cache(maxsize=1 << 16)
def pieces(pattern: str) -> list[str]:
    r"""The literal text between a pattern's wildcards. `\*` is a star, and any other backslash is itself."""
    return [piece.replace("\\*", "*") for piece in re.split(r"(?<!\\)\*", pattern)]


def is_wild(pattern: str) -> bool:
    return "*" in pattern and len(pieces(pattern)) > 1


def literal(text: str) -> str:
    """The pattern that matches only this text."""
    return text.replace("*", "\\*")


def glob(pattern: str, text: str) -> bool:
    """Whether the whole text fits the pattern. It never backtracks."""
    if "*" not in pattern:
        return pattern == text
    first, *rest = pieces(pattern)
    if not rest:
        return first == text
    start, end = len(first), len(text) - len(rest[-1])
    if start > end or not text.startswith(first) or not text.endswith(rest[-1]):
        return False
    for piece in rest[:-1]:
        if (start := text.find(piece, start, end)) < 0:
            return False
        start += len(piece)
    return True


def check_regex(expression: str) -> str:
    """Return the expression, or raise ValueError if it can't be used."""
    try:
        re.compile(expression)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"{expression!r} is not a regular expression: {error}.\nPut a backslash before ( [ . * + ? to mean itself."
        ) from None
    # The engine unrolls counted repeats while it compiles, and its timeout doesn't cover that.
    groups = [max(int(n), 1) for n in re.findall(r"\)\{(\d+)", expression)]
    atoms = [int(n) for n in re.findall(r"(?<![\\)])\{(\d+)", expression)]
    if math.prod(groups) * max([1, *atoms]) > MAX_REPEATS:
        raise ValueError(f"{expression!r} asks for more than {MAX_REPEATS:,} repeats.\nUse + or * instead.")
    return expression


@lru_cache(maxsize=1 << 14)
def _compile(expression: str) -> Any:
    import regex  # Unlike `re`, it can be given a time limit.

    try:
        return regex.compile(expression)
    except regex.error as error:
        raise SkipperError(f"the regular expression {expression!r} can't be used: {error}.") from None


def search(expression: str, text: str) -> bool:
    """Whether the regular expression is found in the text."""
    try:
        return _compile(expression).search(text, timeout=REGEX_SECONDS) is not None
    except TimeoutError:
        raise SkipperError(
            f"the regular expression {expression!r} took over {REGEX_SECONDS:g} s on {text[:80]!r}.\n"
            "  Simplify it: a repeat inside a repeat, as in (a+)+, is the usual cause."
        ) from None
