"""Tells the signatures that would accept a new bug."""

from collections.abc import Iterable

from skip_registry.model.failure import Failure
from skip_registry.model.pattern import search
from skip_registry.model.signature import Signature
from skip_registry.redaction import HOME
from skip_registry.signatures.first_learner import first_signature

#: Exceptions that bugs of every kind raise.
_COMMON_EXCEPTIONS = frozenset(
    "BaseException Exception AssertionError RuntimeError ValueError TypeError Failed"
    " BackendCompilerFailed InductorError TorchRuntimeError Unsupported CalledProcessError".split()
)
#: A `match` that fits one of these fits whatever fails in that way.
_UNRELATED = ("", "lorem ipsum dolor 1")
_FAILED_CHECKS = ("assert False", "assert 1 == 2", "False is not true", "True is not false", "1 != 2")
_REPORTS = (
    "Tensor-likes are not close!\n\nMismatched elements: 3 / 3 (100.0%)\nGreatest absolute difference: 987.6",
    "Tensor-likes are not equal!",
    "Scalars are not close!",
    "Scalars are not equal!",
    "\nNot equal to tolerance rtol=1e-07, atol=0\n",
    "\nArrays are not equal\n",
    "\nArrays are not almost equal to 6 decimals\n",
)


def weakness(signature: Signature) -> str | None:
    """What a signature lets through and what to add, in words. None if it names one bug, or is blank."""
    if signature.is_blank or signature.within:
        return None
    match = signature.match
    if match and _fits_any(match, _REPORTS) and not _fits_any(match, _UNRELATED):
        return "accepts an error of any size, even nan. Add `within`"
    if signature.at:
        return None
    if match and not _fits_any(match, _UNRELATED[1:]):
        is_stock = _fits_any(match, _FAILED_CHECKS)
        return "accepts the failure of any such check in the test. Add `at`" if is_stock else None
    names = [name.rpartition(".")[2] for name in signature.raises] or ["Exception"]
    if common := next((name for name in names if name in _COMMON_EXCEPTIONS), None):
        remedy = "`at` or `within`" if common == "AssertionError" else "a `match` that names the error"
        return f"accepts any {common}. Add {remedy}"
    return None


def is_weak(signature: Signature) -> bool:
    return weakness(signature) is not None


def is_from_first_learner(signature: Signature, failures: Iterable[Failure]) -> bool:
    """Whether Skipper 0.1 wrote this signature for one of these failures, and nobody has edited it since."""
    # It saw a home folder where there now stands a mark, and took it for any other path.
    as_it_saw = (failure._replace(message=failure.message.replace(HOME, "/home/user/")) for failure in failures)
    return any(first_signature(failure) == signature for failure in as_it_saw)


def _fits_any(expression: str, messages: tuple[str, ...]) -> bool:
    return any(search(expression, message) for message in messages)
