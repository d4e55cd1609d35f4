"""Makes a failure fit to keep: redacted, and of a bounded size."""

from collections.abc import Iterable
from contextlib import suppress

from skip_registry.errors import SkipperError
from skip_registry.model.failure import Failure
from skip_registry.model.signature import Signature
from skip_registry.redaction import redact
from skip_registry.signatures.fitting import fits_match

#: Of a long message the end is kept too, as that is where a relayed traceback or a log has its error.
HEAD_LENGTH = 2000
TAIL_LENGTH = 1000
CUT = "\n[...]\n"
#: Redaction sees this much more than is kept, so that a cut never splits a secret into parts that it doesn't know.
_MARGIN = 4000


def recordable(failure: Failure, signatures: Iterable[Signature] = ()) -> Failure:
    """The failure as results keep it. Any of `signatures` whose `match` it fitted before, it still fits."""
    message = _kept(failure.message)
    underlying = tuple(map(_kept, failure.underlying))
    if message == failure.message and underlying == failure.underlying and not failure.matched:
        return failure
    matched = set(map(redact, failure.matched))
    for signature in signatures:
        with suppress(SkipperError):  # An expression that is too slow is reported when the failure is judged.
            if signature.match and fits_match(signature.match, failure):
                matched.add(redact(signature.match))
    return failure._replace(message=message, underlying=underlying, matched=tuple(sorted(matched)))


def _kept(text: str) -> str:
    redacted = redact(_cut(text, HEAD_LENGTH + _MARGIN, TAIL_LENGTH + _MARGIN))
    return _cut(redacted, HEAD_LENGTH, TAIL_LENGTH)


def _cut(text: str, head: int, tail: int) -> str:
    if len(text) <= head + len(CUT) + tail:
        return text
    return text[:head] + CUT + text[-tail:]
