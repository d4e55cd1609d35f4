"""pytest-xdist's controller, without its main loop. `skipper run` has a loop of its own.

pytest-xdist still starts the first workers, turns their reports into pytest's hooks, and supplies the schedulers.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

import pytest


class XdistSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._session: Any = config.pluginmanager.getplugin("dsession")
        self._session.shouldstop = False  # Its own loop would set this.

    def silence(self) -> None:
        """Its status line would count every fresh process as one more worker."""
        if reporter := self._config.pluginmanager.getplugin("terminaldistreporter"):
            self._config.pluginmanager.unregister(reporter)

    def around_each_spawn(self, context: Callable[[str], AbstractContextManager[object]]) -> None:
        """Start each worker's process inside a context, which is given the worker's name."""
        group = self._session.nodemanager.group
        spawn = group.makegateway

        def spawn_inside_context(spec: Any) -> Any:
            with context(spec.id):
                return spawn(spec)

        group.makegateway = spawn_inside_context

    def start_like(self, node: Any) -> Any:
        """Start a worker on the same machine and with the same interpreter as another."""
        manager = self._session.nodemanager
        spec = node.gateway.spec
        spec.id = None
        manager.group.allocate_id(spec)
        fresh = manager.setup_node(spec, self._session.queue.put)
        self._session._active_nodes.add(fresh)
        return fresh

    @staticmethod
    def divert_events(node: Any, receive: Callable[[str, dict[str, Any]], None]) -> None:
        """`receive` gets each event's name and arguments, on the thread that reads the worker's connection."""
        node.gateway._rinfo()  # It is cached. pytest-cov asks for it when the worker is down, and can no longer answer.
        node.putevent = lambda event: receive(*event)

    def relay(self, event: str, arguments: Mapping[str, Any]) -> None:
        """Have pytest-xdist handle an event that only reports something."""
        getattr(self._session, f"worker_{event}")(**arguments)

    def announce_ready(self, node: Any, information: Mapping[str, Any]) -> None:
        node.workerinfo = {**information, "id": node.gateway.id, "spec": node.gateway.spec}
        self._config.hook.pytest_testnodeready(node=node)

    def new_scheduler(self) -> Any:
        """The scheduler that `--dist` or the project's conftest.py asks for."""
        return self._config.hook.pytest_xdist_make_scheduler(config=self._config, log=self._session.log)


def add_collection(scheduler: Any, node: object, nodeids: Sequence[str], groups: Sequence[str | None]) -> None:
    """Older versions of pytest-xdist make a test's group part of its node id, and take no list of groups."""
    if "group_names" in scheduler.add_node_collection.__code__.co_varnames:
        scheduler.add_node_collection(node, nodeids, groups)
    else:
        scheduler.add_node_collection(node, nodeids)
