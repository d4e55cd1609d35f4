"""The index finds what trying every signature would."""

import random
import re

from skip_registry.edits.update.signature_index import SignatureIndex
from skip_registry.model.failure import Failure
from skip_registry.model.signature import Signature
from skip_registry.signatures.fitting import fits

ELEMENTS = [*"aab  ^$.?*+|", "(a)", "(?i)", r"\b", r"\s", r"\w", r"\.", r"\x61", "[ab ]", "[]a]", "{0,2}", " a ", " b "]


def is_valid(expression):
    try:
        return bool(re.compile(expression))
    except (re.error, DeprecationWarning):
        return False


def test_no_fitting_signature_is_missed():
    rng = random.Random(0)
    expressions = {"".join(rng.choices(ELEMENTS, k=rng.randint(1, 6))) for _ in range(500)}
    signatures = [Signature(match=it) for it in sorted(expressions) if "(?i)" not in it[1:] and is_valid(it)]
    signatures += [Signature(at=text) for text in ("ert x == f", "assert x == foo", "x==foo")]
    index = SignatureIndex(signatures)
    for _ in range(60):
        message = "".join(rng.choices("aAb  .", k=rng.randint(0, 8)))
        failure = Failure("call", ("E",), message, statements=("assert x == foo",))
        assert set(index.fitting(failure)) == {signature for signature in signatures if fits(signature, failure)}
