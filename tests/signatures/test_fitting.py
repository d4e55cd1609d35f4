"""Whether a failure fits a signature, and the words for why not. The comparisons are NumPy's and torch's own."""

import numpy as np
import pytest

from pytest_skipper.runtime.failures import examine
from skip_registry.model.failure import Failure
from skip_registry.model.signature import Signature, Tolerance
from skip_registry.signatures.fitting import difference, fits
from skip_registry.signatures.recording import recordable
from skip_registry.signatures.weakness import is_from_first_learner, is_weak

WAS = "the error was at most 0.01, and "
EXPECTED = np.array([1.0, 0.0, 100.0])
#: What came back, and how that differs from `within: {abs: 0.01}`.
ARRAYS = {
    "small": (EXPECTED + 0.005, None),
    "large": (EXPECTED + 0.5, WAS + "is now 0.5"),
    "nan": (EXPECTED + np.array([0.001, np.nan, 0]), WAS + "is now nan"),
    "inf": (EXPECTED + np.array([0.001, np.inf, 0]), WAS + "is now inf"),
    "shape": (EXPECTED[:2], WAS + "now the shape differs"),
    "dtype": (EXPECTED.astype("f4"), WAS + "now the dtype differs"),
}


def compare(library, actual, expected):
    with pytest.raises(AssertionError) as raised:
        if library == "numpy":
            np.testing.assert_allclose(actual, expected, strict=True)
        else:
            pytest.importorskip("torch").testing.assert_close(actual, expected)
    return examine(raised.value, "call").failures[0]


@pytest.mark.parametrize("library", ["numpy", "torch"])
@pytest.mark.parametrize("case", ARRAYS)
def test_within_accepts_only_a_finite_error_up_to_its_limit(library, case):
    actual, words = ARRAYS[case]
    signature, failure = Signature(within=Tolerance(abs=0.01)), compare(library, actual, EXPECTED)
    assert (fits(signature, failure), difference(signature, failure)) == (words is None, words)


@pytest.mark.parametrize("library", ["numpy", "torch"])
def test_both_limits_must_hold_for_scalars_too(library):
    failure = compare(library, 102.0, 100.0)
    assert fits(Signature(within=Tolerance(rel=0.05)), failure)
    assert not fits(Signature(within=Tolerance(abs=1, rel=0.05)), failure)
    words = difference(Signature(within=Tolerance(abs=5, rel=0.01)), failure)
    assert words == "the relative error was at most 0.01, and is now 0.02"


@pytest.mark.parametrize(
    ("at", "statement", "expected"),
    [
        ("assertTrue( x.ok )", "self.assertTrue(x.ok)", True),
        ("f('a', b,)", 'assert f("a", b)', True),
        ("assert n", "assert n == 1", True),
        ("assert n == 1", "assert n == 10", False),
        ("assert ok", "assert ok # (2)", True),
        ("assert ok # (1)", "assert ok # (2)", False),
        ("assert ok # (1)", "assert ok", True),
        ("load('/home/ann/a.pt')", "load('~/.../a.pt')", True),
    ],
)
def test_at_is_a_part_of_any_statement(at, statement, expected):
    failure = Failure("call", ("AssertionError",), "", statements=(statement, "assert inner()"))
    assert fits(Signature(at=at), failure) == expected


@pytest.mark.parametrize(
    ("signature", "words"),
    [
        (Signature(during=("setup",)), "it failed during setup, and now fails during call"),
        (Signature(("KeyError",)), "it raised KeyError, and now raises RuntimeError"),
        (Signature(at="y.sum()"), "it failed at `y.sum()`, and now fails at `x + x`"),
        (Signature(match=r"error code is 161002\b"), "the code was 161002, and is now 507018"),
        (Signature(match="call aclnnMul failed"), "the op was aclnnMul, and is now aclnnAdd"),
        (Signature(match="for DT_FLOAT16"), "the dtype was DT_FLOAT16, and is now DT_DOUBLE"),
        (Signature(within=Tolerance(abs=0.01)), WAS + "now the failure reports none"),
    ],
)
def test_a_changed_failure_says_what_differs(signature, words):
    failure = Failure("call", ("RuntimeError",), "call aclnnAdd failed for DT_DOUBLE, error code is 507018")
    assert difference(signature, failure._replace(statements=("x + x",))) == words


def test_match_sees_an_underlying_error_only_if_it_asks():
    failure = Failure("call", ("RuntimeError",), "export failed", underlying=("KeyError: 'val'",))
    assert not fits(Signature(match="KeyError"), failure)
    assert fits(Signature(match="Caused by KeyError"), failure)


@pytest.mark.parametrize("match", ["needle", "/home/ann/data", "ci:hunter22@|https://ci:hunter22@hub"])
def test_a_match_still_fits_what_was_cut_or_redacted(match):
    whole = Failure(
        "call", ("OSError",), f"/home/ann/data/a https://ci:hunter22@hub {'x ' * 9000} needle {'y ' * 9000}"
    )
    kept = recordable(whole, [Signature(match=match), Signature(match="absent")])
    assert len(kept.message) < 3100
    assert "ann" not in kept.message and "hunter22@hub" not in repr(kept)
    assert (fits(Signature(match=match), kept), fits(Signature(match="absent"), kept)) == (True, False)
    assert recordable(kept) == kept


def test_a_signature_is_weak_if_any_such_failure_fits():
    weak = [
        Signature(("RuntimeError",)),
        Signature(("AssertionError",), r"assert \d+ == \d+"),
        Signature(("RuntimeError",), ".*"),
        Signature(match="Tensor-likes are not close", at="assertEqual"),
    ]
    strong = [
        Signature(("OutOfMemoryError",)),
        Signature(("RuntimeError",), "no kernel"),
        Signature(("AssertionError",), at="assert ok"),
        Signature(match="not close", within=Tolerance(abs=1)),
        Signature(match="absolute difference: nan"),
    ]
    assert list(filter(is_weak, weak + strong)) == weak


def test_what_the_first_learner_wrote_is_told_from_what_a_person_did():
    failures = [Failure("call", ("RuntimeError",), "no ~/.../a.pt, error code is 161002")]
    assert is_from_first_learner(Signature(("RuntimeError",), r"no \S+, error code is \d+"), failures)
    assert not is_from_first_learner(Signature(("RuntimeError",), r"error code is \d+"), failures)
