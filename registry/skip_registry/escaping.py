"""Keeps users' text as text in what we write."""

import re


def one_line(text: str) -> str:
    """Text for a terminal or a log: no line break or control character can start a line or a command of its own."""
    text = re.sub(r"\s*[\r\n]+\s*", " ", text)
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def code(text: str) -> str:
    """A Markdown code span, in which nothing is markup, a link or a mention."""
    text = one_line(text) or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if len(fence) > 1 else f"`{text}`"
