"""Finds the comment that goes with a decorator, so that the entry gets it too."""

import ast
import io
import re
import tokenize
from collections.abc import Sequence
from importlib.util import decode_source
from typing import NamedTuple

from skip_registry.analysis.issue_mentions import comment_text, find_issue
from skip_registry.analysis.syntax import Definition

#: These speak to a tool, and say nothing of the bug.
_PRAGMA = re.compile(r"#\s*(?:noqa|nosec|type:|fmt:|ruff:|pylint:|pyright:|pragma|mypy:|pyre-|pyrefly:|flake8|!)")
#: A block with such a line is a heading, or code that was commented out.
_NOT_PROSE = re.compile(r"#\s*(?:[-=*#~]{4}|@\w|def |class |self\.|return\b|assert )")
_ABOUT_A_BUG = re.compile(
    r"(?i)\b(?:todo|fixme|xxx|skip|x?fail|bug|broke|crash|segfault|hang|flak|disabl|re-?enabl|issue|error|wrong"
    r"|unsupport|regress|until\b|not (?:yet )?(?:support|implement|work))|n't"
)


class Comment(NamedTuple):
    text: str = ""
    #: The lines above the decorator that are to be deleted with it.
    leaving_lines: Sequence[int] = ()


class Comments:
    def __init__(self, source: bytes) -> None:
        tokens = tokenize.generate_tokens(io.StringIO(decode_source(source)).readline)
        try:
            self._by_line = {token.start[0]: token for token in tokens if token.type == tokenize.COMMENT}
        except tokenize.TokenError as error:
            raise SyntaxError(error.args[0]) from None

    def of(self, decorator: ast.expr, subject: Definition) -> Comment:
        """The comments above, inside and beside a decorator.

        One above the first decorator may describe the test. Unless it sounds like a bug, the source keeps it too.
        """
        above = self._block_above(decorator)
        own_lines = range(decorator.lineno, (decorator.end_lineno or decorator.lineno) + 1)
        text_above = self._text(above)
        text = " ".join(filter(None, (text_above, self._text(own_lines))))
        is_about_it = decorator is not subject.decorator_list[0]
        is_about_it |= bool(_ABOUT_A_BUG.search(text_above) or find_issue(text_above))
        return Comment(text, above if is_about_it else ())

    def _block_above(self, decorator: ast.expr) -> list[int]:
        lines: list[int] = []
        line = decorator.lineno - 1
        # A comment that is indented further ends the test before.
        while (token := self._by_line.get(line)) and _stands_alone(token) and token.start[1] <= decorator.col_offset:
            if _NOT_PROSE.match(token.string):
                return []
            if not _PRAGMA.match(token.string):
                lines.insert(0, line)
            line -= 1
        return lines

    def _text(self, lines: Sequence[int]) -> str:
        comments = [self._by_line[line].string for line in lines if line in self._by_line]
        prose = [_PRAGMA.split(comment)[0] for comment in comments]
        return " ".join(filter(None, map(comment_text, prose)))


def _stands_alone(comment: tokenize.TokenInfo) -> bool:
    return not comment.line[: comment.start[1]].strip()
