"""torch-xpu-ops's `skip_dict = {file: names}`. Its runners choose among several such lists by the machine."""

import ast
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skip_registry.legacy.formats.python.keywords import KEYWORD_SKIP, keyword_line
from skip_registry.legacy.formats.python.module import UNKNOWN_PART, ListModule
from skip_registry.legacy.lines import BY_TARGET, Line, Note, Rejected, listed
from skip_registry.legacy.machines import INTEL_PLATFORMS, SYSTEMS, UNCONFINED, words_in
from skip_registry.legacy.request import Request
from skip_registry.model.condition import Clause
from skip_registry.model.pattern import literal

#: What a key starts with that depends on the runner's working directory.
_UNSURE_START = re.compile(rf"^(.*{UNKNOWN_PART}|[./]*/)+/*")

#: What follows `skip_list_` names a machine, even one that is too new to be known here.
_VARIANT = re.compile(r"skip_list_(.+)")
_FOR_ALL_MACHINES = ("common", "dist")

_BY_SYSTEM = "a list that is named after a system applies only there"
_NO_COMMA = "a comma is missing, so the runner took each letter for a name. The whole name was imported"


def read_file(key: ast.expr | None, names: ast.expr, module: ListModule, request: Request) -> Iterator[Line]:
    """One member of the dict."""
    if _is_empty(module.resolve(names)):
        return  # The runner runs all of the file.
    file = module.partial_text_of(key).replace("\\", "/") if key else ""
    if key is None or not file.endswith(".py") or not file.replace(UNKNOWN_PART, "").isprintable():
        shown = ast.unparse(key) if key else "what is unpacked here"
        yield Rejected(module.at(key or names), f"{shown} isn't the name of a test file, so its names disabled nothing")
        return
    machine = _machine_of(module.file.path, request)
    yield from _machine_notes(machine, module, request)
    if module.text_of(names):
        yield Note(module.at(names), _NO_COMMA, ast.unparse(names))

    claim = replace(KEYWORD_SKIP, when=[machine] if machine else [])
    path, group = _path_pattern(file, module.file.path, request.root), Path(file).stem
    for name in module.names_in(names, module.comment_above(key)):
        if isinstance(name, Rejected):
            yield name
        elif name.text.removesuffix("::") in (file, Path(file).name):
            yield listed(name.place, path, replace(claim, naming="pytest").explained_by(name.comment), group)
        else:
            yield keyword_line(name, path, claim, group)


def _is_empty(names: ast.expr) -> bool:
    match names:
        case ast.Constant(None) | ast.Tuple([]) | ast.List([]):
            return True
    return False


def _machine_of(path: Path, request: Request) -> Clause:
    """What a name such as skip_list_win_arc.py says. With a single list, `--set` may name the hardware instead."""
    hardware_is_set = len(request.arguments) == 1 and path in request.paths()
    hardware_is_set &= "target" in request.settings or "chip" in request.settings
    machine: Clause = {}
    for word in words_in(path.stem):
        if word in SYSTEMS:
            machine["os"] = [SYSTEMS[word]]
        elif word in INTEL_PLATFORMS and not hardware_is_set:
            machine["target"] = [word]
    return machine


def _machine_notes(machine: Clause, module: ListModule, request: Request) -> Iterator[Note]:
    variant = _VARIANT.fullmatch(module.file.path.stem)
    if variant and not request.settings.keys() & {"target", "chip"}:
        for word in words_in(variant[1]):
            if word not in (*SYSTEMS, *INTEL_PLATFORMS, *_FOR_ALL_MACHINES):
                yield Note(module.file.at(1), UNCONFINED, word)
    for fact, topic in (("os", _BY_SYSTEM), ("target", BY_TARGET)):
        if fact in machine:
            yield Note(module.file.at(1), topic, machine[fact][0])


def _path_pattern(file: str, list_path: Path, root: Path) -> str:
    """The runner is started in the list's folder. A file that isn't there, or is outside the root, may be anywhere."""
    beside = Path(os.path.normpath(list_path.resolve().parent / file))
    if os.path.isfile(beside) and beside.is_relative_to(root):
        return literal(beside.relative_to(root).as_posix())
    return "**/" + literal(_UNSURE_START.sub("", file))
