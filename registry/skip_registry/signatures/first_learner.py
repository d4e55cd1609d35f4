"""The signatures that Skipper 0.1 learned. It masked every number, so they accept too much.

They look like any that a person wrote. Learning one again is the only way to tell, so what this module gives must never
change.
"""

import re
from typing import cast

from skip_registry.model.failure import Failure
from skip_registry.model.signature import Phase, Signature

MAX_LENGTH = 180
_LEAST_LENGTH = 60

#: The parts of a message that change from run to run, each with the expression that stands for it.
_VARYING = {
    r"\{[^{}\n]*(?:,[^{}\n]*\}|$)": r"\{.*",  # A set, whose order follows the hash seed.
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

#: Where pytest shows values in a failed `assert`: the expression, or a message that is an object and not text.
_SHOWN = re.compile(r"(?m)(?<=^assert ).*|\A(?:[\w.]*[\[({<].*[\])}>]|[\d.]+)(?=\nassert )")
#: Without -vv, it shortens long values and those of over six items, and sorts dicts and sets.
_ABRIDGED = re.compile(r".{36}|\.\.\.|\{|(?:,.*){6}")


def first_signature(failure: Failure) -> Signature:
    text = _gist(_at_any_verbosity(failure.message))
    match = ""
    position = 0
    for token in _TOKEN.finditer(text):
        match += _escape(text[position : token.start()]) + _STAND_INS[(token.lastindex or 1) - 1]
        position = token.end()
    match += _escape(text[position:])
    raises = next((name for name in failure.types if name.isidentifier()), "Exception")
    return Signature((raises,), match or None, during=(cast(Phase, failure.phase),))


def _at_any_verbosity(message: str) -> str:
    """A message, up to the first values that pytest may show otherwise in another run."""
    shown = _SHOWN.search(message)
    return message[: shown.start()] if shown and _ABRIDGED.search(shown[0]) else message


def _gist(message: str) -> str:
    """The start of a message, up to the end of a sentence or a word."""
    # A first line that ends in a colon only announces the real message, and Dynamo's names only a kind of error.
    headline = re.match(r"(?:[^\n]*:\s*\n)?[^\n]*(?:\n\s*Explanation:[^\n]*)?", message.strip())
    text = headline[0].rstrip() if headline else ""
    if sentence := re.match(rf"(?s).{{{_LEAST_LENGTH},{MAX_LENGTH}}}?(?<=[a-z]{{2}})\.(?= [A-Z])", text):
        return sentence[0]
    return text if len(text) <= MAX_LENGTH else text[: MAX_LENGTH + 1].rsplit(None, 1)[0][:MAX_LENGTH]


def _escape(text: str) -> str:
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)
