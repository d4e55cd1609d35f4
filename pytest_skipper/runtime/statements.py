"""Finds the statements of the project's own code on a traceback.

pytest parses a whole file for each frame, which is most of what its xfail mark costs. Here only the failing function
is tokenized, and only the first time that a line of it fails.
"""

import linecache
import os
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skip_registry.redaction import redact

MAX_STATEMENTS = 20
MAX_LENGTH = 1000

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_SKIPPER = Path(__file__).resolve().parents[1]
_INSTALLED = r"(?:site|dist)-packages"
#: What torch's compiler generates, and the tools that make checks, which may be in a checkout of their own.
_NEVER_OWN = r"/torchinductor_|/(?:torch|numpy)/testing/|/src/(?:_pytest|pluggy|hypothesis)/"
_CHECK = r"\b(?:assert|raise\b|fail\()"
_LAYOUT = (tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT)


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    #: Where the function starts. None if the frame was relayed as text.
    first_line: int | None = None


@cache
def is_own(file: str, root: Path | None) -> bool:
    """Whether a file is the project's own: it is in `root`, if that is known, and wasn't installed there."""
    is_installed = re.search(_INSTALLED, file) is not None
    if file.startswith(("<", _STANDARD_LIBRARY)) and not is_installed:
        return False
    path = Path(file).resolve()
    if path.is_relative_to(_SKIPPER) or re.search(_NEVER_OWN, path.as_posix()):
        return False
    if root is None:
        return not is_installed
    if not path.is_relative_to(root.resolve()):
        return False
    return not re.search(_INSTALLED, str(path.relative_to(root.resolve())))


def statements_of(frames: list[Frame]) -> tuple[str, ...]:
    """The frames' statements, redacted. One that occurs twice stands at its innermost place."""
    innermost_first = dict.fromkeys(filter(None, map(_statement, reversed(frames))))
    return tuple(innermost_first)[:MAX_STATEMENTS][::-1]


@cache
def is_only_check(frame: Frame) -> bool:
    """Whether the frame is in a helper that makes one check, so that its statement is the same whatever goes wrong."""
    if frame.function.startswith(("test", "<")):
        return False
    first, *rest = linecache.getlines(frame.file)[_first_line(frame) - 1 :] or [""]
    checks = 0
    for line in rest:
        if _indent(line) <= _indent(first) and re.match(r"\s*\w", line):
            if not re.match(rf"\s*(?:async )?def {re.escape(frame.function)}\b", line):
                break
        elif re.search(_CHECK, line):
            checks += 1
    return checks <= 1


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


@cache
def _statement(frame: Frame) -> str:
    lines = linecache.getlines(frame.file)
    if not 0 < frame.line <= len(lines):
        return ""
    text = lines[frame.line - 1].strip()
    first_line = _first_line(frame)
    # A lambda starts in the middle of a statement, where tokenizing may fail. Its own line will do.
    with suppress(tokenize.TokenError, SyntaxError):
        for tokens in _logical_lines(lines[first_line - 1 :]):
            if first_line - 1 + tokens[-1].end[0] >= frame.line:
                text = _joined(tokens)
                break
    return redact(text)[:MAX_LENGTH]


def _first_line(frame: Frame) -> int:
    if frame.first_line is not None:
        return min(frame.first_line, frame.line)
    lines = linecache.getlines(frame.file)[: frame.line]
    for number in range(len(lines), 0, -1):
        if f"def {frame.function}(" in lines[number - 1]:
            return number
    return 1


def _logical_lines(lines: list[str]) -> Iterator[list[tokenize.TokenInfo]]:
    tokens: list[tokenize.TokenInfo] = []
    for token in tokenize.generate_tokens(iter(lines).__next__):
        if token.type == tokenize.NEWLINE and tokens:
            yield tokens
            tokens = []
        elif token.type not in _LAYOUT:
            tokens.append(token)


def _joined(tokens: list[tokenize.TokenInfo]) -> str:
    """A statement on one line, without its comments."""
    text = ""
    previous = tokens[0]
    for token in tokens:
        is_apart = token.start > previous.end
        if token.start[0] > previous.end[0] and (previous.string in "([{" or token.string in ")]}"):
            text, is_apart = text.removesuffix(","), False
        # Since Python 3.12 an f-string is many tokens, and the string of one has lost its doubled braces.
        is_one_line = token.start[0] == token.end[0] and "\n" not in token.line[:-1]
        source = token.line[token.start[1] : token.end[1]] if is_one_line else token.string
        text += " " * is_apart + source
        previous = token
    return " ".join(text.split())
