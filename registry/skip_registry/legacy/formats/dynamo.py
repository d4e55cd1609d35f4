"""PyTorch's `dynamo_expected_failures/` and its like: an empty file, named `Class.test_method`, for each test."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from skip_registry.analysis.claim import Claim
from skip_registry.analysis.torch_platforms import has_backend_parameter, with_backend_from_environment
from skip_registry.errors import SkipperError
from skip_registry.legacy.lines import Line, Place, Rejected, listed
from skip_registry.legacy.request import Request
from skip_registry.model.pattern import literal
from skip_registry.wording import shown

_FOLDER = re.compile(r"(dynamo|inductor)_(expected_failures|skips)")
_BACKENDS = {"dynamo": ["aot_eager", "dynamo"], "inductor": ["inductor"]}
#: Files such as .gitkeep were never meant to name a test.
_HOUSEKEEPING = re.compile(r"\..*|README(?:\.\w+)?")


def read(request: Request) -> Iterator[Line]:
    for path in request.paths():
        for folder in _lists_in(path):
            yield from _read_folder(folder)


def _lists_in(path: Path) -> list[Path]:
    if _is_a_list(path):
        return [path]
    folders = sorted(filter(_is_a_list, path.iterdir())) if path.is_dir() else []
    if not folders:
        raise SkipperError(f"{shown(path)} is not, and doesn't hold, dynamo_expected_failures/ or dynamo_skips/.")
    return folders


def _is_a_list(path: Path) -> bool:
    return path.is_dir() and _FOLDER.fullmatch(path.resolve().name) is not None


def _read_folder(folder: Path) -> Iterator[Line]:
    group = folder.resolve().name
    mode, _, kind = group.partition("_")
    # torch runs a test in dynamo_skips too, and ignores its result.
    claim = Claim("xfail", strict=kind != "skips", when=[{"backend": _BACKENDS[mode]}])
    by_environment = replace(claim, when=with_backend_from_environment(claim.when))
    for file in sorted(folder.iterdir()):
        place = Place(shown(file), 1)
        cls, separator, rest = file.name.partition(".test")
        if cls and separator and file.name.isprintable():
            text = literal(f"{cls}::test{rest}")
            yield listed(place, text, by_environment if has_backend_parameter(rest) else claim, group)
        elif not _HOUSEKEEPING.fullmatch(file.name):
            yield Rejected(place, "the name isn't Class.test_method")
