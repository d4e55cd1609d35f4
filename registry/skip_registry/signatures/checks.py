"""Reads the messages of failed checks: pytest's `assert`, unittest's methods, and comparisons of arrays.

Their words are the same for every bug. So the failing statement names the bug, and the message adds only what it
says about the wrong value.
"""

import math
import re
from typing import NamedTuple

from skip_registry.model.failure import Failure
from skip_registry.signatures import vocabulary
from skip_registry.signatures.closeness import Closeness, mismatched_attribute, read_closeness
from skip_registry.signatures.gist import gist, message_gist, without_type
from skip_registry.signatures.masking import FINITE, GAP, INTEGER, Piece, mask, mask_passages, plain

_CHECK_TYPES = frozenset(["AssertionError", "Failed", "DocTestFailure"])
#: A value that pytest shows in the same way at any verbosity, perhaps as the one element of an array.
_WRAPPER = r"(?:tensor|np\.\w+)\("
_SCALAR = r"[-+\w.]{1,24}|'(?![^']*\.\.\.)[\w:. -]{0,24}'"
_SHOWN = rf"(assert (?:{_WRAPPER})?)((?:{_SCALAR})(?:$|(?=[ ,)])(?: (?:[=!]=|is|is not) (?:{_SCALAR})$)?))"
#: The message of an `assert` that was given an object, which pytest shortens by verbosity.
_OBJECT = r"(?s)[\w.]*[\[({<].*[\])}>]|[-\d.e]+"
#: Where unittest starts to show a container or a long text, of any length.
_CONTENTS = r"(?<= differ:) .*|\S*[\[({].*"
_ABOUT_A_STATUS = r"(?i)(?:return|exit|error|status)_?code|errno|\.status\b|\b(?:rc|ret)\b"
#: The words in front of a report's absolute error, or NumPy's for one that isn't finite.
_ERROR_LABEL = r"(?:(?:Greatest a|Max a|A)bsolute difference(?: among violations)?|\babs): "
_NOT_FINITE = rf"{_ERROR_LABEL}(?:nan|inf)|(?:nan|inf) \w+ mismatch"


class Check(NamedTuple):
    """What is worth matching in the message of a failed check."""

    pieces: tuple[Piece, ...] = ()
    #: It reports how far off a result is, and that figure can be trusted to stay about the same.
    is_measured: bool = False
    #: The pieces are pytest's account of an `assert`, which has no message under `--assert=plain`.
    may_be_silent: bool = False


def read_check(failure: Failure) -> Check | None:
    """None if the failure is not a check's, or has words of its own that name the bug."""
    own, is_explained, explanation = f"\n{failure.message}".partition("\nassert ")
    if "AssertionError" in failure.types and (is_explained or _is_plain_assert(failure)):
        # pytest indents the later lines of an assert's own message, and Python doesn't.
        own = own.replace("\n  ", "\n").strip()
        return _comparison(own, failure) or _assert(own, explanation.partition("\n")[0], failure)
    if comparison := _comparison(failure.text, failure):
        return comparison
    is_check = _CHECK_TYPES.intersection(failure.types) or "\nAssertionError: " in failure.message
    return _stock_check(failure) if is_check else None


def _is_plain_assert(failure: Failure) -> bool:
    """Whether an `assert` failed that pytest has not rewritten. What it calls may raise an AssertionError too."""
    message = failure.message.strip()
    if not message:
        return True
    statement = failure.statements[-1] if failure.statements else ""
    return statement.startswith("assert ") and (message.split()[0] in statement or bool(re.fullmatch(_OBJECT, message)))


def _assert(own: str, explanation: str, failure: Failure) -> Check:
    if failure.fuzzed and failure.statements:
        return Check()
    if own and not re.fullmatch(_OBJECT, own):
        return Check(mask_passages(message_gist(own)))
    shown = re.match(_SHOWN, f"assert {explanation}")
    if own or not shown or re.match(r"(?:False|not)\b", explanation):
        return Check(tuple(plain("assert ")) if explanation and not failure.statements else ())
    if _is_about_a_status(failure):
        values = _with_status(shown[2])
    else:  # A sum that happens to be whole may not be next time.
        values = tuple(FINITE if piece == INTEGER else piece for piece in mask(shown[2]))
    return Check((*plain(shown[1]), *values), may_be_silent=bool(failure.statements))


def _comparison(text: str, failure: Failure) -> Check | None:
    """For torch's, NumPy's and ExecuTorch's comparisons of arrays."""
    if mismatch := mismatched_attribute(text):
        pieces = mask(mismatch.words)
        return Check(tuple(_without_values(pieces) if failure.fuzzed else pieces))
    error = read_closeness(text)
    if error is None:
        return None
    if _is_about_a_status(failure) and (status := re.search(r"Expected -?\d+ but got -?\d+(?=\.\n)", text)):
        return Check((Piece("code", status[0]),))
    if not math.isfinite(error.abs):
        found = re.search(_NOT_FINITE, text)
        return Check(tuple(plain(found[0])) if found else ())
    return _finite_error(text, error, failure)


def _finite_error(text: str, error: Closeness, failure: Failure) -> Check:
    label = re.search(_ERROR_LABEL, text)
    if failure.fuzzed and label:  # Its size is that of the numbers that Hypothesis drew.
        return Check((*plain(label[0]), FINITE))
    output = re.search(r"for item \['\w+'\]", text)
    return Check(tuple(plain(output[0])) if output else (), is_measured=True)


def _stock_check(failure: Failure) -> Check | None:
    passages = gist(failure)
    if "DocTestFailure" in failure.types:
        return Check(mask_passages(passages[:1]))
    is_stock = bool(passages) and re.search(vocabulary.STOCK_CHECK, without_type(passages[0]), re.X) is not None
    if failure.fuzzed and failure.statements and (is_stock or re.match("assert |raise ", failure.statements[-1])):
        return Check()
    if not is_stock:
        return None
    if _is_about_a_status(failure):
        return Check(_with_status(passages[0]))
    if failure.statements and '" does not match "' not in passages[0]:
        compared, _, own = passages[0].partition(" : ")
        return Check(mask_passages(filter(None, [re.sub(_CONTENTS, "", compared).strip(), own])))
    return Check(mask_passages(passages))


def _is_about_a_status(failure: Failure) -> bool:
    return bool(failure.statements) and re.search(_ABOUT_A_STATUS, failure.statements[-1]) is not None


def _with_status(text: str) -> tuple[Piece, ...]:
    """The pieces of a comparison of exit statuses, whose numbers are codes."""
    numbers = re.search(r"-?\b\d+\b(?!\.)(?: [!=]= -?\d+\b)?", text)
    if numbers is None:
        return tuple(mask(text))
    return (*mask(text[: numbers.start()]), Piece("code", numbers[0]))


def _without_values(pieces: list[Piece]) -> list[Piece]:
    return [GAP if piece.kind == "dtype" else piece for piece in pieces]
