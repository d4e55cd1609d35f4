"""The table of what `skipper import` can read. A new source is one function and one row here.

A source turns a request into lines. It need not read files: the request's arguments are text, and so is a line's place.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from skip_registry.legacy.formats import dynamo, junit, nodeid_map, python, text, torch_json, waives
from skip_registry.legacy.lines import Line
from skip_registry.legacy.machines import unconfined_lists
from skip_registry.legacy.request import Request


class Source(NamedTuple):
    read: Callable[[Request], Iterable[Line]]
    #: The options that it takes, besides those that every import does.
    options: tuple[str, ...] = ()


def _with_a_word_on_machines(read: Callable[[Request], Iterable[Line]]) -> Callable[[Request], Iterable[Line]]:
    """For a format in which only a file's name tells which machines it is for."""

    def read_and_tell(request: Request) -> Iterator[Line]:
        lines = list(read(request))
        yield from lines
        yield from unconfined_lists(lines, request)

    return read_and_tell


SOURCES = {
    "pytorch-json": Source(_with_a_word_on_machines(torch_json.read_pytorch)),
    "ascend-json": Source(torch_json.read_ascend),
    "text": Source(_with_a_word_on_machines(text.read), ("--action", "--strict", "--substrings")),
    "nodeid-map": Source(_with_a_word_on_machines(nodeid_map.read), ("--action", "--strict")),
    "dynamo-dir": Source(dynamo.read),
    "waives": Source(_with_a_word_on_machines(waives.read), ("--strict",)),
    "python": Source(_with_a_word_on_machines(python.read)),
    "junit": Source(_with_a_word_on_machines(junit.read)),
}
