"""What `skipper run` needs in pytest before any conftest.py or registry. The launcher loads it with -p."""

from collections.abc import Generator

import pytest

from pytest_skipper.isolation.heartbeat import Heartbeat
from pytest_skipper.isolation.supervision import Supervision

HEARTBEAT = pytest.StashKey[Heartbeat]()


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None, None, None]:
    """pytest-cov chooses its role here, from these options, long before the supervisor asks for a worker."""
    options = early_config.known_args_namespace
    if hasattr(early_config, "workerinput"):
        options.cov_append = True  # Else a later worker would erase what the earlier ones measured.
    elif getattr(options, "dist", None) == "no":
        options.dist = "load"
    return (yield)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None, int, int]:
    supervision = Supervision.of(config)
    if supervision is None:
        return (yield)
    if hasattr(config, "workerinput"):
        return (yield from _as_a_worker(config))
    heartbeat = config.stash[HEARTBEAT] = Heartbeat(supervision)
    config.pluginmanager.register(_Beating(heartbeat), "skipper-heartbeat")
    heartbeat.beat()
    status = yield
    heartbeat.finish(int(status))
    return status


def _as_a_worker(config: pytest.Config) -> Generator[None, int, int]:
    """Have the guard report how pytest ended. None of the guard's own hooks is called this late."""
    try:
        status = yield
    except Exception as error:
        if guard := config.pluginmanager.getplugin("skipper-guard"):
            guard.conclude_with(error)
        raise
    if guard := config.pluginmanager.getplugin("skipper-guard"):
        guard.conclude(int(status))
    return status


class _Beating:
    """Keeps the heartbeat up where there is no supervisor, as with --collect-only."""

    def __init__(self, heartbeat: Heartbeat) -> None:
        self._heartbeat = heartbeat

    def pytest_collectstart(self) -> None:
        self._heartbeat.beat()

    def pytest_runtest_logstart(self) -> None:
        self._heartbeat.beat()
