"""Reads the tests' source without running it, to tell where a selector's tests could be."""

import os
import re
from functools import cached_property
from pathlib import Path

from skip_registry.model.pattern import pieces
from skip_registry.model.selector import Selector

_NOT_SEARCHED = ("__pycache__", "node_modules", "site-packages", "build", "dist", "venv")
_WORD = re.compile(r"\w+")


def python_files(top: Path) -> list[Path]:
    """The Python files in a folder, leaving out what pytest wouldn't search either."""
    found = []
    for parent, folders, files in os.walk(top):
        if "pyvenv.cfg" in files or "conda-meta" in folders:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _NOT_SEARCHED)
        found += [Path(parent, name) for name in sorted(files) if name.endswith(".py")]
    return found


class Sources:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._holders: dict[object, list[str]] = {}
        self._exists: dict[str, bool] = {}

    @cached_property
    def files(self) -> list[str]:
        return [path.relative_to(self.root).as_posix() for path in python_files(self.root)]

    @cached_property
    def modules(self) -> list[str]:
        """The files that pytest collects by default."""
        return [
            file for file in self.files if "/test_" in f"/{file}"[file.rfind("/") + 1 :] or file.endswith("_test.py")
        ]

    def exists(self, path: str) -> bool:
        if path not in self._exists:
            self._exists[path] = os.path.exists(self.root / path)
        return self._exists[path]

    def text(self, file: str) -> str:
        return (self.root / file).read_text("utf-8", errors="replace")

    @cached_property
    def _mentions(self) -> dict[str, list[str]]:
        """For each word with `test` in it, the modules that hold the word."""
        mentions: dict[str, list[str]] = {}
        for module in self.modules:
            for word in set(_WORD.findall(self.text(module))):
                if "test" in word.lower():
                    mentions.setdefault(word, []).append(module)
        return mentions

    def holders(self, selector: Selector) -> list[str]:
        """The modules that could hold one of the selector's tests."""
        path = selector.path
        if path and "*" not in path and (selector.names or not os.path.isdir(self.root / path)):
            return [path] if self.exists(path) else []
        key = path, selector.names[:1]
        if key not in self._holders:
            self._holders[key] = [module for module in self._naming(selector) if selector.may_be_in(module)]
        return self._holders[key]

    def _naming(self, selector: Selector) -> list[str]:
        return (selector.names and self.mentioning(selector.names[0])) or self.modules

    def mentioning(self, pattern: str) -> list[str]:
        """The modules whose text holds the name, or one that it could be generated from."""
        name, *wild = pieces(pattern)
        # A generated name starts with one that is in the source: TestNNCUDA with TestNN, test_add_cuda with test_add.
        ends = [end for end in range(5, len(name) + 1) if not name[end : end + 1].islower() or name[end - 1] == "_"]
        words = [name[:end] for end in ends]
        if wild and not name:
            return self.modules
        if wild:
            words += [word for word in self._mentions if word.startswith(name)]
        return sorted({module for word in words for module in self._mentions.get(word, ())})
