"""Reads YAML as it was typed: every scalar is text, and every value knows its line.

It builds plain containers from libyaml's events, so a tag can't build an object and depth can't exhaust a stack.
"""

import re
from typing import Any, NamedTuple

import yaml

from skip_registry.errors import InvalidInput, Problem, decode

MAX_DEPTH = 32
MAX_ALIASED_VALUES = 1_000_000

#: PyYAML can be built without libyaml. Its own parser gives the same events, more slowly.
_Parser = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_HARMLESS_TAGS = frozenset({"!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map"))})
_FREE_TEXT_KEYS = ("reason", "match", "at")
_LINE = re.compile("[^\r\n\x85\u2028\u2029]*(?:\r\n|[\r\n\x85\u2028\u2029])|.+", re.DOTALL)


class Map(dict[str, Any]):
    """A mapping that starts at `line`, with the line of each key."""

    __slots__ = ("flow", "line", "lines")
    flow: bool
    line: int
    lines: dict[str, int]


class Seq(list[Any]):
    """A list that starts at `line`, with the line of each item."""

    __slots__ = ("flow", "line", "lines")
    flow: bool
    line: int
    lines: list[int]


def split_lines(text: str) -> list[str]:
    """Lines with their endings, counted as the parser counts them."""
    return _LINE.findall(text)


def line_of(document: Any, path: tuple[int | str, ...]) -> int:
    """The line of the deepest value on the path that exists."""
    line = getattr(document, "line", 1)
    value = document
    for step in path:
        if _has(value, step):
            line, value = value.lines[step], value[step]
    return line


def _has(container: Any, step: int | str) -> bool:
    if isinstance(container, Seq):
        return step in range(len(container))
    return isinstance(container, Map) and step in container


def read_yaml(content: bytes, file: str, problems: list[Problem]) -> Any:
    """The file's one document. Mistakes that leave it readable go to `problems`; others raise InvalidInput."""
    text = decode(content, file)
    if line := _line_of_conflict(text):
        raise InvalidInput([Problem(file, line, "git left conflict markers here.\nFinish the merge.")])
    try:
        return _Builder(text, file, problems).build()
    except yaml.MarkedYAMLError as error:
        line = _line_of_error(error)
        problem = Problem(file, line, f"this is not valid YAML: {error.problem}.\n{_remedy(text, line)}")
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        problem = Problem(file, line, "the file holds a control character.\nRemove it, and save the file as UTF-8.")
    raise InvalidInput([problem])


def _line_of_conflict(text: str) -> int | None:
    position = f"\n{text}".find("\n<<<<<<< ")
    return None if position < 0 else text.count("\n", 0, position) + 1


def _line_of_error(error: yaml.MarkedYAMLError) -> int:
    """For a quote or a bracket that isn't closed, that is where it was opened."""
    is_unclosed = re.search("quoted|simple key|flow", error.context or "")
    mark = (is_unclosed and error.context_mark) or error.problem_mark
    return mark.line + 1 if mark else 1


def _remedy(text: str, line: int) -> str:
    lines = split_lines(text)
    this_line = "".join(lines[line - 1 : line])
    line_above = "".join(lines[max(line - 2, 0) : line - 1])
    if "\xa0" in line_above + this_line:
        return "There is a no-break space here or just above, as pasting leaves. Type a plain space."
    if "\t" in this_line:
        return "Indent with spaces, not tabs."
    return "Check the indentation, and quote this if it starts with * @ ` > ! % or holds ': '."


class _Anchored(NamedTuple):
    value: Any
    #: How many values it is made of.
    size: int


class _Suspended(NamedTuple):
    """A container that waits for one inside it to be built."""

    container: Map | Seq
    key: str | None
    #: Of the inner container.
    anchor: str | None
    values_before: int


