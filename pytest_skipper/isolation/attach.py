"""Adds `skipper run`'s own plugins to a pytest that has a registry."""

import pytest

from pytest_skipper.isolation.selection import Selection
from pytest_skipper.isolation.supervision import Supervision
from pytest_skipper.session.outbox import Outbox


def attach(config: pytest.Config, outbox: Outbox) -> None:
    """In the controller this must be called while pytest configures its plugins, before pytest-xdist has."""
    supervision = Supervision.of(config)
    assert supervision is not None
    register = config.pluginmanager.register
    if outbox.is_worker:
        from pytest_skipper.isolation.guard import Guard

        outbox.is_replacement = not supervision.describe_tests
        register(Selection(supervision, outbox), "skipper-run-selection")
        register(Guard(config, supervision, outbox), "skipper-guard")
    elif config.getoption("collectonly"):
        register(Selection(supervision, outbox), "skipper-run-selection")
    else:
        from pytest_skipper.isolation.supervisor import Supervisor

        _ask_for_a_worker(config)
        register(Supervisor(config, supervision, outbox), "skipper-supervisor")


def _ask_for_a_worker(config: pytest.Config) -> None:
    """Where pytest alone would run the tests itself, one worker runs them, in the same order."""
    option = config.option
    if not hasattr(option, "tx"):
        raise pytest.UsageError("`skipper run` needs pytest-xdist, which is turned off. Remove `-p no:xdist`.")
    if option.usepdb:
        raise pytest.UsageError("`skipper run` runs the tests in other processes, where --pdb can't reach them.")
    if not option.tx:
        option.tx = ["popen"]
        option.dist = "load"
    elif option.dist == "no":
        option.dist = "load"
