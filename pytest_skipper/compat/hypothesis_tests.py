"""Reads and adjusts the settings of a Hypothesis test."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SETTINGS = "_hypothesis_internal_use_settings"


def examples(function: Any) -> int | None:
    """How many examples the test may try, or None if it isn't a Hypothesis test."""
    if (settings := getattr(function, _SETTINGS, None)) is None:
        return None
    return int(settings.max_examples) if any(phase.name == "generate" for phase in settings.phases) else 0


@contextmanager
def without_shrinking(function: Any) -> Iterator[None]:
    """Have the test stop at its first failure."""
    import hypothesis

    function = getattr(function, "__func__", function)
    before = getattr(function, _SETTINGS)
    phases = [phase for phase in before.phases if phase.name not in ("shrink", "explain")]
    setattr(function, _SETTINGS, hypothesis.settings(before, phases=phases))
    try:
        yield
    finally:
        setattr(function, _SETTINGS, before)
