"""Compares a failure with the signature that an entry expects."""

from skip_registry.model.failure import Failure
from skip_registry.model.pattern import search
from skip_registry.model.signature import Signature


def fits(signature: Signature, failure: Failure) -> bool:
    """Whether the failure is the one that the signature describes."""
    if failure.phase not in signature.during or not failure.types:
        return False
    if signature.raises and not any(name.rpartition(".")[2] in failure.types for name in signature.raises):
        return False
    return signature.match is None or signature.match in failure.matched or search(signature.match, failure.message)


def describe(signature: Signature) -> str:
    """The failure that an entry expects, in words."""
    text = " or ".join(signature.raises) or "any exception"
    if signature.match:
        text += f" matching {signature.match!r}"
    return f"{text} during {' or '.join(signature.during)}"
