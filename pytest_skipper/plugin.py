"""The entry point. It adds the options and looks for a registry; everything else loads only if there is one."""

from __future__ import annotations

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from pytest_skipper import hookspecs
from skip_registry.store.discovery import FOLDER, MANIFEST, has_manifest, nearest

if TYPE_CHECKING:
    from collections.abc import Mapping

    from pytest_skipper.session.activation import Activation

MODES = ("enforce", "observe", "fast", "off")


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(hookspecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("skipper", "known failures, from a Skipper registry").addoption
    add("--skipper-registry", metavar="DIR", help="The registry (SKIPPER_REGISTRY). Default: the nearest skiplists/.")
    add("--skipper-target", metavar="NAME", help="The target that this run is for (SKIPPER_TARGET).")
    add("--skipper-set", metavar="KEY=VALUE", action="append", default=[], help="A fact of this run (SKIPPER_SET).")
    add("--skipper-mode", metavar="MODE", help=f"One of {', '.join(MODES)} (SKIPPER_MODE). Default: enforce.")
    add("--skipper-results", metavar="DIR", help="Also write this run's results to a new file here (SKIPPER_RESULTS).")
    add("--skipper-run", help=argparse.SUPPRESS)
    parser.addini("skipper_registry", "The folder of the Skipper registry.")


def environment(config: pytest.Config) -> Mapping[str, str]:
    """The SKIPPER_ variables. A remote xdist worker goes by the controller's."""
    inherited: Mapping[str, str] | None = getattr(config, "workerinput", {}).get("skipper_environment")
    return os.environ if inherited is None else inherited


def setting(config: pytest.Config, name: str) -> str | None:
    return config.getoption(f"skipper_{name}") or environment(config).get(f"SKIPPER_{name.upper()}") or None


def pytest_configure(config: pytest.Config) -> None:
    mode = (setting(config, "mode") or "enforce").lower()
    if mode not in MODES:
        raise pytest.UsageError(f"unknown Skipper mode {mode!r}. Choose from: {', '.join(MODES)}.")
    if mode != "off" and not config.getoption("help"):
        finder = Finder(config, mode)
        config.pluginmanager.register(finder, "skipper-finder")
        finder.look_ahead()


class Finder:
    """Gives each test file its registry, and activates the plugin at the first one."""

    def __init__(self, config: pytest.Config, mode: str) -> None:
        self.config, self.mode = config, mode
        self.cwd = config.invocation_params.dir
        self.named = self._named()
        self.default = self.named or nearest(self.cwd)
        self._folders: dict[Path, Path | None] = {}
        self._activation: Activation | None = None

    def _named(self) -> Path | None:
        config = self.config
        if name := setting(config, "registry"):
            folder = self.cwd / os.path.expanduser(name)
        elif name := config.getini("skipper_registry"):
            folder = (config.inipath.parent if config.inipath else config.rootpath) / name
        else:
            return None
        if folder.name == MANIFEST:
            folder = folder.parent
        if not has_manifest(folder):
            raise pytest.UsageError(f"there is no Skipper registry at {name}: {folder / MANIFEST} doesn't exist.")
        return Path(os.path.abspath(folder))

    def registry_for(self, directory: Path) -> Path | None:
        """The registry of the tests in a directory. One that doesn't exist stands for an empty registry."""
        if directory not in self._folders:
            folder = self.named or nearest(directory) or self.default
            if folder is None and (setting(self.config, "results") or setting(self.config, "run")):
                folder = self.cwd / FOLDER  # These results are how a project gets its first registry.
            self._folders[directory] = folder
        return self._folders[directory]

    def activate(self) -> Activation:  # Not a property: pytest 7 reads every attribute of a plugin.
        if self._activation is None:
            from skip_registry.memory import without_gc

            with without_gc():
                from pytest_skipper.session.activation import Activation

            self._activation = Activation(self)
        return self._activation

    def look_ahead(self) -> None:
        """Open the registries that the arguments lead to, so that a broken one stops the run at once."""
        for argument in self.config.args or ["."]:
            path = Path(os.path.abspath(self.cwd / argument.partition("::")[0]))
            if folder := self.registry_for(path if os.path.isdir(path) else path.parent):
                self.activate().suite(folder)

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.File) and (folder := self.registry_for(collector.path.parent)):
            self.activate().suite(folder)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Give an xdist worker a line to this process. The worker may find a registry that wasn't seen from here."""
        channel = node.workerinput["skipper_channel"] = node.gateway.newchannel()
        node.workerinput["skipper_environment"] = {k: v for k, v in os.environ.items() if k.startswith("SKIPPER_")}
        worker = node.gateway.id
        channel.setcallback(lambda message: self.activate().recorder.receive(message, worker))

    def pytest_report_header(self) -> list[str]:
        if self._activation:
            return self._activation.header()
        if os.path.isdir(self.cwd / FOLDER):
            return [f"skipper: {FOLDER}/ has no {MANIFEST}, so it is left alone (`skipper init` starts a registry)"]
        return []
