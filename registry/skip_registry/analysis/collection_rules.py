"""Which folders pytest searches, and which files it takes for test modules."""

import os
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

#: The files that pytest reads its settings from.
CONFIG_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")


class CollectionRules(NamedTuple):
    """pytest's settings of these names. The defaults are pytest's own."""

    #: None if the setting isn't known. Any file that defines a test may then be a test module.
    python_files: tuple[str, ...] | None = ("test_*.py", "*_test.py")
    norecursedirs: tuple[str, ...] = ("*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}")

    def enters(self, folder: Path) -> bool:
        if folder.name == "__pycache__" or _is_environment(folder):
            return False
        return not any(_fits(pattern, folder) for pattern in self.norecursedirs)

    def collects(self, file: Path) -> bool:
        if self.python_files is None:
            return _may_be_a_module(file)
        return any(_fits(pattern, file) for pattern in self.python_files)


PYTEST_DEFAULTS = CollectionRules()
#: For results that don't say how their tests were found. These leave out only what no project keeps its tests in.
UNKNOWN_RULES = CollectionRules(python_files=None, norecursedirs=(".*", "*.egg", "node_modules", "site-packages"))


def walk_python_files(top: Path, enters: Callable[[Path], bool], *, follow_links: bool) -> Iterator[Path]:
    """The Python files in a folder, and in each folder below it that `enters` accepts."""
    for parent, folders, files in os.walk(top, followlinks=follow_links):
        children = [Path(parent, name) for name in sorted(folders)]
        folders[:] = [child.name for child in children if enters(child) and not _leads_back(child)]
        for name in sorted(files):
            if name.endswith(".py"):
                yield Path(parent, name)


def _leads_back(folder: Path) -> bool:
    """Whether the folder is a link to one that the walk is already inside."""
    if not folder.is_symlink():
        return False
    destination = folder.resolve()
    return any(parent.resolve() == destination for parent in folder.parents)


def _fits(pattern: str, path: Path) -> bool:
    """As in pytest, a pattern with a slash is compared with the end of the path, and any other with the name."""
    if "/" not in pattern:
        return fnmatch(path.name, pattern)
    return fnmatch(path.as_posix(), pattern if os.path.isabs(pattern) else f"*/{pattern}")


def _is_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg") or os.path.isfile(folder / "conda-meta" / "history")


def _may_be_a_module(file: Path) -> bool:
    if PYTEST_DEFAULTS.collects(file):
        return True
    if file.name == "conftest.py" or not os.path.isfile(file):
        return False
    content = file.read_bytes()
    return b"def test" in content or b"class Test" in content
