"""Wires the plugin's parts together once there is a registry.

The process that runs tests decides and judges them. It sends what it learns as messages to the recorder, which is in
the same process or, under pytest-xdist, in the controller.
"""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_skipper.session.collecting import Collecting
from pytest_skipper.session.suite import Suite
from pytest_skipper.settings import Settings
from skip_registry.errors import SkipperError

if TYPE_CHECKING:
    from pytest_skipper.plugin import Finder
    from pytest_skipper.session.recorder import Recorder


class Activation:
    def __init__(self, finder: Finder) -> None:
        self.config = finder.config
        self.settings = Settings.read(finder.config, finder.mode)
        self.suites: dict[Path, Suite] = {}
        self._finder = finder
        self._channel = getattr(self.config, "workerinput", {}).get("skipper_channel")

    @property
    def is_worker(self) -> bool:
        return self._channel is not None

    @cached_property
    def recorder(self) -> Recorder:
        from pytest_skipper.session.recorder import Recorder

        recorder = Recorder(self.config, self.settings)
        self.config.pluginmanager.register(recorder, "skipper-recorder")
        return recorder

    def send(self, *message: Any) -> None:
        if self._channel is None:
            self.recorder.receive(message, None)
        else:
            self._channel.send(message)

    def open(self, suite: Suite) -> None:
        """Have the recorder start the suite's results, unless it has."""
        self.send("open", suite.key, suite.header)

    def suite(self, folder: Path) -> Suite:
        if folder not in self.suites:
            try:
                suite = Suite(self.config, self.settings, folder)
            except (SkipperError, OSError) as error:
                raise pytest.UsageError(f"Skipper can't apply its registry.\n{error}") from None
            if not self.suites:
                self._start()
            self.suites[folder] = suite
        return self.suites[folder]

    def _start(self) -> None:
        register, supervision = self.config.pluginmanager.register, self.settings.supervision
        collecting = Collecting(self)
        register(collecting, "skipper-collecting")
        if self.is_worker:
            from pytest_skipper.isolation.worker import Announcing, Guarding

            register(Announcing(self), "skipper-announcing")
            if supervision:
                register(guarding := Guarding(self, supervision, self._channel), "skipper-guarding")
                collecting.judging.on_poisoned = guarding.die
        else:
            self.recorder.prepare()
            if supervision:
                from pytest_skipper.isolation.supervisor import Supervisor

                register(Supervisor(self.config, supervision, self.recorder), "skipper-supervisor")

    def suite_of(self, path: Path) -> Suite | None:
        folder = self._finder.registry_for(path.parent)
        return self.suite(folder) if folder else None

    def header(self) -> list[str]:
        return [f"skipper: {suite.describe()}" for suite in self.suites.values()]
