"""What `skipper run` asks of the pytest that it starts."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import pytest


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

    @classmethod
    def of(cls, config: pytest.Config) -> "Supervision | None":
        text = getattr(config, "workerinput", {}).get("skipper_run") or config.getoption("skipper_run")
        return cls(**json.loads(text)) if text else None

    @property
    def import_timeout(self) -> float:
        return max(self.timeout, 60)  # The first module pays for importing torch.
