"""Finds the modules that import a test or its class. They would lose its decorator without getting its entry."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skip_registry.analysis.source import python_files

_IMPORT = re.compile(
    r"(?m)^[ \t]*(?:from|import)[ \t](?:[^\n(#\\]|\\\n)*(?:\([^)]*\))?|(?:import_module|__import__)\([^)]*\)"
)


class _Importer(NamedTuple):
    file: Path
    text: str


class Importers:
    def __init__(self, root: Path, files: list[Path]) -> None:
        self._root = root
        self._files = files

    def obstacle(self, file: Path, name: str) -> str | None:
        """Why a decorator on or in the top-level definition with this name has to stay."""
        module = re.escape(_module_name(file))
        takes_it = re.compile(rf"\b{re.escape(name)}\b|\b{module}\s+import\s+\*")
        for importer in self._by_imported_word.get(_module_name(file), ()):
            if importer.file != file and takes_it.search(importer.text):
                return "another module imports its test or class"
        return None

    @cached_property
    def _by_imported_word(self) -> dict[str, list[_Importer]]:
        importers = defaultdict(list)
        for file in {*self._files, *python_files(self._root)}:
            if file.is_file():
                text = file.read_text("utf-8-sig", errors="replace")
                for word in set(re.findall(r"\w+", " ".join(_IMPORT.findall(text)))):
                    importers[word].append(_Importer(file, text))
        return importers


def _module_name(file: Path) -> str:
    return file.parent.name if file.stem == "__init__" else file.stem
