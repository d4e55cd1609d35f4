"""PyTorch's disabled-test JSON, and Ascend's variant of it."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from skip_registry.analysis.claim import PLATFORMS, Claim, with_comment
from skip_registry.errors import InvalidInput, Problem
from skip_registry.legacy.items import Found, Item, Note, Rejected, files_in, item, read_text
from skip_registry.model.condition import Clause
from skip_registry.model.names import DEVICES
from skip_registry.model.pattern import literal

_OLD_ASCEND: Clause = {"chip": ["*Ascend910A*", "*Ascend910P*"]}
_DEVICE_SUFFIX = re.compile(f"({'|'.join(sorted(DEVICES)).upper()})$")

Platforms = Callable[[Claim, list[str]], tuple[Claim | None, list[str]]]


def pytorch_json(paths: list[Path]) -> Iterator[Found]:
    for path in files_in(paths, ".json"):
        yield from _read(path, str.split, _pytorch_platforms)


def ascend_json(paths: list[Path]) -> Iterator[Found]:
    def split(key: str) -> list[str]:
        return re.split(r" (?=\(__main__)", key) if "__main__" in key else key.split()

    for path in files_in(paths, ".json"):
        yield from _read(path, split, _ascend_platforms)


def _pytorch_platforms(claim: Claim, platforms: list[str]) -> tuple[Claim | None, list[str]]:
    clauses = {repr(clause): clause for name in sorted(platforms) for clause in PLATFORMS.get(name, ())}
    return claim._replace(when=list(clauses.values())), [name for name in platforms if name not in PLATFORMS]


def _ascend_platforms(claim: Claim, platforms: list[str]) -> tuple[Claim | None, list[str]]:
    """The list is about the machine, and a platform in it works by exclusion."""
    unknown = [name for name in platforms if name not in ("", "A2", "910A")]
    if "A2" in platforms and "910A" in platforms:
        return None, unknown
    when = {"accelerator": ["npu"]} | (_OLD_ASCEND if "910A" in platforms else {})
    reason = claim.reason or next((prose for prose in unknown if " " in prose), "")
    return claim._replace(reason=reason, when=[when], unless=[_OLD_ASCEND] if "A2" in platforms else []), unknown


def _read(path: Path, split: Callable[[str], list[str]], conditions: Platforms) -> Iterator[Found]:
    file, text = read_text(path)
    members = list(_members(file, text))
    last = {key: position for position, (_, key, _) in enumerate(members)}
    claims: dict[str, tuple[Claim | None, list[str]]] = {}
    items: list[Item] = []
    for position, (line, key, value) in enumerate(members):
        match value:
            case [*_, str(link), list(platforms)] if len(value) <= 3 and all(isinstance(p, str) for p in platforms):
                if (shape := repr(value[-2:])) not in claims:
                    claims[shape] = conditions(with_comment(Claim(naming="pytorch"), [link]), platforms)
                claim, unknown = claims[shape]
            case _:
                yield Rejected(file, line, "the value isn't [url, [platforms]]")
                continue
        method, qualified, *_ = *split(key), "", ""
        qualified = qualified[1:-1]
        cls = qualified.removeprefix("__main__.") if qualified.startswith("__main__.") else qualified.rpartition(".")[2]
        if claim is None:
            yield Rejected(file, line, "its platforms exclude every chip, so it disabled nothing")
        elif len(split(key)) < 2 or cls.startswith("__main__"):
            yield Rejected(file, line, f"{key!r} names no class, so it disabled nothing")
        elif method in ("setUpClass", "tearDownClass", "setUp", "tearDown"):
            yield Rejected(file, line, f"{method} is not a test, so {key!r} disabled nothing")
        else:
            group = _DEVICE_SUFFIX.sub("", cls.partition("_")[0])
            found = item(file, line, f"{literal(cls) or '*'}::{literal(method)}", claim, group)
            if isinstance(found, Item):
                items.append(found := found._replace(superseded=last[key] != position))
                if not cls:
                    yield Note(file, line, "a garbled key matches its method in every class", repr(key))
                if unknown:
                    topic = "the format ignores an unknown platform, so with no known one the test is skipped on all"
                    yield Note(file, line, topic, ", ".join(map(repr, unknown)))
            yield found
    yield from _overmatches(items)


def _overmatches(items: list[Item]) -> Iterator[Note]:
    """torch compares only the start of a class's name, and only after its last dot. So does `naming: pytorch`."""
    first = {it.selector.names[0]: it for it in reversed(items) if it.selector.names[0] != "*"}
    classes = sorted(first, key=lambda name: name.rpartition(".")[2])
    tails = [name.rpartition(".")[2] for name in classes]
    notes = []
    for name, tail in zip(classes, tails, strict=True):
        hit = classes[bisect_left(tails, tail) : bisect_left(tails, tail + "\U0010ffff")]
        if others := [it for it in hit if it != name and not _DEVICE_SUFFIX.fullmatch(it.removeprefix(name))]:
            notes.append((first[name], f"{name} also hits {', '.join(others[:3])}"))
    for it, detail in notes or [(first[name], f"{name} would also hit {name}Other") for name in classes[:1]]:
        yield Note(it.file, it.line, "a class is matched by prefix, as before, so a key can hit other classes", detail)


def _members(file: str, text: str) -> Iterator[tuple[int, str, Any]]:
    """Each member of the object with its line, repeated keys included."""
    try:
        is_object = isinstance(json.loads(text), dict)
    except (ValueError, RecursionError) as error:
        why = "the file is empty" if not text.strip() else f"this is not valid JSON: {getattr(error, 'msg', error)}"
        raise InvalidInput([Problem(file, getattr(error, "lineno", 1), f"{why}.\nMend the file first.")]) from None
    if not is_object:
        raise InvalidInput([Problem(file, 1, 'this is not a JSON object.\nExpected {"method (module.Class)": …}.')])
    decode, between = json.JSONDecoder().raw_decode, re.compile(r"[\s,:]*")

    def skip(position: int) -> int:
        return between.match(text, position).end()  # type: ignore[union-attr]

    position, counted, line = skip(text.index("{") + 1), 0, 1
    while text[position] != "}":
        line, counted = line + text.count("\n", counted, position), position
        key, position = decode(text, position)
        value, position = decode(text, skip(position))
        position = skip(position)
        yield line, key, value
