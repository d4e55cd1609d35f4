"""The hooks through which a project's conftest.py or a vendor's plugin extends Skipper."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from collections.abc import Mapping
    from contextlib import AbstractContextManager

    from pytest_skipper.probes import BackendUsage


@pytest.hookspec(firstresult=True)
def pytest_skipper_fact(config: pytest.Config, name: str) -> str | None:
    """Detect one fact about the run, such as `chip` or `packages.cann`, or return None to leave it to others.

    It is called when a condition first needs a fact that wasn't set, and the answer is kept for the process.
    """


@pytest.hookspec
def pytest_skipper_test_facts(item: pytest.Item) -> Mapping[str, str] | None:
    """Return facts about one test. They win over those read from its parameters, and over the run's."""


@pytest.hookspec(firstresult=True)
def pytest_skipper_has(config: pytest.Config, capability: str, device: str) -> bool | None:
    """Say whether the device has the capability, or return None to leave it to others. Asked once for each pair."""


@pytest.hookspec
def pytest_skipper_probe(item: pytest.Item, usage: BackendUsage) -> AbstractContextManager[object] | None:
    """Return a context manager that is held while the test runs and tells `usage` what ran where, or None."""


@pytest.hookspec
def pytest_skipper_check_device(config: pytest.Config) -> None:
    """Raise if the device can no longer be used in this process."""
