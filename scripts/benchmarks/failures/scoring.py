"""Scores Skipper's signatures, and three simpler ways to expect a failure, on the labelled pairs."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from benchmarks.failures.pairs import Attempt, Pair, read_pairs
from benchmarks.measuring import Bench, Measured
from skip_registry.model.failure import Failure
from skip_registry.model.signature import Signature
from skip_registry.signatures.first_learner import first_signature
from skip_registry.signatures.fitting import fits
from skip_registry.signatures.grouping import group_failures

LEAST_CAUGHT = 0.98
LEAST_ACCEPTED = 0.99

#: Says whether the later attempt would be an expected failure, had the known one been listed.
Judge = Callable[[Pair], bool]


class Share(NamedTuple):
    right: int
    total: int

    @property
    def fraction(self) -> float:
        return self.right / self.total

    def __str__(self) -> str:
        return f"{self.fraction:.1%} ({self.right} of {self.total})"


class Score(NamedTuple):
    other_bugs_caught: Share
    repeats_accepted: Share


def learned(attempt: Attempt) -> list[Signature]:
    """What `update --add` writes after one failing attempt."""
    return list(group_failures([(attempt.case, attempt.failures)]).signatures.values())


def _all_fit(signatures: Sequence[Signature], attempt: Attempt) -> bool:
    return all(any(fits(signature, failure) for signature in signatures) for failure in attempt.failures)


def by_skipper(pair: Pair) -> bool:
    return _all_fit(learned(pair.known), pair.later)


def by_first_learner(pair: Pair) -> bool:
    return _all_fit([first_signature(failure) for failure in pair.known.failures], pair.later)


def by_raises(pair: Pair) -> bool:
    return _all_fit([Signature(failure.types[:1]) for failure in pair.known.failures], pair.later)


def by_masked_digits(pair: Pair) -> bool:
    return set(map(_without_digits, pair.later.failures)) <= set(map(_without_digits, pair.known.failures))


def _without_digits(failure: Failure) -> str:
    first_line = failure.message.strip().partition("\n")[0]
    return failure.types[0] + re.sub(r"\d+", "0", first_line)


PEERS: dict[str, Judge] = {
    "pytest's `raises=`": by_raises,
    "the first line with its digits masked": by_masked_digits,
    "Skipper 0.1": by_first_learner,
}


def score(judge: Judge, pairs: Sequence[Pair]) -> Score:
    caught = [not judge(pair) for pair in pairs if not pair.is_same_bug]
    accepted = [judge(pair) for pair in pairs if pair.is_same_bug]
    return Score(Share(sum(caught), len(caught)), Share(sum(accepted), len(accepted)))


def measure(bench: Bench) -> Iterator[Measured]:
    pairs = [pair for pair in read_pairs() if pair.is_held_out]
    ours = score(by_skipper, pairs)
    theirs = {name: score(judge, pairs) for name, judge in PEERS.items()}
    rows = [("Other bugs that a learned signature catches", LEAST_CAUGHT), ("Repeats that it accepts", LEAST_ACCEPTED)]
    for column, (work, goal) in enumerate(rows):
        share = ours[column]
        against = "; ".join(f"{it[column].fraction:.1%}, {name}" for name, it in theirs.items())
        yield Measured(work, str(share), against, f"{goal:.0%}", f"{share.fraction:.1%}", share.fraction >= goal)
