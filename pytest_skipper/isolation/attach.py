"""Adds `skipper run`'s own plugins to a pytest that has a registry."""

import pytest

from pytest_skipper.session.outbox import Outbox


def attach(config: pytest.Config, outbox: Outbox) -> None:
    raise pytest.UsageError("`skipper run` isn't connected to the recorder yet.")
