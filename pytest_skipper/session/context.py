"""What all parts of the plugin share in one process: the settings, the open registries and the way to the recorder."""

from collections.abc import Callable
from pathlib import Path

import pytest

from pytest_skipper.runtime.extensions import Extensions
from pytest_skipper.runtime.registry import AppliedRegistry
from pytest_skipper.runtime.settings import RunSettings
from pytest_skipper.session.cache import cache_folder
from pytest_skipper.session.outbox import Outbox
from skip_registry.errors import SkipperError


class RunContext:
    """`registries` gains one when an argument or a collected file first leads to it."""

    def __init__(
        self,
        config: pytest.Config,
        settings: RunSettings,
        folder_for: Callable[[Path], Path | None],
        *,
        is_supervised: bool,
    ) -> None:
        self.config = config
        self.settings = settings
        #: Whether `skipper run` started this pytest.
        self.is_supervised = is_supervised
        self.outbox = Outbox(config, settings.results)
        self.registries: dict[Path, AppliedRegistry] = {}
        self._folder_for = folder_for
        self._by_file: dict[Path, AppliedRegistry | None] = {}

    def registry_at(self, folder: Path) -> AppliedRegistry:
        if folder not in self.registries:
            try:
                registry = AppliedRegistry(folder, self.settings, cache_folder(self.config), _Hooks(self.config))
            except (SkipperError, OSError) as error:
                raise pytest.UsageError(f"Skipper can't apply its registry.\n{error}") from None
            self.registries[folder] = registry
        return self.registries[folder]

    def registry_of(self, file: Path) -> AppliedRegistry | None:
        """The registry of a test file."""
        try:
            return self._by_file[file]
        except KeyError:
            folder = self._folder_for(file.parent)
            registry = self._by_file[file] = self.registry_at(folder) if folder else None
            return registry

    def open_results(self, registry: AppliedRegistry) -> None:
        self.outbox.open(registry.key, registry.header)


class _Hooks(Extensions):
    """Asks the hooks that a conftest.py or another plugin implements."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config

    def fact(self, name: str) -> object:
        return self._config.hook.pytest_skipper_fact(config=self._config, name=name)

    def has(self, capability: str, device: str) -> bool | None:
        config = self._config
        answer: bool | None = config.hook.pytest_skipper_has(config=config, capability=capability, device=device)
        return answer

    def check_device(self) -> None:
        self._config.hook.pytest_skipper_check_device(config=self._config)
        super().check_device()
