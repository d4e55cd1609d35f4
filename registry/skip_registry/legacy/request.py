"""What a person asked `skipper import` for, and the files that this names."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skip_registry.errors import InvalidInput, Problem, SkipperError, decode
from skip_registry.legacy.lines import Place
from skip_registry.model.condition import Clause
from skip_registry.model.entry import Action
from skip_registry.store.snapshot import read_limited
from skip_registry.wording import shown


@dataclass(frozen=True)
class Request:
    #: As they were typed. Most sources take them for paths.
    arguments: Sequence[str]
    #: The registry's root, from which selectors' paths start.
    root: Path
    #: What `--set` gave. The import adds it to every line's condition.
    settings: Clause = field(default_factory=dict)
    action: Action | None = None
    strict: bool | None = None
    substrings: bool = False
    #: Gives pytest's `xfail_strict` setting, which is slow to read.
    marks_are_strict: Callable[[], bool] = bool

    def strictness(self) -> bool:
        """For a list whose own tool adds an xfail mark and leaves `strict` to pytest's settings."""
        return self.marks_are_strict() if self.strict is None else self.strict

    def paths(self) -> list[Path]:
        paths = list(map(Path, self.arguments))
        for path in paths:
            if not path.exists():
                raise SkipperError(f"{shown(path)} doesn't exist.")
        return paths

    def files(self, *suffixes: str) -> Iterator[Path]:
        """The files that were named, and those with one of the suffixes in the folders that were."""
        for path in self.paths():
            yield from files_in(path, *suffixes)


def files_in(path: Path, *suffixes: str) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(file for file in path.rglob("*") if file.suffix.lower() in suffixes and file.is_file())


class ListFile:
    """A legacy list's text, with every kind of line ending made one."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = shown(path)
        self.text = re.sub(r"\r\n?", "\n", decode(read_limited(path), self.name))

    def at(self, line: int) -> Place:
        return Place(self.name, line)

    def error(self, line: int, message: str) -> InvalidInput:
        return InvalidInput([Problem(self.name, line, message)])
