"""PyTorch's disabled-test JSON, and Ascend's variant: `{"method (__main__.Class)": [link, [platforms]]}`."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from skip_registry.analysis.claim import Claim
from skip_registry.analysis.torch_platforms import (
    PLATFORMS,
    has_backend_parameter,
    on_any_platform,
    with_backend_from_environment,
)
from skip_registry.legacy.formats.json_members import Member, members_of
from skip_registry.legacy.formats.unread_keys import unread_keys
from skip_registry.legacy.lines import Line, Listed, Note, Rejected, listed
from skip_registry.legacy.request import ListFile, Request
from skip_registry.model.condition import Clause
from skip_registry.model.names import DEVICES
from skip_registry.model.pattern import literal

_OLD_ASCEND: Clause = {"chip": ["*Ascend910A*", "*Ascend910P*"]}
_DEVICE_SUFFIX = re.compile(f"({'|'.join(sorted(DEVICES)).upper()})$")
_BEFORE_MAIN = re.compile(r" (?=\(__main__)")
_NOT_TESTS = ("setUpClass", "tearDownClass", "setUp", "tearDown")
_MOST_NAMED = 3

_GARBLED = "a garbled key matches its method in every class"
_UNKNOWN_PLATFORM = "the format ignores an unknown platform, so with no known one the test is skipped on all"
_BY_PREFIX = "a class is matched by prefix, as before, so a key can hit other classes"


class _Meaning(NamedTuple):
    """What a key's value says. It has no claim if its platforms exclude every machine."""

    claim: Claim | None
    unknown_platforms: list[str]


class _Dialect(NamedTuple):
    split_key: Callable[[str], list[str]]
    read_value: Callable[[str, tuple[str, ...]], _Meaning]


def read_pytorch(request: Request) -> Iterator[Line]:
    return _read(request, _Dialect(str.split, cache(_pytorch_meaning)))


def read_ascend(request: Request) -> Iterator[Line]:
    return _read(request, _Dialect(_split_as_ascend, cache(_ascend_meaning)))


def _split_as_ascend(key: str) -> list[str]:
    """Unlike torch, Ascend allows spaces in a method's name."""
    return _BEFORE_MAIN.split(key) if "__main__" in key else key.split()


def _pytorch_meaning(link: str, platforms: tuple[str, ...]) -> _Meaning:
    claim = replace(_skip_for(link), when=on_any_platform(platforms))
    return _Meaning(claim, [name for name in platforms if name not in PLATFORMS])


def _ascend_meaning(link: str, platforms: tuple[str, ...]) -> _Meaning:
    """The list is about the machine, and a platform in it works by exclusion."""
    unknown = [name for name in platforms if name not in ("", "A2", "910A")]
    if "A2" in platforms and "910A" in platforms:
        return _Meaning(None, unknown)
    claim = replace(_skip_for(link), when=[{"accelerator": ["npu"]}])
    if "910A" in platforms:
        claim = replace(claim, when=[claim.when[0] | _OLD_ASCEND])
    if "A2" in platforms:
        claim = replace(claim, unless=[_OLD_ASCEND])
    # Some people wrote their reason where the platforms go.
    prose = [text for text in unknown if " " in text]
    if prose and not claim.reason:
        claim = claim.explained_by(prose[:1]) if claim.issue is None else replace(claim, reason=prose[0])
    return _Meaning(claim, unknown)


def _skip_for(link: str) -> Claim:
    return Claim(naming="pytorch").explained_by([link])


def _read(request: Request, dialect: _Dialect) -> Iterator[Line]:
    for path in request.files(".json"):
        lines: list[Line] = []
        for member in members_of(ListFile(path), '{"method (module.Class)": [link, [platforms]]}'):
            lines += _read_member(member, dialect)
        yield from lines
        keys = [line for line in lines if isinstance(line, Listed)]
        yield from unread_keys(keys, request.root)
        yield from _prefix_notes(keys)


def _read_member(member: Member, dialect: _Dialect) -> list[Line]:
    place, key = member.place, member.key
    match member.value:
        # The uncondensed list puts the issue's number first, which its link repeats.
        case [str(link), list(names)] | [_, str(link), list(names)] if all(isinstance(it, str) for it in names):
            meaning = dialect.read_value(link, tuple(names))
        case dict() if "::" in key:
            return [Rejected(place, "the key is a node id, which `skipper import nodeid-map` reads")]
        case _:
            return [Rejected(place, "the value isn't [url, [platforms]]")]
    if meaning.claim is None:
        return [Rejected(place, "its platforms exclude every chip, so it disabled nothing")]

    method, *rest = dialect.split_key(key) or [""]
    cls = _class_in(rest[0]) if rest else None
    if cls is None or cls.startswith("__main__"):
        return [Rejected(place, f"{key!r} names no class, so it disabled nothing")]
    if method in _NOT_TESTS:
        return [Rejected(place, f"{method} is not a test, so {key!r} disabled nothing")]

    claim = meaning.claim
    if has_backend_parameter(method):
        claim = replace(claim, when=with_backend_from_environment(claim.when))
    line = listed(place, f"{literal(cls) or '*'}::{literal(method)}", claim, _group_of(cls))
    if isinstance(line, Rejected):
        return [line]
    lines: list[Line] = [line._replace(is_superseded=True) if member.is_superseded else line]
    if not cls:
        lines.append(Note(place, _GARBLED, repr(key)))
    if meaning.unknown_platforms:
        lines.append(Note(place, _UNKNOWN_PLATFORM, ", ".join(map(repr, meaning.unknown_platforms))))
    return lines


def _class_in(bracketed: str) -> str:
    """The class in `(module.Class)`. A generated class may have dots in its own name."""
    qualified = bracketed[1:-1]
    if qualified.startswith("__main__."):
        return qualified.removeprefix("__main__.")
    return qualified.rpartition(".")[2]


@cache
def _group_of(cls: str) -> str:
    return _DEVICE_SUFFIX.sub("", cls.partition("_")[0]).lower()


def _prefix_notes(lines: list[Listed]) -> list[Note]:
    """torch compares only the start of a class's name, and only after its last dot. So does `naming: pytorch`."""
    places = {line.selector.names[0]: line.place for line in reversed(lines)}
    places.pop("*", None)
    classes = sorted(places, key=_after_last_dot)
    compared = list(map(_after_last_dot, classes))

    notes = []
    for cls, start in zip(classes, compared, strict=True):
        hit = classes[bisect_left(compared, start) : bisect_left(compared, start + "\U0010ffff")]
        others = [other for other in hit if other != cls and not _DEVICE_SUFFIX.fullmatch(other.removeprefix(cls))]
        if others:
            notes.append(Note(places[cls], _BY_PREFIX, f"{cls} also hits {', '.join(others[:_MOST_NAMED])}"))
    if classes and not notes:
        notes.append(Note(places[classes[0]], _BY_PREFIX, f"{classes[0]} would also hit {classes[0]}Other"))
    return notes


def _after_last_dot(name: str) -> str:
    return name.rpartition(".")[2]
