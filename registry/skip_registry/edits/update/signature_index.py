"""Finds the signatures that a failure fits, without trying each of thousands on each of thousands of failures."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable

from skip_registry.model.failure import Failure
from skip_registry.model.signature import Signature
from skip_registry.signatures.fitting import fits

#: One element of a regular expression: an escape, a class, a counted repeat or a character.
_ELEMENT = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]])*\]|\{[^}]*\}|.", re.DOTALL)
_HARMLESS_FLAGS = re.compile(r"\A\(\?[ms]+\)")
#: In an expression's outline, stands for text that isn't known.
_UNKNOWN = "\0"
_WHOLE_WORD = re.compile(r"(?<![\w\0])\w+(?![\w\0])")


class SignatureIndex:
    """Each signature is filed under the rarest word that a failure must have to fit it."""

    def __init__(self, signatures: Iterable[Signature]) -> None:
        self._words = {signature: _required_words(signature) for signature in signatures}
        frequency = Counter(word for words in self._words.values() for word in words)
        self._filed: defaultdict[str | None, list[Signature]] = defaultdict(list)
        for signature, words in self._words.items():
            self._filed[min(words, key=frequency.__getitem__, default=None)].append(signature)

    def fitting(self, failure: Failure) -> list[Signature]:
        # `matched` holds the expressions that fitted a part of the message which was then cut or redacted.
        text = "\n".join((failure.text, *failure.statements, *map(_outline, failure.matched)))
        words = dict.fromkeys([None, *re.findall(r"\w+", text)])
        return [signature for word in words for signature in self._filed.get(word, ()) if fits(signature, failure)]


def _required_words(signature: Signature) -> list[str]:
    """An `at` may start and end within a word, unless it is a whole statement."""
    words: list[str] = _WHOLE_WORD.findall(_outline(signature.match or ""))
    if signature.at:
        is_whole_statement = signature.at.startswith(("assert ", "raise "))
        words += _WHOLE_WORD.findall(signature.at if is_whole_statement else f"{_UNKNOWN}{signature.at}{_UNKNOWN}")
    return words


def _outline(expression: str) -> str:
    """The text that every match holds, with a space for whatever ends a word. Empty if there are alternatives."""
    outline = [_UNKNOWN]
    for element in _ELEMENT.findall(_HARMLESS_FLAGS.sub("", expression)):
        if element in "|(" or re.fullmatch(r"\\[xuUN0pP]", element):
            return ""
        if element in "*+?" or element.startswith("{"):
            outline[-1] = _UNKNOWN
        elif element in ("^", "$", r"\b", r"\s") or re.fullmatch(r"\\\W", element):
            outline.append(" ")
        else:
            outline.append(element if len(element) == 1 and element != "." else _UNKNOWN)
    return "".join([*outline, _UNKNOWN])
