"""Compares a failure with the signature that an entry expects, and says how they differ."""

import math
import re
from functools import lru_cache

from skip_registry.model.failure import CAUSED_BY, Failure, numbered
from skip_registry.model.pattern import search
from skip_registry.model.signature import Signature, Tolerance
from skip_registry.redaction import redact
from skip_registry.signatures.closeness import mismatched_attribute, read_closeness


def fits(signature: Signature, failure: Failure) -> bool:
    """Whether the failure is the one that the signature describes."""
    if failure.phase not in signature.during or not failure.types:
        return False
    if signature.raises and not _fits_raises(signature.raises, failure):
        return False
    if signature.at and not _fits_at(signature.at, failure):
        return False
    if signature.match is not None and not fits_match(signature.match, failure):
        return False
    return signature.within is None or _excess(signature.within, failure) is None


def difference(signature: Signature, failure: Failure) -> str | None:
    """How the failure differs from the one that the signature describes, in words. None if it fits."""
    if not failure.types:
        return "no exception was raised"
    if failure.phase not in signature.during:
        return f"it failed during {' or '.join(signature.during)}, and now fails during {failure.phase}"
    if signature.raises and not _fits_raises(signature.raises, failure):
        return f"it raised {' or '.join(signature.raises)}, and now raises {failure.types[0]}"
    if signature.at and not _fits_at(signature.at, failure):
        now = f"at `{failure.statements[-1]}`" if failure.statements else "outside the project's own code"
        return f"it failed at `{signature.at}`, and now fails {now}"
    if signature.within and (excess := _excess(signature.within, failure)):
        return excess
    if signature.match is not None and not fits_match(signature.match, failure):
        from skip_registry.signatures.changes import changed_message  # A green run never needs the learner.

        return changed_message(signature.match, failure)
    return None


def describe(signature: Signature) -> str:
    """The failure that an entry expects, in words."""
    text = " or ".join(signature.raises) or "any exception"
    if signature.match:
        text += f" matching '{signature.match}'"
    if signature.at:
        text += f" at `{signature.at}`"
    if signature.within:
        limits = [f"{name} {limit:g}" for name, limit in signature.within._asdict().items() if limit is not None]
        text += f" within {' and '.join(limits)}"
    return f"{text} during {' or '.join(signature.during)}"


def fits_match(expression: str, failure: Failure) -> bool:
    """An expression sees the errors under a failure only if it asks for them, so a wrapper can't fit by chance."""
    if failure.matched and (expression in failure.matched or redact(expression) in failure.matched):
        return True
    return search(expression, failure.text if CAUSED_BY in expression else failure.message)


def _fits_raises(names: tuple[str, ...], failure: Failure) -> bool:
    return any(name.rpartition(".")[2] in failure.types for name in names)


def _fits_at(text: str, failure: Failure) -> bool:
    if any(_holds(statement, text) for statement in failure.statements):
        return True
    redacted = redact(text)
    return redacted != text and any(_holds(statement, redacted) for statement in failure.statements)


def _holds(statement: str, text: str) -> bool:
    """Whether the text occurs in the statement. But `assert n == 1` is not a part of `assert n == 10`."""
    if text == numbered(statement, 1):  # Its twins have been deleted since.
        return True
    if _squeezed(text) not in _squeezed(statement):
        return False
    if text.startswith("assert ") and statement.startswith(text) and text[-1].isalnum():
        return re.match(r"\w", statement[len(text) :]) is None
    return True


@lru_cache(maxsize=1 << 12)
def _squeezed(code: str) -> str:
    """Code without what a formatter changes: whitespace, the kind of quotes, and a comma before a closing bracket."""
    code = "".join(code.split()).replace("'", '"')
    return re.sub(r",(?=[)\]}])", "", code)


def _excess(tolerance: Tolerance, failure: Failure) -> str | None:
    """How the failure goes beyond the tolerance, in words. None if it stays within."""
    limit = tolerance.abs if tolerance.abs is not None else tolerance.rel
    was = f"the error was at most {limit:g}"
    if mismatch := mismatched_attribute(failure.text):
        return f"{was}, and now the {mismatch.attribute} differs"
    error = read_closeness(failure.text)
    if error is None:
        return f"{was}, and now the failure reports none"
    if not math.isfinite(error.abs) or (tolerance.abs is not None and error.abs > tolerance.abs):
        return f"{was}, and is now {error.abs:g}"
    if tolerance.rel is None:
        return None
    was = f"the relative error was at most {tolerance.rel:g}"
    if error.rel is None:
        return f"{was}, and now the failure reports none"
    return None if error.rel <= tolerance.rel else f"{was}, and is now {error.rel:g}"
