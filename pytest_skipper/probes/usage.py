"""What the probes report about one test."""

from skip_registry.model.result import Fallback, Usage

MAX_FALLBACKS = 100
MAX_CAUSE_LENGTH = 200


class BackendUsage:
    """What one test's work ran on. If nothing is reported, the test counts as unobserved."""

    def __init__(self) -> None:
        self._ran = False
        self._fallbacks: dict[Fallback, None] = {}  # A set that keeps its order.

    def __bool__(self) -> bool:
        return self._ran or bool(self._fallbacks)

    def ran(self) -> None:
        """Report that the backend did some of the work."""
        self._ran = True

    def fell_back(self, op: str, cause: str) -> None:
        """Report work that ran somewhere else. `op` is empty if it isn't known."""
        first_line = str(cause).strip().partition("\n")[0]
        self._fallbacks[Fallback(str(op), first_line[:MAX_CAUSE_LENGTH])] = None

    def summary(self) -> tuple[Usage, tuple[Fallback, ...]]:
        """How much the backend ran, and what it didn't, as a result records them."""
        fallbacks = tuple(self._fallbacks)
        if len(fallbacks) > MAX_FALLBACKS:
            rest = Fallback("", f"{len(fallbacks) - MAX_FALLBACKS} more")
            fallbacks = (*fallbacks[:MAX_FALLBACKS], rest)
        if not self._ran:
            return "none", fallbacks
        return "part" if fallbacks else "all", fallbacks
