"""The entry point. It adds the options and looks for a registry; everything else loads only if there is one."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_skipper import hookspecs
from pytest_skipper.settings import add_options, setting
from skip_registry.store.discovery import FOLDER, MANIFEST, has_manifest, nearest

if TYPE_CHECKING:
    from pytest_skipper.session.context import RunContext


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    if (mode := setting(config, "mode")) and _checked_mode(mode) == "off":
        if config.getoption("skipper_only"):
            raise pytest.UsageError("--skipper-only needs the registry, and Skipper's mode is off.")
        return
    if not config.getoption("help"):
        finder = Finder(config)
        config.pluginmanager.register(finder, "skipper-finder")
        finder.look_ahead()


def _checked_mode(text: str) -> str:
    from pytest_skipper.runtime.settings import parse_mode
    from skip_registry.errors import SkipperError

    try:
        return parse_mode(text)
    except SkipperError as error:
        raise pytest.UsageError(str(error)) from None


class Finder:
    """Gives each test file its registry, and activates the rest of the plugin at the first one."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._cwd = config.invocation_params.dir
        self._named = self._named_registry()
        self._default = self._named or nearest(self._cwd)
        self._folders: dict[Path, Path | None] = {}
        self._context: RunContext | None = None

    def _named_registry(self) -> Path | None:
        config = self._config
        if name := setting(config, "registry"):
            folder = self._cwd / os.path.expanduser(name)
        elif name := config.getini("skipper_registry"):
            folder = (config.inipath.parent if config.inipath else config.rootpath) / name
        else:
            return None
        if folder.name == MANIFEST:
            folder = folder.parent
        if not has_manifest(folder):
            raise pytest.UsageError(f"there is no Skipper registry at {name}: {folder / MANIFEST} doesn't exist.")
        return Path(os.path.abspath(folder))

    def folder_for(self, directory: Path) -> Path | None:
        """The registry of the tests in a directory. One that doesn't exist stands for an empty registry."""
        if directory not in self._folders:
            folder = self._named or nearest(directory) or self._default
            if folder is None and (setting(self._config, "results") or setting(self._config, "run")):
                folder = self._cwd / FOLDER  # These results are how a project gets its first registry.
            self._folders[directory] = folder
        return self._folders[directory]

    def _activated(self) -> RunContext:  # Not a property: pytest 7 reads every attribute of a plugin.
        if self._context is None:
            from skip_registry.memory import without_gc

            with without_gc():
                from pytest_skipper.activation import activate

            self._context = activate(self._config, self.folder_for)
        return self._context

    def look_ahead(self) -> None:
        """Open the registries that the arguments lead to, so that a broken one stops the run at once."""
        for argument in self._config.args or ["."]:
            path = Path(os.path.abspath(self._cwd / argument.partition("::")[0]))
            if folder := self.folder_for(path if os.path.isdir(path) else path.parent):
                self._activated().registry_at(folder)
        if self._config.getoption("skipper_only"):
            context = self._activated()
            from pytest_skipper.session.named_entries import NamedEntries

            self._config.pluginmanager.register(NamedEntries(context), "skipper-named-entries")

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.File) and (folder := self.folder_for(collector.path.parent)):
            self._activated().registry_at(folder)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Give an xdist worker a line to this process. The worker may find a registry that wasn't seen from here."""
        variables = {name: value for name, value in os.environ.items() if name.startswith("SKIPPER_")}
        node.workerinput["skipper_environment"] = variables
        channel = node.workerinput["skipper_channel"] = node.gateway.newchannel()
        worker = node.gateway.id
        channel.setcallback(lambda data: self._activated().outbox.receive(data, worker))

    def pytest_report_header(self) -> list[str]:
        if self._context:
            return [f"skipper: {registry.describe()}" for registry in self._context.registries.values()]
        if os.path.isdir(self._cwd / FOLDER):
            return [f"skipper: {FOLDER}/ has no {MANIFEST}, so it is left alone (`skipper init` starts a registry)"]
        return []
