"""How one team works. Each seed is another team."""

import random
from typing import NamedTuple


class Habits(NamedTuple):
    declares_targets: bool
    #: The options that its nightly job gives to `update`.
    add: bool
    accept_changed: bool
    prune: bool
    #: How often each night's recheck runs the skipped tests.
    repeat: int
    #: For how many nights results are kept.
    kept_nights: int
    strict_passes: int
    skip_passes: int
    flaky_passes: int
    #: How eventful a day is. At 1, a new bug comes about every fifth day.
    pace: float = 1
    #: Whether tests hang and whole machines abort. Real processes take too long over those.
    slow_faults: bool = True

    @classmethod
    def of(cls, seed):
        rng = random.Random(f"habits {seed}")
        has_default_policy = rng.random() < 0.3
        return cls(
            declares_targets=rng.random() < 0.8,
            add=rng.random() < 0.7,
            accept_changed=rng.random() < 0.6,
            prune=rng.random() < 0.7,
            repeat=rng.choice([1, 1, 3]),
            kept_nights=14 if has_default_policy else 7,
            strict_passes=1 if has_default_policy else rng.choice([1, 1, 2]),
            skip_passes=3 if has_default_policy else rng.choice([2, 3]),
            flaky_passes=10 if has_default_policy else 4,
        )

    @property
    def options(self):
        chosen = {"--add": self.add, "--accept-changed": self.accept_changed, "--prune": self.prune}
        return [option for option, is_given in chosen.items() if is_given]
