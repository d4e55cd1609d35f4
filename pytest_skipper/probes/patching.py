"""Installs a probe in a library at the moment that a test imports it, and not before."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any


class _Watcher:
    def __init__(self) -> None:
        self.waiting: dict[str, Callable[[Any], None]] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if (install := self.waiting.pop(name, None)) is None:
            return None
        spec = find_spec(name)
        loader: Any = spec and spec.loader
        if loader:
            execute = loader.exec_module

            def execute_and_install(module: ModuleType) -> None:
                del loader.exec_module  # One loader may serve many modules.
                execute(module)
                install(module)

            loader.exec_module = execute_and_install
        return spec


_watcher = _Watcher()


def when_imported(name: str, install: Callable[[Any], None]) -> None:
    if name in sys.modules:
        install(sys.modules[name])
        return
    _watcher.waiting[name] = install
    if _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)
