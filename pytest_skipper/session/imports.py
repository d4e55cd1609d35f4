"""Stands in for the tests of a module that wasn't imported, so that it has one visible outcome."""

from pathlib import Path
from typing import Any

import pytest


class ImportItem(pytest.Item):
    """The import of a module, as a test. It raises what the import raised."""

    def __init__(self, *, error: BaseException | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.error = error

    def runtest(self) -> None:
        if self.error:
            raise self.error

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"import of {self.path.name}"


class FatalImport(Exception):
    """Importing the module killed or hung a worker, so it wasn't tried again."""
