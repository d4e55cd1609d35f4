"""Reads JSON member by member, as `json.loads` tells neither lines nor repeated keys."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from skip_registry.legacy.lines import Place
from skip_registry.legacy.request import ListFile

_NEXT_TOKEN = re.compile(r"[^\s,:]")


class Member(NamedTuple):
    place: Place
    key: str
    value: Any
    #: The key comes again further down, and a parser keeps only the last.
    is_superseded: bool


def _parse(file: ListFile, text: str, first_line: int = 1) -> Any:
    """The value of the file's text, or of a part of it."""
    if not text.strip():
        raise file.error(first_line, "the file is empty.\nName another file.")
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line, why = first_line + error.lineno - 1, error.msg
    except (ValueError, RecursionError) as error:
        line, why = first_line, str(error)
    raise file.error(line, f"this is not valid JSON: {why}.\nMend the file first.")


def members_of(file: ListFile, example: str) -> list[Member]:
    if not isinstance(_parse(file, file.text), dict):
        raise file.error(1, f"this is not a JSON object.\nExpected {example}.")
    values = list(_values_inside(file.text))
    keys = values[::2]
    last_position = {key: position for position, (_, key) in enumerate(keys)}
    members = []
    for position, (line, key) in enumerate(keys):
        _, value = values[2 * position + 1]
        members.append(Member(file.at(line), key, value, last_position[key] != position))
    return members


def elements_of(file: ListFile) -> Iterator[tuple[Place, Any]]:
    """The values in a file that starts with `[`."""
    _parse(file, file.text)
    for line, value in _values_inside(file.text):
        yield file.at(line), value


def lines_of(file: ListFile) -> Iterator[tuple[Place, Any]]:
    """The values in JSON Lines."""
    for number, text in enumerate(file.text.split("\n"), 1):
        if text.strip():
            yield file.at(number), _parse(file, text, number)


def _values_inside(text: str) -> Iterator[tuple[int, Any]]:
    """Each element of a valid array, or each key and value of a valid object, with its line."""
    decode = json.JSONDecoder().raw_decode
    line, counted_to = 1, 0
    position = _next_token(text, _next_token(text, 0) + 1)
    while text[position] not in "}]":
        line += text.count("\n", counted_to, position)
        counted_to = position
        value, end = decode(text, position)
        yield line, value
        position = _next_token(text, end)


def _next_token(text: str, position: int) -> int:
    token = _NEXT_TOKEN.search(text, position)
    assert token is not None  # The closing bracket is still to come.
    return token.start()
