"""Registers the plugin's parts with pytest, once there is a registry.

The process that runs the tests decides and judges them. It sends what it learns to the recorder, which is in the same
process or, under pytest-xdist, in the controller.
"""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import pytest

from pytest_skipper import probes
from pytest_skipper.runtime.settings import RunSettings, parse_mode
from pytest_skipper.session.attempts import Attempts, HiddenReports
from pytest_skipper.session.context import RunContext
from pytest_skipper.session.decisions import Decisions
from pytest_skipper.session.imports import Imports
from pytest_skipper.session.inventory import Inventory
from pytest_skipper.session.reports import awaits_teardown
from pytest_skipper.session.stash import case_of, is_withheld
from pytest_skipper.settings import environment, setting


def activate(config: pytest.Config, folder_for: Callable[[Path], Path | None]) -> RunContext:
    """`folder_for` gives the registry of the tests in a directory."""
    supervision = None
    if config.getoption("skipper_run") or "skipper_run" in getattr(config, "workerinput", ()):
        from pytest_skipper.isolation.supervision import Supervision

        supervision = Supervision.of(config)
    settings = _read_settings(config, supervision.causes if supervision else ())
    context = RunContext(config, settings, folder_for, is_supervised=supervision is not None)
    probes.install()

    inventory = Inventory(context)
    register = config.pluginmanager.register
    register(Imports(context, inventory, supervision.fatal_imports if supervision else {}), "skipper-imports")
    register(inventory, "skipper-inventory")
    register(Decisions(context), "skipper-decisions")
    register(HiddenReports(), "skipper-hidden-reports")
    register(_AfterCollection(context), "skipper-after-collection")
    if supervision:
        from pytest_skipper.isolation.attach import attach

        attach(config, context.outbox)
    return context


def _read_settings(config: pytest.Config, rechecked_causes: Sequence[str]) -> RunSettings:
    cwd = config.invocation_params.dir
    results = setting(config, "results")
    mode = parse_mode(setting(config, "mode"))
    if config.getoption("runxfail", False) and mode in ("fast", "sample"):
        mode = "enforce"
    return RunSettings(
        cwd=cwd,
        mode=mode,
        target=setting(config, "target"),
        facts=[environment(config).get("SKIPPER_SET", ""), *config.getoption("skipper_set")],
        results=cwd / os.path.expanduser(results) if results else None,
        rechecked_causes=rechecked_causes,
    )


class _AfterCollection:
    """Registers the parts that follow tests as they run, and only those that this run needs.

    They come after every conftest.py, and so can wrap pytest's hooks from the very outside and the very inside.
    """

    def __init__(self, context: RunContext) -> None:
        self._context = context
        self._attempts = Attempts(context)

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._register(self._attempts, "skipper-attempts")
        if self._context.outbox.is_worker:
            from pytest_skipper.session.workers import Announcements

            self._register(Announcements(self._context.outbox), "skipper-announcements")
        if session.config.pluginmanager.has_plugin("pytest_forked"):
            from pytest_skipper.session.forked import ForkedTests

            self._register(ForkedTests(self._context.outbox), "skipper-forked")

        running = [item for item in session.items if not is_withheld(item)]
        if len(running) < len(session.items):
            from pytest_skipper.session.withheld import WithheldTests

            self._register(WithheldTests(), "skipper-withheld")
        listed = [case for case in map(case_of, running) if case and case.decision.applied]
        if listed:
            from pytest_skipper.session.expected_failures import ExpectedFailures, UnshrunkFailures

            self._register(ExpectedFailures(self._attempts, session.config), "skipper-expected-failures")
            if "hypothesis" in sys.modules:
                self._register(UnshrunkFailures(self._attempts), "skipper-unshrunk-failures")
        if any(awaits_teardown(case) for case in listed):
            from pytest_skipper.session.late_verdicts import LateVerdicts

            self._register(LateVerdicts(), "skipper-late-verdicts")

    def _register(self, plugin: object, name: str) -> None:
        manager = self._context.config.pluginmanager
        if not manager.has_plugin(name):  # Some plugins collect more than once.
            manager.register(plugin, name)
