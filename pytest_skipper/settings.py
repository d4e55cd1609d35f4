"""pytest's options for Skipper, and the variables that stand in for them."""

from __future__ import annotations

import argparse
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Mapping

    import pytest


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("skipper", "known failures, from a Skipper registry")
    group.addoption(
        "--skipper-registry", metavar="DIR", help="The registry (SKIPPER_REGISTRY). Default: the nearest skiplists/."
    )
    group.addoption("--skipper-target", metavar="NAME", help="The target that this run is for (SKIPPER_TARGET).")
    group.addoption(
        "--skipper-set", metavar="KEY=VALUE", action="append", default=[], help="A fact of this run (SKIPPER_SET)."
    )
    group.addoption(
        "--skipper-mode", metavar="MODE", help="enforce (default), observe, sample, fast or off (SKIPPER_MODE)."
    )
    group.addoption(
        "--skipper-only",
        metavar="ENTRY",
        action="append",
        default=[],
        help="Run just the tests of this entry, skips included. ENTRY is file:line, an issue's URL or #number.",
    )
    group.addoption(
        "--skipper-results", metavar="DIR", help="Also write this run's results to a new file here (SKIPPER_RESULTS)."
    )
    group.addoption("--skipper-run", help=argparse.SUPPRESS)
    parser.addini("skipper_registry", "The folder of the Skipper registry.")


def environment(config: pytest.Config) -> Mapping[str, str]:
    """The SKIPPER_ variables. A remote xdist worker goes by the controller's."""
    inherited: Mapping[str, str] | None = getattr(config, "workerinput", {}).get("skipper_environment")
    return os.environ if inherited is None else inherited


def setting(config: pytest.Config, name: str) -> str | None:
    """The value of `--skipper-NAME`, or else of `SKIPPER_NAME`."""
    return config.getoption(f"skipper_{name}") or environment(config).get(f"SKIPPER_{name.upper()}") or None
