"""Reads a JSON object member by member, as `json.loads` tells neither lines nor repeated keys."""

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


def parse_json(file: ListFile, text: str, first_line: int = 1) -> Any:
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
    if not isinstance(parse_json(file, file.text), dict):
        raise file.error(1, f"this is not a JSON object.\nExpected {example}.")
    pairs = list(_pairs(file.text))
    last_position = {key: position for position, (_, key, _) in enumerate(pairs)}
    members = []
    for position, (line, key, value) in enumerate(pairs):
        members.append(Member(file.at(line), key, value, last_position[key] != position))
    return members


def _pairs(text: str) -> Iterator[tuple[int, str, Any]]:
    """The line, key and value of each member of an object that is known to be valid."""
    decode = json.JSONDecoder().raw_decode
    line, counted_to = 1, 0
    position = _next_token(text, text.index("{") + 1)
    while text[position] != "}":
        line += text.count("\n", counted_to, position)
        counted_to = position
        key, position = decode(text, position)
        value, position = decode(text, _next_token(text, position))
        position = _next_token(text, position)
        yield line, key, value


def _next_token(text: str, position: int) -> int:
    token = _NEXT_TOKEN.search(text, position)
    assert token is not None  # The closing brace is still to come.
    return token.start()
