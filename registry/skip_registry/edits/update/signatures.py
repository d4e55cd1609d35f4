"""Makes a signature that fits a failure when it comes again, and not other failures."""

import re
from typing import NamedTuple

from skip_registry.verdict import Failure

MAX_LENGTH = 160

#: The parts of a message that change from run to run, each with the expression that stands for it.
_VARYING = {
    r"(?<![\w.:/])(?:[A-Za-z]:\\|/)[\w.~-]+[/\\][^\s'\",;)\]]*": r"\S+",
    r"\b0x[0-9a-fA-F]+": r"0x[0-9a-fA-F]+",
    r"\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b": r"[0-9a-f-]+",
    r"\b(?=[a-z]*\d)[0-9a-z]{16,}\b|\btmp[a-z0-9_]{8}\b": r"\w+",
    r"(?<![\w.])-?\d+(?:\.\d*(?:e[-+]?\d+)?|e[-+]\d+)": r"[-+.\de]+",
    r"(?<![\w.])-\d+": r"-?\d+",
    r"(?<![\w])\d+": r"\d+",
    r"(?<=_)\d+\b": r"\d+",
    r"\s{2,}|[^\S ]": r"\s+",
}
_TOKEN = re.compile("|".join(f"({pattern})" for pattern in _VARYING))
_STAND_INS = list(_VARYING.values())


class Signature(NamedTuple):
    during: str
    raises: str
    match: str | None


def sign(failure: Failure) -> Signature:
    message = failure.message.strip()
    # A first line that ends in a colon only announces the real message.
    headline = re.match(r"(?:[^\n]*:\s*\n)?[^\n]*", message)
    text = headline[0].rstrip() if headline else ""
    parts: list[str] = []
    position = 0
    for token in _TOKEN.finditer(text):
        if token.start() >= MAX_LENGTH:
            break
        parts += [_escape(text[position : token.start()]), _STAND_INS[(token.lastindex or 1) - 1]]
        position = token.end()
    parts.append(_escape(text[position:MAX_LENGTH]))
    raises = next((name for name in failure.types if name.isidentifier()), "Exception")
    return Signature(failure.phase, raises, "".join(parts).rstrip() or None)


def reason_for(failure: Failure) -> str:
    """A first reason for an entry, which a person is expected to improve."""
    return _TOKEN.sub(lambda token: "…" if len(token[0]) > 9 else token[0], str(failure)).rstrip(": ")


def _escape(text: str) -> str:
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
