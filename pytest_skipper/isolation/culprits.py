"""Finds the tests that make a process die later, by replaying fewer and fewer of those that it had run."""

import re
from collections.abc import Callable, Sequence
from typing import TypeVar

Test = TypeVar("Test")

#: A culprit must cause the death this many times in a row, so that a death by chance is seldom pinned on a test.
_CONFIRMATIONS = 3

_ACCUSATION = re.compile(r"It makes (.+?::.+?) (?:crash|hang) later in the same process")


def accusation(victim: str, verb: str) -> str:
    """What a culprit's result says. `update --add` copies it to the entry's reason, where a recheck finds it."""
    return f"It makes {victim} {verb} later in the same process."


def victim_named_in(reason: str) -> str | None:
    found = _ACCUSATION.search(reason)
    return found[1] if found else None


def find_culprits(suspects: Sequence[Test], dies_after: Callable[[Sequence[Test]], bool], most: int) -> list[Test]:
    """The suspects that each cause the death alone, and without which it doesn't happen.

    The list is empty if there are none such, or more than `most`: where many tests set a death off, the fault lies in
    something that they share. `dies_after` replays tests in a fresh process.
    """
    remaining = list(suspects)
    culprits: list[Test] = []
    while remaining and len(culprits) < most:
        suspect = _halve(remaining, dies_after)
        if not all(dies_after([suspect]) for _ in range(_CONFIRMATIONS)):
            return []
        culprits.append(suspect)
        remaining.remove(suspect)
        if not dies_after(remaining):
            return culprits
    return []


def _halve(suspects: Sequence[Test], dies_after: Callable[[Sequence[Test]], bool]) -> Test:
    """The one suspect that is left if each half that proves harmless is cleared. All the replays run each test once."""
    while len(suspects) > 1:
        middle = len(suspects) // 2
        earlier, later = suspects[:middle], suspects[middle:]
        suspects = later if dies_after(later) else earlier
    return suspects[0]
