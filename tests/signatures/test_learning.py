"""What the learner keeps of a message and what it drops, for one failure and for many."""

import random

import pytest

from skip_registry.model.failure import Failure
from skip_registry.model.pattern import check_regex
from skip_registry.signatures.causes import cause_of, cause_of_text
from skip_registry.signatures.fitting import fits
from skip_registry.signatures.grouping import group_failures
from skip_registry.signatures.learning import learn

#: A message, the same bug on another night, and another bug.
MESSAGES = [
    ("no such file: '/tmp/pytest-3/a.bin'", "no such file: '/var/x/pytest-41/b.bin'", "no such op: 'a'"),
    ("no such file: /opt/a/config.json", "no such file: ~/.../config.json", "no such file: /opt/a/vocab.json"),
    ("<Thing at 0x7f3a>: off by 1.5e-03", "<Thing at 0x55bc10>: off by 0.25", "<Thing at 0x1>: off by nan"),
    ("not implemented for 'Float8_e5m2'", "not implemented for 'Float8_e5m2'", "not implemented for 'Float8_e4m3'"),
    ("backend raised:\nKeyError: (a)\nhint 1", "backend raised:\nKeyError: (a)\nhint", "backend raised:\nOSError"),
    ("Bad op\n  Explanation: `a` at 0x1", "Bad op\n  Explanation: `a` at 0xf2", "Bad op\n  Explanation: `b` at 0x1"),
    ("pid 7 ended with exit code 1", "pid 81 ended with exit code 1", "pid 7 ended with exit code 139"),
    ("load failed, error: 0x:23", "load failed, error: 0x:23", "load failed, error: 0x:14"),
    ("buf3 has no conv2d", "buf12 has no conv2d", "buf3 has no conv3d"),
    ("no kernel for add", "no kernel for add", "no kernel for addmm"),
    ("graph 12345678 is stale", "graph b07e55aa is stale", "graph 12345678 is empty"),
    ("shape [2, 3] is invalid", "shape [4, 5, 6] is invalid", "shape [2, 3] is empty"),
    ("got tensor([1.]) for the mask", "got tensor([1., 2.], dtype=torch.half) for the mask", "got None for the mask"),
    ("no lowering for {'b', 'a'} on npu", "no lowering for {'a', 'b'} on npu", "no lowering for {'c', 'd'} on npu"),
    ("denied: REDACTED is expired", "denied: short is expired", "denied: REDACTED is unknown"),
    ("no launch on this device", "no launch on this device\nframe #0", "no launch on this device: out of memory"),
    ("Compilation failed\nspill of 9 registers", "Compilation failed\nspill of 12 registers", "Compilation failed\nx"),
    ("returned 17 rows, failed: 507015", "returned 3 rows, failed: 507015", "returned 17 rows, failed: 507035"),
    ("max error 12 on sm_80", "max error 3.5 on sm_80", "max error 12 on sm_90"),
    ("gpu-1.corp.example:80 has 1,024 KiB", "b.corp.example:2950 has 3G", "gpu-1.corp.example:80 lost 1,024 KiB"),
    ("x" * 500, "x" * 400, "y"),
    ("", "", "anything"),
]


def error(message, **fields):
    return Failure("call", ("RuntimeError",), message, **fields)


def not_close(absolute, relative):
    report = f"Greatest absolute difference: {absolute} at (0,)\nGreatest relative difference: {relative} at (0,)"
    return Failure("call", ("AssertionError",), f"Mismatched elements: 9 / 9\n{report}", statements=("check(a, b)",))


def signatures(attempts):
    grouping = group_failures(attempts)
    for test, failures in attempts:
        assert all(fits(grouping.signature_of(test, failure), failure) for failure in failures)
    return list(dict.fromkeys(grouping.signatures.values()))


@pytest.mark.parametrize(("first", "again", "other"), MESSAGES, ids=range(len(MESSAGES)))
def test_a_signature_fits_the_bug_again_and_not_another(first, again, other):
    signature = learn([error(first)])
    assert [fits(signature, error(message)) for message in (first, again, other)] == [True, True, False]


def test_a_signature_is_valid_and_fits_the_failure_that_it_came_from():
    rng = random.Random(0)
    parts = [text for messages in MESSAGES[:-2] for message in messages for text in message.split(" ")]
    parts += [*"\\()[]{}|^$*+?.'\"\t\r\n\x00\x1bé٣²", "assert ", "\nassert ", "Traceback (most recent call last):\n"]
    parts += ["Absolute difference: 1e999", "Absolute difference: 0", "Caused by", "1e400", " != ", "Lists differ: "]
    for _ in range(600):
        first, second = ("".join(rng.choices(parts + [" "] * 60, k=rng.choice([1, 4, 20, 90]))) for _ in range(2))
        failure = Failure("call", (rng.choice(["AssertionError", "OSError"]),), first, fuzzed=rng.random() < 0.2)
        failure = failure._replace(statements=rng.choice([(), ("assert rc",)]), underlying=rng.choice([(), (second,)]))
        for failures in ([failure], [failure, failure._replace(message=second)]):
            signature = learn(failures)
            check_regex(signature.match or "")
            assert all(fits(signature, it) for it in failures), (signature, failures)
        assert cause_of(failure).label


