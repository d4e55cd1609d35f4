"""What the options, the environment and `skipper run` ask of one run."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pytest

from pytest_skipper.isolation.supervision import Supervision
from pytest_skipper.plugin import environment, setting


class Settings(NamedTuple):
    mode: str
    target: str | None
    facts: Sequence[str]
    results: Path | None
    supervision: Supervision | None

    @classmethod
    def read(cls, config: pytest.Config, mode: str) -> "Settings":
        results, supervision = setting(config, "results"), setting(config, "run")
        supervision = getattr(config, "workerinput", {}).get("skipper_run", supervision)
        return cls(
            mode,
            setting(config, "target"),
            [environment(config).get("SKIPPER_SET", ""), *config.getoption("skipper_set")],
            config.invocation_params.dir / os.path.expanduser(results) if results else None,
            Supervision(**json.loads(supervision)) if supervision else None,
        )
