"""The two kinds of pattern that users write: `*` wildcards and regular expressions. Neither can hang a run."""

import math
import re
import warnings
from functools import lru_cache
from typing import Any

from skip_registry.errors import SkipperError

REGEX_SECONDS = 1.0
MAX_REPEATS = 100_000

#: The pieces of an expression in which a brace or a bracket can occur, and a brace that starts none of them.
_SYNTAX = r"""(?xs)
    \\N\{[^}]*\} | \\. | \(\?\#[^)]*\) | \{(?:\d+|\d*,\d*)\}
    | (?P<set> \[ \^? \]? (?:\\.|[^\]\\])* \] )
    | (?P<brace> \{ )
"""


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
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", FutureWarning)  # It warns that a bracket in a set may once be syntax.
            re.compile(expression)
    except (re.error, OverflowError, RecursionError) as error:
        raise ValueError(
            f"{expression!r} is not a regular expression: {error}.\nPut a backslash before ( [ . * + ? to mean itself."
        ) from None
    # The engine unrolls counted repeats while it compiles, and its timeout doesn't cover that.
    if _most_repeats(expression) > MAX_REPEATS:
        raise ValueError(f"{expression!r} asks for more than {MAX_REPEATS:,} repeats.\nUse + or * instead.")
    return expression


def _most_repeats(expression: str) -> int:
    """An upper bound, which takes every repeated group to be nested in the others."""
    of_groups = [max(int(count), 1) for count in re.findall(r"\)\{(\d+)", expression)]
    of_atoms = [int(count) for count in re.findall(r"(?<![\\)])\{(\d+)", expression)]
    return math.prod(of_groups) * max([1, *of_atoms])


@lru_cache(maxsize=1 << 14)
def _compile(expression: str) -> Any:
    import regex  # Unlike `re`, it can be given a time limit.

    try:
        return regex.compile(_as_re_reads_it(expression))
    except regex.error as error:
        raise SkipperError(f"the regular expression {expression!r} can't be used: {error}.") from None


def _as_re_reads_it(expression: str) -> str:
    """Users write Python's own dialect. Escapes what is text there, and syntax to the `regex` package.

    That is a brace that is no repeat, as in `{e}` (a fuzzy match), and a bracket in a set, as in `[[:digit:]]`.
    """

    def escape(piece: re.Match[str]) -> str:
        if piece["brace"]:
            return r"\{"
        if piece["set"]:
            return "[" + re.sub(r"(?s)(\\.)|\[", lambda inner: inner[1] or r"\[", piece[0][1:])
        return piece[0]

    return re.sub(_SYNTAX, escape, expression)


def search(expression: str, text: str) -> bool:
    """Whether the regular expression is found in the text."""
    try:
        return _compile(expression).search(text, timeout=REGEX_SECONDS) is not None
    except TimeoutError:
        raise SkipperError(
            f"the regular expression {expression!r} took over {REGEX_SECONDS:g} s on {text[:80]!r}.\n"
            "  Simplify it: a repeat inside a repeat, as in (a+)+, is the usual cause."
        ) from None
