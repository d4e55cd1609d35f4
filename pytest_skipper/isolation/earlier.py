"""What earlier runs say of the tests: when each was last checked, and which ones killed their process."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from skip_registry.results.run import Run
from skip_registry.results.schema import Header

_DEADLY = ("crashed", "hung", "unconfirmed")


@dataclass
class Checks:
    """For one registry on one target, by test id."""

    #: The id of the last run in which the test had its turn. Run ids sort by time.
    last_run: dict[str, str] = field(default_factory=dict)
    started: dict[str, datetime] = field(default_factory=dict)
    #: The tests that killed their process in their last run.
    deadly: set[str] = field(default_factory=set)


def checks_like(header: Header, runs: Sequence[Run]) -> Checks:
    """Gather the runs, oldest first, that were for the same registry and target as the one with this header.

    This only decides an order, so it needn't ask whether they count as evidence.
    """
    target = Run("", header).target
    checks = Checks()
    for run in runs:
        if run.header.registry != header.registry or run.target != target:
            continue
        checks.started[run.header.id] = run.started
        results = [result for result in run.results if result.outcome != "not_run" and not result.control]
        checks.last_run.update((result.test, run.header.id) for result in results)
        checks.deadly.difference_update(result.test for result in results)
        checks.deadly.update(result.test for result in results if result.outcome in _DEADLY)
    return checks