class _Builder:
    """`_container` is the one being filled. If it is a mapping, `_key` is the key whose value comes next."""

    def __init__(self, text: str, file: str, problems: list[Problem]) -> None:
        self._text = text
        self._file = file
        self._problems = problems
        self._documents = Seq()
        self._documents.lines = []
        self._container: Map | Seq = self._documents
        self._key: str | None = None
        self._suspended: list[_Suspended] = []
        self._anchors: dict[str, _Anchored] = {}
        self._values = 0
        self._aliased_values = 0
        #: The source's lines, only if one of them could lose an issue's number to a comment.
        self._lines = split_lines(text) if re.search(r" #\d", text) else []

    def build(self) -> Any:
        event: Any
        for event in iter(_Parser(self._text).get_event, None):
            kind = type(event)
            line = event.start_mark.line + 1
            if kind is yaml.ScalarEvent:
                self._place(self._scalar(event, line), line)
            elif kind in (yaml.MappingStartEvent, yaml.SequenceStartEvent):
                self._open(Map() if kind is yaml.MappingStartEvent else Seq(), event, line)
            elif kind in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
                self._close()
            elif kind is yaml.AliasEvent:
                self._place(self._follow(event.anchor, line), line)
        return self._only_document()

    def _scalar(self, event: Any, line: int) -> str | None:
        value: str | None = event.value
        if not event.style:  # It has no quotes.
            is_a_key = self._key is None and type(self._container) is Map
            if value in _NULLS and not is_a_key:
                value = None
            elif self._lines and self._key in _FREE_TEXT_KEYS:
                self._check_for_lost_number(event.end_mark)
        if event.tag:
            self._check_tag(event.tag, line)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(value, 1)
        return value

    def _open(self, container: Map | Seq, event: Any, line: int) -> None:
        if len(self._suspended) == MAX_DEPTH:
            raise self._refusal(line, f"values are nested more than {MAX_DEPTH} deep.\nFlatten them.")
        if event.tag:
            self._check_tag(event.tag, line)
        container.line = line
        container.flow = bool(event.flow_style)
        if isinstance(container, Map):
            container.lines = {}
        else:
            container.lines = []
        self._suspended.append(_Suspended(self._container, self._key, event.anchor, self._values))
        self._container, self._key = container, None

    def _close(self) -> None:
        finished = self._container
        if isinstance(finished, Map) and "<<" in finished:
            self._merge(finished)
        self._container, self._key, anchor, values_before = self._suspended.pop()
        if anchor:
            self._anchors[anchor] = _Anchored(finished, self._values - values_before + 1)
        self._place(finished, finished.line)

    def _place(self, value: Any, line: int) -> None:
        """Put a value in the container: as its next item, its next key, or that key's value."""
        self._values += 1
        container = self._container
        if isinstance(container, Seq):
            container.append(value)
            container.lines.append(line)
        elif self._key is not None:
            container[self._key] = value
            self._key = None
        elif isinstance(value, str):
            if value in container:
                message = f"duplicate key {value!r}, first at line {container.lines[value]}.\nKeep one of them."
                self._problems.append(Problem(self._file, line, message))
            container.lines[value] = line
            self._key = value
        else:
            raise self._refusal(line, "a key must be plain text.\nQuote this.")

    def _follow(self, anchor: str, line: int) -> Any:
        if anchor not in self._anchors:
            raise self._refusal(line, f"YAML reads *{anchor} as an alias, and there is no such anchor.\nQuote this.")
        value, size = self._anchors[anchor]
        self._values += size
        self._aliased_values += size
        if self._aliased_values > MAX_ALIASED_VALUES:
            raise self._refusal(line, f"aliases stand for more than {MAX_ALIASED_VALUES:,} values.\nUse fewer.")
        return value

    def _merge(self, mapping: Map) -> None:
        """YAML's `<<` brings in the keys that a mapping doesn't have itself."""
        merged = mapping.pop("<<")
        line = mapping.lines.pop("<<")
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                raise self._refusal(line, "<< can only merge mappings.\nGive it an alias of one.")
            for key, value in source.items():
                mapping.setdefault(key, value)
                mapping.lines.setdefault(key, line)

    def _only_document(self) -> Any:
        positions = [position for position, document in enumerate(self._documents) if document is not None]
        if len(positions) > 1:
            line = self._documents.lines[positions[1]]
            raise self._refusal(line, "a second YAML document starts here.\nMove it to a file of its own.")
        return self._documents[positions[0]] if positions else None

    def _check_tag(self, tag: str, line: int) -> None:
        if tag not in _HARMLESS_TAGS:
            raise self._refusal(line, f"YAML reads {tag!r} as a tag, and tags aren't allowed.\nQuote this.")

    def _check_for_lost_number(self, end: Any) -> None:
        if re.match(r" #\d", self._lines[end.line][end.column :]):
            message = f"YAML drops the end of this {self._key}, from ' #' on.\nQuote this, or put a space after the #."
            self._problems.append(Problem(self._file, end.line + 1, message))

    def _refusal(self, line: int, message: str) -> InvalidInput:
        return InvalidInput([Problem(self._file, line, message)])
