"""Finds the statements of the project's own code on a traceback.

pytest parses a whole file for each frame, which is most of what its xfail mark costs. Here only the failing function
is tokenized, and only the first time that it fails.
"""

import linecache
import os
import re
import tokenize
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from skip_registry.model.failure import numbered
from skip_registry.redaction import redact

MAX_STATEMENTS = 20
MAX_LENGTH = 1000

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_SKIPPER = Path(__file__).resolve().parents[1]
_INSTALLED = r"(?:site|dist)-packages"
#: What torch's compiler generates, and the tools that make checks, which may be in a checkout of their own.
_NEVER_OWN = r"/torchinductor_|/(?:torch|numpy)/testing/|/src/(?:_pytest|pluggy|hypothesis)/"
_CHECK = r"\b(?:assert|raise\b|fail\(|check_)"
_ONE_LINE_FUNCTION = r"^(?:async )?def \w+\(.*?\)(?: -> [^:]+)?: "
_LAYOUT = (tokenize.COMMENT, tokenize.NL, tokenize.INDENT, tokenize.DEDENT)


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    #: Where the function starts. None if the frame was relayed as text.
    first_line: int | None = None


class _Statement(NamedTuple):
    last_line: int
    text: str


@cache
def own_file(compiled_from: str, module_file: str, root: Path | None) -> str | None:
    """Where a frame's source is, if it is the project's own.

    pytest's cached bytecode names the file that it was compiled from, even after the checkout has moved.
    """
    file = module_file if os.path.basename(module_file) == os.path.basename(compiled_from) else compiled_from
    return file if is_own(file, root) else None


@cache
def is_own(file: str, root: Path | None) -> bool:
    """Whether a file is the project's own: it is in `root`, if that is known, and wasn't installed there."""
    is_installed = re.search(_INSTALLED, file) is not None
    if file.startswith(("<", _STANDARD_LIBRARY)) and not is_installed:
        return False
    path = Path(os.path.realpath(file))
    if path.is_relative_to(_SKIPPER) or re.search(_NEVER_OWN, path.as_posix()):
        return False
    if root is None:
        return not is_installed
    # A test file may be a link to one elsewhere, and the root may be reached through a link.
    for inside, top in [(Path(os.path.abspath(file)), root), (path, root.resolve())]:
        if inside.is_relative_to(top):
            return not re.search(_INSTALLED, str(inside.relative_to(top)))
    return False


def statements_of(frames: list[Frame]) -> tuple[str, ...]:
    """The frames' statements, redacted. One that occurs twice stands at its innermost place."""
    innermost_first = dict.fromkeys(filter(None, map(_statement, reversed(frames))))
    return tuple(innermost_first)[:MAX_STATEMENTS][::-1]


@cache
def is_only_check(frame: Frame) -> bool:
    """Whether the frame is in a helper that makes one check, so that its statement is the same whatever goes wrong."""
    if frame.function.startswith(("test", "<")):
        return False
    body = [it.text for it in _function(frame.file, _first_line(frame)) if not it.text.startswith(("def ", "@"))]
    return sum(re.search(_CHECK, text) is not None for text in body) <= 1


@cache
def _statement(frame: Frame) -> str:
    statements = _function(frame.file, _first_line(frame), is_module=frame.function == "<module>")
    failing = next((statement for statement in statements if statement.last_line >= frame.line), None)
    if failing is None:
        return redact(linecache.getline(frame.file, frame.line).strip())[:MAX_LENGTH]
    text = redact(re.sub(_ONE_LINE_FUNCTION, "", failing.text))[:MAX_LENGTH]
    twins = [statement for statement in statements if statement.text == failing.text]
    return numbered(text, twins.index(failing) + 1) if len(twins) > 1 else text


def _first_line(frame: Frame) -> int:
    if frame.first_line is not None:
        return min(frame.first_line, frame.line)
    lines = linecache.getlines(frame.file)[: frame.line]
    for number in range(len(lines), 0, -1):
        if f"def {frame.function}(" in lines[number - 1]:
            return number
    return 1 if frame.function == "<module>" else frame.line


@cache
def _function(file: str, first_line: int, *, is_module: bool = False) -> list[_Statement]:
    """The statements of the function that starts at a line, or of a lambda's line."""
    lines = islice(linecache.getlines(file), max(first_line - 1, 0), None)
    statements: list[_Statement] = []
    column = 0
    # A lambda starts in the middle of a statement, and a method ends by going left of where tokenizing began.
    with suppress(tokenize.TokenError, SyntaxError):
        for tokens in _logical_lines(lines):
            if not statements:
                column = tokens[0].start[1]
            elif tokens[0].start[1] <= column and not (is_module or statements[-1].text.startswith("@")):
                break
            statements.append(_Statement(first_line - 1 + tokens[-1].end[0], _joined(tokens)))
    return statements


def _logical_lines(lines: Iterator[str]) -> Iterator[list[tokenize.TokenInfo]]:
    tokens: list[tokenize.TokenInfo] = []
    depth = 0
    for token in tokenize.generate_tokens(lines.__next__):
        if token.type == tokenize.OP:
            depth += (token.string in "([{") - (token.string in ")]}")
        if depth < 0:
            return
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
        if token.start[0] == previous.end[0]:
            # Since Python 3.12 an f-string is many tokens, and the second of two braces lies between them.
            is_one_line = token.start[0] == token.end[0] == previous.start[0]
            text += token.line[previous.end[1] : token.start[1]] if is_one_line else " " * (token.start > previous.end)
        elif token.string in (")", "]", "}"):
            text = text.removesuffix(",")
        elif previous.string not in ("(", "[", "{"):
            text += " "
        text += token.string
        previous = token
    return " ".join(text.split())
