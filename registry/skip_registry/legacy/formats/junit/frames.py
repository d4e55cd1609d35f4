"""Reads the frames of a traceback that pytest or unittest printed, and finds their statements in the source."""

import ast
import os
import re
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

from skip_registry.analysis.modules import Module, Modules

_NATIVE = re.compile(r'(?m)^ +File "(?P<file>[^"\n]+)", line (?P<line>\d{1,9}), in (?P<function>\S+)\n {4}(?P<text>.*)')
_SHORT = re.compile(r"(?m)^(?P<file>\S+\.py):(?P<line>\d{1,9}): in (?P<function>\S+)\n {4}(?P<text>.*)")
#: In pytest's long style, a frame shows its function's source, with `>` before one line, and then its file.
_END_OF_LONG = re.compile(r"(?P<file>\S+\.py):(?P<line>\d{1,9}):(?: \w*)?")
_DEFINITION = re.compile(r"[> ] {3}(?:async )?def (\w+)")


class Frame(NamedTuple):
    #: Where it is in the traceback.
    offset: int
    file: str
    line: int
    function: str
    #: The line that was running, as the traceback shows it.
    text: str


def frames_in(traceback: str) -> list[Frame]:
    """Outermost first. pytest's default mixes its long style with its short one."""
    frames = _long_frames(traceback)
    for pattern in (_NATIVE, _SHORT):
        for found in pattern.finditer(traceback):
            frames.append(Frame(found.start(), found["file"], int(found["line"]), found["function"], found["text"]))
    return sorted(frames)


def _long_frames(traceback: str) -> list[Frame]:
    frames = []
    function = running = ""
    offset = 0
    for line in traceback.split("\n"):
        offset += len(line) + 1
        if not running and (definition := _DEFINITION.match(line)):
            function = definition[1]
        if line.startswith("> "):
            running = line[1:]
        elif running and (end := _END_OF_LONG.fullmatch(line)):
            frames.append(Frame(offset, end["file"], int(end["line"]), function, running))
            function = running = ""
    return frames


def statement_at(frame: Frame, modules: Modules) -> str | None:
    """The whole statement, if the frame is in the project's own code and that is still as the report shows it."""
    path = Path(os.path.normpath(modules.root / frame.file))
    module = modules.at(path) if path.is_relative_to(modules.root) and os.path.isfile(path) else None
    if module is None or not modules.is_own(module):
        return None
    lines, statements = _simple_statements(module)
    if [line.strip() for line in lines[frame.line - 1 : frame.line]] != [frame.text.strip()]:
        return None
    match [node for node in statements if node.lineno <= frame.line <= (node.end_lineno or 0)]:
        case [node]:
            own_lines = "\n".join(lines[node.lineno - 1 : node.end_lineno]).encode()
            after_end = len(lines[(node.end_lineno or 0) - 1].encode()) - (node.end_col_offset or 0)
            statement = own_lines[node.col_offset : len(own_lines) - after_end].decode()
            # A comment inside the statement is no part of what a run records.
            return statement.partition("#")[0]
    return None


@lru_cache(maxsize=64)
def _simple_statements(module: Module) -> tuple[list[str], list[ast.stmt]]:
    """A module's lines, and those of its statements that hold no others."""
    statements = [node for node in ast.walk(module.tree) if isinstance(node, ast.stmt) and not hasattr(node, "body")]
    return decode_source(module.source).split("\n"), statements
