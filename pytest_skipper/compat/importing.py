"""Runs code when a library is first imported, so that a project that never imports the library pays nothing."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

Callback = Callable[[Any], None]


def when_imported(name: str, callback: Callback) -> None:
    """Call `callback` with the module once it has been imported: now, if it already has."""
    if sys.modules.get(name) is not None:
        callback(sys.modules[name])
        return
    _finder.waiting.setdefault(name, []).append(callback)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


class _Finder:
    """Leaves the finding to the other finders, and only swaps the loader of a module that is waited for."""

    def __init__(self) -> None:
        # A name stays here until its module has run. A program may look a module up without importing it.
        self.waiting: dict[str, list[Callback]] = {}

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.waiting:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            if hasattr(spec.loader, "exec_module"):
                spec.loader = _Loader(spec)  # type: ignore[assignment]
            return spec
        return None


class _Loader:
    """Stands in for a module's own loader until the module runs."""

    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        for callback in _finder.waiting.pop(self._spec.name, ()):
            callback(module)


_finder = _Finder()
