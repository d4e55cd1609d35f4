"""Watches for ops that a device leaves to the CPU. It needs nothing from the device's vendor."""

from __future__ import annotations

from pytest_skipper.compat import dispatcher, moved
from pytest_skipper.probes.usage import BackendUsage
from skip_registry.model.fact import FactValue, each_value

#: Naming an op costs several times as much as counting it. This many are named where the verdict doesn't need more.
NAMING_BUDGET = 20

_current: CpuFallbackProbe | None = None


class CpuFallbackProbe:
    """Held while one test runs."""

    def __init__(self, usage: BackendUsage, device: FactValue | None, name_every_op: bool) -> None:
        self._usage = usage
        self._device = device
        self._name_every_op = name_every_op
        self._fallbacks = 0
        self._ops: dict[str, None] = {}  # A set that keeps its order.

    def __enter__(self) -> None:
        global _current
        self._outer, _current = _current, self

    def __exit__(self, *_error: object) -> None:
        global _current
        _current = self._outer
        # A compiler's probe knows better whether its backend ran anything, and has spoken by now.
        if not self._usage and (self._fallbacks or self._silence_is_proof()):
            self._usage.ran()
        for op in self._ops:
            self._usage.fell_back(op, "ran on the CPU")
        if self._is_over_budget():
            self._usage.fell_back("", f"only the first {NAMING_BUDGET} fallbacks of an unlisted test are named")

    def note_fallback(self) -> None:
        self._fallbacks += 1
        if not self._is_over_budget():
            from pytest_skipper.compat.running_op import running_op

            self._ops[running_op()] = None

    def _is_over_budget(self) -> bool:
        return self._fallbacks > NAMING_BUDGET and not self._name_every_op

    def _silence_is_proof(self) -> bool:
        """Whether the test ran on a device whose fallbacks we would have heard."""
        devices = [device for device in each_value(self._device) if device not in ("cpu", "meta")]
        try:
            return any(dispatcher.can_fall_back(device) for device in devices)
        except moved.Moved as error:
            moved.report(str(error), "a test without a CPU fallback is unobserved")
            return False


def install() -> bool:
    """Start listening to torch's dispatcher, and say whether that worked."""
    try:
        dispatcher.listen(_on_fallback)
    except moved.Moved as error:
        moved.report(str(error), "CPU fallback is unobserved")
        return False
    return True


def _on_fallback() -> None:
    if _current:
        _current.note_fallback()
