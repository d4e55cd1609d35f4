"""Turns JUnit's dotted class names back into selectors, by looking at the files under the registry's root."""

import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from skip_registry.analysis.generated_names import guess
from skip_registry.analysis.source import python_files
from skip_registry.legacy.formats.junit.document import Case
from skip_registry.model.pattern import literal
from skip_registry.model.test_id import TestId

#: xmlrunner adds a subtest's message and parameters to the name of its test.
_SUBTEST = re.compile(r"(?s)(\w+) (?:\[.*\]|\(.*\))")
_CLASS_FIXTURE = re.compile(r"(setUpClass|tearDownClass|setUpModule|tearDownModule) \((.+)\)")
_CLASS_DEFINITION = re.compile(r"(?m)^\s*class (\w+)")
_SCRIPT = "__main__"


class Named(NamedTuple):
    """The selector's parts for a case. Without a `path`, it stands for that name in any file."""

    path: str | None
    names: tuple[str, ...]
    #: The `setUpClass` or the like that failed, if the case is about that and not about a test.
    fixture: str | None = None

    @property
    def selector_text(self) -> str:
        names = map(literal, self.names)
        return "::".join((self.path, *names) if self.path else names)


class Names:
    def __init__(self, root: Path) -> None:
        self._root = root

    def of(self, case: Case) -> Named:
        if fixture := _CLASS_FIXTURE.fullmatch(case.name):
            return self._locate(fixture[2], case)._replace(fixture=fixture[1])
        if not case.classname:  # A module that couldn't be collected.
            return self._locate(case.name, case)
        subtest = _SUBTEST.fullmatch(case.name)
        owner = self._locate(case.classname, case, test=case.name)
        return owner._replace(names=(*owner.names, subtest[1] if subtest else case.name))

    def _locate(self, dotted: str, case: Case, test: str = "") -> Named:
        """Splits `folder.module.Class` into a path and classes. Nothing in it says where the module ends."""
        parts = dotted.removeprefix(_SCRIPT).removeprefix(".").split(".")
        for end in range(len(parts), 0, -1):
            if files := self._files_for(parts[:end]):
                return Named(self._choose(files, case) or f"**/{_as_path(parts[:end])}", tuple(parts[end:]))
        classes = tuple(filter(None, parts[_first_class(parts) :]))
        if module := parts[: _first_class(parts)]:
            return Named(_as_path(module), classes)
        # xmlrunner names no module for a script.
        if not classes:
            return Named(literal(case.file) if case.file.endswith(".py") else None, ())
        origin = guess(TestId("", (classes[0], test)))[0].origin
        template = origin[1] if origin else classes[0]
        return Named(self._choose(self._definers.get(template, []), case), classes)

    def _files_for(self, module: list[str]) -> list[str]:
        """pytest's rootdir may be the root, a folder in it, or one above it."""
        dotted = ".".join(module)
        files = self._by_stem.get(module[-1], [])
        if exact := [file for file in files if _as_dotted(file) == dotted]:
            return exact
        below = [file for file in files if _as_dotted(file).endswith(f".{dotted}")]
        above = [file for file in files if dotted.endswith(f"{self._root.name}.{_as_dotted(file)}")]
        return below or above

    def _choose(self, files: list[str], case: Case) -> str | None:
        """Of several files, the one that the report mentions."""
        if len(files) > 1:
            mentions = "\n".join([case.file, *(complaint.text for complaint in case.complaints)]).replace("\\", "/")
            files = [file for file in files if file in mentions or (case.file and file.endswith(f"/{case.file}"))]
            files = [file for file in files if not any(other.endswith(f"/{file}") for other in files)]
        return literal(files[0]) if len(files) == 1 else None

    @cached_property
    def _files(self) -> list[str]:
        return [path.relative_to(self._root).as_posix() for path in python_files(self._root)]

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for file in self._files:
            by_stem[_as_dotted(file).rpartition(".")[2]].append(file)
        return by_stem

    @cached_property
    def _definers(self) -> dict[str, list[str]]:
        """The files that define each class."""
        definers = defaultdict(list)
        for file in self._files:
            source = (self._root / file).read_text("utf-8", errors="replace")
            for name in set(_CLASS_DEFINITION.findall(source)):
                definers[name].append(file)
        return definers


def _first_class(parts: list[str]) -> int:
    """Where the classes start, for a module that isn't here. By convention they are capitalised, and modules aren't."""
    start = len(parts)
    while start > 0 and not parts[start - 1].lstrip("_")[:1].islower():
        start -= 1
    return start


def _as_dotted(file: str) -> str:
    return file.removesuffix(".py").replace("/", ".")


def _as_path(module: list[str]) -> str:
    return literal("/".join(module)) + ".py"
