"""The search for a culprit, against processes whose truth is known."""

import math
import random

import pytest

from pytest_skipper.isolation.culprits import accusation, find_culprits, victim_named_in


@pytest.mark.parametrize("seed", range(50))
def test_every_culprit_is_found_and_nobody_else(seed):
    rng = random.Random(seed)
    suspects = list(range(rng.randint(3, 500)))
    guilty = set(rng.sample(suspects, rng.randint(1, 3)))
    replays = []

    def dies_after(tests):
        replays.append(len(tests))
        return not guilty.isdisjoint(tests)

    assert set(find_culprits(suspects, dies_after, most=3)) == guilty
    assert len(replays) <= len(guilty) * (math.log2(len(suspects)) + 5)
    assert sum(replays) <= len(guilty) * (2 * len(suspects) + 12)


@pytest.mark.parametrize(
    "dies_after",
    [lambda tests: False, lambda tests: {3, 40} <= set(tests), lambda tests: any(test % 10 == 0 for test in tests)],
    ids=["never again", "two together", "too many"],
)
def test_nobody_is_blamed_in_doubt(dies_after):
    assert find_culprits(range(100), dies_after, most=3) == []


def test_a_death_by_chance_is_seldom_pinned_on_a_test():
    rng = random.Random(0)
    blamed = sum(bool(find_culprits(range(100), lambda tests: rng.random() < 0.2, most=3)) for _ in range(1000))
    assert blamed < 15


@pytest.mark.parametrize("victim", ["a.py::test_x", "a b/c.py::T::test_x[it may crash - 1.5]"])
def test_a_reason_gives_back_the_victim(victim):
    assert victim_named_in(f"Untriaged: {accusation(victim, 'hang')} There, it stopped.") == victim
    assert victim_named_in(f"Like {victim}, it can crash.") is None