def test_several_attempts_show_what_varies():
    (signature,) = signatures([("test_a", [error(f"the node {name} refused the job")]) for name in ("ant", "bee")])
    assert fits(signature, error("the node cat refused the job"))
    assert not fits(signature, error("the node cat lost the job"))


@pytest.mark.parametrize(
    "attempts",
    [
        [("test_a", [error("there is no kernel for add"), error("there is no kernel for mul")])],
        [("test_a", [error("there is no kernel for add")]), ("test_b", [error("there is no kernel for mul")])],
        [("test_a", [error(f"the call failed with error code {code}")]) for code in (1, 2)],
    ],
    ids=["subtests", "tests", "codes"],
)
def test_other_differences_are_other_bugs(attempts):
    assert len(signatures(attempts)) == 2


def test_ops_that_lack_a_dtype_share_a_signature_and_missing_ops_dont():
    ops = [f"op{letter}" for letter in "abcdefghijkl"]
    attempts = [(f"test_{op}_half", [error(f"\"{op}_cpu\" not implemented for 'Half'")]) for op in ops]
    (signature,) = signatures(attempts)
    assert not fits(signature, error("\"opa_cpu\" not implemented for 'Float'"))
    assert len(signatures([(f"test_{op}", [error(f"Could not run 'aten::{op}'")]) for op in ops])) == len(ops)


def test_a_message_that_repeats_its_tests_name_is_one_cause():
    attempts = [(f"test_{op}_npu", [error(f"{op}: the stream was lost")]) for op in ("add", "mul", "sort")]
    assert [it.match for it in signatures(attempts)] == ["(?m)(add|mul|sort): the stream was lost$"]


def test_how_a_number_is_written_splits_no_cause():
    figures = ["3", "3.5", "1e-07", "123456789", "1,024"]
    assert len(signatures([(f"test_{n}", [error(f"the loss is {it} here")]) for n, it in enumerate(figures)])) == 1


def test_many_callers_of_a_helper_share_its_check():
    def failure(n):
        return not_close(1e-3, 1)._replace(statements=(f"expect(model_{n})", "assert_close(a, b)"), in_helper=True)

    def learned(count):
        return [it.at for it in signatures([(f"test_{n}", [failure(n)]) for n in range(count)])]

    assert (learned(2), learned(3)) == (["expect(model_0)", "expect(model_1)"], ["assert_close(a, b)"])


def test_hypothesis_may_draw_another_width_of_a_dtype():
    drawn = [error(f"not implemented for '{dtype}'", fuzzed=True) for dtype in ("UInt16", "UInt64", "Half")]
    assert [fits(learn(drawn[:1]), failure) for failure in drawn] == [True, True, False]


def test_errors_share_a_limit_only_if_they_are_alike():
    errors = [(1e-4, 9), (3e-4, 0.001), (0.02, 5), (0.03, 0.7)]
    found = signatures([(f"test_{n}", [not_close(*it)]) for n, it in enumerate(errors)])
    assert [it.within.abs for it in found] == [0.002, 0.2]
    (proportional,) = signatures([(f"test_{n}", [not_close(10.0**n, 0.001)]) for n in range(-3, 4)])
    assert proportional.within == (None, 0.005)


def test_a_wrong_result_is_not_a_rounding_error():
    signature = learn([not_close(3.5, 2.0)])
    assert [fits(signature, not_close(it, 1.0)) for it in (0.5, 9.0, 0.002, 3e-05)] == [True, True, False, False]


def test_a_cause_is_a_dtype_or_an_op():
    npu = (
        "call aclnn{} failed, error code is 161002\nAclNN_Parameter_Error(EZ1001): self not implemented for {}, should"
    )
    npu += " be in dtype support list [DT_FLOAT,{}]."
    doubles = {cause_of(error(npu.format(op, "DT_DOUBLE", more))) for op, more in [("Add", ""), ("Mul", "DT_INT8,")]}
    assert [it.label for it in doubles] == [
        "RuntimeError: call … failed, error code is 161002 … self not implemented for DT_DOUBLE"
    ]
    reasons = ["acl not supported: log1p", "acl not supported: log10", "acl not supported: aclnnLog"]
    reasons += ["not implemented for DT_COMPLEX", "not implemented for DT_DOUBLE"]
    assert [cause_of_text(reason).label for reason in reasons] == reasons
    assert cause_of_text("RuntimeError: no 3 streams") == cause_of(error("no 5 streams"))
    exits = [cause_of(error(f"pid {pid} ended with exit code {code}")).label for pid, code in [(1, 1), (7, 1), (1, 9)]]
    assert [label[-1] for label in exits] == ["1", "1", "9"]
    assert cause_of(not_close(0.1, 0.2)) == cause_of(not_close(3, 4)) != cause_of(not_close("nan", "nan"))
