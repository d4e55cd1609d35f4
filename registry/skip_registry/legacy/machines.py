"""Tells from a list's name that it is about one kind of machine."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from skip_registry.legacy.lines import Line, Listed, Note, Place
from skip_registry.legacy.request import Request
from skip_registry.model.names import DEVICES

SYSTEMS = {"win": "windows", "windows": "windows", "linux": "linux", "mac": "macos", "macos": "macos"}
#: Intel's runners choose their lists by these. A device's name doesn't tell them apart, so they become targets.
INTEL_PLATFORMS = frozenset("arc arl bmg cri dg2 lnl mtl ptl pvc".split())
_OTHER_HARDWARE = re.compile(r"rocm|arm64|aarch64|s390x|gfx\w+|sm\d+|[abhv][12]00|a770|mi\d{3}x?|gaudi\d?|910[a-z]")

UNCONFINED = "a list that seems to be about one kind of machine applies on all. If it shouldn't, import with --set"


def words_in(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower())


def unconfined_lists(lines: Iterable[Line], request: Request) -> Iterator[Note]:
    """A note for each file whose name or folder suggests a machine, and whose tests no condition confines."""
    if "target" in request.settings or "chip" in request.settings:
        return
    sources = {line.place.source: None for line in lines if _applies_everywhere(line)}
    for source in sources:
        if machine := _machine_suggested_by(Path(source), request):
            yield Note(Place(source, 1), UNCONFINED, machine)


def _applies_everywhere(line: Line) -> bool:
    return isinstance(line, Listed) and not line.claim.when and not line.claim.unless


def _machine_suggested_by(path: Path, request: Request) -> str | None:
    folder = path.resolve().parent
    is_among_platforms = (folder.parent / "default").is_dir()
    if is_among_platforms and folder.parent in map(Path.resolve, request.paths()):
        return None  # Every platform lists the test.
    if is_among_platforms and folder.name != "default":
        return folder.name
    for word in words_in(path.stem) + words_in(path.parent.name):
        is_set = any(SYSTEMS.get(word, word) in values for values in request.settings.values())
        if _names_a_machine(word) and not is_set:
            return word
    return None


def _names_a_machine(word: str) -> bool:
    return word in SYSTEMS or word in INTEL_PLATFORMS or word in DEVICES or bool(_OTHER_HARDWARE.fullmatch(word))
