"""Reads YAML as it was typed: every scalar is text, and every value knows its line.

It builds plain containers from libyaml's events, so a tag can't build an object and depth can't exhaust a stack.
"""

import re
from typing import Any

import yaml

from skip_registry.errors import InvalidInput, Problem, decode

MAX_DEPTH = 32
MAX_ALIASED_VALUES = 1_000_000

#: PyYAML can be built without libyaml. Its own parser gives the same events, more slowly.
_Parser = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader

_NULLS = frozenset({"", "~", "null", "Null", "NULL"})
_HARMLESS_TAGS = frozenset({None, "!", *(f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map"))})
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
    line, node = getattr(document, "line", 1), document
    for step in path:
        if step in (node if type(node) is Map else range(len(node)) if type(node) is Seq else ()):
            line, node = node.lines[step], node[step]
    return line


def read_yaml(content: bytes, file: str, problems: list[Problem]) -> Any:
    """The file's one document. Mistakes that leave it readable go to `problems`; others raise InvalidInput."""
    text = decode(content, file)
    if conflict := re.search(r"^<{7} ", text, re.MULTILINE) if "<<<<<<< " in text else None:
        line = text.count("\n", 0, conflict.start()) + 1
        raise InvalidInput([Problem(file, line, "git left conflict markers here.\nFinish the merge.")])
    try:
        return _Builder(text, file, problems).build()
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        line = mark.line + 1 if mark else 1
        if error.context_mark and re.search("quoted|simple key|flow", error.context or ""):
            line = error.context_mark.line + 1  # Where the unclosed thing began.
        lines = split_lines(text)
        source = "".join(lines[line - 1 : line])
        remedy = "Indent with spaces, not tabs." if "\t" in source else _QUOTE_OR_INDENT
        if "\xa0" in "".join(lines[max(line - 2, 0) : line]):
            remedy = "There is a no-break space here or just above, as pasting leaves. Type a plain space."
        raise InvalidInput([Problem(file, line, f"this is not valid YAML: {error.problem}.\n{remedy}")]) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        problem = Problem(file, line, "the file holds a control character.\nRemove it, and save the file as UTF-8.")
        raise InvalidInput([problem]) from None


_QUOTE_OR_INDENT = "Check the indentation, and quote this if it starts with * @ ` > ! % or holds ': '."


class _Builder:
    def __init__(self, text: str, file: str, problems: list[Problem]) -> None:
        self.text, self.file, self.problems = text, file, problems
        self.anchors: dict[str, tuple[Any, int]] = {}
        self.aliased = 0
        self.source = split_lines(text) if re.search(r" #\d", text) else None

    def refuse(self, line: int, message: str) -> InvalidInput:
        return InvalidInput([Problem(self.file, line, message)])

    def build(self) -> Any:
        next_event: Any = _Parser(self.text).get_event
        top = Seq()
        top.lines = []
        parent: Any = top
        key: str | None = None
        stack: list[tuple[Any, str | None, str | None, int]] = []
        values = 0
        while (event := next_event()) is not None:
            kind = type(event)
            line = event.start_mark.line + 1
            value: Any
            if kind is yaml.ScalarEvent:
                value = event.value
                if not event.style:
                    if value in _NULLS and (key is not None or type(parent) is Seq):
                        value = None
                    elif self.source and key in ("reason", "match"):
                        self.check_tail(event.end_mark, key)
                if event.anchor or event.tag:
                    self.check_tag(event.tag, line)
                    self.anchors[event.anchor] = value, 1
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                if len(stack) == MAX_DEPTH:
                    raise self.refuse(line, f"values are nested more than {MAX_DEPTH} deep.\nFlatten them.")
                self.check_tag(event.tag, line)
                stack.append((parent, key, event.anchor, values))
                parent, key = (Map() if kind is yaml.MappingStartEvent else Seq()), None
                parent.line, parent.flow = line, bool(event.flow_style)
                parent.lines = {} if kind is yaml.MappingStartEvent else []
                continue
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                value, line = parent, parent.line
                if type(value) is Map and "<<" in value:
                    self.merge(value)
                parent, key, anchor, values_before = stack.pop()
                if anchor:
                    self.anchors[anchor] = value, values - values_before + 1
            elif kind is yaml.AliasEvent:
                value, size = self.follow(event.anchor, line)
                values += size
            else:
                continue
            values += 1
            if type(parent) is Seq:
                parent.append(value)
                parent.lines.append(line)
            elif key is not None:
                parent[key], key = value, None
            elif type(value) is str:
                if value in parent:
                    message = f"duplicate key {value!r}, first at line {parent.lines[value]}.\nKeep one of them."
                    self.problems.append(Problem(self.file, line, message))
                key, parent.lines[value] = value, line
            else:
                raise self.refuse(line, "a key must be plain text.\nQuote this.")
        documents = [(document, line) for document, line in zip(top, top.lines, strict=True) if document is not None]
        if len(documents) > 1:
            raise self.refuse(documents[1][1], "a second YAML document starts here.\nMove it to a file of its own.")
        return documents[0][0] if documents else None

    def check_tag(self, tag: str | None, line: int) -> None:
        if tag not in _HARMLESS_TAGS:
            raise self.refuse(line, f"YAML reads {tag!r} as a tag, and tags aren't allowed.\nQuote this.")

    def check_tail(self, end: Any, key: str | None) -> None:
        if self.source and re.match(r" #\d", self.source[end.line][end.column :]):
            message = f"YAML drops the end of this {key}, from ' #' on.\nQuote this, or put a space after the #."
            self.problems.append(Problem(self.file, end.line + 1, message))

    def follow(self, anchor: str, line: int) -> tuple[Any, int]:
        if anchor not in self.anchors:
            raise self.refuse(line, f"YAML reads *{anchor} as an alias, and there is no such anchor.\nQuote this.")
        self.aliased += self.anchors[anchor][1]
        if self.aliased > MAX_ALIASED_VALUES:
            raise self.refuse(line, f"aliases stand for more than {MAX_ALIASED_VALUES:,} values.\nUse fewer.")
        return self.anchors[anchor]

    def merge(self, mapping: Map) -> None:
        merged, line = mapping.pop("<<"), mapping.lines.pop("<<")
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                raise self.refuse(line, "<< can only merge mappings.\nGive it an alias of one.")
            for key, value in source.items():
                mapping.setdefault(key, value)
                mapping.lines.setdefault(key, line)
