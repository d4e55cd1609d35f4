"""Keeps users' text as text in what we write."""

import re


def one_line(text: str) -> str:
    """Text for a terminal or a log: no line break or control character can start a line or a command of its own."""
    text = re.sub(r"\s*[\r\n]+\s*", " ", text)
    return text if text.isprintable() else "".join(map(_visible, text))


def _visible(character: str) -> str:
    return character if character.isprintable() else ascii(character).strip("'")


def code(text: str) -> str:
    """A Markdown code span, in which nothing is markup, a link or a mention."""
    text = one_line(text) or " "
    if "`" not in text:
        return f"`{text}`"
    fence = max(re.findall("`+", text), key=len) + "`"
    return f"{fence} {text} {fence}"


#: What GitHub acts on in a commit message: a mention, and a reference to an issue by number or by address.
_ACTIVE = re.compile(r"@(?=\w)|#(?=\d)|\bGH-(?=\d)|/(?:issues|pull)/(?=\d)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def inert(text: str) -> str:
    """One line for a commit message or a title, where no code span helps. It mentions nobody and closes no issue.

    An invisible character breaks up each mention and reference, so the text still reads the same.
    """
    return _ACTIVE.sub(lambda active: active[0] + _WORD_JOINER, one_line(text))
