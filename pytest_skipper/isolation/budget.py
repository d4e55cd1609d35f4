"""The time that `--budget` allows."""

import math
import time

from pytest_skipper.isolation.supervision import Supervision

#: About how many processes it takes to find a culprit.
_STARTS_IN_AN_INQUEST = 12
#: A round also takes time to plan, for its controls and to exit.
_MARGIN = 1.5


class Budget:
    def __init__(self, supervision: Supervision) -> None:
        self._deadline = time.monotonic() + (supervision.budget or math.inf)
        self._repeat = supervision.repeat

    def is_spent(self) -> bool:
        return time.monotonic() >= self._deadline

    def has_only_enough_to_follow_up(
        self, *, start_seconds: float, open_deaths: int, seconds_in_fixes: float, has_voided_passes: bool
    ) -> bool:
        """Whether the first round must stop, to leave time for its inquests and for repeating its passes.

        A pass that isn't repeated lifts no skip until the test's next turn, which may be many nights away.
        """
        needed = open_deaths * _STARTS_IN_AN_INQUEST * start_seconds
        if seconds_in_fixes:
            rounds = self._repeat if has_voided_passes else self._repeat - 1
            needed += _MARGIN * rounds * (start_seconds + seconds_in_fixes)
        return time.monotonic() + needed >= self._deadline
