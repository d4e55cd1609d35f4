"""Reads the recorded failures, and pairs them."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from skip_registry.model.failure import Failure

CASES = Path(__file__).resolve().parent / "cases"
RECORDED = CASES.parent / "recorded"
#: Every other source is the real output of the software that it is named for.
WRITTEN_TO_SHAPE = "accelerator"


class Attempt(msgspec.Struct, frozen=True):
    case: str
    bug: str
    seed: int
    failures: tuple[Failure, ...]


class Pair(NamedTuple):
    """A signature is learned from `known`, and tried on `later`."""

    known: Attempt
    later: Attempt

    @property
    def is_same_bug(self) -> bool:
        return self.known.bug == self.later.bug

    @property
    def source(self) -> str:
        return self.known.case.partition("_cases.py")[0]

    @property
    def is_held_out(self) -> bool:
        """A third of the cases, with all their pairs, is never looked at while the learner is tuned."""
        return hashlib.sha256(self.known.case.encode()).digest()[0] % 3 == 0


def read_pairs() -> list[Pair]:
    by_case: defaultdict[str, list[Attempt]] = defaultdict(list)
    for file in sorted(RECORDED.glob("*.jsonl")):
        for attempt in msgspec.json.Decoder(Attempt).decode_lines(file.read_bytes()):
            by_case[attempt.case].append(attempt)
    pairs: list[Pair] = []
    for attempts in by_case.values():
        pairs += _pairs_of_case(attempts)
    return pairs


def _pairs_of_case(attempts: list[Attempt]) -> Iterator[Pair]:
    """Each bug's first run, with its own two later runs and with the second run of every other bug."""
    for known in attempts:
        for later in attempts:
            if known.seed == 1 and later.seed > 1 and (later.bug == known.bug or later.seed == 2):
                yield Pair(known, later)
