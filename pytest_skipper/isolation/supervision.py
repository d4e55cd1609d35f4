"""What `skipper run` asks of the pytest that it starts."""

from collections.abc import Sequence
from typing import NamedTuple


class Supervision(NamedTuple):
    """What `skipper run` asks for. It reaches pytest as JSON, in a hidden option."""

    batch: str
    timeout: float
    #: Run only the tests that are skipped for these causes.
    causes: Sequence[str]
    #: Modules whose import killed or hung a worker, each with that outcome.
    fatal_imports: dict[str, str]
    #: The worker is a process of its own, not a guest of a socket server.
    own_process: bool = False

    @property
    def import_timeout(self) -> float:
        return max(self.timeout, 60)  # The first module pays for importing torch.
